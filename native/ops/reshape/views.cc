#include <map>

#include "ops/tensors/axes.h"

namespace headrace::tensors {
namespace {

const Arg<Ints> kAxes("axes", "The axes to remove, with -1 as the last.",
                      {.per_sample = true, .minimum = -kMaxRank, .maximum = kMaxRank - 1});
const Arg<std::string> kAxisNames("axis_names", "The axes to remove, by the layout's letters.");
const Arg<Ints> kNewAxes("axes", "Where the new axes are in the output.",
                         {.required = true, .per_sample = true, .minimum = 0, .maximum = kMaxRank - 1});
const Arg<std::string> kNewAxisNames("new_axis_names", "A letter for each of `axes`. Without them the layout is lost.");

class Squeeze : public ViewOperator {
 public:
  explicit Squeeze(const Args& args) {
    args.exclusive(kAxes, {&kAxisNames});
    if (!args.has(kAxes) && !args.has(kAxisNames)) fail_argument(kAxes, "or `axis_names` is required");
  }

 private:
  TensorType describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    TensorType output = without_axes(input, *chosen_axes(sample, kAxes, kAxisNames));
    if (output.shape.volume() != input.shape.volume()) {
      fail(code::kInvalidSample, "shape ", input.shape, " cannot become ", output.shape,
           "; remove only axes of extent 1");
    }
    return output;
  }
};

class ExpandDims : public ViewOperator {
 public:
  explicit ExpandDims(const Args& args) {
    if (!args.varies(kNewAxes)) letters_by_axis(args);
  }

 private:
  static std::map<int64_t, std::string> letters_by_axis(const Args& args) {
    const Ints axes = args.get(kNewAxes);
    const std::string names = args.get(kNewAxisNames);
    if (!names.empty() && names.size() != axes.size()) {
      fail_argument(kNewAxisNames, "has ", names.size(), " letters, but `axes` has ", axes.size(), " values");
    }
    std::map<int64_t, std::string> letters;
    for (size_t index = 0; index < axes.size(); ++index)
      letters[axes[index]] = names.empty() ? "" : names.substr(index, 1);
    if (letters.size() != axes.size()) fail_argument(kNewAxes, "names an axis twice");
    return letters;
  }

  TensorType describe(const Planning& sample) const override {
    TensorType output = sample.input();
    for (const auto& [axis, letter] : letters_by_axis(sample.args)) {
      output = with_axis(output, axis_among(output.shape.rank() + 1, kNewAxes, axis), 1, letter);
    }
    return output;
  }
};

class Unchanged : public ViewOperator {
 public:
  explicit Unchanged(const Args&) {}

 private:
  TensorType describe(const Planning& sample) const override { return sample.input(); }
};

const Registration kSqueeze({
    .name = "squeeze",
    .doc = "Removes axes of extent 1. Nothing is copied.",
    .args = {&kAxes, &kAxisNames},
    .create = create<Squeeze>,
});

const Registration kExpandDims({
    .name = "expand_dims",
    .doc = "Inserts axes of extent 1. Nothing is copied.",
    .args = {&kNewAxes, &kNewAxisNames},
    .create = create<ExpandDims>,
});

const Registration kCopy({
    .name = "copy",
    .doc = "Gives its input. No operator changes a tensor, so bytes move only if the node names another `device`.",
    .create = create<Unchanged>,
});

const Registration kPlus({
    .name = "math.plus",
    .doc = "The input as it is: DALI's unary `+`.",
    .create = create<Unchanged>,
});

}  // namespace
}  // namespace headrace::tensors
