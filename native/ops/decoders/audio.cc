#include <cstring>

#include "codecs/sound_length.h"
#include "gpu/staging.h"
#include "ops/audio/resampler.h"
#include "ops/input_checks.h"
#include "ops/slow_planning.h"
#include "ops/staged_outputs.h"
#include "video/sound_track.h"

namespace headrace::audio {
namespace {

const Arg<double> kSampleRate("sample_rate",
                              "Resamples to this rate in hertz, as `audio_resample` does. 0 keeps the file's rate.",
                              {.fallback = 0, .per_sample = true, .minimum = 0, .maximum = 1e12});
const Arg<bool> kDownmix("downmix", "Averages the channels, and drops their axis.", {.fallback = false});
const Arg<DType> kDType("dtype", "`int16` or `int32` at full range, or `float32` from -1 to 1.",
                        {.fallback = DType::kFloat32});

const Arg<double> kOffset("offset", "Skips this many seconds at the start. A compressed file is still decoded in full.",
                          {.fallback = 0, .per_sample = true, .minimum = 0, .maximum = 1e9});
const Arg<double> kDuration("duration",
                            "Keeps at most this many seconds after `offset`. A negative value keeps the rest.",
                            {.fallback = -1, .per_sample = true, .maximum = 1e9});
const Arg<bool> kAcceptTruncated(
    "accept_truncated", "Gives the samples of a file that ends before its declared length, which otherwise fails.",
    {.fallback = false});

// The part of a sound that is wanted, in seconds. Both ends drop the fraction of a sample, as in DALI's NeMo reader.
struct Excerpt {
  // Its first sample and its end, among `length` samples that begin at `position`.
  std::pair<int64_t, int64_t> within(int64_t position, int64_t length, int rate) const {
    const int64_t first = static_cast<int64_t>(offset * rate) - position;
    const int64_t end = duration < 0 ? length : first + static_cast<int64_t>(duration * rate);
    return {std::clamp<int64_t>(first, 0, length), std::clamp<int64_t>(end, 0, length)};
  }

  // Gives a receiver of a sound's runs, which passes on what it wants of each.
  std::function<void(const SoundRun&)> before(std::function<void(const SoundRun&)> receive) const {
    return [*this, receive, position = int64_t{0}, planes = std::vector<const uint8_t*>()](SoundRun run) mutable {
      const auto [first, end] = within(std::exchange(position, position + run.length), run.length, run.rate);
      const int64_t skipped = first * bytes_of(run.type);
      if (run.interleaved) run.interleaved += skipped * run.channels;
      if (run.planes) {
        planes.assign(run.planes, run.planes + run.channels);
        for (const uint8_t*& plane : planes) plane += skipped;
        run.planes = planes.data();
      }
      run.length = end - first;
      receive(run);
    };
  }

  double offset = 0, duration = -1;
};

// The length of most compressed sound is known only by decoding it, so planning does that. It keeps the samples for the
// run, as long as all that are kept stay within an eighth of the budget. The others are decoded twice.
class KeptSamples {
 public:
  KeptSamples() = default;
  KeptSamples(KeptSamples&&) = default;
  ~KeptSamples() { give_up(); }

  // Null unless it has all.
  std::byte* data() const { return buffer_.data(); }

  // Where the next bytes go, or null from the time that it has given up.
  std::byte* extend(size_t bytes, const CpuContext& cpu) {
    if (!given_up_ && used_ + bytes > buffer_.size()) grow(std::max<size_t>(2 * (used_ + bytes), 256 << 10), cpu);
    return given_up_ ? nullptr : data() + std::exchange(used_, used_ + bytes);
  }

  void give_up() {
    all_bytes_ -= buffer_.size();
    buffer_.reset();
    given_up_ = true;
  }

 private:
  void grow(size_t bytes, const CpuContext& cpu) {
    if (all_bytes_ + bytes > cpu.pool.stats().limit_bytes / 8) return give_up();
    try {
      Buffer larger = cpu.scratch(bytes);
      std::copy_n(data(), used_, larger.data());
      all_bytes_ += larger.size() - buffer_.size();
      buffer_ = std::move(larger);
    } catch (const Error&) {
      give_up();
    }
  }

