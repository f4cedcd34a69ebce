#include "codecs/exif.h"

namespace headrace {

int32_t exif_orientation(Bytes block) {
  constexpr uint32_t kOrientationTag = 0x0112, kLongType = 4;
  constexpr size_t kEntrySize = 12;
  const bool big = has_text_at(block, 0, "MM");
  if (!big && !has_text_at(block, 0, "II")) return 1;
  const auto read = [&](size_t at, int length) -> uint32_t {
    if (at + length > block.size()) return 0;
    const uint32_t value = big_endian(block, at, length);
    return big ? value : __builtin_bswap32(value) >> (32 - 8 * length);
  };

  const size_t directory = read(4, 4);
  size_t entry = directory + 2;
  for (uint32_t left = read(directory, 2); left > 0 && entry < block.size(); --left, entry += kEntrySize) {
    if (read(entry, 2) != kOrientationTag) continue;
    const uint32_t value = read(entry + 8, read(entry + 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int32_t>(value) : 1;
  }
  return 1;
}

}  // namespace headrace
