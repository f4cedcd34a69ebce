#include "ops/layouts.h"
#include "ops/remap/cropping.h"

namespace headrace {
namespace {

constexpr double kLongestSide = 1 << 30;

const Arg<double> kRatio("ratio", "The canvas's height and width, as multiples of the image's.",
                         {.required = true, .per_sample = true, .minimum = 1, .maximum = kLongestSide});
const Arg<double> kMinCanvasSize("min_canvas_size", "The canvas's minimum height and width.",
                                 {.fallback = 0, .per_sample = true, .minimum = 0, .maximum = kLongestSide});
const Arg<double> kPasteX("paste_x", "The image's position, from 0 at the left edge to 1 at the right.",
                          {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<double> kPasteY("paste_y", "The image's position, from 0 at the top to 1 at the bottom.",
                          {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<Ints> kCanvasColour(
    "fill_value", "The canvas's colour: one value, or one for each channel. It is clamped to the type's range.",
    {.required = true});
const Arg<int64_t> kChannels("n_channels", "If it is set, a `fill_value` with several values must have this many.",
                             {.minimum = 1});

class Paste : public RemapOperator {
 public:
  explicit Paste(const Args& args) {
    for (int64_t value : args.get(kCanvasColour)) fill_.push_back(static_cast<double>(value));
    if (fill_.size() > 1 && args.has(kChannels) && args.get(kChannels) != std::ssize(fill_))
      fail_argument(kCanvasColour, "has ", fill_.size(), " values, but `n_channels` is ", args.get(kChannels));
  }

  Remap describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Args& args = sample.args;
    Remap remap = Remap::identity({input.dtype, input.shape, resolve_layout(input, {"HWC"})});
    // DALI multiplies in float32, and drops the fraction.
    const auto times = [&](const Arg<double>& factor, int64_t extent) {
      const float product = static_cast<float>(args.get(factor)) * static_cast<float>(extent);
      if (product > kLongestSide) fail(code::kInvalidSample, "a canvas's side may be at most 2^30, not ", product);
      return static_cast<int64_t>(product);
    };
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t extent = input.shape[axis];
      const int64_t canvas = std::max({extent, times(kRatio, extent), times(kMinCanvasSize, 1)});
      remap.window(axis, -std::min(canvas - extent, times(axis == 0 ? kPasteY : kPasteX, canvas - extent)), canvas);
    }
    remap.channel_axis = 2;
    fill_channels(remap, kCanvasColour, fill_);
    return remap;
  }

 private:
  Floats fill_;
};

const Registration kRegistration({
    .name = "paste",
    .doc = "Pastes an image onto a larger canvas. The canvas size and the image's position are rounded down. Unlike "
           "DALI's operator, it takes any element type and also runs on the CPU.",
    .args = {&kRatio, &kMinCanvasSize, &kPasteX, &kPasteY, &kCanvasColour, &kChannels},
    .computes_regions = true,
    .create = create<Paste>,
});

}  // namespace
}  // namespace headrace
