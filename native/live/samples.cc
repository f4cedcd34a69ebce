#include <cmath>
#include <numeric>

#include "live/media.h"
#include "ops/audio/resampler.h"
#include "ops/decoders/video_output.h"

namespace headrace::live {
namespace {

// Containers round times to a millisecond.
constexpr double kTimeSlack = 0.0006;

// Sequences of frames of one size. Frames wait one by one, so sequences that overlap cost no more than one.
class Sequences : public video::PictureSink {
 public:
  Sequences(Media& media, const VideoOptions& options) : media_(media), options_(options) {}

  bool has_pictures() const { return conversion_.has_value(); }

  const video::Conversion& plan(const video::StreamInfo& info, bool on_gpu) override {
    // About what libavcodec holds for each pixel, with four pictures for reference.
    constexpr int64_t kDecoderBytesAPixel = 14;
    video::FrameTable table;
    table.info = info;
    conversion_.emplace(video::plan_conversion(table, Args(options_.resize), true));
    if (const Shape size = video::output_size(table, *conversion_); size != size_) {
      finish();
      size_ = size;
    }
    on_gpu_ = on_gpu;
    const int64_t decoder_bytes = on_gpu ? 0 : kDecoderBytesAPixel * info.width * info.height;
    const int64_t frames = options_.length == 1 ? 1 : 2 * options_.length;
    media_.reserve(decoder_bytes + std::min(bytes_in({frames, size_[0], size_[1], 3}, DType::kUInt8), INT64_MAX / 2));
    return *conversion_;
  }

  std::byte* place(double seconds) override {
    media_.reach(seconds);
    if (options_.fps > 0) {
      const double moment = std::floor((seconds + kTimeSlack) * options_.fps);
      if (std::exchange(last_moment_, moment) == moment) return nullptr;
    }
    if (to_pass_ > 0) return --to_pass_, nullptr;
    coming_ = {media_.allocate(frame_bytes(), on_gpu_), seconds};
    return coming_.pixels.data();
  }

  void placed() override {
    frames_.push_back(std::move(coming_));
    ++fresh_;
    if (std::ssize(frames_) < options_.length) return;
    give(options_.length);
    frames_.erase(frames_.begin(), frames_.begin() + std::min(options_.step, options_.length));
    to_pass_ = std::max<int64_t>(0, options_.step - options_.length);
  }

  void finish() {
    const LastPolicy last = media_.options.last;
    if (fresh_ > 0 && last != LastPolicy::kDrop) give(last == LastPolicy::kPad ? options_.length : std::ssize(frames_));
    frames_.clear();
    fresh_ = to_pass_ = 0;
  }

 private:
  struct Frame {
    Buffer pixels;
    double seconds;
  };

  int64_t frame_bytes() const { return size_[0] * size_[1] * 3; }

  void give(int64_t length) {
    MediaSample sample{{}, {length, size_[0], size_[1], 3}, std::vector<double>(length, -1)};
    std::ranges::transform(frames_, sample.seconds.begin(), &Frame::seconds);
    if (length == 1) {
      sample.data = std::move(frames_[0].pixels);
    } else {
      sample.data = media_.allocate(length * frame_bytes());
      std::byte* next = sample.data.data();
      for (const Frame& frame : frames_) next = std::copy_n(frame.pixels.data(), frame_bytes(), next);
      std::fill(next, sample.data.data() + length * frame_bytes(), std::byte{0});
    }
    fresh_ = 0;
    media_.deliver(std::move(sample));
  }

  Media& media_;
  const VideoOptions& options_;
  std::optional<video::Conversion> conversion_;
  Shape size_;
  bool on_gpu_ = false;
  double last_moment_ = -1;
  Frame coming_ = {};
  std::deque<Frame> frames_;
  // Frames that have been in no sequence yet, and those to leave out before the next begins.
  int64_t fresh_ = 0;
  int64_t to_pass_ = 0;
};

// A stretch of a long signal, as interleaved float32.
class Stretch {
 public:
  Stretch(const video::Source& source, int channels) : source_(source), channels_(channels) {}

  int64_t first() const { return first_; }
  int64_t end() const { return end_; }
  float* at(int64_t sample) const { return buffer_.as<float>() + (sample - origin_) * channels_; }
  void forget_before(int64_t sample) { first_ = std::clamp(sample, first_, end_); }

  float* extend(int64_t count) {
    if (bytes_for(end_ + count - origin_) > buffer_.size()) {
      const size_t needed = bytes_for(end_ + count - first_);
      Buffer larger;
      if (3 * needed > 2 * buffer_.size())
        larger = source_.patiently([&] { return source_.pool->allocate(2 * needed, source_.account); });
      std::copy(at(first_), at(end_), (larger.data() ? larger : buffer_).as<float>());
      if (larger.data()) buffer_ = std::move(larger);
      origin_ = first_;
    }
    return at(std::exchange(end_, end_ + count));
  }

 private:
  size_t bytes_for(int64_t samples) const { return static_cast<size_t>(samples * channels_) * sizeof(float); }

  const video::Source& source_;
  const int channels_;
  Buffer buffer_;
  int64_t origin_ = 0;
  int64_t first_ = 0;
  int64_t end_ = 0;
};

// The windows of a sound that has no pause, and keeps its rate and channels.
class Windows {
 public:
  Windows(Media& media, const AudioOptions& options, const SoundRun& first, double start)
      : media_(media),
        options_(options),
        start_(start),
        stored_channels_(first.channels),
        channels_(options.downmix ? 1 : first.channels),
        in_rate_(first.rate),
        rate_(options.sample_rate > 0 ? options.sample_rate : first.rate),
        length_(std::max<int64_t>(1, std::llround(options.window_seconds * rate_))),
        in_(media.source, channels_),
        out_(media.source, channels_) {
    constexpr int kLeastRate = 1000, kMostRate = 768'000, kMostChannels = 64;
    if (in_rate_ < kLeastRate || in_rate_ > kMostRate || first.channels < 1 || first.channels > kMostChannels)
      fail(code::kUnsupportedFile, "has ", first.channels, " channels at ", in_rate_, " Hz");
    const int64_t held = 3 * length_ + (resamples() ? 4 * in_rate_ : 0);
    media.reserve(bytes_in({held, channels_}, DType::kFloat32));
  }