  static inline std::atomic<size_t> all_bytes_ = 0;
  Buffer buffer_;
  size_t used_ = 0;
  bool given_up_ = false;
};

struct SoundPlan {
  // As the file has them.
  Shape stored = {0, 0};
  int stored_rate = 0;
  float rate = 0;
  Limits limits;
  Excerpt excerpt;
  bool may_be_truncated = false;
  // The samples in the file, if it is not compressed.
  std::optional<SoundRun> plain;
  mutable KeptSamples kept;

  bool resamples() const { return rate != static_cast<float>(stored_rate); }
};

void decode_compressed(Bytes file, const SoundPlan& plan, const CpuContext& cpu,
                       const std::function<bool(const video::SoundHeader&)>& wants_samples,
                       const std::function<void(const SoundRun&)>& receive) {
  video::Source source;
  source.memory = std::as_bytes(file);
  source.pool = &cpu.pool;
  source.account = cpu.account;
  source.deadline_seconds = plan.limits.video_seconds;
  try {
    video::decode_sound(source, plan.may_be_truncated, wants_samples, receive);
  } catch (const TooLargeTogether&) {
    throw;
  } catch (const Error& error) {
    if (error.code == code::kOutOfMemory || error.code == code::kInternal) throw;
    fail(error.code, "the audio file ", error.what());
  }
}

class AudioDecoder : public OperatorOf<SoundPlan>, public SlowPlanning {
 public:
  explicit AudioDecoder(const Args& args)
      : OperatorOf(args.get(kDType)), downmix_(args.get(kDownmix)), resampler_(args) {
    if (dtype_ != DType::kInt16 && dtype_ != DType::kInt32 && dtype_ != DType::kFloat32) {
      fail_argument(kDType, "must be int16, int32 or float32, not ", name_of(*dtype_));
    }
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int output) const override {
    return output == 0 ? *dtype_ : DType::kFloat32;
  }

 private:
  static std::optional<SoundRun> plain_samples(const Tensor& file) {
    return find_wav_samples(after_id3_tags(file.bytes()));
  }

  bool plans_slowly(const Tensor& input) const override { return !plain_samples(input); }

  // What a sound is decoded to, before any resampling.
  DType decoded_type(const SoundPlan& plan) const { return plan.resamples() ? DType::kFloat32 : *dtype_; }
  int64_t decoded_bytes(const SoundPlan& plan, int64_t length) const {
    return bytes_in({length, downmix_ ? 1 : plan.stored[1]}, decoded_type(plan));
  }

