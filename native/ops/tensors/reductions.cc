#include "ops/summary.h"
#include "ops/tensors/reduce.h"

namespace headrace::tensors {
namespace {

const Arg<Ints> kAxes("axes", "The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.",
                      any_axes());
const Arg<std::string> kAxisNames("axis_names", "The axes to reduce, by the layout's letters, such as `HW`.");
const Arg<bool> kKeepDims("keep_dims", "Keeps the reduced axes, with size 1.", {.fallback = false});
const Arg<DType> kDType("dtype",
                        "The output's element type. The result is converted as in `cast`, so it is clamped where "
                        "DALI's sum would overflow.");
const Arg<int64_t> kDdof("ddof", "The delta degrees of freedom: the variance is divided by `N - ddof`.",
                         {.fallback = 0, .minimum = 0});

struct Statistic {
  Fold fold;
  bool divides = false;
  bool takes_root = false;
  // The centre is a second input.
  bool takes_mean = false;

  bool picks() const { return fold == Fold::kMin || fold == Fold::kMax; }
};

// The plan is the axes to reduce.
class Reduce : public TaskOperator<AxisSet>, public Summary {
 public:
  Reduce(const Args& args, Statistic statistic)
      : TaskOperator(args.given(kDType)), statistic_(statistic), ddof_(static_cast<double>(args.get(kDdof))) {
    args.exclusive(kAxes, {&kAxisNames});
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override {
    return inputs[0] ? result_type(*inputs[0]) : dtype_;
  }

  Reads reads() const override { return Reads::kElements; }

 private:
  DType result_type(DType input) const {
    if (dtype_) return *dtype_;
    if (statistic_.picks() || input == DType::kFloat64) return input;
    if (statistic_.divides || is_floating(input)) return DType::kFloat32;
    return is_signed_integer(input) ? DType::kInt64 : DType::kUInt64;
  }

  AxisSet plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const AxisSet axes = chosen_axes(sample.args, sample.input(), kAxes, kAxisNames).value_or(~AxisSet());
    const TensorType kept{result_type(input.dtype), collapsed(input.shape, axes), input.layout};
    const TensorType dropped = without_axes(kept, axes);
    if (statistic_.takes_mean) {
      const Shape& mean = sample.input(1).shape;
      if (mean.volume() != 1 && mean != kept.shape && mean != dropped.shape) {
        fail(code::kInvalidSample, "the mean must be one number or have shape ", dropped.shape, ", not ", mean,
             "; take it over the same axes");
      }
    }
    sample.set_output(sample.args.get(kKeepDims) ? kept : dropped);
    return axes;
  }

  void run(std::span<const Work<AxisSet>> batch, Device& device) const override {
    std::vector<Reduction> jobs;
    for (const Work<AxisSet>& work : batch) {
      PerResult centres;
      if (statistic_.takes_mean) centres = {work.input(1).data, work.input(1).dtype, work.input(1).shape.volume() > 1};
      const double divisor = statistic_.divides ? reduced_count(work.input().shape, work.plan) - ddof_ : 1;
      const Reduction::Results results{work.output().data, work.output().dtype, divisor, statistic_.takes_root};
      jobs.push_back({work.input(), work.plan, statistic_.fold, centres, results});
    }
    reduce(jobs, device);
  }

  const Statistic statistic_;
  const double ddof_;
};

Registration declare(const char* name, Statistic statistic, const char* doc) {
  std::vector<const ArgSpec*> args = {&kAxes, &kAxisNames, &kKeepDims};
  if (statistic.takes_mean) {
    args.push_back(&kDdof);
  } else if (!statistic.picks()) {
    args.push_back(&kDType);
  }
  const char* type = statistic.divides ? " The result is float32, unless the input is float64." : "";
  const char* rounding = statistic.picks()
                             ? " NaN is ignored, and a float result is infinite if there are no other values."
                             : " Floats are summed in float64, in the same order on the CPU and the GPU. Results match "
                               "DALI to within 1e-5 of the size of the terms.";
  return Registration({
      .name = text("reductions.", name),
      .doc = text(doc, type, rounding),
      .min_inputs = 1 + statistic.takes_mean,
      .max_inputs = 1 + statistic.takes_mean,
      .args = args,
      .create = [=](const Args& given) { return std::make_unique<Reduce>(given, statistic); },
  });
}

const Registration kRegistrations[] = {
    declare("min", {Fold::kMin}, "The minimum along the given axes."),
    declare("max", {Fold::kMax}, "The maximum along the given axes."),
    declare("sum", {Fold::kSum},
            "The sum along the given axes. Integers are summed as int64 or uint64, which wrap on overflow."),
    declare("mean", {.fold = Fold::kSum, .divides = true}, "The mean along the given axes."),
    declare("mean_square", {.fold = Fold::kSquares, .divides = true}, "The mean of the squares along the given axes."),
    declare("rms", {.fold = Fold::kSquares, .divides = true, .takes_root = true},
            "The root mean square along the given axes."),
    declare("variance", {.fold = Fold::kSquares, .divides = true, .takes_mean = true},
            "The variance along the given axes. The second input is the mean."),
    declare("std_dev", {.fold = Fold::kSquares, .divides = true, .takes_root = true, .takes_mean = true},
            "The standard deviation along the given axes. The second input is the mean."),
};

}  // namespace
}  // namespace headrace::tensors
