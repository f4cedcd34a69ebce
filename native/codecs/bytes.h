#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace headrace {

using Bytes = std::span<const uint8_t>;

inline uint32_t big_endian(Bytes bytes, size_t at, int length) {
  uint32_t value = 0;
  for (int index = 0; index < length; ++index) value = value << 8 | bytes[at + index];
  return value;
}

inline uint32_t little_endian(Bytes bytes, size_t at, int length) {
  return __builtin_bswap32(big_endian(bytes, at, length)) >> (32 - 8 * length);
}

inline bool has_text_at(Bytes bytes, size_t at, std::string_view expected) {
  return bytes.size() >= at + expected.size() &&
         std::string_view(reinterpret_cast<const char*>(bytes.data()) + at, expected.size()) == expected;
}

}  // namespace headrace
