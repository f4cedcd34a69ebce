#include <bit>

#include "ops/host_operator.h"
#include "ops/routing/routing.h"
#include "ops/summary.h"
#include "ops/tensors/normalizing.h"
#include "ops/tensors/reduce.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

const Arg<Ints> kAxes("axes",
                      "The axes to compute statistics over, with -1 as the last. The default is the axes where a "
                      "`mean` or `stddev` tensor has size 1, or else all axes.",
                      any_axes());
const Arg<std::string> kAxisNames("axis_names", "The same axes as letters of the layout, such as `HW`.");
const Arg<double> kMean("mean",
                        "The mean to subtract: a number, or a node whose shape is the input's with size 1 along "
                        "`axes`. By default it is computed from the sample.",
                        {.per_sample = true});
const Arg<double> kStddev("stddev", "The standard deviation, in the same forms as `mean`.", {.per_sample = true});
const Arg<double> kScale("scale", "The output's standard deviation.", {.fallback = 1});
const Arg<double> kShift("shift", "The output's mean.", {.fallback = 0});
const Arg<double> kEpsilon("epsilon", "A constant that is added to the variance.", {.fallback = 0, .minimum = 0});
const Arg<int64_t> kDdof("ddof", "The delta degrees of freedom: the variance is divided by `N - ddof`.",
                         {.fallback = 0, .minimum = 0});
const Arg<DType> kDType("dtype", "The output's element type. Values are converted as in `cast`.",
                        {.fallback = DType::kFloat32});
const Arg<bool> kBatch("batch",
                       "Computes statistics over the whole batch. The samples must have equal sizes outside `axes`, "
                       "and `mean` and `stddev`, if given, must be constants.",
                       {.fallback = false});

struct NormalizePlan {
  AxisSet axes;
  // On the host, where given.
  std::optional<PerResult> mean, deviation;
};

// As in NumPy, last axes line up.
Shape with_rank(int rank, const Shape& shape) {
  Shape result = Shape::filled(rank - shape.rank(), 1);
  for (int64_t extent : shape) result.push_back(extent);
  return result;
}

AxisSet shared_axes(const Planning& sample) {
  if (const auto chosen = chosen_axes(sample.args, sample.input(), kAxes, kAxisNames)) return *chosen;
  AxisSet axes = ~AxisSet();
  for (const ArgSpec* arg : {&kMean, &kStddev}) {
    if (!sample.args.varies(*arg)) continue;
    const Shape shape = with_rank(sample.input().rank(), sample.args.tensor(*arg).shape);
    for (int axis = 0; axis < shape.rank(); ++axis) axes[axis] = axes[axis] && shape[axis] == 1;
  }
  return axes;
}

std::optional<PerResult> given_numbers(const Args& args, const Arg<double>& arg, const Shape& results) {
  if (!args.has(arg)) return std::nullopt;
  if (!args.varies(arg)) return PerResult{.fixed = args.get(arg)};
  const Tensor& tensor = args.tensor(arg);
  if (tensor.shape.volume() == 1) return PerResult{.fixed = load_as<double>(tensor.data, tensor.dtype, 0)};
  if (with_rank(results.rank(), tensor.shape) != results) {
    fail_argument(arg, "must be one number or have shape ", results, ", not ", tensor.shape);
  }
  return PerResult{tensor.data, tensor.dtype};
}

class Normalize : public TaskOperator<NormalizePlan> {
 public:
  explicit Normalize(const Args& args)
      : TaskOperator(args.get(kDType)),
        scale_(args.get(kScale)),
        epsilon_(args.get(kEpsilon)),
        ddof_(static_cast<double>(args.get(kDdof))),
        shift_(static_cast<float>(args.get(kShift))) {
    args.exclusive(kAxes, {&kAxisNames});
  }

