#include "ops/random/generator.h"

namespace headrace {
namespace {

const Arg<double> kMean("mean", "The distribution's mean.", {.fallback = 0, .per_sample = true});
const Arg<double> kStddev("stddev", "The distribution's standard deviation.",
                          {.fallback = 1, .per_sample = true, .minimum = 0});
const Arg<DType> kDType("dtype", "The output's element type. Values are converted as in `cast`.",
                        {.fallback = DType::kFloat32});

class Normal : public RandomGenerator {
 public:
  explicit Normal(const Args& args) : RandomGenerator(args, args.get(kDType)) {}

 private:
  Draws draws_for(const Planning& sample) const override {
    const Args& args = sample.args;
    return {sample.random,
            {.kind = Distribution::Kind::kNormal, .mean = args.get(kMean), .deviation = args.get(kStddev)}};
  }
};

const Registration kRegistration({
    .name = "random.normal",
    .doc = "Draws from a normal distribution, with float32 precision for any `dtype`. With an input, the output has "
           "that input's shape.",
    .min_inputs = 0,
    .args = {&kMean, &kStddev, &kDrawnShape, &kDType, &kSeed},
    .create = create<Normal>,
});

}  // namespace
}  // namespace headrace
