#include <cmath>

#include "video/decode.h"
#include "video/ffmpeg/bitstream.h"
#include "video/ffmpeg/decoder.h"
#include "video/ffmpeg/live_packets.h"
#include "video/ffmpeg/pictures.h"
#include "video/nvdec/live.h"

namespace headrace::video {
namespace {

using namespace ffmpeg;

// No codec holds back more pictures, so a packet that has waited longer has none.
constexpr size_t kMostHeldBack = 64;
// A decoder that may skip does so once it is this far behind the stream.
constexpr double kLongestLagSeconds = 1;
// Cameras send a key frame every few seconds.
constexpr int kLongestWaitSeconds = 60;

// Seconds since the first picture. Where a stream's time is missing, runs backward or leaps, it goes on at the last
// pace.
class Timeline {
 public:
  void note_duration(int64_t ticks) {
    if (ticks > 0 && last_ == AV_NOPTS_VALUE) pace_ = static_cast<double>(ticks);
  }

  void pass(int64_t pictures) { passed_ += pictures; }

  double next(int64_t ticks) {
    if (!std::exchange(has_begun_, true)) {
      elapsed_ = 0;
    } else if (last_ == AV_NOPTS_VALUE || ticks <= last_ ||
               static_cast<double>(ticks - last_) > kLongestGapSeconds * LivePackets::kTicksASecond) {
      elapsed_ += pace_ * static_cast<double>(passed_ + 1);
    } else {
      const auto step = static_cast<double>(ticks - last_);
      if (passed_ == 0) pace_ = step;
      elapsed_ += step;
    }
    last_ = ticks;
    passed_ = 0;
    return position();
  }

  // Of the last picture, whether it was shown or passed over.
  double position() const { return (elapsed_ + pace_ * static_cast<double>(passed_)) / LivePackets::kTicksASecond; }

 private:
  bool has_begun_ = false;
  // In ticks, which add up exactly.
  double elapsed_ = 0;
  double pace_ = LivePackets::kTicksASecond / kAssumedRate;
  int64_t last_ = AV_NOPTS_VALUE;
  int64_t passed_ = 0;
};

class LiveVideo : nvdec::LiveDecoder::Client {
 public:
  LiveVideo(LiveInput& input, PictureSink& sink, std::optional<Card> card, int cpu_threads)
      : input_(input), sink_(sink), card_(card), cpu_threads_(cpu_threads), packets_(input, AVMEDIA_TYPE_VIDEO) {}

  void run() {
    while ((packet_ = packets_.next())) {
      if (packets_.is_of_new_kind || packets_.follows_gap || is_behind()) stop();
      if (packets_.is_of_new_kind) begin_kind();
      timeline_.note_duration(packet_->duration);
      // In a transport stream the flag says that bytes were lost in this packet or just after it.
      const bool precedes_gap = packet_->flags & AV_PKT_FLAG_CORRUPT;
      limit_wait();
      can_decode() ? decode() : skip(1);
      if (precedes_gap || is_damaged_) stop();
    }
    stop();
  }

 private:
  void begin_kind() {
    gpu_.reset();
    cpu_.reset();
    converter_.reset();
    codec_for(packets_.parameters(), input_.source);
    tries_gpu_ = true;
  }

  bool is_behind() {
    const double lag = seconds_since(began_) - timeline_.position();
    if (input_.has_waited() || lag < least_lag_) least_lag_ = lag;
    return input_.may_skip && lag - least_lag_ > kLongestLagSeconds;
  }

  // The wait goes by the stream's clock where that is sound, and otherwise by its frames.
  void limit_wait() {
    const double now = packet_->pts == AV_NOPTS_VALUE ? NAN : static_cast<double>(packet_->pts);
    if (packets_since_picture_++ == 0) waits_since_ = now;
    double seconds = (now - waits_since_) / LivePackets::kTicksASecond;
    if (!(seconds > 0 && seconds <= kLongestGapSeconds))
      seconds = static_cast<double>(packets_since_picture_) / kAssumedRate;
    if (packets_since_picture_ <= kMostHeldBack || seconds <= kLongestWaitSeconds) return;
    // A source is reconnected after damage, which is worth trying if it has given pictures.
    fail(has_shown_ ? code::kCorruptFile : code::kUnsupportedFile, "has had no key frame that can be decoded in ",
         kLongestWaitSeconds, " seconds of video; shorten its encoder's key frame interval");
  }

  // Decoding begins at a key frame, and leaves out what is shown before that, since it refers to what came earlier.
  bool can_decode() {
    if (packet_->flags & AV_PKT_FLAG_KEY) {
      if (!gpu_ && card_ && tries_gpu_) stop();
      first_shown_ = is_decoding_ ? AV_NOPTS_VALUE : packet_->pts;
      return is_decoding_ = true;
    }
    if (packet_->pts != AV_NOPTS_VALUE && packet_->pts < first_shown_) return false;
    first_shown_ = AV_NOPTS_VALUE;
    return is_decoding_;
  }

  void decode() {
    input_.wait_for_consumer();
    waiting_[++number_] = packet_->flags & AV_PKT_FLAG_DISCARD ? std::nullopt : std::optional(packet_->pts);
    if (waiting_.size() > kMostHeldBack) waiting_.erase(waiting_.begin());
    packet_->pts = number_;
    packet_->flags &= ~AV_PKT_FLAG_DISCARD;
    const bool is_key = packet_->flags & AV_PKT_FLAG_KEY;
    if constexpr (kHasCuda) {
      if (is_key && !gpu_ && card_ && std::exchange(tries_gpu_, false))
        gpu_ = nvdec::open_live(codec_of(packets_.parameters().codec_id), *card_, input_.source, *this);
    }
    if (gpu_ && send_to_gpu()) {
      cpu_.reset();
      return input_.count(LiveInput::kOnGpu, 1);
    }
    const bool gpu_has_failed = std::exchange(gpu_, nullptr) != nullptr;
    if (gpu_has_failed && !is_key) return damaged(number_);
    if (!waiting_.contains(number_)) return;
    send_to_cpu(packet_);
    input_.count(LiveInput::kOnCpu, 1);
  }

