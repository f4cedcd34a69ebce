#include <numeric>

#include "ops/host_operator.h"
#include "ops/random/generator.h"

namespace headrace {
namespace {

const ArgOptions<double> kPositive = {.fallback = 1, .per_sample = true, .minimum = 1e-30, .maximum = 1e30};

const Arg<double> kAlpha("alpha", "The first parameter. The mean is `alpha / (alpha + beta)`.", kPositive);
const Arg<double> kBeta("beta", "The second parameter.", kPositive);
const Arg<DType> kDType("dtype", "The output's element type. Values are converted as in `cast`.",
                        {.fallback = DType::kFloat32});
const Arg<Floats> kChances("p", "The probability of each item. They must sum to 1, and are equal by default.",
                           {.per_sample = true, .minimum = 0, .maximum = 1});

// The logarithm of a gamma variate, by Marsaglia and Tsang. For a small `shape` the variate itself would underflow.
double log_of_gamma(double shape, RandomSequence& draws) {
  const double base = shape + 2. / 3, boost = std::log(1 - draws.unit()) / shape;
  while (true) {
    const double normal = standard_normal(draws.bits()), root = 1 + normal / std::sqrt(9 * base),
                 cube = root * root * root;
    if (root > 0 && std::log(1 - draws.unit()) < normal * normal / 2 + base * (1 - cube + std::log(cube)))
      return std::log(base * cube) + boost;
  }
}

struct BetaDraws {
  Random random;
  double alpha, beta;
};

class Beta : public HostOperator<BetaDraws> {
 public:
  explicit Beta(const Args& args) : HostOperator(args.get(kDType)) {}

 private:
  BetaDraws plan(const Planning& sample) const override {
    sample.set_output({*dtype_, drawn_shape(sample, 0), ""});
    return {sample.random, sample.args.get(kAlpha), sample.args.get(kBeta)};
  }

  Box needs(const Work<BetaDraws>& work, int) const override { return Box::none(work.input().rank()); }

  void write(const Work<BetaDraws>& work, std::byte* output, CpuContext& cpu) const override {
    const BetaDraws& plan = work.plan;
    cpu.for_ranges(work.output().shape.volume(), 1024, [&](int64_t first, int64_t last) {
      for (int64_t index = first; index < last; ++index) {
        RandomSequence draws({mix(plan.random.key, static_cast<uint64_t>(index)), plan.random.sample});
        const double own = log_of_gamma(plan.alpha, draws), other = log_of_gamma(plan.beta, draws);
        store_as(output, *dtype_, index, 1 / (1 + std::exp(other - own)));
      }
    });
  }
};

struct Choices {
  Random random;
  int64_t count;
  // The running sums of `p`, if it is given.
  Floats limits;
};

class Choice : public HostOperator<Choices> {
  Choices plan(const Planning& sample) const override {
    const Tensor& items = sample.input();
    Choices choices{sample.random, items.rank() > 0 ? items.shape[0] : load_as<int64_t>(items.data, items.dtype, 0),
                    sample.args.get(kChances)};
    if (choices.count < 1 || (items.rank() == 0 && is_floating(items.dtype)))
      fail(code::kInvalidSample, "it takes at least one item to choose from, or a whole number above 0");
    if (sample.args.has(kChances)) {
      Floats& limits = choices.limits;
      if (std::ssize(limits) != choices.count)
        fail_argument(kChances, "has ", limits.size(), " numbers for ", choices.count, " items");
      std::partial_sum(limits.begin(), limits.end(), limits.begin());
      if (std::abs(limits.back() - 1) > 1e-3) fail_argument(kChances, "adds up to ", limits.back(), ", and not to 1");
    }
    Shape shape = drawn_shape(sample, 1);
    for (int axis = 1; axis < items.rank(); ++axis) shape.push_back(items.shape[axis]);
    sample.set_output({items.dtype, shape, ""});
    return choices;
  }

  void write(const Work<Choices>& work, std::byte* output, CpuContext&) const override {
    const Tensor& items = work.input();
    const auto& [random, count, limits] = work.plan;
    const int64_t bytes = items.shape.volume(1, items.rank()) * size_of(items.dtype);
    for (Slicer slice(0, work.output().held_bytes() / bytes, 64 + bytes); slice.next();) {
      for (int64_t index = slice.first; index < slice.last; ++index) {
        const int64_t item =
            limits.empty() ? random.below(index, count)
                           : std::ranges::upper_bound(limits, random.unit(index) * limits.back()) - limits.begin();
        if (items.rank() == 0) store_as(output, items.dtype, index, item);
        if (items.rank() > 0)
          std::copy_n(items.data + std::min(item, count - 1) * bytes, bytes, output + index * bytes);
      }
    }
  }
};

const Registration kRegistrations[] = {
    Registration({
        .name = "random.beta",
        .doc = "Draws from a beta distribution, as Mixup does. With an input, the output has that input's shape.",
        .min_inputs = 0,
        .args = {&kAlpha, &kBeta, &kDrawnShape, &kDType, &kSeed},
        .create = create<Beta>,
    }),
    Registration({
        .name = "random.choice",
        .doc = "Draws random items along the input's first axis, like NumPy's `choice`. If the input is a single "
               "integer n, it draws from 0 to n - 1. A second input sets the shape of the draws.",
        .max_inputs = 2,
        .args = {&kChances, &kDrawnShape, &kSeed},
        .reads_input_to_plan = true,
        .create = create<Choice>,
    }),
};

}  // namespace
}  // namespace headrace
