#include <numbers>

#include "ops/audio/kernels.h"
#include "ops/input_checks.h"

namespace headrace::audio {
namespace {

const Arg<double> kMultiplier("multiplier", "10 for power, 20 for amplitude.", {.fallback = 10});
const Arg<double> kReference("reference", "The value that is 0 dB. 0 means each sample's largest.", {.fallback = 0});
const Arg<double> kCutoff("cutoff_db", "The lowest result.", {.fallback = -200});

class ToDecibels : public TaskOperator<std::nullptr_t> {
 public:
  explicit ToDecibels(const Args& args)
      : reference_(static_cast<float>(args.get(kReference))),
        least_ratio_(std::max(std::numeric_limits<float>::denorm_min(),
                              static_cast<float>(std::pow(10, args.get(kCutoff) / args.get(kMultiplier))))),
        factor_(static_cast<float>(args.get(kMultiplier) / std::numbers::ln10)) {}

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    require_dtype(sample.input().dtype, DType::kFloat32);
    sample.set_output(sample.input());
    return nullptr;
  }

  void run(std::span<const Work<std::nullptr_t>> batch, Device& device) const override {
    std::vector<std::vector<FoldMaximum>> rounds;
    std::vector<Decibels> kernels;
    for (const Operands& work : batch) {
      const int64_t count = work.input().shape.volume();
      const float* largest = work.input().as<float>();
      size_t round = 0;
      for (int64_t left = count; reference_ == 0 && left > 1; ++round) {
        const int64_t fewer = ceil_div<int64_t>(left, 64);
        float* folded = device.scratch<float>(fewer);
        if (round == rounds.size()) rounds.emplace_back();
        rounds[round].push_back({1, fewer, largest, folded, left});
        largest = folded, left = fewer;
      }
      kernels.push_back({1, count, work.input().as<float>(), work.output().as<float>(),
                         reference_ == 0 ? largest : nullptr, reference_ == 0 ? 1 : reference_, least_ratio_, factor_});
    }
    for (const auto& folds : rounds) run_rows(folds, device, 256);
    run_rows(kernels, device, 16);
  }

  const float reference_, least_ratio_, factor_;
};

const Registration kRegistration({
    .name = "to_decibels",
    .doc = "Converts float32 values to decibels, as `multiplier * log10(input / reference)` with a floor of "
           "`cutoff_db`. It matches DALI to within 1e-4.",
    .args = {&kMultiplier, &kReference, &kCutoff},
    .create = create<ToDecibels>,
});

}  // namespace
}  // namespace headrace::audio
