#include "codecs/png/encoder.h"

#include <png.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "core/activity.h"
#include "core/convert.h"
#include "core/error.h"

namespace headrace {
namespace {

int64_t element_at(const Picture& picture, int64_t y, int64_t x, int channel) {
  const auto source = [&](int64_t at) { return static_cast<int64_t>(static_cast<double>(at) * picture.scale); };
  return source(y) * picture.row_stride + source(x) * picture.pixel_stride + channel * picture.channel_stride;
}

template <class Visit>
void each_value_in_row(const Picture& picture, int64_t y, Visit visit) {
  visit_dtype(picture.dtype, [&](auto value) {
    for (int64_t x = 0; x < picture.width; ++x) {
      for (int channel = 0; channel < picture.channels; ++channel) {
        const auto element = static_cast<size_t>(element_at(picture, y, x, channel));
        std::memcpy(&value, picture.data.data() + element * sizeof value, sizeof value);
        visit(convert<double>(value));
      }
    }
  });
}

Picture::Range finite_range_of(const Picture& picture) {
  Picture::Range range{INFINITY, -INFINITY};
  for (int64_t y = 0; y < picture.height; ++y) {
    each_value_in_row(picture, y, [&](double value) {
      if (std::isfinite(value)) range = {std::min(range.low, value), std::max(range.high, value)};
    });
  }
  return range;
}

struct PngWriter {
  ~PngWriter() { png_destroy_write_struct(&png, &header); }

  // Writes all that comes before the rows.
  void begin(const Raster& image, int level) {
    constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    if (!header) throw std::bad_alloc();
    png_set_write_fn(png, &room, on_write, [](png_structp) {});
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(png, level);
    png_set_IHDR(png, header, static_cast<png_uint_32>(image.width), static_cast<png_uint_32>(image.height),
                 8 * image.value_bytes, kColourTypes[image.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    png_write_info(png, header);
  }

  [[noreturn]] static void on_error(png_structp, png_const_charp message) {
    fail(code::kInternal, "the PNG could not be written: ", message);
  }

  static void on_write(png_structp to, png_bytep bytes, size_t length) {
    auto& left = *static_cast<std::span<std::byte>*>(png_get_io_ptr(to));
    if (length > left.size()) on_error(to, "its buffer is too small");
    std::memcpy(left.data(), bytes, length);
    left = left.subspan(length);
  }

  std::span<std::byte> room;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, nullptr);
  png_infop header = png_create_info_struct(png);
};

}  // namespace

size_t encode_png(const Picture& picture, std::span<std::byte> into) {
  const int64_t last = element_at(picture, picture.height - 1, picture.width - 1, picture.channels - 1);
  if (picture.channels < 1 || picture.channels > 4 || (last + 1) * size_of(picture.dtype) > std::ssize(picture.data)) {
    fail(code::kInternal, "the picture does not fit its tensor");
  }
  const Picture::Range range = picture.range ? *picture.range : finite_range_of(picture);

  PngWriter writer{into};
  // The quickest settings, since a picture is looked at once.
  writer.begin({picture.height, picture.width, picture.channels, 1}, 1);
  png_set_filter(writer.png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
  std::vector<png_byte> row;
  for (int64_t y = 0; y < picture.height; ++y) {
    row.clear();
    each_value_in_row(picture, y, [&](double value) {
      const double level = (value - range.low) * 255 / (range.high - range.low);
      // A NaN fails the comparison, and so is black.
      row.push_back(static_cast<png_byte>(level > 0 ? std::nearbyint(std::min(level, 255.0)) : 0));
    });
    png_write_row(writer.png, row.data());
  }
  png_write_end(writer.png, nullptr);
  return into.size() - writer.room.size();
}

// Deflate adds at most an eighth and a sixty-fourth to the filtered rows, and each chunk of 8 KiB adds 12 bytes.
int64_t most_png_bytes(const Raster& image) {
  constexpr int64_t kHeaderBytes = 1024;
  const int64_t filtered = image.height * (image.row_bytes() + 1);
  return filtered + filtered / 6 + kHeaderBytes;
}

int64_t png_encoding_bytes(const Raster& image) {
  constexpr int64_t kRowsHeld = 4, kZlibBytes = 288 << 10;
  return kRowsHeld * image.row_bytes() + kZlibBytes;
}

size_t encode_png(const Raster& image, int level, std::span<std::byte> into) {
  PngWriter writer{into};
  writer.begin(image, level);
  png_set_swap(writer.png);
  for (int64_t y = 0; y < image.height; ++y) {
    yield_point();
    png_write_row(writer.png, reinterpret_cast<png_const_bytep>(image.data + y * image.row_bytes()));
  }
  png_write_end(writer.png, nullptr);
  return into.size() - writer.room.size();
}

}  // namespace headrace
