#include "ops/routing/routing.h"

#include "core/convert.h"
#include "ops/host_operator.h"

namespace headrace {

std::optional<int> Select::input_named(const Tensor& selector, int inputs) {
  if (selector.shape.volume() != 1) return std::nullopt;
  const double number = load_as<double>(selector.data, selector.dtype, 0);
  if (!(number >= 0 && number < inputs - 1 && number == std::trunc(number))) return std::nullopt;
  return 1 + static_cast<int>(number);
}

std::optional<DType> Select::output_dtype(std::span<const std::optional<DType>> inputs, int) const {
  return std::ranges::count(inputs.subspan(1), inputs[1]) == std::ssize(inputs) - 1 ? inputs[1] : std::nullopt;
}

Route Select::route(const Planning& sample) const {
  const Tensor& selector = sample.input();
  if (const auto input = input_named(selector, sample.input_count())) return {*input, &sample.input(*input)};
  if (selector.shape.volume() != 1)
    fail(code::kInvalidSample, "the first input must be one number for each sample, but has shape ", selector.shape);
  fail(code::kInvalidSample, "the first input is ", numbers_in(selector)[0], ", but must be a whole number from 0 to ",
       sample.input_count() - 2);
}

const Tensor& BatchPlanning::input_of(const ArgSpec& arg, int64_t other) const {
  if (other >= std::ssize(batch.inputs))
    fail_argument(arg, "names sample ", other, ", but this batch has only ", batch.inputs.size());
  return batch.inputs[other] ? *batch.inputs[other] : input();
}

namespace {

const Arg<Ints> kIndices(
    "indices", "The index of the sample to take: one list for the whole batch, or one number for each sample.",
    {.required = true, .per_sample = true, .minimum = 0});
const Arg<bool> kRepeats("allow_repetitions",
                         "Draws with replacement, so that some indexes repeat and others are left out.",
                         {.fallback = false});
const Arg<bool> kNoFixedPoints("no_fixed_points", "No sample gets its own position, unless it is the only one.",
                               {.fallback = false});

class PermuteBatch : public Router, public AcrossSamples {
 public:
  explicit PermuteBatch(const Args& args) : listed_(args.varies(kIndices) ? Ints{} : args.get(kIndices)) {}

  bool reads_others_input() const override { return true; }

 private:
  Route route(const Planning& planning) const override {
    const BatchPlanning& sample = in_batch(planning);
    if (!sample.args.varies(kIndices)) {
      if (listed_.size() != sample.batch.inputs.size())
        fail_argument(kIndices, "has ", listed_.size(), " items, but this batch has ", sample.batch.inputs.size());
      return {0, &sample.input_of(kIndices, listed_[sample.position])};
    }
    const Ints own = sample.args.get(kIndices);
    if (own.size() != 1) fail_argument(kIndices, "takes one number for each sample, not ", own.size());
    return {0, &sample.input_of(kIndices, own[0])};
  }

  const Ints listed_;
};

class BatchPermutation : public PlannedOperator, public AcrossSamples {
 public:
  explicit BatchPermutation(const Args& args)
      : PlannedOperator(DType::kInt32), repeats_(args.get(kRepeats)), avoids_own_(args.get(kNoFixedPoints)) {}

  bool reads_others_input() const override { return false; }

  // By position, the position drawn.
  Ints plan_batch(const BatchPlanning::Batch& batch, const Random& random) const override {
    RandomSequence draws(random);
    const Ints& good = batch.good;
    const int64_t count = std::ssize(good);
    const bool avoids_own = avoids_own_ && count > 1;
    Ints order = good, drawn(batch.inputs.size());
    if (repeats_) {
      for (int64_t at = 0; at < count; ++at)
        order[at] = good[(at + avoids_own + draws.below(count - avoids_own)) % count];
    } else {
      // At least a third of all orders have no fixed point.
      do {
        for (int64_t at = count - 1; at > 0; --at) std::swap(order[at], order[draws.below(at + 1)]);
      } while (avoids_own && !std::ranges::equal(order, good, std::not_equal_to()));
    }
    for (int64_t at = 0; at < count; ++at) drawn[good[at]] = order[at];
    return drawn;
  }

 private:
  PlannedOutputs plan(const Planning& planning) const override {
    const BatchPlanning& sample = in_batch(planning);
    PlannedOutputs results;
    results.add(sample, {*dtype_, {}, ""}, {static_cast<double>(sample.batch.shared[sample.position])});
    return results;
  }

  const bool repeats_, avoids_own_;
};

const Registration kRegistrations[] = {
    Registration({
        .name = "select",
        .doc = "Picks one of several inputs for each sample, without copying. The first input is the index, where 0 or "
               "false picks the second input. Inputs that are not picked are not computed for that sample, and cannot "
               "fail it.",
        .min_inputs = 2,
        .max_inputs = 256,
        .create = create<Select>,
    }),
    Registration({
        .name = "permute_batch",
        .doc = "Reorders the samples of a batch, without copying them. The input is computed once for the whole batch, "
               "even inside a conditional. If the requested sample has failed, a sample keeps its own input.",
        .args = {&kIndices},
        .create = create<PermuteBatch>,
    }),
    Registration({
        .name = "batch_permutation",
        .doc = "Draws a random permutation of the batch for `permute_batch`, and returns one int32 index for each "
               "sample. Failed samples are left out.",
        .min_inputs = 0,
        .max_inputs = 0,
        .args = {&kRepeats, &kNoFixedPoints, &kSeed},
        .create = create<BatchPermutation>,
    }),
};

}  // namespace
}  // namespace headrace
