#include "ops/remap/cropping.h"

#include "ops/compat.h"
#include "ops/layouts.h"
#include "ops/remap/crop_window.h"

namespace headrace {
namespace {

const Arg<OutOfBounds> kPolicy(
    "out_of_bounds_policy",
    "What happens if the window is larger than the input: the sample fails, the input is padded, or the window "
    "shrinks. With `compat` set to `torchvision`, `transformers` or `torch`, the default is `pad`.",
    {.fallback = OutOfBounds::kError});
const Arg<Floats> kFill(
    "fill_values",
    "The padding: one value, or one for each output channel. For an integer type, it is truncated and clamped.",
    {.fallback = Floats{0}});

OutOfBounds policy_of(const Args& args) {
  return args.given(kPolicy).value_or(follows_pillow(args.get(kCompat)) ? OutOfBounds::kPad : OutOfBounds::kError);
}

}  // namespace

std::span<const EnumWord> EnumWords<OutOfBounds>::words() {
  static const std::vector<EnumWord> words = {{0, "error"}, {1, "pad"}, {2, "trim_to_shape"}};
  return words;
}

std::vector<const ArgSpec*> Cropping::with_args(std::vector<const ArgSpec*> own) {
  own.insert(own.end(), {&kPolicy, &kFill, &kCompat});
  return with_crop_window_args(std::move(own));
}

Cropping::Cropping(const Args& args, std::optional<DType> dtype)
    : RemapOperator(dtype),
      policy_(policy_of(args)),
      fill_(args.get(kFill)),
      pads_with_black_(follows_pillow(args.get(kCompat)) && policy_ == OutOfBounds::kPad && !args.has(kFill)) {
  check_crop_window_args(args);
}

Remap Cropping::cropped(const Planning& sample) const {
  const Tensor& input = sample.input();
  const Layout layout =
      resolve_layout(input, {"HWC", "CHW", "DHWC", "CDHW", "FHWC", "FCHW", "CFHW", "FDHWC", "FCDHW", "CFDHW"});
  const Box window = crop_window(sample.args, input.shape, layout);
  Remap remap = Remap::identity({input.dtype, input.shape, layout});
  remap.channel_axis = axis_of(layout, 'C');
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (window.extent[axis] <= input.shape[axis] || policy_ == OutOfBounds::kPad) {
      remap.window(axis, window.origin[axis], window.extent[axis]);
    } else if (policy_ == OutOfBounds::kError) {
      fail(code::kInvalidSample, "the window ", window.extent, " is larger than the sample ", input.shape,
           "; resize it first, or set `out_of_bounds_policy` to `pad` or `trim_to_shape`");
    }
  }
  return remap;
}

void Cropping::set_fill(Remap& remap) const {
  if (policy_ == OutOfBounds::kPad) fill_channels(remap, kFill, fill_);
}

void convert_as_window(Remap& remap, DType dtype) {
  // DALI drops the fraction here, which for an unsigned type is the same as rounding from half a level lower.
  if (dtype == DType::kUInt8 && is_floating(remap.output.dtype)) remap.normalization = {{.mean = 0.5f}};
  remap.output.dtype = dtype;
}

void fill_channels(Remap& remap, const ArgSpec& arg, const Floats& values) {
  if (values.size() > 1) {
    if (remap.channel_axis < 0) fail_argument(arg, "has several values, so the input's `layout` must have a C");
    const int64_t channels = remap.output.shape[remap.channel_axis];
    if (std::ssize(values) != channels)
      fail_argument(arg, "has ", values.size(), " values, but the output has ", channels, " channels");
  }
  for (double value : values) remap.fill.push_back(fill_for(remap.output.dtype, value));
}

}  // namespace headrace
