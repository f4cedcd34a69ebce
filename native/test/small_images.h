#pragma once

#include <webp/encode.h>

#include <cstdint>
#include <string>
#include <vector>

// One picture of 3 by 2 pixels in each format, a field at a time: red, green and blue over white, white and red.
namespace headrace::test {

inline const std::string kSmallPixels("\xff\0\0\0\xff\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff\0\0", 18);

// Little-endian numbers of `length` bytes each.
inline std::string fields(int length, const std::vector<int64_t>& values) {
  std::string bytes;
  for (int64_t value : values) bytes.append(reinterpret_cast<const char*>(&value), length);
  return bytes;
}

inline std::string bmp_of(int height, int bits, int compression, const std::string& tables, const std::string& pixels) {
  return "BM" + fields(4, {0, 0, 54 + std::ssize(tables), 40, 3, height}) + fields(2, {1, bits}) +
         fields(4, {compression, 0, 0, 0, 4, 0}) + tables + pixels;
}

inline std::vector<std::string> small_bmps() {
  const std::string palette = fields(4, {0xff0000, 0xff00, 0xff, 0xffffff});
  return {bmp_of(2, 24, 0, "", fields(3, {0xffffff, 0xffffff, 0xff0000, 0, 0xff0000, 0xff00, 0xff})),
          bmp_of(-2, 16, 3, fields(4, {0xf800, 0x7e0, 0x1f}), fields(2, {0xf800, 0x7e0, 0x1f, 0, -1, -1, 0xf800})),
          bmp_of(2, 4, 0, palette, fields(1, {0x33, 0, 0, 0, 0x01, 0x20})),
          bmp_of(2, 8, 1, palette, fields(1, {2, 3, 0, 0, 0, 3, 0, 1, 2, 0})),
          bmp_of(2, 4, 2, palette, fields(1, {2, 0x33, 0, 0, 0, 2, 1, 0, 2, 0x12}))};
}

// White is transparent. A clear code before every two pixels keeps the codes at 3 bits.
inline std::string small_gif() {
  return "GIF89a" + fields(2, {3, 2}) + fields(1, {0x81, 0, 0}) + kSmallPixels.substr(0, 12) +
         fields(1, {'!', 0xf9, 4, 1, 0, 0, 3, 0, ','}) + fields(2, {0, 0, 3, 2}) + fields(1, {0, 2, 4}) +
         fields(4, {05'034'324'104}) + fields(1, {0});
}

// A strip a row. Its directory also serves as an EXIF block.
inline std::string small_tiff(int orientation = 1) {
  const auto entry = [](int tag, int first, int second = 0) {
    return fields(2, {tag, 3, second ? 2 : 1, 0, first, second});
  };
  return "II" + fields(2, {42, 8, 0, 9}) + entry(256, 3) + entry(257, 2) + entry(258, 8) + entry(262, 2) +
         entry(273, 122, 131) + entry(274, orientation) + entry(277, 3) + entry(278, 1) + entry(279, 9, 9) +
         fields(4, {0}) + kSmallPixels;
}

// With an orientation, it has the extended header.
inline std::string small_webp(int orientation = 0) {
  uint8_t* bytes = nullptr;
  const size_t size = WebPEncodeLosslessRGB(reinterpret_cast<const uint8_t*>(kSmallPixels.data()), 3, 2, 9, &bytes);
  std::string file(bytes, bytes + size);
  WebPFree(bytes);
  if (!orientation) return file;
  const std::string exif = small_tiff(orientation);
  file.insert(12, "VP8X" + fields(4, {10, 8}) + fields(3, {2, 1})) += "EXIF" + fields(4, {std::ssize(exif)}) + exif;
  return file.replace(4, 4, fields(4, {std::ssize(file) - 8}));
}

inline std::vector<std::string> small_images() {
  std::vector<std::string> files = small_bmps();
  files.insert(files.end(), {small_gif(), small_tiff(), small_webp(), small_webp(1)});
  return files;
}

}  // namespace headrace::test
