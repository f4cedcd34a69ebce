#pragma once

#include "core/resampling/filter.h"
#include "video/frame_table.h"

// From a decoder's planes to the output in one pass: each plane is resampled to the output's size, and only those
// pixels are converted. The arithmetic is fixed point, and the same on both devices.
namespace headrace::video {

struct ColourTransform {
  static constexpr int kBits = 14;

  // A row for each output channel: a weight for each plane, and a constant.
  int32_t rows[3][4];

  // Without `to_rgb` the planes stay as they are.
  static ColourTransform of(const StreamInfo& info, bool to_rgb);

  HR_HD uint8_t channel(int index, int32_t y, int32_t u, int32_t v) const {
    const int32_t* row = rows[index];
    return static_cast<uint8_t>(clamp_to((row[0] * y + row[1] * u + row[2] * v + row[3]) >> kBits, 0, 255));
  }
};

// Samples of more than 8 bits are rounded to 8 first.
HR_HD uint8_t narrow(uint32_t sample, int extra_bits) {
  const uint32_t rounded = (sample + (1u << extra_bits >> 1)) >> extra_bits;
  return static_cast<uint8_t>(rounded > 255 ? 255 : rounded);
}

// Axes are those of the stored picture: 0 is down, and 1 across.
struct Conversion {
  // `shown` and `shown_extents` are for the picture as it is shown.
  Conversion(const StreamInfo& info, const AxisFilter (&shown)[2], const int32_t (&shown_extents)[2], bool to_rgb);

  AxisFilter axes[2];
  int32_t extents[2];
  // Output pixels from one position to the next.
  int32_t steps[2];
  ColourTransform colour;

  size_t frame_bytes() const { return size_t{3} * extents[0] * extents[1]; }
};

// Each output position's window along one axis of a plane, laid out as `blend_columns` takes it.
struct PlaneAxis {
  // `extent` is the whole picture's, which may have changed in mid-stream; the plane has it halved `halvings` times.
  PlaneAxis(const Conversion& conversion, int axis, int32_t extent, int halvings);

  int32_t extent;
  int32_t taps;
  int32_t stride;
  std::vector<int32_t> firsts;
  std::vector<int16_t> weights;
};

}  // namespace headrace::video
