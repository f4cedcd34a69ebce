#include "ops/audio/kernels.h"
#include "ops/input_checks.h"

namespace headrace {

enum class SignalBorder { kZero = -1, kClamp, kReflect };

template <>
struct EnumWords<SignalBorder> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{-1, "zero"}, {0, "clamp"}, {1, "reflect"}};
    return all;
  }
};

namespace audio {
namespace {

const Arg<double> kCoefficient("preemph_coeff", "The fraction of the previous sample to subtract.",
                               {.fallback = 0.97, .per_sample = true});
const Arg<SignalBorder> kBorder("border",
                                "The value of `x[-1]`: 0 for `zero`, `x[0]` for `clamp`, and `x[1]` for `reflect`.",
                                {.fallback = SignalBorder::kClamp});
const Arg<DType> kDType("dtype", "The output's element type. Values are not rescaled to its range.",
                        {.fallback = DType::kFloat32});

// The plan is the coefficient.
class PreemphasisFilter : public TaskOperator<float> {
 public:
  explicit PreemphasisFilter(const Args& args) : TaskOperator(args.get(kDType)), border_(args.get(kBorder)) {}

 private:
  float plan(const Planning& sample) const override {
    require_one_channel(sample.input().shape);
    sample.set_output({*dtype_, sample.input().shape, sample.input().layout});
    return static_cast<float>(sample.args.get(kCoefficient));
  }

  void run(std::span<const Work<float>> batch, Device& device) const override {
    std::vector<Preemphasis> kernels;
    for (const Work<float>& work : batch) {
      const int64_t length = work.input().shape.volume();
      const auto border = static_cast<int>(std::min(static_cast<int64_t>(border_), length - 1));
      kernels.push_back({1, length, FloatView::of(work.input()), FloatView::of(work.output()), work.plan, border});
    }
    run_rows(kernels, device, 8);
  }

  const SignalBorder border_;
};

const Registration kRegistration({
    .name = "preemphasis_filter",
    .doc = "Applies pre-emphasis to mono audio: `y[t] = x[t] - preemph_coeff * x[t - 1]`, in float32. It rejects "
           "several channels, which DALI would mix into each other. It matches DALI to within 1e-6 of the largest "
           "value, or 1 level if that is more.",
    .args = {&kCoefficient, &kBorder, &kDType},
    .create = create<PreemphasisFilter>,
});

}  // namespace
}  // namespace audio
}  // namespace headrace