  bool send_to_gpu() {
    if (!start_codes_) start_codes_.emplace(packets_.parameters());
    const std::optional<Bytes> bytes = start_codes_->of(*packet_);
    if (!bytes) damaged(number_);
    return !bytes || gpu_->send(*bytes, number_);
  }

  void send_to_cpu(const AVPacket* packet) {
    decode_in_turn(input_.source.account->owner->id, cpu_threads_, [&] {
      if (!cpu_) cpu_.emplace(packets_.parameters(), input_.source);
      if (!cpu_->send(packet, [&](const AVFrame& frame) { take(frame); }) && packet) damaged(number_);
    });
  }

  void take(const AVFrame& frame) {
    if (frame.decode_error_flags != 0 || frame.flags & AV_FRAME_FLAG_CORRUPT) damaged(frame.pts);
    if (!waiting_.contains(frame.pts)) return;
    const Source& source = input_.source;
    const Picture picture = source.patiently([&] { return picture_of(frame, planes_, source); });
    const StreamInfo info = info_of(frame);
    if (!converter_ || converter_->format != picture || info.matrix != info_.matrix ||
        info.full_range != info_.full_range) {
      // The card may take the new size.
      tries_gpu_ |= converter_.has_value();
      const Conversion& conversion = plan(info, false);
      source.patiently([&] { converter_.emplace(conversion, picture, source); });
    }
    std::byte* to = place(frame.pts);
    if (!to) return;
    converter_->convert(picture, to);
    placed();
  }

  // Hands over the pictures that the decoder holds, and waits for a key frame.
  void stop() {
    if (std::exchange(is_decoding_, false)) {
      if (gpu_ && !gpu_->send({}, number_)) gpu_.reset();
      if (cpu_) send_to_cpu(nullptr), cpu_->restart();
    }
    tries_gpu_ |= is_damaged_;
    timeline_.pass(std::exchange(spoilt_, 0));
    is_damaged_ = false;
    start_codes_.reset();
    waiting_.clear();
  }

  void skip(int64_t pictures) {
    timeline_.pass(pictures);
    input_.count(LiveInput::kSkipped, pictures);
  }

  // Where the stream has cropped itself already, the container's crop is of another picture.
  StreamInfo info_of(const AVFrame& frame) const {
    StreamInfo info = packets_.info();
    describe_picture(frame, info);
    if (info.width != packets_.parameters().width || info.height != packets_.parameters().height)
      std::ranges::fill(info.crop, Margins{});
    return info;
  }

  std::optional<StreamInfo> describe() override {
    std::optional<StreamInfo> info;
    if (!packet_) return info;
    Decoder decoder(packets_.parameters(), input_.source);
    decoder.neglect_pixels();
    const auto note = [&](const AVFrame& frame) { info = info_of(frame); };
    decoder.send(packet_, note);
    decoder.send(nullptr, note);
    return info;
  }

  const Conversion& plan(const StreamInfo& info, bool on_gpu) override {
    converter_.reset();
    return sink_.plan(info_ = info, on_gpu);
  }

  std::byte* place(int64_t number) override {
    const auto found = waiting_.extract(number);
    if (found) packets_since_picture_ = 0, has_shown_ = true;
    return found && found.mapped() ? sink_.place(timeline_.next(*found.mapped())) : nullptr;
  }

  void placed() override { sink_.placed(); }

  // Whatever was decoded after it may refer to it.
  void damaged(int64_t number) override {
    const auto spoilt = static_cast<int64_t>(std::erase_if(waiting_, [&](auto& each) { return each.first >= number; }));
    input_.count(LiveInput::kSkipped, spoilt);
    spoilt_ += spoilt;
    is_damaged_ = true;
  }

  LiveInput& input_;
  PictureSink& sink_;
  const std::optional<Card> card_;
  const int cpu_threads_;
  LivePackets packets_;
  AVPacket* packet_ = nullptr;

  int64_t number_ = 0;
  // The times of the pictures that the decoder has yet to give, by their packets. An edit list hides those with none.
  std::map<int64_t, std::optional<int64_t>> waiting_;
  bool is_decoding_ = false;
  bool is_damaged_ = false;
  int64_t spoilt_ = 0;
  bool has_shown_ = false;
  size_t packets_since_picture_ = 0;
  // In ticks.
  double waits_since_ = NAN;
  int64_t first_shown_ = AV_NOPTS_VALUE;
  Timeline timeline_;
  const Clock::time_point began_ = Clock::now();
  double least_lag_ = 0;

  StreamInfo info_;
  std::optional<Decoder> cpu_;
  Buffer planes_;
  std::optional<CpuConverter> converter_;
  // At the next key frame.
  bool tries_gpu_ = true;
  std::optional<StartCodes> start_codes_;
  std::unique_ptr<nvdec::LiveDecoder> gpu_;
};

}  // namespace

void decode_live_video(LiveInput& input, PictureSink& sink, std::optional<Card> card, int cpu_threads) {
  LiveVideo(input, sink, card, cpu_threads).run();
}

}  // namespace headrace::video
