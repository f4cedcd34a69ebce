#include "core/convert.h"
#include "ops/layouts.h"
#include "ops/remap/cropping.h"
#include "ops/resize/resampling_operator.h"
#include "ops/staged_outputs.h"

namespace headrace {
namespace {

constexpr ArgOptions<double> kAlignment = {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1};

const Arg<Floats> kFill("fill_values", "The padding: one value, or one for each channel.", {.fallback = Floats{114}});
const Arg<double> kAlignX("align_x", "The image's position, from 0 at the left edge to 1 at the right.", kAlignment);
const Arg<double> kAlignY("align_y", "The image's position, from 0 at the top to 1 at the bottom.", kAlignment);
const Arg<bool> kUpscale("upscale", "Enlarges an image that is smaller than `size`.", {.fallback = true});

class Letterbox : public ResamplingOperator {
 public:
  explicit Letterbox(const Args& args) : ResamplingOperator(args) {
    if (!args.varies(kOutputSize)) height_and_width(args, kOutputSize);
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int output) const override {
    return output == 0 ? ResamplingOperator::output_dtype(inputs, 0) : DType::kFloat32;
  }

 private:
  ResizePlan plan(const Planning& sample) const override {
    const Args& args = sample.args;
    TensorType resized = output_for(sample);
    Resampling resampling = find_spatial_axes(args, sample.input(), resized);
    if (resampling.spatial_rank != 2) fail(code::kInvalidSample, "it takes images, not layout ", resized.layout);
    const int at = resampling.first_spatial_axis;
    const auto size = height_and_width(args, kOutputSize);
    const double height = resized.shape[at], width = resized.shape[at + 1];
    const double scale = std::min({size[0] / height, size[1] / width, args.get(kUpscale) ? kLargestResized : 1});
    const auto span = [&](double extent) {
      return AxisSpan{0, extent, std::max<int64_t>(1, std::llrint(extent * scale))};
    };
    const AxisSpan spans[] = {span(height), span(width)};
    choose_filters(args, sample.input().shape, spans, Beyond::kRead, resampling, resized.shape);

    Remap placing = Remap::identity(resized);
    for (int axis = 0; axis < 2; ++axis) {
      const double margin = args.get(axis == 0 ? kAlignY : kAlignX) * (size[axis] - spans[axis].extent);
      placing.window(at + axis, -static_cast<int64_t>(margin), size[axis]);
    }
    placing.channel_axis = axis_of(resized.layout, 'C');
    fill_channels(placing, kFill, args.get(kFill));
    sample.set_output(placing.output);
    for (int output : {1, 2}) sample.set_output({DType::kFloat32, {2}, ""}, output);
    return {.parts = {resampling}, .resized = resized, .placing = placing};
  }

  // Writes the held part of output 1 or 2.
  static void write_mapping(const Work<ResizePlan>& work, int output, std::byte* target) {
    const Box& held = work.output(output).held;
    for (int64_t index = 0; index < held.extent[0]; ++index) {
      const int at = work.plan.parts[0].tensor_axis(held.origin[0] + index == 0 ? 2 : 1);
      const double scale = static_cast<double>(work.plan.resized.shape[at]) / work.input().shape[at];
      store_as(target, DType::kFloat32, index, output == 1 ? scale : -work.plan.placing->axes[at].start);
    }
  }

  void run_cpu(const Work<ResizePlan>& work, CpuContext& cpu) const override {
    ResamplingOperator::run_cpu(work, cpu);
    for (int output : {1, 2}) write_mapping(work, output, work.output(output).data);
  }

  void run_gpu(std::span<const Work<ResizePlan>> batch, GpuContext& gpu) const override {
    ResamplingOperator::run_gpu(batch, gpu);
    StagedOutputs outputs(gpu);
    for (const auto& work : batch) {
      for (int output : {1, 2}) write_mapping(work, output, outputs.place_for(work.output(output)));
    }
    outputs.upload();
  }
};

const Registration kRegistration(ResamplingOperator::complete({
    .name = "letterbox",
    .doc = "Resizes an image to fit inside `size` at its own aspect ratio, and pads the rest. Sizes round half to "
           "even, and the left and top margins round down. The second output is the scale and the third is the offset, "
           "each as float32 `[x, y]`. A point `p` in the result maps back to `(p - offset) / scale` in the input.",
    .outputs = 3,
    .args = with_filter_arguments({&kOutputSize, &kFill, &kAlignX, &kAlignY, &kUpscale}),
    .create = create<Letterbox>,
}));

}  // namespace
}  // namespace headrace
