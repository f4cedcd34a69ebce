#pragma once

#include <cstdint>

#include "core/platform.h"

// Unrolled loops index their arrays by constants, which keeps those in registers.
#ifdef __CUDA_ARCH__
#define HR_UNROLL _Pragma("unroll")
#else
#define HR_UNROLL
#endif

namespace headrace::jpeg {

// A decoded symbol in 16 bits. It is never 0.
struct Symbol {
  static constexpr uint32_t kEndOfBlock = 64;
  static constexpr uint32_t kInvalid = 127;

  HR_HD static uint16_t pack(uint32_t bits, uint32_t value_bits, uint32_t advance) {
    return static_cast<uint16_t>(bits | value_bits << 5 | advance << 9);
  }

  // Of the code and the value after it.
  HR_HD uint32_t bits() const { return packed & 31; }
  HR_HD uint32_t value_bits() const { return packed >> 5 & 15; }
  // How far it moves along the zigzag.
  HR_HD uint32_t advance() const { return packed >> 9; }

  // `window` is the stream from the symbol's first bit on.
  HR_HD int32_t value(uint32_t window) const {
    const int32_t range = 1 << value_bits(), raw = static_cast<int32_t>(window >> (32 - bits())) & (range - 1);
    return 2 * raw < range ? raw - range + 1 : raw;
  }

  uint32_t packed;
};

// A canonical Huffman code. Indexes are lengths less one.
struct HuffmanCode {
  // Codes of that length or shorter are the 16-bit windows below this.
  uint16_t limits[16];
  // What to add to a code of that length to index `symbols`.
  int32_t offsets[16];
  uint8_t symbols[256];

  HR_HD uint16_t search(uint32_t window16, bool ac) const {
    for (uint32_t length = 1; length <= 16; ++length) {
      if (window16 >= limits[length - 1]) continue;
      const uint32_t symbol = symbols[static_cast<int32_t>(window16 >> (16 - length)) + offsets[length - 1]];
      const uint32_t size = symbol & 15, run = symbol >> 4;
      return Symbol::pack(length + size, size, ac && size == 0 && run != 15 ? Symbol::kEndOfBlock : run + 1);
    }
    return Symbol::pack(16, 0, Symbol::kInvalid);
  }
};

// Two DC codes, then two AC codes.
inline constexpr int kCodes = 4;

// A code's lookup table: 1024 entries by the first ten bits, and 1024 by the last ten of windows that begin with six
// ones, where a canonical code keeps its long words. So one load decodes any symbol of nearly any code, and threads do
// not diverge. An entry of 0 calls for a search.
inline constexpr uint32_t kLookupSize = 2048;

HR_HD uint16_t lookup_entry(const HuffmanCode* codes, uint32_t index) {
  const uint32_t code = index / kLookupSize, slot = index % kLookupSize;
  const uint16_t entry = codes[code].search(slot < 1024 ? slot << 6 : 0xfc00 | (slot - 1024), code >= 2);
  return slot < 1024 && Symbol{entry}.bits() - Symbol{entry}.value_bits() > 10 ? 0 : entry;
}

HR_HD Symbol decode_symbol(const uint16_t* lookup, const HuffmanCode* codes, uint32_t code, uint32_t window) {
  const uint32_t slot = window >= 0xfc000000u ? (window >> 16) - (0xfc00 - 1024) : window >> 22;
  const uint32_t entry = lookup[code * kLookupSize + slot];
  return {entry ? entry : codes[code].search(window >> 16, code >= 2)};
}

// Reads a big-endian bit stream. It loads a word before it is needed, to hide the latency.
class BitReader {
 public:
  // How far past the last bit's word it may load.
  static constexpr uint32_t kSlackWords = 3;

  HR_HD BitReader(const uint32_t* words, uint32_t position)
      : words_(words), position_(position), high_(swapped(load(0))), low_(swapped(load(1))), ahead_(load(2)) {}

  HR_HD uint32_t position() const { return position_; }

  // The next 32 bits.
  HR_HD uint32_t window() const {
#ifdef __CUDA_ARCH__
    return __funnelshift_l(low_, high_, position_);
#else
    return static_cast<uint32_t>((uint64_t{high_} << 32 | low_) << (position_ & 31) >> 32);
#endif
  }

  // At most 31.
  HR_HD void skip(uint32_t bits) {
    const uint32_t before = position_;
    position_ += bits;
    if (((before ^ position_) & 32) == 0) return;
    high_ = low_;
    low_ = swapped(ahead_);
    ahead_ = load(2);
  }

 private:
#ifdef __CUDA_ARCH__
  HR_HD uint32_t load(uint32_t ahead) const { return __ldg(words_ + (position_ >> 5) + ahead); }
  HR_HD static uint32_t swapped(uint32_t word) { return __byte_perm(word, 0, 0x0123); }
#else
  HR_HD uint32_t load(uint32_t ahead) const { return words_[(position_ >> 5) + ahead]; }
  HR_HD static uint32_t swapped(uint32_t word) { return __builtin_bswap32(word); }
#endif

  const uint32_t* words_;
  uint32_t position_;
  uint32_t high_;
  uint32_t low_;
  uint32_t ahead_;
};

}  // namespace headrace::jpeg
