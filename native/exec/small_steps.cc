#include "exec/small_steps.h"

#include "exec/cpu_stage.h"

namespace headrace {
namespace {

constexpr int64_t kMostBytesRead = 2048, kMostBytesWritten = 128;
constexpr size_t kBlockBytes = 8192;

}  // namespace

bool SmallSteps::run(size_t index, const std::vector<Sample*>& samples) {
  const Step& step = pipeline_.plan.steps[index];
  if (step.kind != StepKind::kCompute || step.place != Place::kCpu) return false;
  const auto is_small = [&](const Sample* sample) {
    const auto fit = [&](const std::vector<int>& values, int64_t most) {
      return std::ranges::all_of(values, [&](int value) { return sample->values[value].held_bytes() <= most; });
    };
    return fit(step.inputs, kMostBytesRead) && fit(step.outputs, kMostBytesWritten);
  };
  if (!std::ranges::all_of(samples, is_small)) return false;
  const auto start = Clock::now();
  CpuContext cpu{lane_.host, lane_.threads, step.account};
  // After a shortage, a launch finds out whose fault it is.
  const bool fits = fit_together(samples, blocks_, [&] {
    for (Sample* sample : samples) compute(*sample, index, cpu);
  });
  if (fits) {
    seconds_.emplace_back(index, seconds_since(start));
  } else {
    room_ = {};
  }
  return fits;
}

void SmallSteps::finish(std::vector<Buffer>& kept) {
  if (seconds_.empty() && blocks_.empty()) return;
  pipeline_.count([&](PipelineStats& stats) {
    for (const auto& [step, seconds] : seconds_) stats.step_seconds[step] += seconds;
  });
  std::ranges::move(blocks_, std::back_inserter(kept));
  seconds_.clear(), blocks_.clear();
}

void SmallSteps::compute(Sample& sample, size_t index, CpuContext& cpu) {
  const Step& step = pipeline_.plan.steps[index];
  bool writes = false;
  for (int value : step.outputs) {
    Tensor& output = sample.values[value];
    const size_t bytes = round_up<size_t>(output.held_bytes(), 16);
    if (bytes > room_.size())
      room_ = {blocks_.emplace_back(lane_.host.allocate(kBlockBytes, step.account)).data(), kBlockBytes};
    output.data = std::exchange(room_, room_.subspan(bytes)).data();
    writes |= bytes > 0;
  }
  const AnyWork work = sample.work_at(pipeline_.plan, index);
  work.fail_alone_in([&] {
    yield_point();
    if (writes) step.op->run_cpu_any(work, cpu);
  });
  if (sample.failure) fail_sample(sample, step, Error(*sample.failure));
}

}  // namespace headrace
