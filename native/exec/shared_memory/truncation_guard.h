#pragma once

#include <cstddef>

namespace headrace {

// Touching a mapping whose file another process has cut short raises SIGBUS. While a guard lives, that puts
// private zero pages in place of the whole mapping, and the access goes on.
class TruncationGuard {
 public:
  TruncationGuard(std::byte* data, size_t size);
  TruncationGuard(const TruncationGuard&) = delete;
  ~TruncationGuard();

  bool tripped() const;

  struct Entry;

 private:
  Entry& entry_;
};

}  // namespace headrace
