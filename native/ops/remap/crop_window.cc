#include "ops/remap/crop_window.h"

#include <cmath>

#include "ops/compat.h"
#include "ops/layouts.h"

namespace headrace {
namespace {

enum class AnchorRounding { kRound, kTruncate };

}  // namespace

template <>
struct EnumWords<AnchorRounding> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{static_cast<int>(AnchorRounding::kRound), "round"},
                                                {static_cast<int>(AnchorRounding::kTruncate), "truncate"}};
    return words;
  }
};

namespace {

constexpr double kLargestSize = std::numeric_limits<int32_t>::max();
constexpr ArgOptions<double> kSize = {.fallback = 0, .per_sample = true, .maximum = kLargestSize};
constexpr ArgOptions<double> kPosition = {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1};

// Built on first use, because other files' schemas list them while the program is still starting.
struct WindowArgs {
  Arg<Floats> crop{"crop",
                   "The window's `[height, width]` or `[depth, height, width]`. Fractions are dropped, and a size "
                   "under 1 keeps the whole axis.",
                   {.per_sample = true, .maximum = kLargestSize}};
  Arg<double> width{"crop_w", "The window's width; give it with `crop_h`, in place of `crop`.", kSize};
  Arg<double> height{"crop_h", "The window's height; give it with `crop_w`, in place of `crop`.", kSize};
  Arg<double> depth{"crop_d", "The window's depth in a volume, or its frames in a sequence of images.", kSize};
  Arg<double> x{"crop_pos_x", "Where the window lies, from 0 at the left edge to 1 at the right.", kPosition};
  Arg<double> y{"crop_pos_y", "Where the window lies, from 0 at the top to 1 at the bottom.", kPosition};
  Arg<double> z{"crop_pos_z", "Where the window lies, from 0 at the front to 1 at the back.", kPosition};
  Arg<AnchorRounding> rounding{"rounding",
                               "How the window's start, `position * (extent - size)`, becomes whole: half away from "
                               "zero, or toward zero. Unless it is given, `compat` decides.",
                               {.fallback = AnchorRounding::kRound}};
};

const WindowArgs& window_args() {
  static const WindowArgs declared;
  return declared;
}

double whole_start(const Args& args, double start) {
  const Arg<AnchorRounding>& rounding = window_args().rounding;
  const Compat compat = args.has(rounding) ? Compat::kDali : args.get(kCompat);
  if (compat == Compat::kDali)
    return args.get(rounding) == AnchorRounding::kTruncate ? std::trunc(start) : std::round(start);
  if (compat != Compat::kTorchvision) return std::floor(start);
  // Python rounds half to even, and torchvision puts an odd pixel of padding at the end.
  return start < 0 ? std::trunc(start) : std::nearbyint(start);
}

// Depth, height and width.
std::array<double, 3> window_sizes(const Args& args) {
  const WindowArgs& arg = window_args();
  if (!args.has(arg.crop)) return {args.get(arg.depth), args.get(arg.height), args.get(arg.width)};
  const Floats sizes = args.get(arg.crop);
  if (sizes.size() == 2) return {0, sizes[0], sizes[1]};
  if (sizes.size() == 3) return {sizes[0], sizes[1], sizes[2]};
  fail_argument(arg.crop, "takes 2 numbers, [height, width], or 3, [depth, height, width], not ", sizes.size());
}

}  // namespace

std::vector<const ArgSpec*> with_crop_window_args(std::vector<const ArgSpec*> own) {
  const WindowArgs& arg = window_args();
  own.insert(own.begin(), {&arg.crop, &arg.width, &arg.height, &arg.depth, &arg.x, &arg.y, &arg.z, &arg.rounding});
  return own;
}

void check_crop_window_args(const Args& args) {
  const WindowArgs& arg = window_args();
  args.exclusive(arg.crop, {&arg.width, &arg.height, &arg.depth});
  if (args.has(arg.width) && !args.has(arg.height)) fail_argument(arg.width, "needs `crop_h` too; 0 keeps the height");
  if (args.has(arg.height) && !args.has(arg.width)) fail_argument(arg.height, "needs `crop_w` too; 0 keeps the width");
  if (args.has(arg.depth) && !args.has(arg.width)) fail_argument(arg.depth, "needs `crop_w` and `crop_h` too");
  if (args.has(arg.crop) && !args.varies(arg.crop)) window_sizes(args);
}

Box crop_window(const Args& args, const Shape& shape, const Layout& layout) {
  const WindowArgs& arg = window_args();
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
  place(axis_of(layout, axis_of(layout, 'D') >= 0 ? 'D' : 'F'), depth, arg.z);
  place(axis_of(layout, 'H'), height, arg.y);
  place(axis_of(layout, 'W'), width, arg.x);
  return window;
}

}  // namespace headrace
