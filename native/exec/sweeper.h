#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace headrace {

// A thread that sweeps when asked. Requests that come before it starts are served together.
class Sweeper {
 public:
  explicit Sweeper(std::function<void()> sweep) : sweep_(std::move(sweep)) {}
  ~Sweeper() { stop(); }

  void ask() { signal(due_); }

  // Waits for a sweep under way. Later requests do nothing.
  void stop() {
    signal(stopping_);
    if (thread_.joinable()) thread_.join();
  }

 private:
  void signal(bool& flag) {
    std::lock_guard lock(mutex_);
    flag = true;
    signalled_.notify_one();
  }

  bool wait_until_due() {
    std::unique_lock lock(mutex_);
    signalled_.wait(lock, [&] { return due_ || stopping_; });
    due_ = false;
    return !stopping_;
  }

  const std::function<void()> sweep_;
  std::mutex mutex_;
  std::condition_variable signalled_;
  bool due_ = false;
  bool stopping_ = false;
  std::thread thread_{[this] {
    while (wait_until_due()) sweep_();
  }};
};

}  // namespace headrace
