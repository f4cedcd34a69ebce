#include "exec/shared_memory/shared_pages.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <system_error>

#include "core/error.h"

namespace headrace {
namespace {

constexpr std::string_view kPrefix = "headrace-slot-";

[[noreturn]] void fail_with(int error, const char* doing) {
  const bool scarce = error == ENOMEM || error == EMFILE || error == ENFILE || error == ENOSPC;
  fail(scarce ? code::kOutOfMemory : code::kInternal, "could not ", doing,
       " shared memory in /dev/shm: ", std::generic_category().message(error));
}

std::string random_name() {
  std::array<unsigned char, 16> bytes;
  if (getrandom(bytes.data(), bytes.size(), 0) < 0) fail_with(errno, "name");
  std::string name = text('/', kPrefix);
  for (const unsigned byte : bytes) name += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return name;
}

std::byte* reserve_and_map(int file, size_t size) {
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(file, 0, static_cast<off_t>(size));
  if (error == ENOSPC) {
    fail(code::kOutOfMemory, "/dev/shm has no room for ", size,
         " more bytes; ask for fewer or smaller slots, or enlarge it (with Docker, `--shm-size`)");
  }
  if (error != 0) fail_with(error, "reserve");
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
  if (mapped == MAP_FAILED) fail_with(errno, "map");
  return static_cast<std::byte*>(mapped);
}

bool is_abandoned(int file) {
  struct stat status;
  if (fstat(file, &status) != 0 || status.st_uid != geteuid()) return false;
  // An empty one may be so new that its server has yet to lock it.
  if (status.st_size == 0 && std::time(nullptr) - status.st_mtime < 60) return false;
  return flock(file, LOCK_EX | LOCK_NB) == 0;
}

}  // namespace

SharedPages::Object::Object() : name(random_name()), file(shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600)) {
  if (file < 0) fail_with(errno, "make");
  flock(file, LOCK_SH | LOCK_NB);
}

void SharedPages::Object::unlink() {
  const int open = file.exchange(-1);
  if (open < 0) return;
  shm_unlink(name.c_str());
  close(open);
}

bool SharedPages::is_slot(std::string_view key) { return key.substr(key.rfind('/') + 1).starts_with(kPrefix); }

SharedPages::SharedPages(size_t size)
    : mapping_(reserve_and_map(object_.file, size), Unmap{size}), guard_(mapping_.get(), size) {}

void SharedPages::sweep_leftovers() {
  const auto close_folder = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir("/dev/shm"));
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (!std::string_view(entry->d_name).starts_with(kPrefix)) continue;
    const int file = openat(dirfd(folder.get()), entry->d_name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) continue;
    if (is_abandoned(file)) unlinkat(dirfd(folder.get()), entry->d_name, 0);
    close(file);
  }
}

}  // namespace headrace
