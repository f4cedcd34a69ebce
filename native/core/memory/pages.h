#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace headrace {

inline bool lies_in(std::span<const std::byte> memory, const std::byte* data) {
  return reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(memory.data()) < memory.size();
}

// How host memory is made reachable by the GPUs. Both are null for ordinary memory.
struct Pinning {
  bool (*pin)(void* data, size_t size) = nullptr;
  void (*unpin)(void* data) = nullptr;
};

// Zeroed memory straight from the kernel, so that freeing it lowers RSS at once, whatever malloc does.
class Pages {
 public:
  static constexpr size_t kSize = 64 << 10;
  static constexpr size_t kHugeSize = 2 << 20;

  // `data()` is null if the system refuses.
  Pages(size_t size, Pinning pinning);
  Pages(const Pages&) = delete;
  ~Pages();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  size_t size_;
  Pinning pinning_;
};

}  // namespace headrace
