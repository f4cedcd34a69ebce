#pragma once

#include "codecs/bytes.h"
#include "video/ffmpeg/library.h"
#include "video/job.h"

namespace headrace::video::ffmpeg {

// Turns a stream's packets, from a key frame on, into an elementary stream that needs no container.
class StartCodes {
 public:
  explicit StartCodes(const AVCodecParameters& parameters);

  // Nothing if the packet is damaged. The bytes last until the next call.
  std::optional<Bytes> of(const AVPacket& packet);

 private:
  const Owned<AVBSFContext> filter_;
  const Owned<AVPacket> packet_;
  std::vector<uint8_t> first_;
  bool has_begun_ = false;
};

// Calls take(bytes, rank) for each packet of the run, as an elementary stream that needs no container.
void read_bitstream(const Job& job, const Run& run, const std::function<void(std::span<const uint8_t>, int32_t)>& take);

// Whether it is H.264 or HEVC as MP4 and Matroska store them, and an IDR picture, which a decoder always shows.
bool is_idr_picture(const AVCodecParameters& parameters, const AVPacket& packet);

}  // namespace headrace::video::ffmpeg
