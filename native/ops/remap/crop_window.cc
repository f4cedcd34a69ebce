#include "ops/remap/crop_window.h"

#include <cmath>

#include "ops/compat.h"
#include "ops/layouts.h"

namespace headrace {

enum class AnchorRounding { kRound, kTruncate };

template <>
struct EnumWords<AnchorRounding> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "round"}, {1, "truncate"}};
    return words;
  }
};

namespace {

constexpr double kLargestSize = std::numeric_limits<int32_t>::max();
constexpr ArgOptions<double> kSize = {.fallback = 0, .per_sample = true, .maximum = kLargestSize};
constexpr ArgOptions<double> kPosition = {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1};

const Arg<Floats> kCrop("crop",
                        "The window's `[height, width]` or `[depth, height, width]`. Sizes are truncated, and a size "
                        "below 1 keeps the whole axis.",
                        {.per_sample = true, .maximum = kLargestSize});
const Arg<double> kWidth("crop_w", "The window's width; give it with `crop_h`, in place of `crop`.", kSize);
const Arg<double> kHeight("crop_h", "The window's height; give it with `crop_w`, in place of `crop`.", kSize);
const Arg<double> kDepth("crop_d", "The window's depth in a volume, or its frames in a sequence of images.", kSize);
const Arg<double> kX("crop_pos_x", "The window's position, from 0 at the left edge to 1 at the right.", kPosition);
const Arg<double> kY("crop_pos_y", "The window's position, from 0 at the top to 1 at the bottom.", kPosition);
const Arg<double> kZ("crop_pos_z", "The window's position, from 0 at the front to 1 at the back.", kPosition);
const Arg<AnchorRounding> kRounding("rounding",
                                    "How the window's start, `position * (input size - window size)`, is rounded: half "
                                    "away from zero, or toward zero. If it is not set, `compat` decides.",
                                    {.fallback = AnchorRounding::kRound});

double whole_start(const Args& args, double start) {
  const Compat compat = args.has(kRounding) ? Compat::kDali : args.get(kCompat);
  if (compat == Compat::kDali)
    return args.get(kRounding) == AnchorRounding::kTruncate ? std::trunc(start) : std::round(start);
  if (!sizes_like_torchvision(compat)) return std::floor(start);
  // Python rounds half to even, and torchvision puts an odd pixel of padding at the end.
  return start < 0 ? std::trunc(start) : std::nearbyint(start);
}

// Depth, height and width.
std::array<double, 3> window_sizes(const Args& args) {
  if (!args.has(kCrop)) return {args.get(kDepth), args.get(kHeight), args.get(kWidth)};
  const Floats sizes = args.get(kCrop);
  if (sizes.size() == 2) return {0, sizes[0], sizes[1]};
  if (sizes.size() == 3) return {sizes[0], sizes[1], sizes[2]};
  fail_argument(kCrop, "takes 2 numbers, [height, width], or 3, [depth, height, width], not ", sizes.size());
}

}  // namespace

std::vector<const ArgSpec*> with_crop_window_args(std::vector<const ArgSpec*> own) {
  own.insert(own.begin(), {&kCrop, &kWidth, &kHeight, &kDepth, &kX, &kY, &kZ, &kRounding});
  return own;
}

void check_crop_window_args(const Args& args) {
  args.exclusive(kCrop, {&kWidth, &kHeight, &kDepth});
  if (args.has(kWidth) && !args.has(kHeight)) fail_argument(kWidth, "needs `crop_h` too; 0 keeps the height");
  if (args.has(kHeight) && !args.has(kWidth)) fail_argument(kHeight, "needs `crop_w` too; 0 keeps the width");
  if (args.has(kDepth) && !args.has(kWidth)) fail_argument(kDepth, "needs `crop_w` and `crop_h` too");
  if (args.has(kCrop) && !args.varies(kCrop)) window_sizes(args);
}

Box crop_window(const Args& args, const Shape& shape, const Layout& layout) {
  Box window = Box::whole(shape);
  const auto place = [&](int axis, double size, const Arg<double>& position) {
    if (axis < 0 || size <= 0) return;
    // DALI holds these numbers in float32, which decides on which side of a tie they fall.
    const auto extent = static_cast<int64_t>(static_cast<float>(size));
    if (extent == 0) return;
    const double start = static_cast<float>(args.get(position)) * static_cast<double>(shape[axis] - extent);
    window.origin[axis] = static_cast<int64_t>(whole_start(args, start));
    window.extent[axis] = extent;
  };
  const auto [depth, height, width] = window_sizes(args);
  place(axis_of(layout, axis_of(layout, 'D') >= 0 ? 'D' : 'F'), depth, kZ);
  place(axis_of(layout, 'H'), height, kY);
  place(axis_of(layout, 'W'), width, kX);
  return window;
}

}  // namespace headrace
