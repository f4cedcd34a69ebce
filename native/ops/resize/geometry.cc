#include "ops/resize/geometry.h"

#include "ops/axes.h"
#include "ops/layouts.h"
#include "ops/resize/axis_fit.h"
#include "ops/resize/size_rules.h"

namespace headrace {

enum class ResizeMode { kDefault, kStretch, kNotLarger, kNotSmaller };

template <>
struct EnumWords<ResizeMode> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "default"}, {1, "stretch"}, {2, "not_larger"}, {3, "not_smaller"}};
    return all;
  }
};

namespace {

// In input extents. It bounds the work that a region far outside the input would take.
constexpr double kFarthestRegion = 16;

const ArgOptions<double> kExtent = {.per_sample = true, .minimum = -kLargestResized, .maximum = kLargestResized};
const ArgOptions<double> kPositiveExtent = {.per_sample = true, .minimum = 0, .maximum = kLargestResized};

const Arg<Floats> kSize("size",
                        "The output size: a number for each spatial axis, such as `[height, width]`, or one for all. "
                        "With 0, `mode` chooses the size. A negative size flips the axis.",
                        {.per_sample = true, .minimum = -kLargestResized, .maximum = kLargestResized});
const Arg<double> kResizeX("resize_x", "The width, as in `size`.", kExtent);
const Arg<double> kResizeY("resize_y", "The height, as in `size`.", kExtent);
const Arg<double> kResizeZ("resize_z", "A volume's depth, as in `size`.", kExtent);
const Arg<double> kShorter("resize_shorter", "Resizes the shorter side to this length, and keeps the aspect ratio.",
                           kPositiveExtent);
const Arg<double> kLonger("resize_longer", "Resizes the longer side to this length, and keeps the aspect ratio.",
                          kPositiveExtent);
const Arg<ResizeMode> kMode(
    "mode",
    "`default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. "
    "`not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio.",
    {.fallback = ResizeMode::kDefault});
const Arg<Floats> kMaxSize("max_size",
                           "The maximum size of each spatial axis, or one maximum for all. 0 means no limit.",
                           {.minimum = 0});
const Arg<Floats> kRoiStart("roi_start", "One corner of the region of interest, in the same axis order as `size`.",
                            {.per_sample = true});
const Arg<Floats> kRoiEnd("roi_end",
                          "The opposite corner of the region. An axis is flipped if its end is before its start.",
                          {.per_sample = true});
const Arg<bool> kRoiRelative("roi_relative", "`roi_start` and `roi_end` are fractions of the input instead of pixels.",
                             {.fallback = false});
const Arg<bool> kSubpixel("subpixel_scale",
                          "If the size is fractional, adjusts the region of interest so that the scale stays exact.",
                          {.fallback = true});

bool has_budget(const Args& args) { return args.has(kSizeMultiple) || args.has(kMinPixels) || args.has(kMaxPixels); }
bool has_own_rule(const Args& args) { return has_budget(args) || args.has(kSizeRule); }

// A number for each spatial axis. Sizes are worked out in float32, since DALI's round that way.
using Extents = std::vector<float>;

Extents per_axis(const Args& args, const Arg<Floats>& arg, int rank) {
  const Floats given = one_for_each_axis(arg, args.get(arg), rank);
  return {given.begin(), given.end()};
}

Extents requested_size(const Args& args, int rank) {
  if (args.has(kSize)) return per_axis(args, kSize, rank);
  if (args.has(kShorter) || args.has(kLonger))
    return Extents(rank, static_cast<float>(args.get(args.has(kShorter) ? kShorter : kLonger)));
  if (rank == 2 && args.given(kResizeZ).value_or(0) != 0)
    fail_argument(kResizeZ, "needs a volume, with `D` in its layout");
  Extents size;
  for (const Arg<double>* arg : {&kResizeZ, &kResizeY, &kResizeX})
    size.push_back(static_cast<float>(args.given(*arg).value_or(0)));
  return {size.end() - rank, size.end()};
}

// Fills in the extents that `size` leaves at 0, and applies the mode and the caps.
void complete_size(Extents& size, const Extents& region, ResizeMode mode, const Extents& caps) {
  Extents scales;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] != 0 && region[axis] != 0) scales.push_back(std::abs(size[axis] / region[axis]));
  }
  if (mode == ResizeMode::kDefault || mode == ResizeMode::kStretch || scales.empty()) {
    double typical = 1;
    if (mode == ResizeMode::kDefault && !scales.empty()) {
      for (float scale : scales) typical *= scale;
      typical = std::pow(typical, 1.0 / static_cast<double>(scales.size()));
    }
    for (size_t axis = 0; axis < size.size(); ++axis) {
      if (size[axis] == 0) size[axis] = static_cast<float>(typical * region[axis]);
      if (caps[axis] > 0) size[axis] = std::clamp(size[axis], -caps[axis], caps[axis]);
    }
    return;
  }
  float scale = mode == ResizeMode::kNotLarger ? *std::min_element(scales.begin(), scales.end())
                                               : *std::max_element(scales.begin(), scales.end());
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (caps[axis] > 0) scale = std::min(scale, caps[axis] / region[axis]);
  }
  for (size_t axis = 0; axis < size.size(); ++axis) {
    // The axis that set the scale keeps its size to the bit.
    if (std::abs(size[axis] / region[axis]) != scale) size[axis] = std::copysign(region[axis] * scale, size[axis]);
  }
}