  bool takes(const SoundRun& run) const { return run.rate == in_rate_ && run.channels == stored_channels_; }
  double seconds() const { return start_ + static_cast<double>((resamples() ? in_ : out_).end()) / in_rate_; }

  void add(const SoundRun& run) {
    store_samples(run, options_.downmix, DType::kFloat32,
                  reinterpret_cast<std::byte*>((resamples() ? in_ : out_).extend(run.length)));
    if (resamples()) {
      // Each second, or as soon as that completes a window.
      const int64_t end = (in_.end() - reach()) * rate_ / in_rate_;
      if (end >= std::min(next_start() + length_, out_.end() + rate_)) resample_to(end);
    }
    give_whole_windows();
  }

  void finish() {
    if (resamples()) resample_to(audio::resampled_length(in_.end(), in_rate_, rate_));
    give_whole_windows();
    const LastPolicy last = media_.options.last;
    if (last == LastPolicy::kDrop || out_.end() <= std::max(covered_, next_start())) return;
    give(last == LastPolicy::kPad ? length_ : out_.end() - next_start());
  }

 private:
  bool resamples() const { return rate_ != in_rate_; }
  // No input further than this from an output bears on it.
  int64_t reach() const { return 40 * int64_t{ceil_div(in_rate_, rate_)}; }

  int64_t next_start() const {
    return std::llround(static_cast<double>(given_) * std::max(1., options_.step_seconds * rate_));
  }

  // From a place where both rates have a sample, so the result is that of resampling the whole sound at once.
  void resample_to(int64_t end) {
    static const audio::Resampler resampler{Args({})};
    const int64_t common = std::gcd(in_rate_, rate_), in_period = in_rate_ / common, period = rate_ / common;
    const int64_t first = in_.first() / in_period * period, count = end - out_.end();
    if (count <= 0) return;
    const video::Source& source = media_.source;
    float* to = out_.extend(count);
    source.patiently([&] {
      ThreadPool no_helpers(0);
      CpuContext cpu{*source.pool, no_helpers, source.account};
      Device device(cpu);
      float* made = device.scratch<float>((end - first) * channels_);
      const audio::Resampling job = {{in_.at(in_.first()), DType::kFloat32},
                                     {made, DType::kFloat32},
                                     in_.end() - in_.first(),
                                     end - first,
                                     channels_,
                                     static_cast<double>(in_rate_) / rate_};
      resampler.run({&job, 1}, device);
      std::copy_n(made + (end - count - first) * channels_, count * channels_, to);
    });
    in_.forget_before((end * in_rate_ / rate_ - reach()) / in_period * in_period);
  }

  void give_whole_windows() {
    while (next_start() + length_ <= out_.end()) give(length_);
    out_.forget_before(next_start());
  }

  void give(int64_t length) {
    media_.wait_for_consumer();
    const int64_t first = next_start();
    covered_ = std::min(first + length, out_.end());
    MediaSample sample{{}, {length}, {start_ + static_cast<double>(first) / rate_}};
    if (!options_.downmix) sample.shape.push_back(channels_);
    sample.data = media_.allocate(bytes_in(sample.shape, DType::kFloat32));
    float* to = sample.data.as<float>();
    std::fill(std::copy(out_.at(first), out_.at(covered_), to), to + length * channels_, 0.f);
    ++given_;
    media_.deliver(std::move(sample));
  }

  Media& media_;
  const AudioOptions& options_;
  const double start_;
  const int stored_channels_;
  const int channels_;
  const int in_rate_;
  const int rate_;
  const int64_t length_;
  // Before resampling, and after.
  Stretch in_;
  Stretch out_;
  int64_t given_ = 0;
  int64_t covered_ = 0;
};

class Sound : public video::SoundSink {
 public:
  Sound(Media& media, const AudioOptions& options) : media_(media), options_(options) {}

  bool has_samples() const { return seconds_ > 0; }

  void add(const SoundRun& run) override {
    if (windows_ && !windows_->takes(run)) pause(0);
    if (!windows_) windows_.emplace(media_, options_, run, seconds_);
    windows_->add(run);
    media_.reach(seconds_ = windows_->seconds());
  }

  void pause(double seconds) override {
    if (!windows_) return;
    windows_->finish();
    windows_.reset();
    seconds_ += seconds;
  }

 private:
  Media& media_;
  const AudioOptions& options_;
  std::optional<Windows> windows_;
  double seconds_ = 0;
};

}  // namespace

void give_sequences(Media& media, const VideoOptions& options, std::optional<video::Card> card, int cpu_threads) {
  Sequences sequences(media, options);
  video::decode_live_video(media, sequences, card, cpu_threads);
  if (!sequences.has_pictures()) fail(code::kCorruptFile, "has ended without a key frame that can be decoded");
  sequences.finish();
}

void give_windows(Media& media, const AudioOptions& options) {
  Sound sound(media, options);
  if (options.raw) {
    video::read_live_samples(media, *options.raw, sound);
  } else if (!video::read_live_wav(media, sound)) {
    video::decode_live_sound(media, sound);
  }
  if (!sound.has_samples()) fail(code::kCorruptFile, "has ended without a sample that can be decoded");
  sound.pause(0);
}

}  // namespace headrace::live
