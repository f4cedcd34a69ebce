#include <algorithm>
#include <cmath>
#include <numeric>

#include "video/decode.h"
#include "video/ffmpeg/bitstream.h"
#include "video/ffmpeg/decoder.h"
#include "video/ffmpeg/demuxer.h"
#include "video/ffmpeg/last_picture.h"
#include "video/ffmpeg/pictures.h"

namespace headrace::video {
namespace {

using namespace ffmpeg;

// Two days at 30 frames a second.
constexpr size_t kMostPackets = 5'000'000;
// The scan's vectors take this much while they grow, and are charged to the budget a block at a time.
constexpr size_t kBytesForAPacket = 192, kPacketsInABlock = 32 << 10;
// No codec reorders further, so timestamps that do have jumped or wrapped.
constexpr int32_t kFurthestReordering = 32;

struct Stamps {
  int64_t shown;
  // The time of the packet that brought its picture out of the decoder, where the scan decodes.
  int64_t released;
  int64_t duration;
  // An edit list leaves it out.
  bool hidden;
};

class Scanner {
 public:
  Scanner(const Source& source, bool to_decode) : source_(source), to_decode_(to_decode) {}

  FrameTable scan() && {
    read_packets();
    std::optional<std::vector<int32_t>> order = order_by_timestamps();
    if (!order || (to_decode_ && table_.info.width == 0)) order = order_by_decoding();
    for (size_t rank = 0; rank < order->size(); ++rank)
      table_.packets[(*order)[rank]].rank = static_cast<int32_t>(rank);
    std::erase_if(*order, [&](int32_t packet) { return stamps_[packet].hidden; });
    if (order->empty()) fail(code::kCorruptFile, "has no frame that can be decoded");
    find_entries(*order);
    has_clock_ ? find_times(*order) : add_up_durations(*order);
    return std::move(table_);
  }

 private:
  void read_packets() {
    Demuxer demuxer(source_);
    AVStream& stream = demuxer.stream();
    StreamInfo& info = table_.info;
    info.codec = codec_of(stream.codecpar->codec_id);
    read_orientation(stream, info);
    tick_seconds_ = av_q2d(stream.time_base);
    has_clock_ = demuxer.is("mpegts") || !demuxer.is_stream_of_bytes();
    if (demuxer.is("mpegts")) longest_gap_ = kLongestGapSeconds / tick_seconds_;
    named_size_ = {stream.codecpar->width, stream.codecpar->height};
    if (to_decode_) crop_ = demuxer.crop();
    // Other containers have no time of display, or not for each picture. A field may be a packet of its own.
    const AVCodecDescriptor* codec = av().avcodec_descriptor_get(stream.codecpar->codec_id);
    const bool stamps_each = demuxer.is("mov") || demuxer.is("matroska") || demuxer.is("mpegts") || demuxer.is("flv");
    stamps_give_order_ = (codec && codec->props & AV_CODEC_PROP_INTRA_ONLY && codec->id != AV_CODEC_ID_MJPEG) ||
                         (stamps_each && stream.codecpar->field_order <= AV_FIELD_PROGRESSIVE);

    while (const AVPacket* packet = demuxer.next()) {
      if (table_.packets.size() == kMostPackets) fail(code::kTooLarge, "has over ", kMostPackets, " frames");
      if (table_.packets.size() % kPacketsInABlock == kPacketsInABlock - 1)
        stand_ins_.push_back(source_.pool->stand_in(kPacketsInABlock * kBytesForAPacket, source_.account));
      if (table_.packets.empty()) look_at_first(*stream.codecpar, *packet);
      // In a stream of bytes the flag only says that a counter skipped, or that a capture ends here.
      if (packet->flags & AV_PKT_FLAG_CORRUPT && !demuxer.is_stream_of_bytes()) {
        info.truncated = true;
        break;
      }
      table_.packets.push_back(
          {packet->pos, demuxer.seek_time_of(*packet), packet->size, -1, (packet->flags & AV_PKT_FLAG_KEY) != 0});
      stamps_.push_back({packet->pts, AV_NOPTS_VALUE, packet->duration, (packet->flags & AV_PKT_FLAG_DISCARD) != 0});
    }
    info.truncated |= demuxer.is_truncated();
    if (demuxer.may_end_in_mid_packet() && ends_in_mid_picture(source_, table_.packets)) {
      table_.packets.pop_back();
      stamps_.pop_back();
    }
  }

  // Containers are often wrong or silent about size and colour.
  void look_at_first(const AVCodecParameters& parameters, const AVPacket& packet) {
    if (!to_decode_) return void(codec_for(parameters, source_));
    Decoder decoder(parameters, source_);
    decoder.neglect_pixels();
    AVPacket shown = packet;
    shown.flags &= ~AV_PKT_FLAG_DISCARD;
    const auto note = [&](const AVFrame& frame) { note_picture(frame); };
    // A key frame is slow to decode even without its pixels. Only a picture that may not be shown needs that.
    if (is_idr_picture(parameters, packet)) return decoder.announce(shown, note);
    decoder.send(&shown, note);
    decoder.send(nullptr, note);
  }

  void note_picture(const AVFrame& frame) {
    StreamInfo& info = table_.info;
    if (info.width > 0) return;
    describe_picture(frame, info);
    // Where the stream has cropped itself already, the container's crop is of another picture.
    if (named_size_ == std::pair(info.width, info.height)) std::ranges::copy(crop_, info.crop);
  }

