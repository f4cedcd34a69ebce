#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <utility>

namespace headrace {

// A cap on bytes, which several pools may share.
class Budget {
 public:
  // `make_room` has all that share it give back what they only cache.
  explicit Budget(
      size_t limit, std::function<void()> make_room = [] {})
      : limit_(limit), make_room_(std::move(make_room)) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }
  void set_limit(size_t limit) { limit_ = limit; }

  bool try_take(size_t bytes) {
    size_t used = used_;
    while (used + bytes <= limit_) {
      if (used_.compare_exchange_weak(used, used + bytes)) return true;
    }
    return false;
  }

  void give_back(size_t bytes) { used_ -= bytes; }
  void make_room() const { make_room_(); }

 private:
  std::atomic<size_t> limit_;
  std::atomic<size_t> used_{0};
  const std::function<void()> make_room_;
};

}  // namespace headrace
