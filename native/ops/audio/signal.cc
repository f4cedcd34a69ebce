#include "ops/audio/signal.h"

#include <numbers>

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

bool is_unsigned(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) { return std::is_unsigned_v<T>; });
}

}  // namespace

Resampler::Resampler(double quality)
    : lobes_(static_cast<int>(std::round((0.007 * quality - 0.09) * quality + 3))),
      taps_(round_up(2 * lobes_, SincFilter::kLanes)) {
  const double window_radius = lobes_ + 0.5 / SincFilter::kPhases;
  for (int phase = 0; phase <= SincFilter::kPhases; ++phase) {
    for (int tap = 0; tap < taps_; ++tap) {
      const double angle = std::numbers::pi * (tap - lobes_ + static_cast<double>(phase) / SincFilter::kPhases);
      const double sinc = angle == 0 ? 1 : std::sin(angle) / angle;
      weights_.push_back(tap < 2 * lobes_ ? static_cast<float>(sinc * (1 + std::cos(angle / window_radius)) / 2) : 0);
    }
  }
}

void Resampler::run(std::span<const Resampling> jobs, Device& device) const {
  const float* weights = device.share(weights_);
  std::vector<SplitChannels> splits;
  std::vector<SincFilter> filters;
  for (const Resampling& job : jobs) {
    // Signed types span -1 to 1, and unsigned ones 0 to 1.
    double gain = 1 / full_scale(job.in.dtype), offset = 0;
    if (is_unsigned(job.in.dtype) && !is_unsigned(job.out.dtype)) gain *= 2, offset = -1;
    if (!is_unsigned(job.in.dtype) && is_unsigned(job.out.dtype)) gain /= 2, offset = 0.5;
    const int64_t padded = job.in_length + taps_ + 1;
    float* rows = device.scratch<float>(job.channels * padded);
    splits.push_back({job.channels, padded, job.in, rows, lobes_, job.in_length, static_cast<float>(gain),
                      static_cast<float>(offset)});
    filters.push_back({job.channels, job.out_length, rows, padded, job.out, weights, taps_,
                       static_cast<float>(full_scale(job.out.dtype)), job.step});
  }
  run_rows(splits, device, 8);
  run_rows(filters, device, 4 * taps_);
}

namespace {

constexpr ArgOptions<double> kRate = {.per_sample = true, .minimum = 0, .maximum = 1e12};
const Arg<double> kInRate("in_rate", "The input's sampling rate, in the unit of `out_rate`.", kRate);
const Arg<double> kOutRate("out_rate", "The output's sampling rate.", kRate);
const Arg<double> kScale("scale", "The output's rate over the input's.", kRate);
const Arg<int64_t> kOutLength("out_length", "The output's length.", {.per_sample = true, .minimum = 0});
const Arg<DType> kResampledType("dtype",
                                "The output's element type, by default the input's. Values are scaled to its range, "
                                "which is -1 to 1 for a floating type.");

// The plan is the step.
class AudioResample : public TaskOperator<double> {
 public:
  explicit AudioResample(const Args& args) : dtype_(args.given(kResampledType)), resampler_(args.get(kQuality)) {
    args.exclusive(kScale, {&kInRate, &kOutRate, &kOutLength});
    args.exclusive(kOutLength, {&kInRate, &kOutRate});
    if (args.has(kScale) || args.has(kOutLength)) return;
    for (const ArgSpec* rate : {&kInRate, &kOutRate}) {
      if (!args.has(*rate)) fail_argument(*rate, "is needed: give both rates, or `scale`, or `out_length`");
    }
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override {
    return dtype_ ? dtype_ : inputs[0];
  }

 private:
  double plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    if (input.rank() != 1 && input.rank() != 2) {
      fail(code::kInvalidSample, "it takes [time] or [time, channels], but got shape ", input.shape);
    }
    const Args& args = sample.args;
    Shape shape = input.shape;
    double step;
    if (args.has(kOutLength)) {
      shape[0] = args.get(kOutLength);
      if (shape[0] > 0 && input.shape[0] == 0) fail_argument(kOutLength, "must be 0 for an empty signal");
      step = static_cast<double>(input.shape[0]) / static_cast<double>(std::max<int64_t>(1, shape[0]));
    } else {
      // DALI's rates are float32, which decides the length.
      const double in_rate = args.has(kScale) ? 1 : static_cast<float>(args.get(kInRate));
      const double out_rate = static_cast<float>(args.get(args.has(kScale) ? kScale : kOutRate));
      if (in_rate == 0) fail_argument(kInRate, "must be above 0");
      shape[0] = resampled_length(shape[0], in_rate, out_rate);
      step = shape[0] > 1 ? in_rate / out_rate : 1;
    }
    sample.set_output({dtype_.value_or(input.dtype), shape, input.layout});
    return step;
  }

  void run(std::span<const Work<double>> batch, Device& device) const override {
    std::vector<Resampling> jobs;
    for (const Work<double>& work : batch) {
      const Tensor &in = work.input(), &out = work.output();
      jobs.push_back(
          {FloatView::of(in), FloatView::of(out), in.shape[0], out.shape[0], in.shape.volume(1, in.rank()), work.plan});
    }
    resampler_.run(jobs, device);
  }

  const std::optional<DType> dtype_;
  const Resampler resampler_;
};

const Registration kAudioResample({
    .name = "audio_resample",
    .doc = "Resamples [time] or [time, channels] with a sinc filter under a Hann window, in float32. As in DALI, the "
           "filter does not widen when the rate falls, so frequencies above the new limit alias. Within 1 level or "
           "1e-4 of full scale of DALI, whichever is more.",
    .args = {&kInRate, &kOutRate, &kScale, &kOutLength, &kQuality, &kResampledType},
    .create = create<AudioResample>,
});

const Arg<double> kCoefficient("preemph_coeff", "The share of the previous sample to subtract.",
                               {.fallback = 0.97, .per_sample = true});
const Arg<SignalBorder> kBorder("border", "What stands before the first sample: 0, itself, or the second.",
                                {.fallback = SignalBorder::kClamp});
const Arg<DType> kFilteredType("dtype", "The output's element type. Values are not scaled.",
                               {.fallback = DType::kFloat32});

// The plan is the coefficient.
class PreemphasisFilter : public TaskOperator<float> {
 public:
  explicit PreemphasisFilter(const Args& args) : dtype_(args.get(kFilteredType)), border_(args.get(kBorder)) {}

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int) const override { return dtype_; }

 private:
  float plan(const Planning& sample) const override {
    sample.set_output({dtype_, sample.input().shape, sample.input().layout});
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

  const DType dtype_;
  const SignalBorder border_;
};

const Registration kPreemphasisFilter({
    .name = "preemphasis_filter",
    .doc = "Subtracts a share of each sample from the next, in float32. As in DALI, all axes count as one, so give it "
           "one channel. Within 1 level or 1e-6 of the largest value of DALI, whichever is more.",
    .args = {&kCoefficient, &kBorder, &kFilteredType},
    .create = create<PreemphasisFilter>,
});

}  // namespace
}  // namespace audio
}  // namespace headrace
