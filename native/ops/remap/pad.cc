#include "ops/layouts.h"
#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

constexpr double kLargestExtent = std::numeric_limits<int32_t>::max();

const Arg<Ints> kAxes("axes", "The axes to pad, with -1 as the last. Without this or `axis_names`, all of them.",
                      {.per_sample = true, .minimum = -kMaxRank, .maximum = kMaxRank - 1});
const Arg<std::string> kAxisNames("axis_names", "The axes to pad, by the layout's letters, such as `HW`.");
const Arg<Ints> kShape(
    "shape",
    "The least extent: one for all padded axes, or one for each. Under 1, or unless given, it is the batch's largest.",
    {.per_sample = true, .maximum = kLargestExtent});
const Arg<Ints> kAlign("align", "Rounds extents up to a multiple: one for all padded axes, or one for each.",
                       {.per_sample = true, .minimum = 1, .maximum = kLargestExtent});
const Arg<double> kFillValue("fill_value", "What to pad with. An integer type drops the fraction and saturates.",
                             {.fallback = 0, .per_sample = true});

template <class List>
void check_distinct(const ArgSpec& arg, List axes) {
  std::sort(axes.begin(), axes.end());
  if (std::adjacent_find(axes.begin(), axes.end()) != axes.end()) fail_argument(arg, "names an axis twice");
}

Ints padded_axes(const Args& args, const TensorType& input) {
  const int rank = input.shape.rank();
  Ints axes = args.get(kAxes);
  for (int64_t& axis : axes) {
    if (axis < -rank || axis >= rank)
      fail_argument(kAxes, "names axis ", axis, ", but the sample has shape ", input.shape);
    if (axis < 0) axis += rank;
  }
  check_distinct(kAxes, axes);
  for (char letter : args.get(kAxisNames)) {
    if (axes.emplace_back(axis_of(input.layout, letter)) < 0) {
      fail_argument(kAxisNames, "names ", letter, ", which the sample's layout \"", input.layout,
                    "\" lacks; declare the input's `layout`, or use `axes`");
    }
  }
  if (axes.empty()) {
    for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  }
  return axes;
}

Ints for_each_axis(const Args& args, const Arg<Ints>& arg, size_t axes, int64_t fallback) {
  const Ints given = args.get(arg);
  if (given.size() <= 1) return Ints(axes, given.empty() ? fallback : given[0]);
  if (given.size() != axes) fail_argument(arg, "has ", given.size(), " values, but ", axes, " axes are padded");
  return given;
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
    check_distinct(kAxisNames, args.get(kAxisNames));
    const size_t named = args.get(kAxes).size() + args.get(kAxisNames).size();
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
    .doc = "Extends axes at their end, to the largest extent in the caller's batch or to `shape`, and then up to a "
           "multiple of `align`. It never crops.",
    .args = {&kAxes, &kAxisNames, &kShape, &kAlign, &kFillValue},
    .computes_regions = true,
    .looks_across_batch = true,
    .create = create<Pad>,
});

}  // namespace
}  // namespace headrace
