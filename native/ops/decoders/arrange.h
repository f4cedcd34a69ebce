#pragma once

#include "codecs/image.h"
#include "gpu/context.h"

namespace headrace {

enum class ColourSpace { kRgb, kBgr, kGray, kYCbCr, kAnyData };

// EXIF's eight orientations, as a map from the upright image to the stored one.
struct Orientation {
  explicit Orientation(const ImageInfo& info)
      : swaps_axes(info.orientation >= 5),
        mirrors_x(info.orientation == 2 || info.orientation == 3 || info.orientation >= 7),
        mirrors_y(info.orientation == 3 || info.orientation == 4 || info.orientation == 6 || info.orientation == 7),
        stored_width(info.width),
        stored_height(info.height) {}

  int32_t width() const { return swaps_axes ? stored_height : stored_width; }
  int32_t height() const { return swaps_axes ? stored_width : stored_height; }

  HR_HD Rect stored(Rect upright) const {
    Rect rect = swaps_axes ? Rect{upright.y, upright.x, upright.height, upright.width} : upright;
    if (mirrors_x) rect.x = stored_width - rect.right();
    if (mirrors_y) rect.y = stored_height - rect.bottom();
    return rect;
  }

  bool swaps_axes;
  bool mirrors_x;
  bool mirrors_y;
  int32_t stored_width;
  int32_t stored_height;
};

// Turns decoded pixels upright and into the wanted colour space, a pixel at a time.
struct Arrange {
  DecodeTarget from;
  // Its region is in upright coordinates.
  DecodeTarget to;
  Orientation orientation;
  ColourSpace colour;

  // Whether `from` could simply be decoded into `to`.
  bool changes_nothing() const {
    return !orientation.swaps_axes && !orientation.mirrors_x && !orientation.mirrors_y &&
           from.channels == to.channels && from.bytes() == to.bytes() && colour != ColourSpace::kBgr &&
           colour != ColourSpace::kYCbCr;
  }

  HR_HD int64_t count() const { return int64_t{to.region.width} * to.region.height; }

  HR_HD void operator()(int64_t index) const {
    const auto y = static_cast<int32_t>(index / to.region.width);
    pixel(static_cast<int32_t>(index - int64_t{y} * to.region.width), y);
  }

  HR_HD void pixel(int32_t x, int32_t y) const {
    const Rect at = orientation.stored({to.region.x + x, to.region.y + y, 1, 1});
    const uint8_t* in =
        from.pixels + (at.y - from.region.y) * from.pitch() + int64_t{at.x - from.region.x} * from.channels;
    uint8_t* out = to.pixels + y * to.pitch() + int64_t{x} * to.channels;
    if (from.channels != 3 || colour == ColourSpace::kRgb || colour == ColourSpace::kAnyData) {
      for (int32_t channel = 0; channel < to.channels; ++channel) out[channel] = in[channel];
      return;
    }
    const int32_t red = in[0], green = in[1], blue = in[2];
    const auto mixed = [&](int32_t r, int32_t g, int32_t b, int32_t offset) {
      return static_cast<uint8_t>((r * red + g * green + b * blue + (offset << 16) + (1 << 15)) >> 16);
    };
    if (colour == ColourSpace::kGray) {
      out[0] = mixed(19595, 38470, 7471, 0);
    } else if (colour == ColourSpace::kBgr) {
      out[0] = static_cast<uint8_t>(blue), out[1] = static_cast<uint8_t>(green), out[2] = static_cast<uint8_t>(red);
    } else {
      // BT.601, studio range.
      out[0] = mixed(16829, 33039, 6416, 16), out[1] = mixed(-9714, -19070, 28784, 128),
      out[2] = mixed(28784, -24103, -4681, 128);
    }
  }
};

void arrange_on_gpu(const std::vector<Arrange>& tasks, GpuContext& gpu);

}  // namespace headrace
