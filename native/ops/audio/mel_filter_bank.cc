#include "ops/audio/kernels.h"
#include "ops/input_checks.h"
#include "ops/layouts.h"

namespace headrace {

enum class MelFormula { kSlaney, kHtk };

template <>
struct EnumWords<MelFormula> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "slaney"}, {1, "htk"}};
    return all;
  }
};

namespace audio {
namespace {

const Arg<int64_t> kFilters("nfilter", "The number of filters.", {.fallback = 128, .minimum = 1, .maximum = 16384});
const Arg<double> kSampleRate("sample_rate", "The signal's sampling rate, in hertz.",
                              {.fallback = 44100, .minimum = 1, .maximum = 1e12});
const Arg<double> kLow("freq_low", "The lowest frequency, in hertz.", {.fallback = 0, .minimum = 0});
const Arg<double> kHigh("freq_high", "The highest frequency, in hertz. 0 means half of `sample_rate`.",
                        {.fallback = 0, .minimum = 0});
const Arg<bool> kNormalize("normalize", "Gives each filter an area of 1, not a peak of 1.", {.fallback = true});
const Arg<MelFormula> kFormula(
    "mel_formula", "The mel scale. `slaney` is linear below 1 kHz, as in librosa, and `htk` is logarithmic throughout.",
    {.fallback = MelFormula::kSlaney});

// Slaney's scale reaches 15 at 1 kHz, and then takes 27 steps for each factor of 6.4.
double to_mel(double hertz, MelFormula formula) {
  if (formula == MelFormula::kHtk) return std::log1p(hertz / 700);
  return hertz < 1000 ? hertz * 15 / 1000 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}

double to_hertz(double mel, MelFormula formula) {
  if (formula == MelFormula::kHtk) return 700 * std::expm1(mel);
  return mel < 15 ? mel * 1000 / 15 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

// The plan is the frequency's axis.
class MelFilterBank : public TaskOperator<int> {
 public:
  explicit MelFilterBank(const Args& args) : highest_(args.get(kSampleRate) / 2) {
    const double low = args.get(kLow), high = args.get(kHigh) > 0 ? args.get(kHigh) : highest_;
    if (high > highest_) fail_argument(kHigh, "must be at most half of `sample_rate`, which is ", highest_);
    if (low >= high) fail_argument(kLow, "must be below the highest frequency, which is ", high);
    const MelFormula formula = args.get(kFormula);
    const auto filters = static_cast<int>(args.get(kFilters));
    const double first = to_mel(low, formula), spacing = (to_mel(high, formula) - first) / (filters + 1);
    const auto edge = [&](int index) { return to_hertz(first + index * spacing, formula); };
    for (int filter = 0; filter < filters; ++filter) {
      const double start = edge(filter), peak = edge(filter + 1), end = edge(filter + 2);
      const double height = args.get(kNormalize) ? 2 / (end - start) : 1;
      triangles_.push_back({static_cast<float>(start), static_cast<float>(end),
                            static_cast<float>(height / (peak - start)), static_cast<float>(height / (end - peak))});
    }
  }

  size_t table_bytes() const override { return triangles_.capacity() * sizeof(Triangle); }

 private:
  int plan(const Planning& sample) const override {
    TensorType type = sample.input();
    require_dtype(sample.input().dtype, DType::kFloat32);
    const int axis = type.layout.empty() ? std::max(0, type.shape.rank() - 2) : axis_of(type.layout, 'f');
    if (axis < 0 || axis >= type.shape.rank() || type.shape[axis] < 2) {
      fail(code::kInvalidSample, "it takes a spectrogram with at least 2 bins along its axis `f`, but got shape ",
           type.shape, type.layout.empty() ? "" : " with layout " + type.layout);
    }
    type.shape[axis] = std::ssize(triangles_);
    sample.set_output(type);
    return axis;
  }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    const Triangle* triangles = device.share(triangles_);
    std::vector<MelFilters> kernels;
    int64_t most_bins = 0;
    for (const Work<int>& work : batch) {
      const Shape& shape = work.output().shape;
      const int64_t bins = work.input().shape[work.plan];
      most_bins = std::max(most_bins, bins);
      kernels.push_back({shape.volume(0, work.plan + 1), shape.volume(work.plan + 1, shape.rank()),
                         work.input().as<float>(), work.output().as<float>(), triangles, shape[work.plan], bins,
                         static_cast<float>(highest_ / static_cast<double>(bins - 1))});
    }
    run_rows(kernels, device, 16 + 8 * most_bins / std::ssize(triangles_));
  }

  const double highest_;
  std::vector<Triangle> triangles_;
};

const Registration kRegistration({
    .name = "mel_filter_bank",
    .doc = "Converts a float32 spectrogram to a mel spectrogram, with triangular filters. The frequency axis is `f`, "
           "or the second to last if there is no layout. It matches DALI to within 1e-4 of the largest value.",
    .args = {&kFilters, &kSampleRate, &kLow, &kHigh, &kNormalize, &kFormula},
    .create = create<MelFilterBank>,
});

}  // namespace
}  // namespace audio
}  // namespace headrace
