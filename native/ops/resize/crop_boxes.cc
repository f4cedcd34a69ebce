#include "core/convert.h"
#include "ops/resize/resampling_operator.h"

namespace headrace {
namespace {

constexpr int64_t kMostBoxes = 4096;

const Arg<bool> kRelative("relative", "The boxes are in fractions of the image, not pixels.", {.fallback = false});

class CropBoxes : public ResamplingOperator {
 public:
  explicit CropBoxes(const Args& args) : ResamplingOperator(args) {
    if (!args.varies(kOutputSize)) height_and_width(args, kOutputSize);
  }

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
    const auto size = height_and_width(sample.args, kOutputSize);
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

const Registration kRegistration(ResamplingOperator::complete({
    .name = "crop_boxes",
    .doc = "Crops N boxes from one image, resizes each to `size`, and stacks them along a new first axis, `F`. The "
           "second input holds up to 4096 boxes as `[N, 4]` (left, top, right, bottom), which are clipped to the "
           "image. A preceding decoder decodes only the rectangle around the boxes. If `compat` is not `dali`, corners "
           "round half to even, and each box is cropped before it is resized.",
    .min_inputs = 2,
    .max_inputs = 2,
    .args = with_filter_arguments({&kOutputSize, &kRelative}),
    .first_argument_input = 1,
    .create = create<CropBoxes>,
}));

}  // namespace
}  // namespace headrace
