#include "core/memory/pages.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

namespace headrace {

Pages::Pages(size_t size, Pinning pinning) : size_(size), pinning_(pinning) {
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return;
  if (size > kHugeSize) madvise(mapped, size, MADV_HUGEPAGE);
  if (pinning.pin && !pinning.pin(mapped, size)) {
    munmap(mapped, size);
    return;
  }
  data_ = static_cast<std::byte*>(mapped);
  ASAN_POISON_MEMORY_REGION(data_, size_);
}

Pages::~Pages() {
  if (!data_) return;
  ASAN_UNPOISON_MEMORY_REGION(data_, size_);
  if (pinning_.unpin) pinning_.unpin(data_);
  munmap(data_, size_);
}

}  // namespace headrace
