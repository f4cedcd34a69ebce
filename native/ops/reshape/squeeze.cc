#include "ops/axes.h"
#include "ops/schema.h"

namespace headrace {
namespace {

const Arg<Ints> kAxes("axes", "The axes to remove, with -1 as the last.", any_axes_per_sample());
const Arg<std::string> kAxisNames("axis_names", "The axes to remove, by the layout's letters.");

class Squeeze : public ViewOperator {
 public:
  explicit Squeeze(const Args& args) {
    args.exclusive(kAxes, {&kAxisNames});
    if (!args.has(kAxes) && !args.has(kAxisNames)) fail_argument(kAxes, "or `axis_names` is required");
  }

 private:
  TensorType describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    TensorType output = without_axes(input, *chosen_axes(sample.args, sample.input(), kAxes, kAxisNames));
    if (output.shape.volume() != input.shape.volume()) {
      fail(code::kInvalidSample, "shape ", input.shape, " cannot become ", output.shape,
           "; remove only axes of extent 1");
    }
    return output;
  }
};

const Registration kRegistration({
    .name = "squeeze",
    .doc = "Removes axes of size 1, without copying.",
    .args = {&kAxes, &kAxisNames},
    .create = create<Squeeze>,
});

}  // namespace
}  // namespace headrace
