#include "ops/resize/geometry.h"
#include "ops/schema.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type; by default the input's.");

class Resize : public OperatorOf<Resampling> {
 public:
  explicit Resize(const Args& args) : dtype_(args.given(kDType)) { check_resize_arguments(args); }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override {
    return dtype_ ? dtype_ : inputs[0];
  }

  // The kernels take whole pixels.
  void widen(const TensorType& output, Box& held) const override {
    const int last = output.shape.rank() - 1;
    if (output.layout.back() == 'C') held.set_range(last, 0, output.shape[last]);
  }

 private:
  Resampling plan(const Planning& sample) const override {
    TensorType output;
    output.dtype = dtype_.value_or(sample.input().dtype);
    const Resampling resampling = plan_resize(sample.args, sample.input(), output);
    sample.set_output(std::move(output));
    return resampling;
  }

  Box needs(const Work<Resampling>& work, int) const override { return source_box(work.plan, work.output().held); }

  std::optional<Slices> slices(const Work<Resampling>& work) const override {
    return source_rows(work.plan, work.output().held);
  }

  void run_cpu(const Work<Resampling>& work, CpuContext& cpu) const override {
    resample_on_cpu({work.plan, work.input(), work.output()}, cpu);
  }

  void run_gpu(std::span<const Work<Resampling>> batch, GpuContext& gpu) const override {
    std::vector<ResampleTask> tasks;
    for (const auto& work : batch) tasks.emplace_back(work.plan, work.input(), work.output());
    if constexpr (kHasCuda) resample_on_gpu(tasks, gpu);
  }

  const std::optional<DType> dtype_;
};

std::vector<const ArgSpec*> arguments() {
  std::vector<const ArgSpec*> all = resize_arguments();
  all.push_back(&kDType);
  return all;
}

const Registration kRegistration({
    .name = "resize",
    .doc =
        "Resizes images, sequences and volumes, repeating the border outward. Extents round to nearest. uint8 images "
        "are filtered in fixed point, within 1 level of exact; all else in float32, rounded once at the end.",
    .args = arguments(),
    .ignored = {"image_type", "minibatch_size", "temp_buffer_hint"},
    .refused = {"save_attrs"},
    .computes_regions = true,
    .create = create<Resize>,
});

}  // namespace
}  // namespace headrace
