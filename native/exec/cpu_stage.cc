#include "exec/cpu_stage.h"

#include "ops/cpu_stage.h"

namespace headrace {
namespace {

// Calls visit(stage, work, index) for those steps that will compute something for the sample.
void for_each_stage(Sample& sample, size_t first, size_t last, auto visit) {
  const Pipeline& pipeline = *sample.call->pipeline;
  for (const auto& [index, stage] : pipeline.cpu_stages) {
    if (index < first || index >= last || !sample.branches.takes(index)) continue;
    const AnyWork work = sample.work_at(pipeline.plan, index);
    if (work.output().held_bytes() > 0) visit(*stage, work, index);
  }
}

// Samples that can never fit together go one by one, so that one which is too large by itself fails alone.
void launch_or_split(const std::vector<Sample*>& samples, size_t step, const Lane& lane, std::vector<Buffer>& keep) {
  if (samples.size() > 1 && fit_together(samples, keep, [&] { launch(samples, step, step + 1, lane, &keep); })) return;
  for (Sample* const& sample : samples) launch({&sample, 1}, step, step + 1, lane, &keep);
}

}  // namespace

bool awaits_cpu(Sample& sample, size_t first, size_t last) {
  bool awaits = false;
  sample.handover_bytes = 0;
  for_each_stage(sample, first, last, [&](const CpuStage& stage, const AnyWork& work, size_t) {
    awaits |= stage.awaits_cpu(work);
    sample.handover_bytes += work.output().held_bytes();
  });
  return awaits;
}

void run_cpu_stages(Sample& sample, size_t first, size_t last, const Lane& lane) {
  Pipeline& pipeline = *sample.call->pipeline;
  for_each_stage(sample, first, last, [&](const CpuStage& stage, const AnyWork& work, size_t index) {
    if (sample.failure || !stage.awaits_cpu(work)) return;
    const Step& step = pipeline.plan.steps[index];
    const auto start = Clock::now();
    work.fail_alone_in([&] {
      sample.failure = work_alone(sample, lane, [&] {
        stage.run_cpu_stage(work, {lane.host, lane.threads, step.account}, lane.pinned);
      });
    });
    pipeline.count([&](PipelineStats& stats) { stats.step_seconds[index] += seconds_since(start); });
    if (sample.call->request.timeline) note_step(*sample.call, step, start, Clock::now());
    if (sample.failure) fail_sample(sample, step, Error(*sample.failure));
  });
}

bool confirm_launch(Sample& sample, size_t first, size_t last) {
  bool confirmed = true;
  for_each_stage(sample, first, last,
                 [&](const CpuStage& stage, const AnyWork& work, size_t) { confirmed &= stage.confirm_launch(work); });
  // That launch broke off, so the GPU gave no verdict.
  if (sample.failure && sample.failure->code == code::kTooLarge) return true;
  if (!confirmed) sample.failure.reset();
  return confirmed;
}

bool fit_together(std::span<Sample* const> samples, std::vector<Buffer>& keep, const std::function<void()>& work) {
  const size_t kept = keep.size();
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code != code::kTooLarge) throw;
  }
  keep.resize(kept);
  for (Sample* sample : samples) sample->failure.reset();
  return false;
}

void launch_early(std::vector<Sample*> samples, size_t step, const Lane& lane, std::vector<Buffer>& keep) {
  while (!samples.empty()) {
    yield_point();
    std::vector<Sample*> waiting;
    std::ranges::copy_if(samples, std::back_inserter(waiting),
                         [&](Sample* sample) { return awaits_cpu(*sample, step, step + 1); });
    if (!waiting.empty()) {
      lane.threads.for_each(std::ssize(waiting), lane.width,
                            [&](int64_t index) { run_cpu_stages(*waiting[index], step, step + 1, lane); });
      std::erase_if(samples, [](const Sample* sample) { return sample->failure.has_value(); });
    }
    if (!samples.empty()) launch_or_split(samples, step, lane, keep);
    std::erase_if(samples, [&](Sample* sample) { return confirm_launch(*sample, step, step + 1); });
  }
}

}  // namespace headrace
