#include "ops/resize/geometry.h"

#include "ops/layouts.h"

namespace headrace {

enum class ResizeMode { kDefault, kStretch, kNotLarger, kNotSmaller };

template <>
struct EnumWords<ResizeMode> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "default"}, {1, "stretch"}, {2, "not_larger"}, {3, "not_smaller"}};
    return all;
  }
};

template <>
struct EnumWords<Filter> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {
        {0, "nearest", {"INTERP_NN", "nn"}},      {1, "linear", {"INTERP_LINEAR"}},
        {2, "cubic", {"INTERP_CUBIC"}},           {3, "lanczos3", {"INTERP_LANCZOS3"}},
        {4, "triangular", {"INTERP_TRIANGULAR"}}, {5, "gaussian", {"INTERP_GAUSSIAN"}}};
    return all;
  }
};

namespace {

constexpr double kLargestExtent = 1 << 24;
// In input extents. It bounds the work that a region far outside the input would take.
constexpr double kFarthestRegion = 16;

const ArgOptions<double> kExtent = {.per_sample = true, .minimum = -kLargestExtent, .maximum = kLargestExtent};
const ArgOptions<double> kPositiveExtent = {.per_sample = true, .minimum = 0, .maximum = kLargestExtent};
const ArgOptions<Filter> kAnyFilter = {.fallback = Filter::kLinear, .per_sample = true};

const Arg<Floats> kSize("size",
                        "An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.",
                        {.per_sample = true, .minimum = -kLargestExtent, .maximum = kLargestExtent});
const Arg<double> kResizeX("resize_x", "The width, as in `size`.", kExtent);
const Arg<double> kResizeY("resize_y", "The height, as in `size`.", kExtent);
const Arg<double> kResizeZ("resize_z", "A volume's depth, as in `size`.", kExtent);
const Arg<double> kShorter("resize_shorter", "The shortest side; proportions are kept.", kPositiveExtent);
const Arg<double> kLonger("resize_longer", "The longest side; proportions are kept.", kPositiveExtent);
const Arg<ResizeMode> kMode(
    "mode",
    "`default` scales extents that are not given as it does the others, and `stretch` leaves them. "
    "`not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions.",
    {.fallback = ResizeMode::kDefault});
const Arg<Floats> kMaxSize("max_size", "A cap for each spatial axis, or one for all. 0 is no cap.", {.minimum = 0});
const Arg<Floats> kRoiStart("roi_start", "One corner of the input region, ordered as `size`.", {.per_sample = true});
const Arg<Floats> kRoiEnd("roi_end", "The opposite corner; an axis flips where this is the lesser.",
                          {.per_sample = true});
const Arg<bool> kRoiRelative("roi_relative", "The corners are fractions of the input, not pixels.",
                             {.fallback = false});
const Arg<bool> kSubpixel("subpixel_scale", "Keeps a fractional size's exact scale, by adjusting the region.",
                          {.fallback = true});
const Arg<Filter> kInterpType("interp_type", "The filter for both directions.", kAnyFilter);
const Arg<Filter> kMinFilter("min_filter", "The filter for an axis that shrinks.", kAnyFilter);
const Arg<Filter> kMagFilter("mag_filter", "The filter for an axis that does not shrink.", kAnyFilter);
const Arg<bool> kAntialias("antialias", "Widens the filter on an axis that shrinks.", {.fallback = true});

// A number for each spatial axis. Sizes are worked out in float32, since DALI's round that way.
using Extents = std::vector<float>;

Extents per_axis(const Args& args, const Arg<Floats>& arg, int rank) {
  const Floats given = args.get(arg);
  if (given.size() == 1) return Extents(rank, static_cast<float>(given[0]));
  if (static_cast<int>(given.size()) != rank)
    fail_argument(arg, "needs ", rank, " numbers for this input, not ", given.size());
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

AxisFilter choose_filter(const Args& args, int64_t input_extent, int64_t output_extent, double from, double to) {
  const double step = (to - from) / static_cast<double>(output_extent);
  const Arg<Filter>& specific = std::abs(step) > 1 ? kMinFilter : kMagFilter;
  const Filter filter = args.get(args.has(specific) ? specific : kInterpType);
  return AxisFilter::make(filter, args.get(kAntialias), static_cast<int32_t>(input_extent), from, step);
}

}  // namespace

std::vector<const ArgSpec*> resize_arguments() {
  return {&kSize,     &kResizeX, &kResizeY,     &kResizeZ,  &kShorter,    &kLonger,    &kMode,      &kMaxSize,
          &kRoiStart, &kRoiEnd,  &kRoiRelative, &kSubpixel, &kInterpType, &kMinFilter, &kMagFilter, &kAntialias};
}

void check_resize_arguments(const Args& args) {
  args.exclusive(kSize, {&kResizeX, &kResizeY, &kResizeZ});
  args.exclusive(kShorter, {&kLonger, &kSize, &kResizeX, &kResizeY, &kResizeZ, &kMode});
  args.exclusive(kLonger, {&kSize, &kResizeX, &kResizeY, &kResizeZ, &kMode});
  if (args.has(kRoiStart) != args.has(kRoiEnd)) {
    fail_argument(args.has(kRoiStart) ? kRoiStart : kRoiEnd, "needs both `roi_start` and `roi_end`");
  }
  const std::array<const ArgSpec*, 6> sizes = {&kSize, &kResizeX, &kResizeY, &kResizeZ, &kShorter, &kLonger};
  if (std::none_of(sizes.begin(), sizes.end(), [&](const ArgSpec* arg) { return args.has(*arg); })) {
    fail_argument(kSize, "is needed, or else `resize_x`, `resize_y`, `resize_z`, `resize_shorter` or `resize_longer`");
  }
  for (const Arg<Floats>* arg : {&kSize, &kMaxSize, &kRoiStart, &kRoiEnd}) {
    if (!args.has(*arg) || args.varies(*arg)) continue;
    if (const size_t count = args.get(*arg).size(); count < 1 || count > 3)
      fail_argument(*arg, "takes 1 to 3 numbers, not ", count);
  }
}

Resampling plan_resize(const Args& args, const TensorType& input, TensorType& output) {
  output.shape = input.shape;
  output.layout = resolve_layout(
      input, {"HWC", "FHWC", "CHW", "FCHW", "CFHW", "DHWC", "FDHWC", "CDHW", "FCDHW", "CFDHW", "HW", "FHW", "DHW"});
  const int rank = axis_of(output.layout, 'D') >= 0 ? 3 : 2;
  Resampling resampling{axis_of(output.layout, rank == 3 ? 'D' : 'H'), rank};
  const int64_t* extents = input.shape.begin() + resampling.first_spatial_axis;
  if (*std::max_element(input.shape.begin(), input.shape.end()) > kLargestExtent ||
      std::count(extents, extents + rank, 0)) {
    fail(code::kInvalidSample, "it takes extents from 1 to ", static_cast<int64_t>(kLargestExtent), ", not shape ",
         input.shape);
  }

  Extents from(rank, 0), to(extents, extents + rank), region(rank);
  if (args.has(kRoiStart)) {
    from = per_axis(args, kRoiStart, rank);
    to = per_axis(args, kRoiEnd, rank);
  }
  for (int axis = 0; axis < rank; ++axis) {
    const auto extent = static_cast<float>(extents[axis]);
    if (args.has(kRoiStart) && args.get(kRoiRelative)) from[axis] *= extent, to[axis] *= extent;
    if (std::max(std::abs(from[axis]), std::abs(to[axis])) > kFarthestRegion * extent) {
      fail_argument(kRoiEnd, "and `roi_start` must lie within ", kFarthestRegion, " times the input's shape, ",
                    input.shape);
    }
    // An empty region stands for the one spot that it marks.
    region[axis] = std::max(std::abs(to[axis] - from[axis]), 1e-3f);
  }

  Extents size = requested_size(args, rank);
  const ResizeMode mode = args.has(kShorter)  ? ResizeMode::kNotSmaller
                          : args.has(kLonger) ? ResizeMode::kNotLarger
                                              : args.get(kMode);
  complete_size(size, region, mode, args.has(kMaxSize) ? per_axis(args, kMaxSize, rank) : Extents(rank, 0));

  for (int axis = 0; axis < rank; ++axis) {
    const double exact = std::abs(size[axis]);
    if (!(exact <= kLargestExtent)) {
      fail(code::kTooLarge, "shape ", input.shape, " would be resized to an extent of ", exact,
           "; cap it with `max_size`");
    }
    const double rounded = std::max(1.0, std::floor(exact + 0.5));
    const double stretch = args.get(kSubpixel) ? std::min(10.0, rounded / exact) : 1;
    const double middle = (double{from[axis]} + to[axis]) / 2;
    const double reach = std::copysign(stretch, size[axis]) * (double{to[axis]} - from[axis]) / 2;
    const int at = resampling.first_spatial_axis + axis;
    output.shape[at] = static_cast<int64_t>(rounded);
    resampling.axes[axis + 3 - rank] =
        choose_filter(args, extents[axis], output.shape[at], middle - reach, middle + reach);
  }
  return resampling;
}

}  // namespace headrace