// As `complete_size`, but in whole pixels, by the rules of another library.
library_size::Size size_in_library(const Args& args, const Extents& size, const library_size::Size& region,
                                   ResizeMode mode, const library_size::Size& caps) {
  const Compat compat = args.has(kSizeRule) ? Compat::kTransformers : args.get(kCompat);
  library_size::Size wanted = {std::abs(size[0]), std::abs(size[1])};
  if (has_budget(args) && !args.has(kSizeRule)) {
    return library_size::within_budget(region, args.get(kSizeMultiple), args.given(kMinPixels).value_or(0),
                                       args.given(kMaxPixels).value_or(INT64_MAX));
  }
  if (args.has(kShorter) && wanted[0] > 0 && caps[0] == caps[1]) {
    return library_size::by_shorter_side(compat, region, wanted[0], caps[0]);
  }
  if (mode == ResizeMode::kNotLarger || mode == ResizeMode::kNotSmaller) {
    return library_size::proportional(compat, region, wanted, caps, mode == ResizeMode::kNotLarger);
  }
  const auto rest =
      mode == ResizeMode::kStretch ? region : library_size::proportional(compat, region, wanted, {}, false);
  for (int axis = 0; axis < 2; ++axis) {
    if (wanted[axis] == 0) wanted[axis] = rest[axis];
    if (caps[axis] > 0) wanted[axis] = std::min(wanted[axis], caps[axis]);
  }
  return wanted;
}

// The part of each axis that is resized.
struct Region {
  // `roi_start` and `roi_end` are given for `axes`, which index `extents`.
  Region(const Args& args, const Shape& input, std::span<const int64_t> extents, const Ints& axes)
      : from(extents.size(), 0), to(extents.begin(), extents.end()) {
    if (args.has(kRoiStart)) {
      const auto count = static_cast<int>(axes.size());
      const Extents starts = per_axis(args, kRoiStart, count), ends = per_axis(args, kRoiEnd, count);
      for (int at = 0; at < count; ++at) {
        const float extent = to[axes[at]], unit = args.get(kRoiRelative) ? extent : 1;
        const float start = from[axes[at]] = starts[at] * unit, end = to[axes[at]] = ends[at] * unit;
        if (std::max(std::abs(start), std::abs(end)) > kFarthestRegion * extent) {
          fail_argument(kRoiEnd, "and `roi_start` must lie within ", kFarthestRegion, " times the input's shape, ",
                        input);
        }
      }
    }
    // An empty region stands for the one spot that it marks.
    for (size_t axis = 0; axis < to.size(); ++axis) lengths.push_back(std::max(std::abs(to[axis] - from[axis]), 1e-3f));
  }

