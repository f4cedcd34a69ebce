#include "ops/random/generator.h"

namespace headrace {
namespace {

const Arg<double> kProbability("probability", "The probability of a 1. Values outside 0 to 1 are clamped.",
                               {.fallback = 0.5, .per_sample = true});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kInt32});

class CoinFlip : public RandomGenerator {
 public:
  explicit CoinFlip(const Args& args) : RandomGenerator(args, args.get(kDType)) {}

 private:
  Draws draws_for(const Planning& sample) const override {
    return {sample.random, {.kind = Distribution::Kind::kCoin, .probability = sample.args.get(kProbability)}};
  }
};

const Registration kRegistration({
    .name = "random.coin_flip",
    .doc = "Draws ones and zeros from a Bernoulli distribution. With an input, the output has that input's shape.",
    .min_inputs = 0,
    .args = {&kProbability, &kDrawnShape, &kDType, &kSeed},
    .create = create<CoinFlip>,
});

}  // namespace
}  // namespace headrace
