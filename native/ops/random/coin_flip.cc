#include "ops/random/generator.h"

namespace headrace {
namespace {

const Arg<double> kProbability("probability", "The chance of a 1: never at 0 or less, always at 1 or more.",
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
    .doc = "Draws ones and zeros, in the shape of the input if there is one. Both devices draw the same.",
    .min_inputs = 0,
    .args = {&kProbability, &kDrawnShape, &kDType, &kSeed},
    .create = create<CoinFlip>,
});

}  // namespace
}  // namespace headrace