  // With `keeps_scale`, the region grows or shrinks by as much as rounding changes the size.
  AxisSpan span(int axis, AxisRequest request, double rounded, bool keeps_scale, const Shape& input) const {
    const double exact = std::abs(request.size), extent = std::max(1.0, rounded);
    if (!(exact <= kLargestResized)) {
      fail(code::kTooLarge, "shape ", input, " would be resized to an extent of ", exact, "; cap it with `max_size`");
    }
    const double stretch = keeps_scale ? std::min(10.0, extent / exact) : 1, length = double{to[axis]} - from[axis];
    const double reach = std::copysign(stretch, request.size) * length / 2;
    const double drift = (0.5 - request.alignment) * (2 * reach - std::copysign(1.0, request.size) * length);
    const double middle = (double{from[axis]} + to[axis]) / 2 + drift;
    return {middle - reach, middle + reach, static_cast<int64_t>(extent)};
  }

  Extents from, to, lengths;
};

}  // namespace

std::vector<const ArgSpec*> resize_arguments() {
  return with_filter_arguments({&kSize, &kResizeX, &kResizeY, &kResizeZ, &kShorter, &kLonger, &kMode, &kMaxSize,
                                &kRoiStart, &kRoiEnd, &kRoiRelative, &kSubpixel, &kMinPixels, &kMaxPixels,
                                &kSizeMultiple, &kSizeRule, &kSizeRounding, &kMinSize, &kFrameMultiple});
}

std::vector<const ArgSpec*> with_region_arguments(std::vector<const ArgSpec*> own) {
  own.insert(own.end(), {&kMode, &kMaxSize, &kRoiStart, &kRoiEnd, &kRoiRelative, &kSubpixel});
  return own;
}

void check_region_arguments(const Args& args) {
  if (args.has(kRoiStart) != args.has(kRoiEnd)) {
    fail_argument(args.has(kRoiStart) ? kRoiStart : kRoiEnd, "needs both `roi_start` and `roi_end`");
  }
}

std::vector<AxisSpan> fit_axes(const Args& args, const Shape& shape, const Ints& axes,
                               std::span<const AxisRequest> requests, const std::function<double(double)>& round) {
  const Region region(args, shape, {shape.begin(), shape.end()}, axes);
  Extents size, caps(shape.rank(), 0);
  for (const AxisRequest& request : requests) size.push_back(request.size);
  const Extents given = args.has(kMaxSize) ? per_axis(args, kMaxSize, static_cast<int>(axes.size())) : Extents();
  for (size_t at = 0; at < given.size(); ++at) caps[axes[at]] = given[at];
  complete_size(size, region.lengths, args.get(kMode), caps);
  std::vector<AxisSpan> spans;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const AxisRequest fitted = {size[axis], requests[axis].alignment};
    spans.push_back(region.span(axis, fitted, round(std::abs(size[axis])), args.get(kSubpixel), shape));
  }
  return spans;
}

void check_resize_arguments(const Args& args) {
  check_filter_arguments(args);
  check_size_rule(args, args.has(kSize));
  if (args.has(kSizeRule) && args.get(kSizeRule) != SizeRule::kTransformers) {
    args.exclusive(kSizeRule, {&kResizeX, &kResizeY, &kResizeZ, &kShorter, &kLonger, &kMode, &kMaxSize});
  }
  for (const ArgSpec* arg : {&kSizeMultiple, &kMinPixels, &kMaxPixels}) {
    if (args.has(kSizeRule)) break;
    args.exclusive(*arg, {&kSize, &kResizeX, &kResizeY, &kResizeZ, &kShorter, &kLonger, &kMode, &kMaxSize});
  }
  if (!args.varies(kMaxPixels) && args.given(kMinPixels).value_or(0) > args.given(kMaxPixels).value_or(INT64_MAX)) {
    fail_argument(kMinPixels, "must not be more than `max_pixels`");
  }
  args.exclusive(kSize, {&kResizeX, &kResizeY, &kResizeZ});
  args.exclusive(kShorter, {&kLonger, &kSize, &kResizeX, &kResizeY, &kResizeZ, &kMode});
  args.exclusive(kLonger, {&kSize, &kResizeX, &kResizeY, &kResizeZ, &kMode});
  check_region_arguments(args);
  const std::array<const ArgSpec*, 6> sizes = {&kSize, &kResizeX, &kResizeY, &kResizeZ, &kShorter, &kLonger};
  if (!has_budget(args) &&
      std::none_of(sizes.begin(), sizes.end(), [&](const ArgSpec* arg) { return args.has(*arg); })) {
    fail_argument(kSize, "is needed, or else `resize_x`, `resize_y`, `resize_z`, `resize_shorter` or `resize_longer`");
  }
  for (const Arg<Floats>* arg : {&kSize, &kMaxSize, &kRoiStart, &kRoiEnd}) {
    if (!args.has(*arg) || args.varies(*arg)) continue;
    if (const size_t count = args.get(*arg).size(); count < 1 || count > 3)
      fail_argument(*arg, "takes 1 to 3 numbers, not ", count);
  }
}

