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

void read_bitstream(const Job& job, const Run& run,
                    const std::function<void(std::span<const uint8_t>, int32_t)>& take) {
  RunPackets packets(job, run);
  const Owned<AVBSFContext> filter = start_codes_for(packets.parameters());
  const AVCodecParameters& parameters = filter ? *filter->par_out : packets.parameters();
  // The filter adds the parameter sets only before pictures that close a group.
  std::vector<uint8_t> first;
  if (filter) first.assign(parameters.extradata, parameters.extradata + parameters.extradata_size);
  while (AVPacket* packet = packets.next()) {
    if (filter &&
        (av().av_bsf_send_packet(filter.get(), packet) < 0 || av().av_bsf_receive_packet(filter.get(), packet) < 0)) {
      fail(code::kCorruptFile, "has a damaged packet");
    }
    std::span<const uint8_t> bytes(packet->data, static_cast<size_t>(packet->size));
    if (!first.empty()) {
      first.insert(first.end(), bytes.begin(), bytes.end());
      bytes = first;
    }
    take(bytes, static_cast<int32_t>(packet->pts));
    first.clear();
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
