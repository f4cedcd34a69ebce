#include "ops/random/generator.h"

namespace headrace {
namespace {

constexpr double kLargest = std::numeric_limits<float>::max();

const Arg<Floats> kRange(
    "range",
    "The range `[low, high)`. For an integer `dtype`, both ends are truncated, and each is drawn half as often as a "
    "number between them, as in DALI. For equally likely integers, use `values`.",
    {.fallback = Floats{-1, 1}, .per_sample = true, .minimum = -kLargest, .maximum = kLargest});
const Arg<Floats> kValues("values", "Values to pick from with equal probability, in place of `range`.",
                          {.per_sample = true});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});

template <class Narrow>
double greatest_narrow_below(double limit) {
  const Narrow nearest = convert<Narrow>(limit);
  if (to_float(nearest) < limit) return to_float(nearest);
  const int bits = to_float(nearest) > 0 ? nearest.bits - 1 : (nearest.bits | 0x8000) + 1;
  return to_float(Narrow{static_cast<uint16_t>(bits)});
}

// The greatest number of a floating type below `limit`: no draw up to it rounds to the range's open end.
double greatest_below(double limit, DType dtype) {
  if (dtype == DType::kFloat64) return std::nextafter(limit, -INFINITY);
  if (dtype == DType::kFloat32) return std::nextafter(static_cast<float>(limit), -INFINITY);
  return dtype == DType::kFloat16 ? greatest_narrow_below<Half>(limit) : greatest_narrow_below<BFloat16>(limit);
}

Distribution range_of(const Args& args, DType dtype) {
  const Floats range = args.get(kRange);
  if (range.size() != 2) fail_argument(kRange, "takes two numbers, not ", range.size());
  double low = range[0], high = range[1];
  if (low >= high)
    fail_argument(kRange, "must rise, but goes from ", low, " to ", high, "; for one number, use `values`");
  if (!is_floating(dtype)) low = std::trunc(low), high = std::trunc(high);
  const double highest = is_floating(dtype) ? std::fmax(low, greatest_below(high, dtype)) : high;
  return {.kind = Distribution::Kind::kRange, .low = low, .width = high - low, .highest = highest};
}

Floats values_of(const Args& args) {
  Floats values = args.get(kValues);
  if (values.empty()) fail_argument(kValues, "must have at least one number");
  return values;
}

class Uniform : public RandomGenerator {
 public:
  explicit Uniform(const Args& args) : RandomGenerator(args, args.get(kDType)) {
    args.exclusive(kValues, {&kRange});
    if (dtype_ == DType::kBool) fail_argument(kDType, "must be a type of number; random.coin_flip draws bool");
    if (!args.varies(kRange)) range_of(args, *dtype_);
    if (args.has(kValues) && !args.varies(kValues)) values_of(args);
  }

 private:
  Draws draws_for(const Planning& sample) const override {
    if (sample.args.has(kValues)) return {sample.random, {.kind = Distribution::Kind::kChoice}, values_of(sample.args)};
    return {sample.random, range_of(sample.args, *dtype_)};
  }
};

const Registration kRegistration({
    .name = "random.uniform",
    .doc = "Draws uniformly from a range or a list of values. With an input, the output has that input's shape. For "
           "integer types, results round half away from zero and are clamped.",
    .min_inputs = 0,
    .args = {&kRange, &kValues, &kDrawnShape, &kDType, &kSeed},
    .create = create<Uniform>,
});

}  // namespace
}  // namespace headrace