  SoundPlan plan(const Planning& sample) const override {
    const Bytes file = encoded_file(sample.input());
    const auto wanted = static_cast<float>(sample.args.get(kSampleRate));
    SoundPlan plan;
    plan.limits = sample.limits;
    plan.excerpt = {sample.args.get(kOffset), sample.args.get(kDuration)};
    plan.may_be_truncated = sample.args.get(kAcceptTruncated);
    std::optional<int> recorded_rate;
    const auto note = [&](int64_t length, int channels, int rate) {
      plan.stored = {length, channels};
      plan.stored_rate = rate;
      plan.rate = wanted > 0 ? wanted : static_cast<float>(recorded_rate.value_or(rate));
    };
    // Downmixing and resampling start from all of it, however small their result.
    const auto is_too_long = [&] { return bytes_in(plan.stored, DType::kFloat32) > sample.limits.max_output_bytes; };
    const auto too_long = [&] {
      return text("holds float32", plan.stored, " or more, over the limit of ", sample.limits.max_output_bytes,
                  " bytes; split the file, or raise HEADRACE_MAX_OUTPUT_BYTES");
    };

    if (const std::optional<SoundRun> whole = plain_samples(sample.input())) {
      if (!plan.may_be_truncated && is_truncated_sound(after_id3_tags(file)))
        fail(code::kCorruptFile, "the audio file ", kTruncatedSound);
      plan.excerpt.before([&](const SoundRun& run) { plan.plain = run; })(*whole);
      note(plan.plain->length, plan.plain->channels, plan.plain->rate);
    } else {
      const auto wants_samples = [&](const video::SoundHeader& header) {
        recorded_rate = header.recorded_rate;
        const auto [first, end] = plan.excerpt.within(0, header.length.value_or(0), header.rate);
        note(end - first, header.channels, header.rate);
        return !header.length;
      };
      decode_compressed(file, plan, *sample.cpu, wants_samples, plan.excerpt.before([&](const SoundRun& run) {
        note(plan.stored[0] + run.length, run.channels, run.rate);
        if (is_too_long()) fail(code::kTooLarge, too_long());
        if (std::byte* to = plan.kept.extend(decoded_bytes(plan, run.length), *sample.cpu))
          store_samples(run, downmix_, decoded_type(plan), to);
      }));
    }
    if (is_too_long()) fail(code::kTooLarge, "the audio file ", too_long());
    if (plan.stored[1] < 1 || plan.stored_rate < 1)
      fail(code::kCorruptFile, "the audio file is damaged: it has no rate, or no channels");

    Shape shape = {plan.resamples() ? resampled_length(plan.stored[0], plan.stored_rate, plan.rate) : plan.stored[0]};
    if (!downmix_) shape.push_back(plan.stored[1]);
    sample.set_output({*dtype_, shape, ""});
    sample.set_output({DType::kFloat32, {}, ""}, 1);
    return plan;
  }

  bool widens(const SoundPlan& plan) const {
    return plan.plain && plan.plain->type == SampleType::kInt16 && decoded_type(plan) == DType::kFloat32;
  }

  Resampling resampling_of(const Work<SoundPlan>& work, float* from, std::byte* to) const {
    const Shape& shape = work.output().shape;
    return {{from, DType::kFloat32},       {to, *dtype_},
            work.plan.stored[0],           shape[0],
            shape.volume(1, shape.rank()), static_cast<double>(work.plan.stored_rate) / work.plan.rate};
  }

  // Plain 16-bit files cross to a GPU as they are, at half the size of their floats, and cost the CPU nothing.
  void widen_samples(std::span<const Work<SoundPlan>> batch, Device device) const {
    FileUploads files;
    std::vector<size_t> offsets;
    std::byte* uploaded = nullptr;
    if (device.is_gpu() && !batch.empty()) {
      for (const Work<SoundPlan>& work : batch)
        offsets.push_back(files.add(std::as_bytes(work.input().bytes()), work.input().pinned));
      files.queue(uploaded = device.scratch<std::byte>(files.bytes()), device.gpu());
    }
    std::vector<WidenSamples> kernels;
    std::vector<Resampling> resamplings;
    for (size_t index = 0; index < batch.size(); ++index) {
      const Work<SoundPlan>& work = batch[index];
      const SoundPlan& plan = work.plan;
      std::byte* file = uploaded ? uploaded + offsets[index] : work.input().data;
      const int64_t start = reinterpret_cast<const std::byte*>(plan.plain->interleaved) - work.input().data;
      const int mixed = downmix_ ? static_cast<int>(plan.stored[1]) : 1;
      // A GPU's resampler widens them as it reads.
      if (uploaded && plan.resamples() && mixed == 1 && reinterpret_cast<uintptr_t>(file + start) % 2 == 0) {
        Resampling& job = resamplings.emplace_back(resampling_of(work, nullptr, work.output().data));
        job.in = {file + start, DType::kInt16}, job.in_scale = 0x1p15;
        continue;
      }
      const int64_t count = plan.stored.volume() / mixed;
      float* samples = plan.resamples() ? device.scratch<float>(count) : work.output().as<float>();
      kernels.push_back({1, count, reinterpret_cast<const uint8_t*>(file) + start, samples, mixed});
      if (plan.resamples()) resamplings.push_back(resampling_of(work, samples, work.output().data));
    }
    run_rows(kernels, device, 8);
    if (!resamplings.empty()) resampler_.run(resamplings, device);
  }

