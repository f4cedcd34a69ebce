#include "ops/remap/slice_window.h"

#include <cmath>

#include "ops/axes.h"

namespace headrace {
namespace {

constexpr double kFurthest = 0x1p40;

const Arg<Ints> kAxes("axes",
                      "The axes to slice, with -1 as the last. An empty list means all axes. The default is W and H, "
                      "in that order, or axes 1 and 0 if there is no layout.",
                      any_axes_per_sample());
const Arg<std::string> kAxisNames("axis_names", "The axes to slice, by the layout's letters.");
const Arg<Ints> kStart("start", "The start: one for all sliced axes, or one for each.", {.per_sample = true});
const Arg<Floats> kRelStart("rel_start", "`start` as a fraction of the input's size.", {.per_sample = true});
const Arg<Ints> kEnd("end", "The end, exclusive.", {.per_sample = true});
const Arg<Floats> kRelEnd("rel_end", "`end` as a fraction of the input's size.", {.per_sample = true});
const Arg<Ints> kShape("shape", "The size of the slice.", {.per_sample = true, .minimum = 0});
const Arg<Floats> kRelShape("rel_shape", "`shape` as a fraction of the input's size.",
                            {.per_sample = true, .minimum = 0});
const Arg<bool> kNormalizedAnchor("normalized_anchor",
                                  "Reads a floating-point anchor input as fractions of the input's size.",
                                  {.fallback = true});
const Arg<bool> kNormalizedShape("normalized_shape",
                                 "Reads a floating-point shape input as fractions of the input's size.",
                                 {.fallback = true});

// A start, an end or a length, for each sliced axis.
struct Measure {
  Floats values;
  bool relative = false;
  // DALI multiplies an argument's share in float32 and an input's in float64, which decides ties.
  bool in_float32 = false;

  double along(size_t index, double extent) const {
    if (!relative) return values[index];
    return in_float32 ? static_cast<float>(values[index] * extent) : values[index] * extent;
  }
};

Ints sliced_axes(const Args& args, const Shape& shape, const Layout& layout) {
  const int rank = shape.rank();
  const bool by_name = args.has(kAxisNames) || (!args.has(kAxes) && !layout.empty());
  return or_all_axes(by_name ? axes_lettered(layout, kAxisNames, args.given(kAxisNames).value_or("WH"))
                             : axes_among(rank, kAxes, args.given(kAxes).value_or(Ints{1, 0})),
                     rank);
}

std::optional<Measure> named(const Args& args, const Arg<Ints>& absolute, const Arg<Floats>& relative, size_t axes) {
  if (!args.has(absolute) && !args.has(relative)) return std::nullopt;
  Measure measure{{}, args.has(relative), true};
  for (int64_t position : args.get(absolute)) measure.values.push_back(static_cast<double>(position));
  for (double share : args.get(relative)) measure.values.push_back(static_cast<float>(share));
  measure.values = one_for_each_axis(measure.relative ? static_cast<const ArgSpec&>(relative) : absolute,
                                     measure.values, axes, "; name them in `axes` or `axis_names`");
  return measure;
}

Measure positional(const Tensor& input, bool normalized, size_t axes) {
  if (input.rank() > 1 || input.shape.volume() != static_cast<int64_t>(axes)) {
    fail(code::kInvalidSample, "the anchor and the shape need a number for each of the ", axes,
         " sliced axes, but one has shape ", input.shape);
  }
  return {numbers_in(input), normalized && is_floating(input.dtype)};
}

}  // namespace

std::vector<const ArgSpec*> with_slice_window_args(std::vector<const ArgSpec*> own) {
  own.insert(own.begin(), {&kAxes, &kAxisNames, &kStart, &kRelStart, &kEnd, &kRelEnd, &kShape, &kRelShape,
                           &kNormalizedAnchor, &kNormalizedShape});
  return own;
}

void check_slice_window_args(const Args& args) {
  args.exclusive(kAxes, {&kAxisNames});
  args.exclusive(kStart, {&kRelStart});
  args.exclusive(kEnd, {&kRelEnd, &kShape, &kRelShape});
  args.exclusive(kRelEnd, {&kShape, &kRelShape});
  args.exclusive(kShape, {&kRelShape});
}

Box slice_window(const Planning& sample, const Shape& shape, const Layout& layout) {
  const Args& args = sample.args;
  const Ints axes = sliced_axes(args, shape, layout);
  std::optional<Measure> start = named(args, kStart, kRelStart, axes.size());
  std::optional<Measure> length = named(args, kShape, kRelShape, axes.size());
  const std::optional<Measure> end = named(args, kEnd, kRelEnd, axes.size());
  if (sample.input_count() != (start || length || end ? 1 : 3)) {
    fail(code::kInvalidSample,
         "it takes either arguments such as `start`, `end` and `shape`, or an anchor and a shape as further inputs");
  }
  if (sample.input_count() == 3) {
    start = positional(sample.input(1), args.get(kNormalizedAnchor), axes.size());
    length = positional(sample.input(2), args.get(kNormalizedShape), axes.size());
  }

  Box window = Box::whole(shape);
  for (size_t index = 0; index < axes.size(); ++index) {
    const auto axis = static_cast<int>(axes[index]);
    const auto extent = static_cast<double>(shape[axis]);
    const double first = start ? start->along(index, extent) : 0;
    double last = end ? end->along(index, extent) : length ? first + length->along(index, extent) : extent;
    if (start && length && start->relative && length->relative) {
      // Rounded apart from `first`, so an empty slice could come out reversed.
      last = (start->values[index] + length->values[index]) * extent;
      if (length->values[index] >= 0) last = std::max(last, first);
    }
    if (!(-kFurthest <= first && first <= last && last <= kFurthest)) {
      fail(code::kInvalidSample, "the slice runs from ", first, " to ", last, " on axis ", axis,
           ", but must not end before it starts, nor reach past 2^40");
    }
    window.set_range(axis, std::llround(first), std::llround(last));
  }
  return window;
}

}  // namespace headrace
