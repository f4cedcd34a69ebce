#pragma once

#include "video/job.h"

namespace headrace::video::ffmpeg {

// Calls take(bytes, rank) for each packet of the run, as an elementary stream that needs no container.
void read_bitstream(const Job& job, const Run& run, const std::function<void(std::span<const uint8_t>, int32_t)>& take);

}  // namespace headrace::video::ffmpeg
