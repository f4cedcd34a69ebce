#include <cstring>

#include "core/convert.h"
#include "ops/layouts.h"
#include "ops/remap/cropping.h"
#include "ops/resize/resampling_operator.h"

// What goes before and after a detector.
namespace headrace {
namespace {

constexpr int64_t kMostBoxes = 4096;
constexpr ArgOptions<double> kAlignment = {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1};

const Arg<Ints> kSize("size", "The output's `[height, width]`, or one number for both.",
                      {.required = true, .per_sample = true, .minimum = 1, .maximum = kLargestResized});
const Arg<Floats> kFill("fill_values", "What surrounds the image: one value, or one for each channel.",
                        {.fallback = Floats{114}});
const Arg<double> kAlignX("align_x", "Where the image lies, from 0 at the left edge to 1 at the right.", kAlignment);
const Arg<double> kAlignY("align_y", "Where the image lies, from 0 at the top to 1 at the bottom.", kAlignment);
const Arg<bool> kUpscale("upscale", "Enlarges an image that is smaller than `size`.", {.fallback = true});
const Arg<bool> kRelative("relative", "The boxes are in fractions of the image, not pixels.", {.fallback = false});

class SizedResampling : public ResamplingOperator {
 public:
  explicit SizedResampling(const Args& args) : ResamplingOperator(args) {
    if (!args.varies(kSize)) height_and_width(args, kSize);
  }
};

class Letterbox : public SizedResampling {
 public:
  using SizedResampling::SizedResampling;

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
    const auto size = height_and_width(args, kSize);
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
    std::vector<Copy> copies;
    for (const auto& work : batch) {
      for (int output : {1, 2}) {
        const auto bytes = static_cast<size_t>(work.output(output).held_bytes());
        if (bytes == 0) continue;
        std::byte* staged = gpu.staging(bytes);
        write_mapping(work, output, staged);
        copies.push_back({work.output(output).data, staged, bytes});
      }
    }
    gpu.copy(copies);
  }
};

class CropBoxes : public SizedResampling {
 public:
  using SizedResampling::SizedResampling;

 private:
  static int64_t count_boxes(const Tensor& boxes) {
    const int64_t count = boxes.shape.volume() / 4;
    if (boxes.shape.volume() > 0 && boxes.shape != Shape{count, 4} && boxes.shape != Shape{4}) {
      fail(code::kInvalidSample, "it takes boxes of shape [N, 4], as left, top, right, bottom, not ", boxes.shape);
    }
    if (count > kMostBoxes) fail(code::kTooLarge, "it takes at most ", kMostBoxes, " boxes a sample, not ", count);
    return count;
  }

  ResizePlan plan(const Planning& sample) const override {
    const Tensor &input = sample.input(), &boxes = sample.input(1);
    TensorType crop = output_for(sample);
    const Resampling unfiltered = find_spatial_axes(sample.args, input, crop);
    if (crop.layout != "HWC" && crop.layout != "CHW" && crop.layout != "HW") {
      fail(code::kInvalidSample, "it takes one image, as HWC, CHW or HW, not ", crop.layout);
    }
    const int at = unfiltered.first_spatial_axis;
    const auto size = height_and_width(sample.args, kSize);
    const int64_t count = count_boxes(boxes);

    ResizePlan plan{.parts = std::vector(static_cast<size_t>(count), unfiltered), .stacked = true};
    for (int64_t box = 0; box < count; ++box) {
      const auto span = [&](int axis) {
        const double extent = input.shape[at + axis], unit = sample.args.get(kRelative) ? extent : 1;
        const double from = load_as<double>(boxes.data, boxes.dtype, 4 * box + 1 - axis) * unit;
        const double to = load_as<double>(boxes.data, boxes.dtype, 4 * box + 3 - axis) * unit;
        if (!(from <= to)) {
          fail(code::kInvalidSample, "box ", box, " runs from ", from, " to ", to, "; give left, top, right, bottom");
        }
        return AxisSpan{std::clamp(from, 0.0, extent), std::clamp(to, 0.0, extent), size[axis]};
      };
      const AxisSpan spans[] = {span(0), span(1)};
      choose_filters(sample.args, input.shape, spans, Beyond::kCropped, plan.parts[box], crop.shape);
    }

    crop.shape[at] = size[0], crop.shape[at + 1] = size[1];
    TensorType output{crop.dtype, {count}, 'F' + crop.layout};
    for (int64_t extent : crop.shape) output.shape.push_back(extent);
    sample.set_output(std::move(output));
    return plan;
  }
};

const Registration kLetterbox(ResamplingOperator::complete({
    .name = "letterbox",
    .doc = "Resizes an image to fit inside `size`, keeping its proportions, and fills the rest. Extents round half to "
           "even, and the left and top margins round down. The second output is the scale and the third the offset, "
           "each float32 `[x, y]`: a point `p` of the result lies at `(p - offset) / scale` in the input.",
    .outputs = 3,
    .args = with_filter_arguments({&kSize, &kFill, &kAlignX, &kAlignY, &kUpscale}),
    .create = create<Letterbox>,
}));

const Registration kCropBoxes(ResamplingOperator::complete({
    .name = "crop_boxes",
    .doc = "Resizes N boxes of one image to `size`, and stacks them along a new first axis, `F`. The second input is "
           "`[N, 4]`: left, top, right, bottom, for up to 4096 boxes, each clipped to the image. A decoder before it "
           "decodes only the rectangle around them. With another `compat` than `dali`, corners round half to even and "
           "each box is cut out before it is resized.",
    .min_inputs = 2,
    .max_inputs = 2,
    .args = with_filter_arguments({&kSize, &kRelative}),
    .first_argument_input = 1,
    .create = create<CropBoxes>,
}));

}  // namespace
}  // namespace headrace
