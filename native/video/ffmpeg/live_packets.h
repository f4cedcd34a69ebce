#pragma once

#include "video/ffmpeg/live_parts.h"

namespace headrace::video::ffmpeg {

// The packets of a live stream's main video or audio track, each as soon as its last byte is known to be there.
// Their times are in nanoseconds. FFmpeg can reach no byte but the input's.
class LivePackets {
 public:
  static constexpr double kTicksASecond = 1e9;

  LivePackets(LiveInput& input, AVMediaType type);

  // Null at the end. The packet lasts until the next call.
  AVPacket* next();

  // These are about the last packet.
  const AVCodecParameters& parameters() const { return *parameters_; }
  // Only its orientation and crop, which is of a picture of the size in `parameters`.
  const StreamInfo& info() const { return info_; }
  // It needs a new decoder, as the first does.
  bool is_of_new_kind = false;
  // Packets were lost before it.
  bool follows_gap = false;

 private:
  bool open_next();
  const char* find_container();
  bool open(const char* container);
  bool choose_stream();
  void note_parameters();
  bool read_packet();
  bool read_picture();
  void join(AVPacket& piece);
  void set_times(AVPacket& packet);
  void cover(size_t packet_bytes);

  Owned<AVIOContext> make_io(bool by_packets);
  size_t read_bytes(std::span<uint8_t> into);
  size_t read_rtp(std::span<uint8_t> into);
  bool is(std::string_view format) const { return std::string_view(format_->iformat->name).starts_with(format); }

  LiveInput& input_;
  const AVMediaType type_;
  // One of these has the bytes, unless they are RTP packets.
  std::optional<Fragments> fragments_;
  std::optional<Recording> recording_;
  // What has been read while opening, which has a container's crop.
  std::vector<uint8_t> head_;
  size_t sdp_read_ = 0;
  bool is_opening_ = false;
  bool has_opened_ = false;
  std::optional<Error> fault_;
  size_t bytes_since_packet_ = 0;
  // Stands in the budget for what FFmpeg holds of the stream.
  Buffer cover_;
  std::optional<IndexCharge> index_;

  Owned<AVIOContext> io_;
  Owned<AVFormatContext> format_;
  int stream_ = -1;
  Owned<AVCodecParameters> parameters_;
  StreamInfo info_;
  Owned<AVPacket> packet_;
  bool holds_next_ = false;
  bool is_first_of_fragment_ = false;
  const Clock::time_point began_ = Clock::now();

  // For `read_picture`.
  Owned<AVPacket> joined_;
  bool rtp_marker_ = false;
  std::optional<uint16_t> next_rtp_number_;
  int64_t pictures_in_one_piece_ = 0;
};

}  // namespace headrace::video::ffmpeg
