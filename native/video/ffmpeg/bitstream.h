#pragma once

#include "video/ffmpeg/library.h"
#include "video/job.h"

namespace headrace::video::ffmpeg {

// Calls take(bytes, rank) for each packet of the run, as an elementary stream that needs no container.
void read_bitstream(const Job& job, const Run& run, const std::function<void(std::span<const uint8_t>, int32_t)>& take);

// Whether it is H.264 or HEVC as MP4 and Matroska store them, and an IDR picture, which a decoder always shows.
bool is_idr_picture(const AVCodecParameters& parameters, const AVPacket& packet);

}  // namespace headrace::video::ffmpeg