 private:
  NormalizePlan plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const AxisSet axes = shared_axes(sample);
    const Shape results = collapsed(input.shape, axes);
    sample.set_output({*dtype_, input.shape, input.layout});
    return {axes, given_numbers(sample.args, kMean, results), given_numbers(sample.args, kStddev, results)};
  }

  // The given numbers where tasks can read them, or else where `wanted`, which joins `jobs`, will put them.
  static PerResult numbers_from(std::optional<PerResult> given, Reduction wanted, std::vector<Reduction>& jobs,
                                Device& device) {
    const int64_t count = collapsed(wanted.input.shape, wanted.axes).volume();
    if (!given) {
      wanted.results.data = reinterpret_cast<std::byte*>(device.scratch<double>(count));
      return {jobs.emplace_back(wanted).results.data};
    }
    if (given->data) given->data = within_reach(device, given->data, count * size_of(given->dtype));
    return *given;
  }

  void run(std::span<const Work<NormalizePlan>> batch, Device& device) const override {
    constexpr int64_t kShortRow = 64;
    std::vector<Reduction> sums, squares;
    std::vector<ScalingSetup> setups;
    std::vector<Normalizing> tasks;
    for (const Work<NormalizePlan>& work : batch) {
      const Tensor& input = work.input();
      const AxisSet axes = work.plan.axes;
      const double count = reduced_count(input.shape, axes);
      const Reduction sum{input, axes, Fold::kSum, {}, {nullptr, DType::kFloat64, count}};
      const PerResult means = numbers_from(work.plan.mean, sum, sums, device);
      // With no degree of freedom left, the variance counts as 0.
      const double freedom = count > ddof_ ? count - ddof_ : INFINITY;
      const Reduction spread{input, axes, Fold::kSquares, means, {nullptr, DType::kFloat64, freedom, true}};
      const PerResult deviations = numbers_from(work.plan.deviation, spread, squares, device);

      const Slabs slabs(input.shape, axes);
      const bool repeats_row = slabs.inner > 1 && slabs.inner < kShortRow;
      const int64_t repeats = repeats_row ? std::bit_floor<uint64_t>(std::clamp<int64_t>(slabs.length / 16, 1, 64)) : 1;
      const int64_t entries = collapsed(input.shape, axes).volume() * repeats;
      const ScalingTable table{device.scratch<float>(entries), device.scratch<float>(entries), slabs.inner * repeats};
      setups.push_back({table, entries, slabs.inner, means, deviations, epsilon_, scale_});
      tasks.push_back({Spans(device, input.shape.volume(), Normalizing::kOnGpu), slabs, table, input.data,
                       work.output().data, input.dtype, *dtype_, shift_});
    }
    reduce(sums, device);
    reduce(squares, device);
    device.run(setups, 64);
    device.run(tasks, Spans::kOnCpu * 8);
  }

  const double scale_, epsilon_, ddof_;
  const float shift_;
};

// With `batch`, the planner puts the next two steps before the node, and they give it its `mean` and `stddev`. What
// passes between them is float64: this header, a mean for each result, and the sum of the squares around each.
struct MomentsHeader {
  // The elements that count toward each result.
  double count;
  // Of the results.
  Shape shape;
};

constexpr int64_t kHeaderWords = sizeof(MomentsHeader) / sizeof(double);

class Moments : public TaskOperator<AxisSet>, public Summary {
 public:
  explicit Moments(const Args& args) : TaskOperator(DType::kFloat64) {
    for (const ArgSpec* arg : {&kMean, &kStddev}) {
      if (args.varies(*arg)) fail_argument(*arg, "cannot vary by sample where `batch` is true");
    }
  }

  Reads reads() const override { return Reads::kElements; }

 private:
  AxisSet plan(const Planning& sample) const override {
    constexpr int64_t kMostResults = 1 << 20;
    const AxisSet axes = shared_axes(sample);
    const Shape results = collapsed(sample.input().shape, axes);
    if (results.volume() > kMostResults)
      fail_argument(kBatch, "takes at most ", kMostResults, " means, but `axes` leaves shape ", results);
    sample.set_output({DType::kFloat64, {kHeaderWords + 2 * results.volume()}, ""});
    return axes;
  }

  void run(std::span<const Work<AxisSet>> batch, Device& device) const override {
    std::vector<MomentsHeader> headers;
    std::vector<Reduction> sums, squares;
    for (const Work<AxisSet>& work : batch) {
      const Shape& shape = work.input().shape;
      const auto [count, results] =
          headers.emplace_back(MomentsHeader{reduced_count(shape, work.plan), collapsed(shape, work.plan)});
      if (results.volume() == 0) continue;
      std::byte* means = work.output().data + sizeof(MomentsHeader);
      sums.push_back({work.input(), work.plan, Fold::kSum, {}, {means, DType::kFloat64, std::max(count, 1.0)}});
      squares.push_back({work.input(),
                         work.plan,
                         Fold::kSquares,
                         {means},
                         {means + results.volume() * sizeof(double), DType::kFloat64}});
    }
    std::vector<RowCopy> copies;
    const auto* from = reinterpret_cast<const std::byte*>(device.share(headers));
    for (const Work<AxisSet>& work : batch) {
      copies.push_back(RowCopy::of(device, from, work.output().data, {1, sizeof(MomentsHeader), 0, 0}));
      from += sizeof(MomentsHeader);
    }
    copy_rows(copies, device);
    reduce(sums, device);
    reduce(squares, device);
  }
};

