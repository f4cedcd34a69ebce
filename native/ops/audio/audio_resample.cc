#include "ops/audio/resampler.h"

namespace headrace::audio {
namespace {

constexpr ArgOptions<double> kRate = {.per_sample = true, .minimum = 0, .maximum = 1e12};
const Arg<double> kInRate("in_rate", "The input's sampling rate, in the unit of `out_rate`.", kRate);
const Arg<double> kOutRate("out_rate", "The output's sampling rate.", kRate);
const Arg<double> kScale("scale", "The output rate divided by the input rate.", kRate);
const Arg<int64_t> kOutLength("out_length", "The output's length.", {.per_sample = true, .minimum = 0});
const Arg<DType> kDType("dtype",
                        "The output's element type, by default the input's. Values are scaled to its range, "
                        "which is -1 to 1 for a floating type.");

// The plan is the step.
class AudioResample : public TaskOperator<double> {
 public:
  explicit AudioResample(const Args& args) : TaskOperator(args.given(kDType)), resampler_(args) {
    args.exclusive(kScale, {&kInRate, &kOutRate, &kOutLength});
    args.exclusive(kOutLength, {&kInRate, &kOutRate});
    if (args.has(kScale) || args.has(kOutLength)) return;
    for (const ArgSpec* rate : {&kInRate, &kOutRate}) {
      if (!args.has(*rate)) fail_argument(*rate, "is needed: give both rates, or `scale`, or `out_length`");
    }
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
    sample.set_output({dtype_for(sample), shape, input.layout});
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

  const Resampler resampler_;
};

const Registration kRegistration({
    .name = "audio_resample",
    .doc = "Resamples audio of shape [time] or [time, channels], with a Hann-windowed sinc filter in float32. Without "
           "`antialias`, it matches DALI to within 1e-4 of full scale, or 1 level if that is more.",
    .args = {&kInRate, &kOutRate, &kScale, &kOutLength, &kQuality, &kAntialias, &kDType},
    .create = create<AudioResample>,
});

}  // namespace
}  // namespace headrace::audio
