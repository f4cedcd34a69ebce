#pragma once

#include <memory>
#include <mutex>

#include "codecs/jpeg/gpu_job.h"
#include "gpu/context.h"

namespace headrace::jpeg {

// The GPU's fixed-function JPEG decoders, through nvJPEG, which is loaded on first use. They decode whole images,
// upsample in their own way, and do not report a damaged stream. Each pipeline has its own sessions, as those keep
// pixels between batches.
class Engines {
 public:
  // Call only under kHasCuda. Takes the jobs whose target is a whole colour image, if the card and the file allow.
  void decode(std::span<GpuJob> jobs, GpuContext& gpu);

  void trim(Clock::duration idle);

  struct Session {
    virtual ~Session() = default;

    int gpu = 0;
    Clock::time_point used_at;
  };

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Session>> idle_;
  std::vector<int> gpus_without_engines_;
};

inline void Engines::trim(Clock::duration idle) {
  std::vector<std::unique_ptr<Session>> stale;
  std::lock_guard lock(mutex_);
  for (auto& session : idle_) {
    if (Clock::now() - session->used_at >= idle) stale.push_back(std::move(session));
  }
  std::erase(idle_, nullptr);
}

}  // namespace headrace::jpeg
