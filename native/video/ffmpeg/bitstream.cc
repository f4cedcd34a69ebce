#include "video/ffmpeg/bitstream.h"

#include "video/ffmpeg/run_packets.h"

namespace headrace::video::ffmpeg {
namespace {

Owned<AVBSFContext> start_codes_for(const AVCodecParameters& parameters) {
  if (parameters.codec_id != AV_CODEC_ID_H264 && parameters.codec_id != AV_CODEC_ID_HEVC) return nullptr;
  const char* name = parameters.codec_id == AV_CODEC_ID_H264 ? "h264_mp4toannexb" : "hevc_mp4toannexb";
  const AVBitStreamFilter* kind = av().av_bsf_get_by_name(name);
  AVBSFContext* made = nullptr;
  if (kind) av().av_bsf_alloc(kind, &made);
  Owned<AVBSFContext> filter = own(made);
  if (av().avcodec_parameters_copy(filter->par_in, &parameters) < 0 || av().av_bsf_init(filter.get()) < 0) {
    fail(code::kCorruptFile, "has a damaged header");
  }
  return filter;
}

}  // namespace

StartCodes::StartCodes(const AVCodecParameters& parameters)
    : filter_(start_codes_for(parameters)), packet_(own(av().av_packet_alloc())) {
  // The filter adds the parameter sets only before pictures that close a group.
  if (filter_)
    first_.assign(filter_->par_out->extradata, filter_->par_out->extradata + filter_->par_out->extradata_size);
}

std::optional<Bytes> StartCodes::of(const AVPacket& packet) {
  if (!filter_) return Bytes(packet.data, static_cast<size_t>(packet.size));
  av().av_packet_unref(packet_.get());
  if (av().av_packet_ref(packet_.get(), &packet) < 0 || av().av_bsf_send_packet(filter_.get(), packet_.get()) < 0 ||
      av().av_bsf_receive_packet(filter_.get(), packet_.get()) < 0)
    return std::nullopt;
  const Bytes bytes(packet_->data, static_cast<size_t>(packet_->size));
  if (std::exchange(has_begun_, true)) return bytes;
  first_.insert(first_.end(), bytes.begin(), bytes.end());
  return first_;
}

void read_bitstream(const Job& job, const Run& run,
                    const std::function<void(std::span<const uint8_t>, int32_t)>& take) {
  RunPackets packets(job, run);
  StartCodes start_codes(packets.parameters());
  while (const AVPacket* packet = packets.next()) {
    const std::optional<Bytes> bytes = start_codes.of(*packet);
    if (!bytes) fail(code::kCorruptFile, "has a damaged packet");
    take(*bytes, static_cast<int32_t>(packet->pts));
  }
}

bool is_idr_picture(const AVCodecParameters& parameters, const AVPacket& packet) {
  const bool is_hevc = parameters.codec_id == AV_CODEC_ID_HEVC;
  // The codec's record says how many bytes give each unit's length.
  const int field = is_hevc ? 21 : 4;
  if (!is_hevc && parameters.codec_id != AV_CODEC_ID_H264) return false;
  if (parameters.extradata_size <= field || parameters.extradata[0] != 1) return false;
  const int length_bytes = (parameters.extradata[field] & 3) + 1;
  for (int64_t at = 0, length = 0; at + length_bytes < packet.size; at += length) {
    length = 0;
    for (int byte = 0; byte < length_bytes; ++byte) length = length << 8 | packet.data[at++];
    const int type = is_hevc ? packet.data[at] >> 1 & 63 : packet.data[at] & 31;
    if (is_hevc ? type == 19 || type == 20 : type == 5) return true;
  }
  return false;
}

}  // namespace headrace::video::ffmpeg
