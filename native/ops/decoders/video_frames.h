#pragma once

#include "ops/argument.h"
#include "video/frame_table.h"

// Which frames of a clip `decoders.video` gives.
namespace headrace {

// In place of a frame beyond the clip's end.
inline constexpr int32_t kFilledFrame = -1;

std::vector<const ArgSpec*> frame_arguments();
void check_frame_arguments(const Args& args);
std::vector<int32_t> choose_frames(const Args& args, const video::FrameTable& table);

// Frames a second. It is a whole number or one of NTSC's, where only the rounding of times could tell them apart.
double mean_frame_rate(const video::FrameTable& table);

}  // namespace headrace
