#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace {

// Dense rows of interleaved channels, for an encoder.
struct Raster {
  int64_t height, width;
  int channels;
  // Of one channel of one pixel: 1, or 2 in the host's byte order.
  int value_bytes;
  const std::byte* data = nullptr;

  int64_t row_bytes() const { return width * channels * value_bytes; }
};

}  // namespace headrace
