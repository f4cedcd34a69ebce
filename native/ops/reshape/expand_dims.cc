#include <map>

#include "ops/axes.h"
#include "ops/schema.h"

namespace headrace {
namespace {

const Arg<Ints> kNewAxes("axes", "Where the new axes are in the output.",
                         {.required = true, .per_sample = true, .minimum = 0, .maximum = kMaxRank - 1});
const Arg<std::string> kNewAxisNames("new_axis_names", "A letter for each of `axes`. Without them the layout is lost.");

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
    check_distinct(kNewAxes, axes);
    std::map<int64_t, std::string> letters;
    for (size_t index = 0; index < axes.size(); ++index)
      letters[axes[index]] = names.empty() ? "" : names.substr(index, 1);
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

const Registration kRegistration({
    .name = "expand_dims",
    .doc = "Inserts axes of size 1, without copying.",
    .args = {&kNewAxes, &kNewAxisNames},
    .create = create<ExpandDims>,
});

}  // namespace
}  // namespace headrace
