#pragma once

#include <array>

#include "video/conversion.h"
#include "video/source.h"

namespace headrace::video {

struct PictureFormat {
  int32_t height = 0;
  int32_t width = 0;
  // Of the chroma planes, down and across.
  std::array<int, 2> halvings = {};
  int bits = 8;
  // 1 for grey.
  int planes = 3;

  bool operator==(const PictureFormat&) const = default;
};

// Planar, with 16-bit samples where there are more than 8 bits.
struct Picture : PictureFormat {
  std::array<const uint8_t*, 3> data = {};
  std::array<int64_t, 3> strides = {};
};

// `planes` has a row of each, one after another.
void convert_row(const ColourTransform& colour, const uint8_t* planes, int64_t count, uint8_t* to);

// For one thread, and pictures of one format.
class CpuConverter {
 public:
  CpuConverter(const Conversion& conversion, const PictureFormat& format, const Source& source);

  void convert(Picture picture, std::byte* to);

  const PictureFormat format;

 private:
  void narrow_planes(Picture& picture);
  void resample_row(const Picture& picture, int plane, int32_t row, uint8_t* to);

  const Conversion& conversion_;
  // Luma, and chroma.
  const std::array<PlaneAxis, 2> down_;
  const std::array<PlaneAxis, 2> across_;
  Buffer blended_;
  Buffer rows_;
  Buffer narrowed_;
};

}  // namespace headrace::video