  void read_samples(const Work<SoundPlan>& work, std::byte* to, const CpuContext& cpu) const {
    const SoundPlan& plan = work.plan;
    if (plan.plain) return store_samples(*plan.plain, downmix_, decoded_type(plan), to);
    // A client can rewrite shared memory under a running call.
    constexpr const char* kChanged = "differs from its header, or changed while in use";
    int64_t done = 0;
    const auto always = [](const video::SoundHeader&) { return true; };
    decode_compressed(work.input().bytes(), plan, cpu, always, plan.excerpt.before([&](const SoundRun& run) {
      if (run.channels != plan.stored[1] || run.length > plan.stored[0] - done) fail(code::kCorruptFile, kChanged);
      store_samples(run, downmix_, decoded_type(plan), to + decoded_bytes(plan, done));
      done += run.length;
    }));
    if (done < plan.stored[0]) fail(code::kCorruptFile, "the audio file ", kChanged);
  }

  void decode(const Work<SoundPlan>& work, std::byte* to, CpuContext& cpu) const {
    const SoundPlan& plan = work.plan;
    if (work.output().held.empty()) return;
    Device device(cpu);
    const int64_t bytes = decoded_bytes(plan, plan.stored[0]);
    std::byte* samples = plan.kept.data();
    if (!samples) read_samples(work, samples = plan.resamples() ? device.scratch<std::byte>(bytes) : to, cpu);
    if (plan.resamples()) {
      const Resampling job = resampling_of(work, reinterpret_cast<float*>(samples), to);
      resampler_.run({&job, 1}, device);
    } else if (samples != to) {
      std::memcpy(to, samples, bytes);
    }
    plan.kept.give_up();
  }

  void run_cpu(const Work<SoundPlan>& work, CpuContext& cpu) const override {
    *work.output(1).as<float>() = work.plan.rate;
    widens(work.plan) ? widen_samples({&work, 1}, Device(cpu)) : decode(work, work.output().data, cpu);
  }

  void run_gpu(std::span<const Work<SoundPlan>> batch, GpuContext& gpu) const override {
    StagedOutputs outputs(gpu);
    std::vector<Work<SoundPlan>> plain, coded;
    std::vector<std::byte*> staged;
    for (const Work<SoundPlan>& work : batch) {
      std::memcpy(outputs.place_for(work.output(1)), &work.plan.rate, sizeof(float));
      (widens(work.plan) ? plain : coded).push_back(work);
      if (!widens(work.plan)) staged.push_back(outputs.place_for(work.output()));
    }
    widen_samples(plain, Device(gpu));
    gpu.cpu().threads.for_each(std::ssize(coded), gpu.cpu().width, [&](int64_t index) {
      CpuContext alone = gpu.cpu();
      alone.width = 1;
      coded[index].fail_alone_in([&] { decode(coded[index], staged[index], alone); });
    });
    outputs.upload();
  }

  const bool downmix_;
  const Resampler resampler_;
};

const Registration kRegistration({
    .name = "decoders.audio",
    .doc = "Decodes WAV, FLAC, MP3, AAC, Vorbis, Opus and other audio files, or a video's audio track, to [time, "
           "channels]. The second output is the sampling rate. The GPU converts and resamples 16-bit WAV, and the CPU "
           "decodes other formats. Unlike DALI, it rescales and clips a floating-point WAV for an integer `dtype`. "
           "Without `antialias`, WAV, FLAC and Vorbis match DALI to within 1e-4 of full scale, or 1 level if that is "
           "more.",
    .outputs = 2,
    .args = {&kSampleRate, &kQuality, &kAntialias, &kDownmix, &kDType, &kOffset, &kDuration, &kAcceptTruncated},
    .reads_input_to_plan = true,
    .create = create<AudioDecoder>,
});

}  // namespace
}  // namespace headrace::audio
