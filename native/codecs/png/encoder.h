#pragma once

#include <optional>
#include <span>

#include "codecs/raster.h"
#include "core/dtype.h"

namespace headrace {

// A tensor as a picture. Each pixel of the picture is the nearest one of the tensor.
struct Picture {
  struct Range {
    double low, high;
  };

  // At any alignment.
  std::span<const std::byte> data;
  DType dtype;
  int64_t width, height;
  // 1 to 4: grey, grey with alpha, RGB or RGBA.
  int channels;
  // The tensor's pixels for each of the picture's, along both axes.
  double scale;
  // In elements.
  int64_t row_stride, pixel_stride, channel_stride;
  // The values that become 0 and 255. By default they are the picture's least and greatest finite ones.
  std::optional<Range> range;
};

// Writes an 8-bit PNG a row at a time, and gives its length. Fails if `into` is too small.
size_t encode_png(const Picture& picture, std::span<std::byte> into);

// What libpng reads by default.
inline constexpr int64_t kLongestPngSide = 1'000'000;

// The longest file that any pixels of this size give.
int64_t most_png_bytes(const Raster& image);

// What libpng and zlib take of malloc's heap while they encode.
int64_t png_encoding_bytes(const Raster& image);

// Writes the image's own values, at one of zlib's levels, and gives the file's length.
size_t encode_png(const Raster& image, int level, std::span<std::byte> into);

}  // namespace headrace
