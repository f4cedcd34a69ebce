#include "video/ffmpeg/last_picture.h"

#include <algorithm>

#include "video/ffmpeg/decoder.h"
#include "video/ffmpeg/demuxer.h"

namespace headrace::video::ffmpeg {
namespace {

constexpr int kTailBytes = 32;

struct Ending {
  bool is_hevc = false;
  bool is_damaged = false;
  // Of the last packet's picture.
  uint32_t checksum = 0;
};

uint32_t checksum_of(const AVFrame& frame) {
  const AVCRC* table = av().av_crc_get_table(AV_CRC_32_IEEE);
  uint32_t sum = 0;
  const AVPixFmtDescriptor& layout = *av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  for (int plane = 0; plane < layout.nb_components; ++plane) {
    const auto width = static_cast<size_t>(frame.width >> (plane ? layout.log2_chroma_w : 0));
    for (int64_t row = 0; row < frame.height >> (plane ? layout.log2_chroma_h : 0); ++row)
      sum = av().av_crc(table, sum, frame.data[plane] + row * frame.linesize[plane], width * layout.comp[plane].step);
  }
  return sum;
}

// An HEVC picture's bytes are followed by `tail`, over and over.
Ending decode_ending(const Source& source, std::span<const PacketInfo> packets, uint8_t tail) {
  const int64_t last = std::ssize(packets) - 1;
  const auto key_up_to = [&](int64_t number) {
    while (number > 0 && !packets[number].key) --number;
    return number;
  };
  // The last picture may refer to the group before its own.
  const int64_t first = key_up_to(key_up_to(last) - 1);

  Demuxer demuxer(source);
  Decoder decoder(*demuxer.stream().codecpar, source);
  const AVCodecID codec = demuxer.stream().codecpar->codec_id;
  Ending ending{codec == AV_CODEC_ID_HEVC};
  if (!ending.is_hevc) decoder.neglect_pixels();
  bool is_sound_before = true, has_picture = false;
  const auto note_damage = [&](int64_t number) {
    ending.is_damaged |= number == last;
    is_sound_before &= number != last - 1;
  };
  const auto note = [&](const AVFrame& frame) {
    if (frame.decode_error_flags != 0) note_damage(frame.pts);
    has_picture |= frame.pts == last;
    if (frame.pts == last && ending.is_hevc) ending.checksum = checksum_of(frame);
  };
  AVPacket* packet = nullptr;
  for (int64_t number = 0; number <= last && (packet = demuxer.next()); ++number) {
    // Only the first packet may have the parameter sets.
    if (number > 0 && number < first) continue;
    if (number == last && ending.is_hevc) {
      if (av().av_grow_packet(packet, kTailBytes) < 0) throw std::bad_alloc();
      std::fill_n(packet->data + packet->size - kTailBytes, kTailBytes, tail);
    }
    packet->pts = number;
    if (!decoder.send(packet, note)) note_damage(number);
    if (number == 0 && first > 1) decoder.send(nullptr, note), decoder.restart();
  }
  decoder.send(nullptr, note);
  // The packet may end among its headers. In H.264, though, a second field has a packet but no picture of its own.
  ending.is_damaged |= !has_picture && codec != AV_CODEC_ID_H264;
  // Damage that began earlier is not the end's doing.
  ending.is_damaged &= is_sound_before;
  return ending;
}

}  // namespace

bool ends_in_mid_picture(const Source& source, std::span<const PacketInfo> packets) {
  if (packets.size() < 2) return false;
  const Ending ending = decode_ending(source, packets, 0x55);
  if (!ending.is_hevc) return ending.is_damaged;
  // FFmpeg's HEVC decoder makes up what is missing, and says nothing. A whole picture never reads past its own bytes.
  const Ending other = decode_ending(source, packets, 0xaa);
  return ending.checksum != other.checksum || ending.is_damaged || other.is_damaged;
}

}  // namespace headrace::video::ffmpeg