Resampling find_spatial_axes(const Args& args, const TensorType& input, TensorType& output) {
  output.shape = input.shape;
  output.layout = resolve_layout(
      input, {"HWC", "FHWC", "CHW", "FCHW", "CFHW", "DHWC", "FDHWC", "CDHW", "FCDHW", "CFDHW", "HW", "FHW", "DHW"});
  const int rank = axis_of(output.layout, 'D') >= 0 ? 3 : 2;
  Resampling resampling{axis_of(output.layout, rank == 3 ? 'D' : 'H'), rank, {}, input.dtype};
  const int64_t* extents = input.shape.begin() + resampling.first_spatial_axis;
  if (*std::max_element(input.shape.begin(), input.shape.end()) > kLargestResized ||
      std::count(extents, extents + rank, 0)) {
    fail(code::kInvalidSample, "it takes extents from 1 to ", static_cast<int64_t>(kLargestResized), ", not shape ",
         input.shape);
  }
  if (rank == 3 && (args.get(kCompat) != Compat::kDali || has_own_rule(args))) {
    fail(code::kInvalidSample, "a volume, such as ", output.layout, input.shape,
         ", takes a plain size and `compat` dali");
  }
  return resampling;
}

Resampling plan_resize(const Args& args, const TensorType& input, TensorType& output) {
  Resampling resampling = find_spatial_axes(args, input, output);
  const int rank = resampling.spatial_rank;
  const int64_t* extents = input.shape.begin() + resampling.first_spatial_axis;
  const Region roi(args, input.shape, {extents, extents + rank}, or_all_axes({}, rank));
  const Extents& region = roi.lengths;

  Extents size = requested_size(args, rank);
  const ResizeMode mode = args.has(kShorter)  ? ResizeMode::kNotSmaller
                          : args.has(kLonger) ? ResizeMode::kNotLarger
                                              : args.get(kMode);
  const Extents caps = args.has(kMaxSize) ? per_axis(args, kMaxSize, rank) : Extents(rank, 0);
  const bool like_dali = args.get(kCompat) == Compat::kDali;
  if (like_dali && !has_own_rule(args)) {
    complete_size(size, region, mode, caps);
  } else {
    auto whole = size_in_library(args, size, {region[0], region[1]}, mode, {caps[0], caps[1]});
    const int frame_axis = axis_of(output.layout, 'F');
    const auto frames = frame_axis < 0 ? std::nullopt : std::optional(input.shape[frame_axis]);
    if (args.has(kSizeRule)) whole = size_by_rule(args, {region[0], region[1]}, whole, frames);
    for (int axis = 0; axis < 2; ++axis) size[axis] = std::copysign(static_cast<float>(whole[axis]), size[axis]);
  }

  AxisSpan spans[3] = {};
  for (int axis = 0; axis < rank; ++axis) {
    const double rounded = std::floor(std::abs(double{size[axis]}) + 0.5);
    spans[axis] = roi.span(axis, {size[axis]}, rounded, like_dali && args.get(kSubpixel), input.shape);
  }
  choose_filters(args, input.shape, spans, Beyond::kRead, resampling, output.shape);
  return resampling;
}

}  // namespace headrace
