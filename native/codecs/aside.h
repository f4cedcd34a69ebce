#pragma once

#include <functional>

#include "codecs/formats.h"

namespace headrace {

using Decode = std::function<void(Bytes, const DecodeTarget&, const CpuContext&)>;

// For a decoder with long library calls, which nothing can stop. It gets copies of the file and the target, and a
// thread of its own, so a caller who leaves frees the lane at once. The decoder then stops at its next yield point, and
// its memory stays charged until it has. So `decode` must own all else that it uses.
void decode_aside(Bytes file, Decode decode, const DecodeTarget& target, const CpuContext& cpu);

// Whether AVIF, HEIC or JPEG 2000 may take over a twentieth of a second. Their time follows both numbers.
inline bool is_slow_to_decode(Bytes file, int64_t pixels) { return pixels > (512 << 10) || file.size() > (128 << 10); }

// Rows of an image that a library decoded whole. `owner` keeps them.
struct WholeImage {
  const uint8_t* pixels;
  int64_t pitch;
  int32_t channels;
  std::shared_ptr<void> owner;
};

// For a library that decodes in one call, and takes `working_bytes` for it. A slow one runs aside.
void decode_whole(Bytes file, int64_t pixels, size_t working_bytes, std::function<WholeImage(Bytes)> decode,
                  const DecodeTarget& target, const CpuContext& cpu);

}  // namespace headrace
