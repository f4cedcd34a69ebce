#include "codecs/sound_file.h"
#include "ops/audio/resampler.h"
#include "ops/input_checks.h"
#include "ops/staged_outputs.h"

namespace headrace::audio {
namespace {

const Arg<double> kSampleRate("sample_rate", "Resamples to this rate in hertz, as `audio_resample` does, unless 0.",
                              {.fallback = 0, .per_sample = true, .minimum = 0, .maximum = 1e12});
const Arg<bool> kDownmix("downmix", "Averages the channels, and drops their axis.", {.fallback = false});
const Arg<DType> kDType("dtype", "`int16` or `int32` at full range, or `float32` from -1 to 1.",
                        {.fallback = DType::kFloat32});

struct SoundPlan {
  // As the file's header gave them.
  Shape stored;
  double stored_rate;
  float rate;
};

// In place.
void average_channels(float* samples, int64_t length, int channels) {
  const float share = 1.f / static_cast<float>(channels);
  for (int64_t time = 0; time < length; ++time) {
    float sum = 0;
    for (int channel = 0; channel < channels; ++channel) sum += samples[time * channels + channel] * share;
    samples[time] = sum;
  }
}

class AudioDecoder : public OperatorOf<SoundPlan> {
 public:
  explicit AudioDecoder(const Args& args)
      : OperatorOf(args.get(kDType)), downmix_(args.get(kDownmix)), resampler_(args.get(kQuality)) {
    if (dtype_ != DType::kInt16 && dtype_ != DType::kInt32 && dtype_ != DType::kFloat32) {
      fail_argument(kDType, "must be int16, int32 or float32, not ", name_of(*dtype_));
    }
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int output) const override {
    return output == 0 ? *dtype_ : DType::kFloat32;
  }

 private:
  SoundPlan plan(const Planning& sample) const override {
    const SoundFile file(encoded_file(sample.input()));
    const Shape stored = {file.length(), file.channels()};
    // Downmixing and resampling start from all of it, however small their result.
    if (bytes_in(stored, DType::kFloat32) > sample.limits.max_output_bytes) {
      fail(code::kTooLarge, "the audio, float32", stored, ", is over the limit of ", sample.limits.max_output_bytes,
           " bytes; split the file, or raise HEADRACE_MAX_OUTPUT_BYTES");
    }
    const auto wanted = static_cast<float>(sample.args.get(kSampleRate));
    const double stored_rate = file.rate();
    const float rate = wanted > 0 ? wanted : static_cast<float>(stored_rate);
    Shape shape = {wanted > 0 ? resampled_length(file.length(), stored_rate, wanted) : file.length()};
    if (!downmix_) shape.push_back(file.channels());
    sample.set_output({*dtype_, shape, ""});
    sample.set_output({DType::kFloat32, {}, ""}, 1);
    return {stored, wanted > 0 ? stored_rate : rate, rate};
  }

  void decode(const Work<SoundPlan>& work, std::byte* to, CpuContext& cpu) const {
    const SoundPlan& plan = work.plan;
    if (work.output().held.empty()) return;
    SoundFile file(work.input().bytes());
    // A client can rewrite shared memory under a running call.
    if (plan.stored != Shape{file.length(), file.channels()}) fail(code::kCorruptFile, "the file changed while in use");
    const bool mixes = downmix_ && file.channels() > 1, resamples = plan.rate != plan.stored_rate;
    if (!mixes && !resamples && (dtype_ == DType::kFloat32 || !file.holds_floats())) return file.read(to, *dtype_);

    Device device(cpu);
    float* samples = device.scratch<float>(plan.stored.volume());
    file.read(samples, DType::kFloat32);
    if (mixes) average_channels(samples, file.length(), file.channels());
    const Shape& shape = work.output().shape;
    if (resamples) {
      const Resampling job = {
          {samples, DType::kFloat32},  {to, *dtype_}, file.length(), shape[0], shape.volume(1, shape.rank()),
          plan.stored_rate / plan.rate};
      return resampler_.run({&job, 1}, device);
    }
    const auto gain = static_cast<float>(full_scale(*dtype_));
    const int64_t count = shape.volume();
    for (int64_t index = 0; index < count; ++index) store_as(to, *dtype_, index, samples[index] * gain);
  }

  void run_cpu(const Work<SoundPlan>& work, CpuContext& cpu) const override {
    *work.output(1).as<float>() = work.plan.rate;
    decode(work, work.output().data, cpu);
  }

  void run_gpu(std::span<const Work<SoundPlan>> batch, GpuContext& gpu) const override {
    StagedOutputs outputs(gpu);
    std::vector<std::byte*> staged;
    for (const Work<SoundPlan>& work : batch) {
      std::memcpy(outputs.place_for(work.output(1)), &work.plan.rate, sizeof(float));
      staged.push_back(outputs.place_for(work.output()));
    }
    gpu.cpu().threads.for_each(std::ssize(batch), gpu.cpu().width, [&](int64_t index) {
      CpuContext alone = gpu.cpu();
      alone.width = 1;
      batch[index].fail_alone_in([&] { decode(batch[index], staged[index], alone); });
    });
    outputs.upload();
  }

  const bool downmix_;
  const Resampler resampler_;
};

const Registration kRegistration({
    .name = "decoders.audio",
    .doc = "Decodes WAV, FLAC, and Ogg Vorbis or Opus to [time, channels], on the CPU whatever the device. The second "
           "output is the sampling rate. Unlike DALI, it scales a floating-point WAV to an integer `dtype`, and clips "
           "what is too loud. Within 1 level or 1e-4 of full scale of DALI, whichever is more.",
    .outputs = 2,
    .args = {&kSampleRate, &kQuality, &kDownmix, &kDType},
    .reads_input_to_plan = true,
    .create = create<AudioDecoder>,
});

}  // namespace
}  // namespace headrace::audio
