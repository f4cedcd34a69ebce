#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace headrace {

// Threads that help a caller through a loop. The caller works too and never waits for a helper to
// arrive, so loops may nest, and a busy pool costs nothing.
class ThreadPool {
 public:
  explicit ThreadPool(int helpers);
  ~ThreadPool();

  // The helpers and the caller.
  int widest() const { return static_cast<int>(threads_.size()) + 1; }

  // Calls `body` for each index in [0, count) on at most `width` threads, and rethrows the first exception.
  void for_each(int64_t count, int width, const std::function<void(int64_t)>& body);

 private:
  struct Loop;

  void help();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<Loop*> open_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace headrace