// Joins the moments of a call's samples, in their order, into a mean and a deviation that each of them gets.
class Pooling : public PlannedOperator, public AcrossSamples {
 public:
  explicit Pooling(const Args& args)
      : PlannedOperator(DType::kFloat64), mean_(args.given(kMean)), ddof_(static_cast<double>(args.get(kDdof))) {}

  bool reads_others_input() const override { return true; }

  // The position of a sample that has the usual shape, and then the bits of the means and of the deviations.
  Ints plan_batch(const BatchPlanning::Batch& batch, const Random&) const override {
    // Boyer and Moore's vote finds the shape that most samples have, so that it is the odd ones that fail.
    int64_t usual = 0, lead = 0;
    const auto is_usual = [&](int64_t at) {
      return header_of(*batch.inputs[at]).shape == header_of(*batch.inputs[usual]).shape;
    };
    for (int64_t at : batch.good) {
      if (lead == 0) usual = at;
      lead += is_usual(at) ? 1 : -1;
    }
    const int64_t results = header_of(*batch.inputs[usual]).shape.volume();
    const auto add_up = [&](Floats& totals, auto term) {
      double all = 0;
      for (int64_t at : batch.good) {
        if (!is_usual(at)) continue;
        yield_point();
        const double count = header_of(*batch.inputs[at]).count, *own = batch.inputs[at]->as<double>() + kHeaderWords;
        for (int64_t result = 0; result < results; ++result) totals[result] += term(count, own, result);
        all += count;
      }
      return all;
    };
    Floats means(results), squares(results);
    const double all = add_up(means, [](double count, const double* own, int64_t at) { return count * own[at]; });
    for (double& mean : means) mean = mean_.value_or(mean / std::max(all, 1.0));
    add_up(squares, [&](double count, const double* own, int64_t at) {
      return own[results + at] + count * (own[at] - means[at]) * (own[at] - means[at]);
    });
    Ints shared = {usual};
    for (double mean : means) shared.push_back(std::bit_cast<int64_t>(mean));
    for (double sum : squares)
      shared.push_back(std::bit_cast<int64_t>(all > ddof_ ? std::sqrt(sum / (all - ddof_)) : 0));
    return shared;
  }

 private:
  static const MomentsHeader& header_of(const Tensor& moments) { return *moments.as<MomentsHeader>(); }

  PlannedOutputs plan(const Planning& planning) const override {
    const BatchPlanning::Batch& batch = in_batch(planning).batch;
    const Shape &own = header_of(planning.input()).shape, &usual = header_of(*batch.inputs[batch.shared[0]]).shape;
    if (own != usual)
      fail_argument(kBatch, "needs samples that agree outside `axes`, but this one leaves shape ", own, " and another ",
                    usual);
    PlannedOutputs results;
    const auto* from = reinterpret_cast<const std::byte*>(batch.shared.data() + 1);
    const int64_t bytes = bytes_in(own, DType::kFloat64);
    for (const std::byte* first : {from, from + bytes})
      results.add_bytes(planning, {DType::kFloat64, own, ""}, {first, first + bytes});
    return results;
  }

  const std::optional<double> mean_;
  const double ddof_;
};

const std::vector<const ArgSpec*> kArguments = {&kAxes,  &kAxisNames, &kMean, &kStddev, &kScale,
                                                &kShift, &kEpsilon,   &kDdof, &kDType,  &kBatch};

const Registration kRegistrations[] = {
    Registration({
        .name = "normalize",
        .doc = "Computes `scale * (input - mean) / stddev + shift` in float32. If the standard deviation is 0, the "
               "result is `shift`. Statistics are summed in float64, in the same order on the CPU and the GPU. It "
               "matches DALI to within `1e-4 * scale`, or 1 level for integers.",
        .args = kArguments,
        .create = create<Normalize>,
    }),
    Registration({.name = "normalize:moments", .doc = "", .args = kArguments, .create = create<Moments>}),
    Registration({.name = "normalize:pooling",
                  .doc = "",
                  .outputs = 2,
                  .args = kArguments,
                  .first_argument_input = 0,
                  .create = create<Pooling>}),
};

}  // namespace
}  // namespace headrace::tensors
