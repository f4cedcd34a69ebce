#pragma once

#include "codecs/bytes.h"

namespace headrace {

// Whether a sound file declares more samples than it has. It knows WAV, Wave64, AIFF, AU, CAF, SPHERE, WavPack and MP3.
bool is_truncated_sound(Bytes file);

// Completes a sentence that begins with the file's name.
inline constexpr const char* kTruncatedSound =
    "is truncated: it ends before the length that it declares; replace it, or set `accept_truncated`";

// The size that the header of an MP1, MP2 or MP3 frame gives it, or 0 if the bytes begin with no such header.
size_t mpeg_frame_bytes(Bytes frame);

}  // namespace headrace
