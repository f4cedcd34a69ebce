#pragma once

#include <array>

#include "video/frame_table.h"
#include "video/source.h"

namespace headrace::video::ffmpeg {

// FFmpeg's name for the source's container, or null if it is none that we take. None of these refers to other files.
const char* container_of(SourceReader& reader);

// Whether the container declares data beyond the file's end, which most of FFmpeg's demuxers take for a plain end.
bool declares_more(SourceReader& reader, std::string_view container);
// Whether a transport stream's last packet of that PID is padded, as only the last of a picture is.
bool ends_with_padding(SourceReader& reader, int pid);

// A container's crop of a track, down and across. FFmpeg tells of these only from version 7.1 on.
using Crop = std::array<Margins, 2>;
Crop clean_aperture(SourceReader& reader, int track_id, int32_t width, int32_t height);
Crop matroska_crop(SourceReader& reader, int videos_before);

}  // namespace headrace::video::ffmpeg
