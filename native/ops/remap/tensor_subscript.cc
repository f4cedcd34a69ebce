#include <deque>

#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

// `at_N`, `lo_N`, `hi_N` and `step_N`.
struct AxisArgs {
  explicit AxisArgs(int axis)
      : names{text("at_", axis), text("lo_", axis), text("hi_", axis), text("step_", axis)},
        at(names[0], "A single index on this axis, which removes the axis.", {.per_sample = true}),
        low(names[1], "The start of a range on this axis.", {.per_sample = true}),
        high(names[2], "The end of the range, exclusive.", {.per_sample = true}),
        step(names[3], "The step of the range, which can be negative.", {.fallback = 1, .per_sample = true}) {}

  const std::array<std::string, 4> names;
  const Arg<int64_t> at, low, high, step;
};

// A deque, since the arguments point to their names.
const std::deque<AxisArgs> kAxisArgs = [] {
  std::deque<AxisArgs> all;
  for (int axis = 0; axis < kMaxRank; ++axis) all.emplace_back(axis);
  return all;
}();

const Arg<int64_t> kCount("num_subscripts", "The minimum number of axes.", {.fallback = 0, .minimum = 0});

std::vector<const ArgSpec*> subscript_args() {
  std::vector<const ArgSpec*> all = {&kCount};
  for (const AxisArgs& axis : kAxisArgs) all.insert(all.end(), {&axis.at, &axis.low, &axis.high, &axis.step});
  return all;
}

void check_rank(const Shape& shape, int64_t subscripts) {
  if (shape.rank() < subscripts) fail(code::kInvalidSample, subscripts, " subscripts are too many for shape ", shape);
}

int64_t step_of(const Args& args, const AxisArgs& axis) {
  const int64_t step = args.get(axis.step);
  if (step == 0) fail_argument(axis.step, "must not be 0");
  return step;
}

void take_range(Remap& remap, int axis, const Args& args) {
  const AxisArgs& declared = kAxisArgs[axis];
  const int64_t extent = remap.output.shape[axis], step = step_of(args, declared);
  // Going backward, both bounds lie in [-1, extent - 1].
  const int64_t least = step > 0 ? 0 : -1, most = least + extent;
  const auto bound = [&](const Arg<int64_t>& arg, int64_t fallback) {
    const std::optional<int64_t> given = args.given(arg);
    return given ? std::clamp(*given < 0 ? *given + extent : *given, least, most) : fallback;
  };
  const int64_t first = bound(declared.low, step > 0 ? least : most);
  const int64_t last = bound(declared.high, step > 0 ? most : least);
  const int64_t span = step > 0 ? last - first : first - last;
  remap.window(axis, first, span > 0 ? (span - 1) / std::abs(step) + 1 : 0);
  if (remap.output.shape[axis] > 1) remap.axes[axis].step = step;
}

class Subscript : public RemapOperator {
 public:
  explicit Subscript(const Args& args) : count_(args.get(kCount)) {
    for (int axis = 0; axis < kMaxRank; ++axis) {
      const AxisArgs& declared = kAxisArgs[axis];
      args.exclusive(declared.at, {&declared.low, &declared.high, &declared.step});
      if (!args.varies(declared.step)) step_of(args, declared);
      if (args.has(declared.at) || args.has(declared.low) || args.has(declared.high) || args.has(declared.step))
        count_ = std::max<int64_t>(count_, axis + 1);
    }
  }

  Remap describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    check_rank(input.shape, count_);
    Remap remap = Remap::identity(input);
    for (auto axis = static_cast<int>(count_) - 1; axis >= 0; --axis) {
      const Arg<int64_t>& at = kAxisArgs[axis].at;
      if (!sample.args.has(at)) {
        take_range(remap, axis, sample.args);
        continue;
      }
      const int64_t position = sample.args.get(at), extent = input.shape[axis];
      if (position < -extent || position >= extent)
        fail_argument(at, "is ", position, ", which lies outside shape ", input.shape);
      remap.select(axis, position < 0 ? position + extent : position);
    }
    return remap;
  }

 private:
  int64_t count_;
};

class DimCheck : public ViewOperator {
  TensorType describe(const Planning& sample) const override {
    check_rank(sample.input().shape, sample.args.get(kCount));
    return sample.input();
  }
};

const Registration kSubscript({
    .name = "tensor_subscript",
    .doc = "Indexes a tensor as NumPy does, even where DALI differs, such as for a start past the end. In Python, "
           "write `x[2:9:3, -1]`. In a spec, that is `lo_0: 2, hi_0: 9, step_0: 3, at_1: -1`. The number in an "
           "argument's name is its axis, from 0 to 7.",
    .args = subscript_args(),
    .computes_regions = true,
    .create = create<Subscript>,
});

const Registration kDimCheck({
    .name = "subscript_dim_check",
    .doc = "Checks that the input has enough axes, as `x[:, :]` does, and returns it without copying.",
    .args = {&kCount},
    .create = create<DimCheck>,
});

}  // namespace
}  // namespace headrace