  // The packets in the order of display, where timestamps can be trusted with that.
  std::optional<std::vector<int32_t>> order_by_timestamps() const {
    if (!stamps_give_order_ || stamps_.empty() || !table_.packets[0].key) return std::nullopt;
    std::vector<int32_t> order(stamps_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t packet) { return stamps_[packet].shown; });
    int64_t previous = AV_NOPTS_VALUE;
    for (int32_t rank = 0; rank < std::ssize(order); ++rank) {
      const Stamps& stamps = stamps_[order[rank]];
      if (std::exchange(previous, stamps.shown) == stamps.shown || std::abs(order[rank] - rank) > kFurthestReordering)
        return std::nullopt;
      // It would be shown before the first key frame, so it may lack what it refers to.
      if (stamps.shown < stamps_[0].shown && !stamps.hidden) return std::nullopt;
    }
    return order;
  }

  std::vector<int32_t> order_by_decoding() {
    Demuxer demuxer(source_);
    Decoder decoder(*demuxer.stream().codecpar, source_);
    decoder.neglect_pixels();
    std::vector<int32_t> order;
    std::vector<bool> seen(stamps_.size());
    const auto note = [&](const AVFrame& frame) {
      note_picture(frame);
      if (frame.pts < 0 || frame.pts >= std::ssize(seen) || seen[frame.pts]) return;
      seen[frame.pts] = true;
      stamps_[frame.pts].released = frame.pkt_dts;
      // The stand-in for a picture that was packed with a key frame is marked as one too.
      if (table_.info.codec == Codec::kMpeg4) table_.packets[frame.pts].key &= frame.pict_type == AV_PICTURE_TYPE_I;
      order.push_back(static_cast<int32_t>(frame.pts));
    };
    AVPacket* packet = nullptr;
    for (int64_t number = 0; number < std::ssize(stamps_) && (packet = demuxer.next()); ++number) {
      packet->pts = number;
      packet->flags &= ~AV_PKT_FLAG_DISCARD;
      decoder.send(packet, note);
    }
    decoder.send(nullptr, note);
    // MPEG-4 that reorders may pack two pictures into a packet.
    table_.info.regular =
        order.size() == stamps_.size() && (table_.info.codec != Codec::kMpeg4 || std::ranges::is_sorted(order));
    return order;
  }

  // A frame that is shown before the key frame that it follows needs the group before.
  void find_entries(const std::vector<int32_t>& order) {
    const auto& packets = table_.packets;
    std::vector<int32_t> keys = {0};
    for (int32_t packet = 1; packet < std::ssize(packets); ++packet) {
      if (packets[packet].key && packets[packet].rank >= 0) keys.push_back(packet);
    }
    for (int32_t packet : order) {
      auto entry = std::ranges::upper_bound(keys, packet) - 1;
      while (*entry > 0 && packets[*entry].rank > packets[packet].rank) --entry;
      table_.frames.push_back({packet, *entry});
    }
  }

  void find_times(const std::vector<int32_t>& order) {
    std::vector<int64_t> ticks;
    for (int32_t packet : order) ticks.push_back(stamps_[packet].shown);
    if (!std::ranges::is_sorted(ticks) || ticks[0] == AV_NOPTS_VALUE) {
      std::ranges::transform(order, ticks.begin(), [&](int32_t packet) { return stamps_[packet].released; });
    }
    // Where time is missing, runs backward or leaps, it goes on at the last pace.
    double pace = static_cast<double>(std::max<int64_t>(0, stamps_[order[0]].duration)), elapsed = 0;
    for (size_t frame = 0; frame < ticks.size(); ++frame) {
      if (frame > 0 && ticks[frame - 1] != AV_NOPTS_VALUE && ticks[frame] > ticks[frame - 1]) {
        const double gap = static_cast<double>(ticks[frame]) - static_cast<double>(ticks[frame - 1]);
        if (gap <= longest_gap_) pace = gap;
      }
      table_.seconds.push_back((frame == 0 ? 0 : elapsed += pace) * tick_seconds_);
    }
    table_.info.duration = (elapsed + pace) * tick_seconds_;
  }

  // FFmpeg only guesses the times that a bare stream or an MPEG program leaves out.
  void add_up_durations(const std::vector<int32_t>& order) {
    const auto known = std::ranges::find_if(stamps_, [](const Stamps& stamps) { return stamps.duration > 0; });
    double pace = known == stamps_.end() ? 1 / kAssumedRate : static_cast<double>(known->duration) * tick_seconds_;
    for (const size_t packet : order) {
      auto ticks = static_cast<double>(stamps_[packet].duration);
      // A second field has a packet, but no picture of its own.
      if (table_.info.codec == Codec::kH264 && packet + 1 < stamps_.size() && table_.packets[packet + 1].rank < 0)
        ticks += static_cast<double>(stamps_[packet + 1].duration);
      if (ticks > 0) pace = ticks * tick_seconds_;
      table_.seconds.push_back(std::exchange(table_.info.duration, table_.info.duration + pace));
    }
  }

  const Source& source_;
  const bool to_decode_;
  std::vector<Buffer> stand_ins_;
  FrameTable table_;
  std::vector<Stamps> stamps_;
  std::pair<int32_t, int32_t> named_size_;
  Crop crop_ = {};
  double tick_seconds_ = 0;
  // In ticks.
  double longest_gap_ = INFINITY;
  bool has_clock_ = true;
  bool stamps_give_order_ = true;
};

}  // namespace

FrameTable scan(const Source& source, bool to_decode) {
  const Activity activity({.is_one_sample = true});
  return Scanner(source, to_decode).scan();
}

}  // namespace headrace::video
