#include "ops/noise/gaussian.h"

namespace headrace {
namespace {

const Arg<double> kMean("mean", "The noise's mean.", {.fallback = 0, .per_sample = true});
const Arg<double> kStddev("stddev", "The noise's standard deviation.",
                          {.fallback = 1, .per_sample = true, .minimum = 0});

struct NoisePlan {
  Random random;
  float mean, deviation;
};

class GaussianNoise : public TaskOperator<NoisePlan> {
  NoisePlan plan(const Planning& sample) const override {
    sample.set_output(sample.input());
    return {sample.random, static_cast<float>(sample.args.get(kMean)), static_cast<float>(sample.args.get(kStddev))};
  }

  Box needs(const Work<NoisePlan>& work, int) const override { return work.output().held; }

  void run(std::span<const Work<NoisePlan>> batch, Device& device) const override {
    std::vector<AddNoise> kernels;
    for (const Work<NoisePlan>& work : batch) {
      const Tensor& in = work.input();
      const Box& box = work.output().held;
      const int axis = box.run_axis(in.shape);
      kernels.push_back({box.extent.volume(0, axis), box.extent.volume(axis, in.rank()), FloatView::of(in),
                         FloatView::of(work.output()), BoxRows(box, in.held, axis),
                         BoxRows(box, Box::whole(in.shape), axis), work.plan.random, work.plan.mean,
                         work.plan.deviation});
    }
    run_rows(kernels, device, 32);
  }
};

const Registration kRegistration({
    .name = "noise.gaussian",
    .doc = "Adds Gaussian noise to each element, then rounds and clamps. The CPU and the GPU draw the same numbers, "
           "which differ from DALI's.",
    .args = {&kMean, &kStddev, &kSeed},
    .computes_regions = true,
    .create = create<GaussianNoise>,
});

}  // namespace
}  // namespace headrace
