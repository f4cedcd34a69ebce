#include "video/decode.h"

#include <future>

#include "core/task_threads.h"
#include "video/ffmpeg/software.h"
#include "video/nvdec/nvdec.h"

namespace headrace::video {
namespace {

// A run cannot be put aside, and may take seconds.
constexpr size_t kSpareThreads = 8;

// Never destroyed, like the engine that outlives every caller.
TaskThreads& cpu_decoders(int count) {
  static TaskThreads& threads = *new TaskThreads(
      {.name = "headrace-video", .most = static_cast<size_t>(count), .spare = kSpareThreads, .computes = true});
  return threads;
}

// Its last holder says that the job is done.
struct Progress {
  ~Progress() {
    job.reset();
    done();
  }

  std::shared_ptr<Job> job;
  std::function<void()> done;
};

void fail_wanted(Run& run, const Error& error) {
  for (auto& [rank, targets] : run.wanted) {
    for (Target* target : targets) target->error = error;
  }
  run.wanted.clear();
}

// MPEG-4 leaves the transform's rounding to the decoder, and NVDEC's frames drift up to 6 levels from libavcodec's.
[[maybe_unused]] bool suits_the_gpu(const StreamInfo& info) {
  return info.regular && info.codec != Codec::kOther && info.codec != Codec::kMpeg4;
}

void finish_on_cpu(Job& job, Run& run) {
  try {
    const Activity activity({.is_unwanted = [&] { return job.source.is_unwanted(); }, .is_one_sample = true});
    decode_in_software(job, run);
    // A container may call a picture a key frame that a decoder cannot start from.
    if (!run.wanted.empty() && std::exchange(run.first_packet, 0) != 0) decode_in_software(job, run);
    if (!run.wanted.empty())
      fail(code::kCorruptFile, "is damaged: a frame that it lists did not come out of the decoder");
  } catch (...) {
    fail_wanted(run, current_error());
  }
}

}  // namespace

void decode(std::shared_ptr<Job> job, int cpu_threads, std::function<void()> done) {
  TaskThreads& threads = cpu_decoders(cpu_threads);
  const uint64_t owner = job->source.account->owner->id;
  std::vector<Run> runs = plan_runs(*job);
  const auto progress = std::make_shared<Progress>();
  progress->job = std::move(job);
  progress->done = std::move(done);
  const Job& shared = *progress->job;
  for (Run& planned : runs) {
    const auto run = std::make_shared<Run>(std::move(planned));
    const auto on_cpu = [progress, run] { finish_on_cpu(*progress->job, *run); };
    if constexpr (kHasCuda) {
      if (shared.card && suits_the_gpu(shared.table.info)) {
        nvdec::post(shared.card->index, owner, [progress, run, on_cpu, owner, &threads] {
          nvdec::decode(*progress->job, *run);
          // The CPU then gives the same frames, or the same errors, as it would have by itself.
          if (!run->wanted.empty()) threads.post(owner, on_cpu);
        });
        continue;
      }
    }
    threads.post(owner, on_cpu);
  }
}

void decode_here(Job& job, const CpuContext& cpu) {
  std::vector<Run> runs = plan_runs(job);
  cpu.threads.for_each(std::ssize(runs), cpu.width, [&](int64_t index) { finish_on_cpu(job, runs[index]); });
}

void decode_in_turn(uint64_t owner, int cpu_threads, const std::function<void()>& work) {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::cref(work));
  std::future<void> done = task->get_future();
  cpu_decoders(cpu_threads).post(owner, [task] { (*task)(); });
  done.get();
}

void trim_decoders(Clock::duration idle) {
  if constexpr (kHasCuda) nvdec::trim(idle);
}

}  // namespace headrace::video
