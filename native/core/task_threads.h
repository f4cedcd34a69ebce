#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace headrace {

// Runs tasks that may block, oldest first. A thread starts only when a task finds none idle.
class TaskThreads {
 public:
  TaskThreads(const char* name, size_t most) : name_(name), most_(most) {}
  // Finishes what was posted.
  ~TaskThreads();

  // `task` must not throw.
  void post(std::function<void()> task);

 private:
  void serve();

  const char* const name_;
  const size_t most_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  size_t idle_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace headrace
