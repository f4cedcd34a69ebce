#include "ops/remap/slice_window.h"

#include "core/convert.h"
#include "ops/layouts.h"

namespace headrace {
namespace {

constexpr double kFurthest = 0x1p40;

// Built on first use, because other files' schemas list them while the program is still starting.
struct SliceArgs {
  Arg<Ints> axes{"axes",
                 "The axes to slice, with -1 as the last; empty means all. Without this or `axis_names`, W and H, or "
                 "1 and 0 where there is no layout.",
                 {.per_sample = true, .minimum = -kMaxRank, .maximum = kMaxRank - 1}};
  Arg<std::string> axis_names{"axis_names", "The axes to slice, by the layout's letters."};
  Arg<Ints> start{"start", "The first position: one for all sliced axes, or one for each.", {.per_sample = true}};
  Arg<Floats> rel_start{"rel_start", "`start`, as a share of the extent.", {.per_sample = true}};
  Arg<Ints> end{"end", "The position after the last.", {.per_sample = true}};
  Arg<Floats> rel_end{"rel_end", "`end`, as a share of the extent.", {.per_sample = true}};
  Arg<Ints> shape{"shape", "The slice's extent.", {.per_sample = true, .minimum = 0}};
  Arg<Floats> rel_shape{"rel_shape", "`shape`, as a share of the extent.", {.per_sample = true, .minimum = 0}};
  Arg<bool> normalized_anchor{"normalized_anchor",
                              "Whether a floating second input, the anchor, is a share of the extent.",
                              {.fallback = true}};
  Arg<bool> normalized_shape{
      "normalized_shape", "Whether a floating third input, the shape, is a share of the extent.", {.fallback = true}};
};

const SliceArgs& slice_args() {
  static const SliceArgs declared;
  return declared;
}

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
  const SliceArgs& declared = slice_args();
  const int rank = shape.rank();
  const bool by_name = args.has(declared.axis_names) || (!args.has(declared.axes) && !layout.empty());
  Ints axes = by_name ? Ints{} : args.given(declared.axes).value_or(Ints{1, 0});
  for (char letter : by_name ? args.given(declared.axis_names).value_or("WH") : "") {
    if (axes.emplace_back(axis_of(layout, letter)) < 0) {
      fail_argument(declared.axis_names, "names ", letter, ", which the sample's layout \"", layout,
                    "\" lacks; declare the input's `layout`, or use `axes`");
    }
  }
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (*axis < -rank || *axis >= rank)
      fail_argument(declared.axes, "names axis ", *axis, ", but the sample has shape ", shape);
    if (*axis < 0) *axis += rank;
    if (std::find(axes.begin(), axis, *axis) != axis)
      fail_argument(by_name ? static_cast<const ArgSpec&>(declared.axis_names) : declared.axes, "names an axis twice");
  }
  if (axes.empty()) {
    for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  }
  return axes;
}

std::optional<Measure> named(const Args& args, const Arg<Ints>& absolute, const Arg<Floats>& relative, size_t axes) {
  if (!args.has(absolute) && !args.has(relative)) return std::nullopt;
  Measure measure{{}, args.has(relative), true};
  for (int64_t position : args.get(absolute)) measure.values.push_back(static_cast<double>(position));
  for (double share : args.get(relative)) measure.values.push_back(static_cast<float>(share));
  if (measure.values.size() == 1) measure.values = Floats(axes, measure.values[0]);
  if (measure.values.size() != axes) {
    fail_argument(measure.relative ? static_cast<const ArgSpec&>(relative) : absolute, "has ", measure.values.size(),
                  " values, but ", axes, " axes are sliced; name them in `axes` or `axis_names`");
  }
  return measure;
}

Measure positional(const Tensor& input, bool normalized, size_t axes) {
  if (input.rank() > 1 || input.shape.volume() != static_cast<int64_t>(axes)) {
    fail(code::kInvalidSample, "the anchor and the shape need a number for each of the ", axes,
         " sliced axes, but one has shape ", input.shape);
  }
  Measure measure{{}, normalized && is_floating(input.dtype)};
  for (int64_t index = 0; index < input.shape.volume(); ++index)
    measure.values.push_back(load_as<double>(input.data, input.dtype, index));
  return measure;
}

}  // namespace

std::vector<const ArgSpec*> with_slice_window_args(std::vector<const ArgSpec*> own) {
  const SliceArgs& all = slice_args();
  own.insert(own.begin(), {&all.axes, &all.axis_names, &all.start, &all.rel_start, &all.end, &all.rel_end, &all.shape,
                           &all.rel_shape, &all.normalized_anchor, &all.normalized_shape});
  return own;
}

void check_slice_window_args(const Args& args) {
  const SliceArgs& declared = slice_args();
  args.exclusive(declared.axes, {&declared.axis_names});
  args.exclusive(declared.start, {&declared.rel_start});
  args.exclusive(declared.end, {&declared.rel_end, &declared.shape, &declared.rel_shape});
  args.exclusive(declared.rel_end, {&declared.shape, &declared.rel_shape});
  args.exclusive(declared.shape, {&declared.rel_shape});
}

Box slice_window(const Planning& sample, const Shape& shape, const Layout& layout) {
  const SliceArgs& declared = slice_args();
  const Args& args = sample.args;
  const Ints axes = sliced_axes(args, shape, layout);
  std::optional<Measure> start = named(args, declared.start, declared.rel_start, axes.size());
  std::optional<Measure> length = named(args, declared.shape, declared.rel_shape, axes.size());
  const std::optional<Measure> end = named(args, declared.end, declared.rel_end, axes.size());
  if (sample.input_count() != (start || length || end ? 1 : 3)) {
    fail(code::kInvalidSample,
         "it takes either arguments such as `start`, `end` and `shape`, or an anchor and a shape as further inputs");
  }
  if (sample.input_count() == 3) {
    start = positional(sample.input(1), args.get(declared.normalized_anchor), axes.size());
    length = positional(sample.input(2), args.get(declared.normalized_shape), axes.size());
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
