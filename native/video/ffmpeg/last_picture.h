#pragma once

#include "video/frame_table.h"
#include "video/source.h"

namespace headrace::video::ffmpeg {

// Whether a stream of bytes, such as a TS capture, ends in the middle of its last packet's picture.
// Nothing in such a stream says so, and this finds out by decoding its last groups of pictures.
bool ends_in_mid_picture(const Source& source, std::span<const PacketInfo> packets);

}  // namespace headrace::video::ffmpeg
