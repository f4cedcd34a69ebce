#include <numbers>

#include "ops/boxes/boxes.h"
#include "ops/warp/rotate.h"

namespace headrace {
namespace {

enum class BoxGrowth { kExpand, kHalfway, kFixed };

}  // namespace

template <>
struct EnumWords<BoxGrowth> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "expand"}, {1, "halfway"}, {2, "fixed"}};
    return words;
  }
};

namespace boxes {
namespace {

constexpr double kLongestSide = 1 << 28;

const Arg<double> kAngle("angle", "The counter-clockwise angle in degrees.", {.required = true, .per_sample = true});
const Arg<Ints> kImageShape("input_shape", "The image's shape before it is rotated.",
                            {.required = true, .per_sample = true, .minimum = 1, .maximum = kLongestSide});
const Arg<std::string> kShapeLayout("shape_layout",
                                    "The axes of `input_shape`; by default `HW`, which also fits `HWC`.");
const Arg<std::string> kBoxLayout("bbox_layout", "`xyXY` for corners, which is the default, or `xyWH`.");
const Arg<bool> kNormalized("bbox_normalized", "Coordinates run from 0 to 1. If false, they are pixels.",
                            {.fallback = true});
const Arg<bool> kKeepSize("keep_size", "The `keep_size` that `rotate` was given.", {.fallback = false});
const Arg<Floats> kSize("size", "The height and width that `rotate` was given.",
                        {.per_sample = true, .minimum = 1, .maximum = kLongestSide});
const Arg<BoxGrowth> kMode(
    "mode",
    "`expand` grows a box to enclose its rotated corners, `fixed` keeps its size, and `halfway` is between the two.",
    {.fallback = BoxGrowth::kExpand});
const Arg<double> kLeastShare("remove_threshold",
                              "A box is dropped if less than this fraction of it remains on the canvas.",
                              {.fallback = 0.1, .minimum = 0, .maximum = 1});

Floats canvas_for(const Args& args, const Floats& image) {
  if (const Floats size = args.get(kSize); !size.empty()) {
    if (size.size() != 2) fail_argument(kSize, "takes a height and a width, not ", size.size(), " numbers");
    return {std::round(size[1]), std::round(size[0])};
  }
  if (args.get(kKeepSize)) return image;
  const auto grown = rotated_size(std::llround(image[0]), std::llround(image[1]), args.get(kAngle));
  return Floats(grown.begin(), grown.end());
}

class BoxRotate : public PlannedOperator {
  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int output) const override {
    return output == 0 ? DType::kFloat32 : inputs.back();
  }

  PlannedOutputs plan(const Planning& sample) const override {
    const Args& args = sample.args;
    const BoxLayout layout(sample.input(), kBoxLayout, args.get(kBoxLayout));
    if (layout.axes() != 2)
      fail(code::kInvalidSample, "it takes boxes of shape [boxes, 4], not ", sample.input().shape);
    const std::vector<Bounds> boxes = layout.read(sample.input());
    if (sample.input_count() > 1) check_labels(sample.input(1), boxes.size());
    const Floats image = extents_by_letters(args, kImageShape, args.given(kShapeLayout).value_or("HW"), 2);
    const Floats sides = canvas_for(args, image), unit = args.get(kNormalized) ? image : Floats{1, 1};
    const Bounds canvas{.high = {sides[0], sides[1], 1}};
    const double radians = args.get(kAngle) * std::numbers::pi / 180, cos = std::cos(radians), sin = std::sin(radians);
    const double keeps = static_cast<int>(args.get(kMode)) / 2.;

    std::vector<Bounds> turned;
    Ints kept;
    for (const Bounds& box : boxes) {
      const double x = box.centre(0) * unit[0] - image[0] / 2, y = box.centre(1) * unit[1] - image[1] / 2;
      const double width = box.size(0) * unit[0], height = box.size(1) * unit[1];
      const double centre[] = {x * cos + y * sin, y * cos - x * sin};
      const double grown[] = {width * std::abs(cos) + height * std::abs(sin),
                              height * std::abs(cos) + width * std::abs(sin)};
      // A box that keeps its size turns by quarters.
      const bool lies_down = (width < height) != (grown[0] < grown[1]);
      Bounds moved;
      for (int axis = 0; axis < 2; ++axis) {
        const double size = std::lerp(grown[axis], (axis == 0) != lies_down ? width : height, keeps);
        moved.low[axis] = centre[axis] + (sides[axis] - size) / 2;
        moved.high[axis] = moved.low[axis] + size;
      }
      const Bounds visible = moved.within(canvas);
      if (visible.volume() < args.get(kLeastShare) * moved.volume()) continue;
      turned.push_back(args.get(kNormalized) ? visible.relative_to(canvas) : visible);
      kept.push_back(&box - boxes.data());
    }
    PlannedOutputs results;
    layout.write(sample, turned, results);
    if (sample.input_count() > 1) results.add_rows(sample, sample.input(1), kept);
    results.pad_to(sample, 2);
    return results;
  }
};

const Registration kRegistration({
    .name = "bbox_rotate",
    .doc = "Moves bounding boxes as `rotate` moves their image, and clips them to the canvas. If the second input "
           "holds labels, the second output holds the labels of the remaining boxes. It matches DALI to within 1e-5 of "
           "the canvas size.",
    .max_inputs = 2,
    .outputs = 2,
    .args = {&kAngle, &kImageShape, &kShapeLayout, &kBoxLayout, &kNormalized, &kKeepSize, &kSize, &kMode, &kLeastShare},
    .reads_input_to_plan = true,
    .create = create<BoxRotate>,
});

}  // namespace
}  // namespace boxes
}  // namespace headrace
