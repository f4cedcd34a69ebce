#include "ops/remap/kernels.h"
#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type.", {.required = true});

class Cast : public RemapOperator {
 public:
  explicit Cast(const Args& args) : RemapOperator(args.get(kDType)) {}
  bool may_change_values() const override { return true; }

  Remap describe(const Planning& sample) const override {
    return Remap::identity({*dtype_, sample.input().shape, sample.input().layout});
  }
};

// No RemapOperator, since the further inputs of those are read on the host, and here only a type is wanted.
class CastLike : public OperatorOf<Remap> {
 public:
  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override {
    return inputs[1];
  }

 private:
  Remap plan(const Planning& sample) const override {
    sample.set_output({sample.input(1).dtype, sample.input().shape, sample.input().layout});
    return Remap::identity(sample.output());
  }

  Box needs(const Work<Remap>& work, int input) const override {
    return input == 0 ? work.output().held : Box::none(work.input(1).rank());
  }

  void run_cpu(const Work<Remap>& work, CpuContext& cpu) const override {
    remap_on_cpu({work.plan, work.input(), work.output()}, cpu);
  }

  void run_gpu(std::span<const Work<Remap>> batch, GpuContext& gpu) const override {
    std::vector<RemapJob> jobs;
    for (const Work<Remap>& work : batch) jobs.push_back({work.plan, work.input(), work.output()});
    if constexpr (kHasCuda) remap_on_gpu(jobs, gpu);
  }
};

const Registration kLike({
    .name = "cast_like",
    .doc = "Converts the first input to the element type of the second, as `cast` does.",
    .min_inputs = 2,
    .max_inputs = 2,
    .computes_regions = true,
    .create = create<CastLike>,
});

const Registration kRegistration({
    .name = "cast",
    .doc = "Converts to another element type. Integers round half away from zero and are clamped, with NaN as 0. "
           "Floats round to nearest, ties to even. For bool, every value except 0 is true.",
    .args = {&kDType},
    .computes_regions = true,
    .create = create<Cast>,
});

}  // namespace
}  // namespace headrace
