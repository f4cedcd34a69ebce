#pragma once

#include <span>

#include "codecs/raster.h"

namespace headrace::jpeg {

inline constexpr int64_t kLongestSide = 65500;

struct Encoding {
  int quality;
  // Pixels for each chroma sample, across and down.
  int across, down;
};

// The longest file that any pixels of this size give.
int64_t most_file_bytes(const Raster& image, const Encoding& encoding);

// What libjpeg takes of malloc's heap while it encodes.
int64_t encoding_bytes(const Raster& image);

// Writes grey or RGB as a baseline JFIF file, and gives its length.
size_t encode(const Raster& image, const Encoding& encoding, std::span<std::byte> into);

}  // namespace headrace::jpeg
