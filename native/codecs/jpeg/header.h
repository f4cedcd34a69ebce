#pragma once

#include <array>

#include "codecs/image.h"

namespace headrace::jpeg {

struct Component {
  uint8_t id = 0;
  // Blocks to an MCU, each way.
  uint8_t across = 0;
  uint8_t down = 0;
  uint8_t quantization_table = 0;
  uint8_t dc_table = 0;
  uint8_t ac_table = 0;
};

// Everything before the first scan's data. Its spans point into the file.
struct Header {
  int32_t width = 0;
  int32_t height = 0;
  int32_t orientation = 1;
  int component_count = 0;
  std::array<Component, 4> components = {};
  // Huffman-coded and sequential, with all components in one scan in the frame's order, and nothing odd on the way.
  bool plain = false;
  // Three components that are not RGB.
  bool ycbcr = false;
  uint32_t restart_interval = 0;

  // 64 bytes, or 64 big-endian words, in zigzag order.
  std::array<Bytes, 4> quantization = {};
  // 16 counts and then the symbols; DC tables first, then AC.
  std::array<std::array<Bytes, 4>, 2> huffman = {};
  size_t scan_start = 0;

  ImageInfo info() const { return {ImageFormat::kJpeg, width, height, component_count == 1 ? 1 : 3, orientation}; }
};

// Throws `corrupt_image` or `unsupported_image`.
Header read_header(Bytes file);

// The header, if the file is a plain JPEG that is to be decoded at full size and still matches `info`.
std::optional<Header> plain_header(Bytes file, const ImageInfo& info);

// Where the end-of-image marker is, if the first scan runs up to one.
std::optional<size_t> find_end_of_scan(Bytes file, const Header& header);

}  // namespace headrace::jpeg
