#include "exec/shared_memory/truncation_guard.h"

#include <signal.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <mutex>

namespace headrace {

// A signal handler can take no lock, so entries are reused and never freed.
struct TruncationGuard::Entry {
  Entry* const next;
  // 0 while the entry is free.
  std::atomic<uintptr_t> begin{0};
  std::atomic<size_t> size{0};
  std::atomic<bool> tripped{false};
};

namespace {

using Entry = TruncationGuard::Entry;

std::atomic<Entry*> entries{nullptr};
struct sigaction previous_action;

bool replace_with_zeros(uintptr_t address) {
  for (Entry* entry = entries; entry; entry = entry->next) {
    const uintptr_t begin = entry->begin;
    const size_t size = entry->size;
    // The second look at `begin` rules out an entry that changed hands between the two loads.
    if (begin == 0 || address - begin >= size || entry->begin != begin) continue;
    entry->tripped = true;
    return mmap(reinterpret_cast<void*>(begin), size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
                -1, 0) != MAP_FAILED;
  }
  return false;
}

void on_bus_error(int, siginfo_t* info, void*) {
  const int saved_errno = errno;
  const bool is_fault = info->si_code > 0;
  if (!is_fault || !replace_with_zeros(reinterpret_cast<uintptr_t>(info->si_addr))) {
    // Not ours. A fault comes again by itself, to whoever handled it before.
    sigaction(SIGBUS, &previous_action, nullptr);
    if (!is_fault) raise(SIGBUS);
  }
  errno = saved_errno;
}

Entry& claim_entry(uintptr_t begin, size_t size) {
  static std::mutex claiming;
  std::lock_guard lock(claiming);
  if (!entries) {
    struct sigaction action = {};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &previous_action);
  }
  Entry* entry = entries;
  while (entry && entry->begin != 0) entry = entry->next;
  if (!entry) entries = entry = new Entry{entries};
  entry->tripped = false;
  entry->size = size;
  entry->begin = begin;
  return *entry;
}

}  // namespace

TruncationGuard::TruncationGuard(std::byte* data, size_t size)
    : entry_(claim_entry(reinterpret_cast<uintptr_t>(data), size)) {}

TruncationGuard::~TruncationGuard() { entry_.begin = 0; }

bool TruncationGuard::tripped() const { return entry_.tripped; }

}  // namespace headrace
