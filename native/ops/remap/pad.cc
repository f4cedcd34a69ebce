#include "ops/axes.h"
#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

constexpr double kLargestExtent = std::numeric_limits<int32_t>::max();

const Arg<Ints> kAxes("axes", "The axes to pad, with -1 as the last. Without this or `axis_names`, all of them.",
                      any_axes_per_sample());
const Arg<std::string> kAxisNames("axis_names", "The axes to pad, by the layout's letters, such as `HW`.");
const Arg<Ints> kShape("shape",
                       "The minimum size: one for all padded axes, or one for each. If it is unset or below 1, the "
                       "largest size in the batch is used.",
                       {.per_sample = true, .maximum = kLargestExtent});
const Arg<Ints> kAlign("align",
                       "Rounds sizes up to a multiple of this: one number for all padded axes, or one for each.",
                       {.per_sample = true, .minimum = 1, .maximum = kLargestExtent});
const Arg<double> kFillValue("fill_value", "The padding value. For an integer type, it is truncated and clamped.",
                             {.fallback = 0, .per_sample = true});

Ints padded_axes(const Args& args, const TensorType& input) {
  const int rank = input.shape.rank();
  return or_all_axes(args.has(kAxisNames) ? axes_lettered(input.layout, kAxisNames, args.get(kAxisNames))
                                          : axes_among(rank, kAxes, args.get(kAxes)),
                     rank);
}

Ints for_each_axis(const Args& args, const Arg<Ints>& arg, size_t axes, int64_t fallback) {
  const Ints given = args.get(arg);
  return given.empty() ? Ints(axes, fallback) : one_for_each_axis(arg, given, axes);
}

bool gives_every_extent(const Args& args) {
  if (args.varies(kShape)) return false;
  const Ints least = args.get(kShape);
  return !least.empty() && std::ranges::min(least) > 0;
}

class Pad : public RemapOperator {
 public:
  explicit Pad(const Args& args) : has_fixed_shape_(gives_every_extent(args)) {
    args.exclusive(kAxes, {&kAxisNames});
    if (args.varies(kAxes)) return;
    check_distinct(kAxes, args.get(kAxes));
    const std::string letters = args.get(kAxisNames);
    check_distinct(kAxisNames, {letters.begin(), letters.end()});
    const size_t named = args.get(kAxes).size() + letters.size();
    for (const Arg<Ints>* arg : {&kShape, &kAlign}) {
      if (named > 0 && !args.varies(*arg)) for_each_axis(args, *arg, named, 1);
    }
  }

  bool reads_batch_extents() const override { return !has_fixed_shape_; }

  Remap describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Ints axes = padded_axes(sample.args, input);
    const Ints least = for_each_axis(sample.args, kShape, axes.size(), -1);
    const Ints align = for_each_axis(sample.args, kAlign, axes.size(), 1);
    Remap remap = Remap::identity(input);
    for (size_t index = 0; index < axes.size(); ++index) {
      const auto axis = static_cast<int>(axes[index]);
      const int64_t extent = std::max(input.shape[axis], least[index] > 0 ? least[index] : sample.batch_extents[axis]);
      remap.window(axis, 0, round_up(extent, align[index]));
    }
    remap.fill = {fill_for(input.dtype, sample.args.get(kFillValue))};
    return remap;
  }

 private:
  const bool has_fixed_shape_;
};

const Registration kRegistration({
    .name = "pad",
    .doc = "Pads the end of each axis to `shape`, or to the largest size in the request's batch, and then to a "
           "multiple of `align`. It never crops.",
    .args = {&kAxes, &kAxisNames, &kShape, &kAlign, &kFillValue},
    .computes_regions = true,
    .looks_across_batch = true,
    .create = create<Pad>,
});

}  // namespace
}  // namespace headrace
