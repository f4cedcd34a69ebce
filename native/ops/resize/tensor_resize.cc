#include "ops/axes.h"
#include "ops/compat.h"
#include "ops/resize/axis_fit.h"
#include "ops/resize/resampling_operator.h"

namespace headrace {
namespace {

enum class ExtentRounding { kRound, kTruncate, kCeil };

}  // namespace

template <>
struct EnumWords<ExtentRounding> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "round"}, {1, "truncate"}, {2, "ceil"}};
    return words;
  }
};

namespace {

const ArgOptions<Floats> kAnyExtents = {.per_sample = true, .minimum = -kLargestResized, .maximum = kLargestResized};

const Arg<Floats> kSizes("sizes", "The output size for each of `axes`, or one for all, like `size` in `resize`.",
                         kAnyExtents);
const Arg<Floats> kScales("scales", "The scale factor for each of `axes`, in place of `sizes`.", kAnyExtents);
const Arg<Ints> kAxes("axes", "The axes that the other arguments are given for; by default all.", any_axes());
const Arg<std::string> kAxisNames("axis_names", "The same axes as letters of the layout.");
const Arg<ExtentRounding> kRounding("size_rounding", "How a fractional size is rounded.",
                                    {.fallback = ExtentRounding::kRound});
const Arg<Floats> kAlignment(
    "alignment",
    "The point of each axis that stays in place when `subpixel_scale` adjusts the region: 0 is "
    "its start, and 1 its end.",
    {.fallback = Floats{0.5}, .per_sample = true, .minimum = 0, .maximum = 1});

class TensorResize : public ResamplingOperator {
 public:
  explicit TensorResize(const Args& args) : ResamplingOperator(args) {
    args.exclusive(kSizes, {&kScales});
    args.exclusive(kAxes, {&kAxisNames});
    if (!args.has(kSizes) && !args.has(kScales)) fail_argument(kSizes, "is needed, or else `scales`");
    check_region_arguments(args);
  }

  // The kernels take the axes around those that change as dense.
  void widen(const TensorType& output, Box& held) const override { held = Box::whole(output.shape); }

 private:
  static std::vector<AxisSpan> spans_for(const Args& args, const Tensor& input) {
    const Ints axes = or_all_axes(args.has(kAxisNames) ? axes_lettered(input.layout, kAxisNames, args.get(kAxisNames))
                                                       : axes_among(input.rank(), kAxes, args.get(kAxes)),
                                  input.rank());
    const Arg<Floats>& sizing = args.has(kSizes) ? kSizes : kScales;
    const Floats given = one_for_each_axis(sizing, args.get(sizing), axes.size());
    const Floats alignments = one_for_each_axis(kAlignment, args.get(kAlignment), axes.size());
    std::vector<AxisRequest> requests(input.rank());
    const ExtentRounding rounding = args.get(kRounding);
    for (int axis = 0; axis < input.rank(); ++axis) requests[axis].size = static_cast<float>(input.shape[axis]);
    for (size_t at = 0; at < axes.size(); ++at) {
      AxisRequest& request = requests[axes[at]];
      request.size = static_cast<float>(given[at]) * (args.has(kScales) ? request.size : 1);
      request.alignment = alignments[at];
    }
    return fit_axes(args, input.shape, axes, requests, [=](double exact) {
      return rounding == ExtentRounding::kCeil ? std::ceil(exact)
                                               : std::floor(exact + (rounding == ExtentRounding::kRound ? 0.5 : 0));
    });
  }

  ResizePlan plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    if (input.rank() == 0 || input.shape.volume() == 0 || std::ranges::max(input.shape) > kLargestResized) {
      fail(code::kInvalidSample, "it takes at least one axis, and extents from 1 to ",
           static_cast<int64_t>(kLargestResized), ", not shape ", input.shape);
    }
    const std::vector<AxisSpan> spans = spans_for(sample.args, input);
    const auto stays = [&](int axis) {
      return spans[axis].extent == input.shape[axis] && spans[axis].from == 0 &&
             spans[axis].to == static_cast<double>(input.shape[axis]);
    };
    // The kernels are tuned for two axes with channels after them.
    int first = 0, end = input.rank();
    while (end > 2 && stays(end - 1)) --end;
    while (end - first > 2 && stays(first)) ++first;
    if (end - first > 3) {
      fail(code::kInvalidSample, "axes ", first, " and ", end - 1, " of shape ", input.shape,
           " would both change, but it resizes at most 3 neighbouring axes; use two nodes");
    }
    if (input.shape.volume(end, input.rank()) > kLargestResized)
      fail(code::kInvalidSample, "shape ", input.shape, " has too many elements after the axes that change");

    TensorType output = {dtype_for(sample), input.shape, input.layout};
    Resampling resampling = {first, end - first, {}, input.dtype};
    choose_filters(sample.args, input.shape, std::span(spans).subspan(first, end - first), Beyond::kRead, resampling,
                   output.shape);
    sample.set_output(output);
    return {{resampling}};
  }
};

Schema tensor_resize_schema() {
  Schema schema = ResamplingOperator::complete({
      .name = "experimental.tensor_resize",
      .doc = "Resizes up to 3 adjacent axes of any tensor, with the filters and rounding of `resize`. As in DALI, "
             "`mode` treats an axis outside `axes` as if its current size had been requested. It matches DALI to "
             "within 1e-5 of the largest value, or 1 level if that is more. `cubic` differs by about 3e-4 of the "
             "largest value for each axis, because DALI approximates its weights.",
      .args = with_filter_arguments(
          with_region_arguments({&kSizes, &kScales, &kAxes, &kAxisNames, &kRounding, &kAlignment})),
      .ignored = {"minibatch_size", "temp_buffer_hint"},
      .create = create<TensorResize>,
  });
  // The other libraries resize only images.
  std::erase(schema.args, &kCompat);
  return schema;
}

const Registration kRegistration(tensor_resize_schema());

}  // namespace
}  // namespace headrace
