#include "ops/resize/filter_choice.h"

#include "ops/compat.h"
#include "ops/resize/pillow_filter.h"

namespace headrace {

template <>
struct EnumWords<Filter> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "nearest", {"INTERP_NN", "nn"}},
                                              {1, "linear", {"INTERP_LINEAR"}},
                                              {2, "cubic", {"INTERP_CUBIC"}},
                                              {3, "lanczos3", {"INTERP_LANCZOS3"}},
                                              {4, "triangular", {"INTERP_TRIANGULAR"}},
                                              {5, "gaussian", {"INTERP_GAUSSIAN"}},
                                              {6, "area", {"INTERP_AREA"}},
                                              {7, "box", {"INTERP_BOX"}},
                                              {8, "hamming", {"INTERP_HAMMING"}}};
    return all;
  }
};

namespace {

// PyTorch has another kernel for `nearest` where the output's height and width add up to at most this.
constexpr double kLargestSmallOutput = 128;

const ArgOptions<Filter> kAnyFilter = {.fallback = Filter::kLinear, .per_sample = true};

const Arg<Filter> kInterpType("interp_type", "The interpolation filter, for both downscaling and upscaling.",
                              kAnyFilter);
const Arg<Filter> kMinFilter("min_filter", "The filter for downscaling.", kAnyFilter);
const Arg<Filter> kMagFilter("mag_filter", "The filter for upscaling, and for an axis that keeps its size.",
                             kAnyFilter);
const Arg<bool> kAntialias(
    "antialias",
    "Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on.",
    {.fallback = true});

Filter filter_from(const Args& args, const Arg<Filter>& arg) {
  using enum Filter;
  static const std::vector<Filter> of_dali = {kNearest, kLinear, kCubic, kLanczos3, kTriangular, kGaussian, kArea},
                                   of_pillow = {kNearest, kLinear, kCubic, kLanczos3, kTriangular, kBox, kHamming},
                                   of_opencv = {kNearest, kLinear, kCubic, kArea},
                                   of_torch = {kNearest, kLinear, kCubic, kLanczos3};
  const Compat compat = args.get(kCompat);
  const auto& known = compat == Compat::kDali     ? of_dali
                      : compat == Compat::kOpenCv ? of_opencv
                      : compat == Compat::kTorch  ? of_torch
                                                  : of_pillow;
  const Filter filter = args.get(arg);
  if (std::ranges::count(known, filter)) return filter;
  const auto name = [](auto value) { return EnumWords<decltype(value)>::words()[static_cast<size_t>(value)].name; };
  std::string names;
  for (Filter each : known) names += text(names.empty() ? "" : ", ", name(each));
  fail_argument(arg, "cannot be ", name(filter), " with `compat` ", name(compat), "; use one of ", names);
}

Filter filter_for(const Args& args, double step) {
  const Arg<Filter>& specific = std::abs(step) > 1 ? kMinFilter : kMagFilter;
  return filter_from(args, args.has(specific) ? specific : kInterpType);
}

// No library flips or leaves the image, and OpenCV and PyTorch take a region only as a slice of whole pixels.
struct LibraryAxis {
  LibraryAxis(const AxisSpan& span, int64_t input_extent, bool cropped)
      : extent(static_cast<double>(input_extent)),
        from(std::min(span.from, span.to)),
        to(std::max(span.from, span.to)) {
    if (from < 0 || to > extent) {
      fail(code::kInvalidSample, "the region from ", from, " to ", to, " leaves an axis of ", extent,
           " pixels; keep it inside, or use `compat` dali");
    }
    if (!cropped) return;
    start = std::min(std::nearbyint(from), extent - 1);
    to = extent = std::max(1.0, std::nearbyint(to) - start);
    from = 0;
  }

