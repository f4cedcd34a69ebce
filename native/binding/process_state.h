#pragma once

#include <thread>
#include <unordered_map>

#include "core/task_threads.h"
#include "exec/engine.h"

namespace headrace::binding {

// Gives objects the numbers by which every JavaScript thread knows them.
template <class T>
class Handles {
 public:
  double add(std::shared_ptr<T> object) {
    std::lock_guard lock(mutex_);
    objects_.emplace(++last_, Entry{std::move(object), std::this_thread::get_id()});
    return static_cast<double>(last_);
  }

  // Null if unknown.
  std::shared_ptr<T> find(int64_t handle) const {
    std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.object;
  }

  std::shared_ptr<T> remove(int64_t handle) {
    std::lock_guard lock(mutex_);
    auto entry = objects_.extract(handle);
    return entry ? std::move(entry.mapped().object) : nullptr;
  }

  // Makes it the calling thread's, as if that had added it. Null if unknown.
  std::shared_ptr<T> claim(int64_t handle) {
    std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    if (found == objects_.end()) return nullptr;
    found->second.thread = std::this_thread::get_id();
    return found->second.object;
  }

  // Null if it is unknown, or another thread's.
  std::shared_ptr<T> remove_own(int64_t handle) {
    std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    if (found == objects_.end() || found->second.thread != std::this_thread::get_id()) return nullptr;
    return std::move(objects_.extract(found).mapped().object);
  }

  // Removes all that the calling thread added.
  std::vector<std::shared_ptr<T>> remove_own() {
    std::vector<std::shared_ptr<T>> removed;
    std::lock_guard lock(mutex_);
    std::erase_if(objects_, [&](const auto& entry) {
      const bool own = entry.second.thread == std::this_thread::get_id();
      if (own) removed.push_back(entry.second.object);
      return own;
    });
    return removed;
  }

 private:
  struct Entry {
    std::shared_ptr<T> object;
    std::thread::id thread;
  };

  mutable std::mutex mutex_;
  std::unordered_map<int64_t, Entry> objects_;
  int64_t last_ = 0;
};

struct Lease {
  Buffer buffer;
  Shares::Claim claim;
};

struct ProcessState {
  explicit ProcessState(const EngineOptions& options)
      : engine(options),
        storage_threads(
            {.name = "headrace-io", .most = static_cast<size_t>(std::clamp(options.threads, 8, 32)), .spare = 16}),
        json_threads(
            {.name = "headrace-json", .most = static_cast<size_t>(1 + options.threads / 4), .computes = true}) {}

  // These throw for a handle that is closed.
  std::shared_ptr<Pipeline> pipeline(int64_t handle) const;
  std::shared_ptr<Caller> caller(int64_t handle) const;
  std::shared_ptr<Mapping> mapping(int64_t handle) const;

  Engine engine;
  // More than a small machine has cores, since they mostly wait for storage.
  TaskThreads storage_threads;
  TaskThreads json_threads;
  // Apart from the storage threads and libuv's, so that a mount that hangs in a listing holds up no read and no stored
  // spec.
  TaskThreads folder_threads{{.name = "headrace-list", .most = 8, .spare = 32}};
  Handles<Pipeline> pipelines;
  Handles<Caller> callers;
  Handles<Lease> leases;
  Handles<Mapping> mappings;
};

// Makes the state, or configures it anew.
void start_process(const EngineOptions& options);
// Throws before `start_process`.
ProcessState& process();

}  // namespace headrace::binding
