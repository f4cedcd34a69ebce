#pragma once

#include "ops/argument.h"
#include "video/conversion.h"

namespace headrace::video {

// Whether `args` has any of those of `resize`.
bool asks_for_resize(const Args& args);

// To the size that `resize` would give with these arguments, or else to the size that the video is shown at.
Conversion plan_conversion(const FrameTable& table, const Args& args, bool to_rgb);

// Height and width.
Shape output_size(const FrameTable& table, const Conversion& conversion);

}  // namespace headrace::video