  double start = 0;
  double extent;
  double from;
  double to;
};

AxisFilter like_pillow(const Args& args, const LibraryAxis& axis, double outputs) {
  // Pillow holds a region in float32.
  const double step = (static_cast<float>(axis.to) - static_cast<float>(axis.from)) / outputs;
  return AxisFilter::make(filter_for(args, step), args.get(kAntialias), static_cast<int32_t>(axis.extent),
                          static_cast<float>(axis.from), step, true);
}

// PyTorch gives an axis's weights as many fractional bits as let the largest of them fit in 16.
int32_t torch_bits_for(const AxisFilter& axis, int32_t outputs) {
  const auto fits = [](double weight, int32_t bits) { return to_fixed_point(weight, bits) <= INT16_MAX; };
  // A window that no border cuts adds up to at least this, so its nearest pixel's response bounds its weights. Most
  // windows are then too far from the largest to be worth weighing.
  const double least_total = (axis.filter == Filter::kLinear ? 0.88 : 0.97) * axis.width;
  int32_t bits = kPillowBits;
  Pace pace;
  for (int32_t position = 0; position < outputs; ++position) {
    pace.step(16 * axis.taps);
    const double middle = axis.middle(position), nearest = std::floor(middle) + 0.5;
    const bool is_cut = middle < axis.radius() || middle + axis.radius() > axis.input_extent;
    const double bound = pillow_response(axis.filter, (nearest - middle) / axis.width) / least_total;
    if (!is_cut && fits(bound, bits)) continue;
    weigh_like_pillow(axis, position, axis.taps, [&](int32_t, double weight) {
      while (!fits(weight, bits)) --bits;
    });
  }
  return bits;
}

AxisFilter like_torch(const Args& args, const LibraryAxis& axis, double outputs, DType dtype) {
  const bool in_float32 = dtype != DType::kUInt8 && dtype != DType::kFloat64;
  const double exact = axis.extent / outputs, step = in_float32 ? static_cast<float>(exact) : exact;
  const auto extent = static_cast<int32_t>(axis.extent);
  AxisFilter filter = AxisFilter::make(filter_for(args, step), true, extent, 0, step, true);
  filter.like_torch = true;
  filter.in_float32 = in_float32;
  if (filter.filter == Filter::kNearest) return filter;
  if (dtype != DType::kUInt8 && filter.filter == Filter::kLanczos3) {
    fail(code::kInvalidSample, "with `compat` torch, lanczos3 takes only uint8; resize before you convert");
  }
  // Its ends are rounded apart, which may add a pixel to a window.
  if (in_float32) filter.taps = std::min(++filter.span, extent);
  if (dtype == DType::kUInt8) filter.torch_bits = torch_bits_for(filter, static_cast<int32_t>(outputs));
  return filter;
}

AxisFilter like_opencv(const Args& args, const LibraryAxis& axis, double outputs, bool any_grows) {
  const double step = 1 / (outputs / axis.extent);
  Filter filter = filter_for(args, step);
  if (filter == Filter::kNearest) filter = Filter::kOpenCvNearest;
  if (filter == Filter::kCubic) filter = Filter::kOpenCvCubic;
  if (filter == Filter::kArea && any_grows) filter = Filter::kOpenCvGrowingArea;
  const bool widens = args.given(kAntialias).value_or(false) && filter != Filter::kOpenCvGrowingArea;
  return AxisFilter::make(filter, widens, static_cast<int32_t>(axis.extent), 0, step);
}

}  // namespace

std::vector<const ArgSpec*> with_filter_arguments(std::vector<const ArgSpec*> own) {
  own.insert(own.end(), {&kInterpType, &kMinFilter, &kMagFilter, &kAntialias});
  return own;
}

void check_filter_arguments(const Args& args) {
  if (args.get(kCompat) == Compat::kTorch && !args.get(kAntialias)) {
    fail_argument(kAntialias,
                  "must be true with `compat` torch; `opencv` has the filters that PyTorch uses without it");
  }
  for (const Arg<Filter>* arg : {&kInterpType, &kMinFilter, &kMagFilter}) {
    if (!args.varies(*arg)) filter_from(args, *arg);
  }
}

void choose_filters(const Args& args, const Shape& input, std::span<const AxisSpan> spans, Beyond beyond,
                    Resampling& resampling, Shape& output) {
  const Compat compat = args.get(kCompat);
  const int first = resampling.first_spatial_axis, rank = resampling.spatial_rank;
  for (int axis = 0; axis < rank; ++axis) output[first + axis] = spans[axis].extent;
  if (compat == Compat::kDali) {
    for (int axis = 0; axis < rank; ++axis) {
      const double step = (spans[axis].to - spans[axis].from) / static_cast<double>(spans[axis].extent);
      resampling.axes[axis + 3 - rank] =
          AxisFilter::make(filter_for(args, step), args.get(kAntialias), static_cast<int32_t>(input[first + axis]),
                           spans[axis].from, step);
    }
    return;
  }

  const bool cropped = beyond == Beyond::kCropped || compat == Compat::kOpenCv || compat == Compat::kTorch;
  const LibraryAxis axes[] = {{spans[0], input[first], cropped}, {spans[1], input[first + 1], cropped}};
  const double outputs[] = {static_cast<double>(spans[0].extent), static_cast<double>(spans[1].extent)};
  const bool any_grows = outputs[0] > axes[0].extent || outputs[1] > axes[1].extent;
  for (int axis = 0; axis < 2; ++axis) {
    AxisFilter& filter = resampling.axes[axis + 1];
    filter = compat == Compat::kTorch ? like_torch(args, axes[axis], outputs[axis], resampling.source_dtype)
             : follows_pillow(compat) ? like_pillow(args, axes[axis], outputs[axis])
                                      : like_opencv(args, axes[axis], outputs[axis], any_grows);
    filter.input_start = static_cast<int32_t>(axes[axis].start);
    filter.rounds_twice = outputs[0] + outputs[1] > kLargestSmallOutput;
    filter.shortens = outputs[axis] < axes[axis].extent;
    if (spans[axis].to < spans[axis].from) filter.reverse(spans[axis].extent);
  }
}

}  // namespace headrace
