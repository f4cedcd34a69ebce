#pragma once

#include <cstdint>

#include "core/platform.h"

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

  // `last_bits` ends with the symbol's last bit.
  HR_HD int32_t value(uint32_t last_bits) const {
    const uint32_t most = ~(~0u << value_bits()), raw = last_bits & most;
    return static_cast<int32_t>(2 * raw > most ? raw : raw - most);
  }

  // `window` is the stream from the symbol's first bit on.
  HR_HD uint32_t last_bits(uint32_t window) const { return static_cast<uint32_t>(uint64_t{window} << bits() >> 32); }

  uint32_t packed;
};

// A canonical Huffman code. Indexes are lengths less one.
struct HuffmanCode {
  // Codes of that length or shorter are the 16-bit windows below this.
  uint16_t limits[16];
  // What to add to a code of that length to index `symbols`.
  int32_t offsets[16];
  uint8_t symbols[256];

  struct Word {
    // 0 where no word starts the window.
    uint32_t length;
    uint32_t run;
    uint32_t size;
  };

  HR_HD Word find(uint32_t window16) const {
    for (uint32_t length = 1; length <= 16; ++length) {
      if (window16 >= limits[length - 1]) continue;
      const uint32_t symbol = symbols[static_cast<int32_t>(window16 >> (16 - length)) + offsets[length - 1]];
      return {length, symbol >> 4, symbol & 15};
    }
    return {};
  }

  // As a symbol of a sequential scan.
  HR_HD uint16_t search(uint32_t window16, bool ac) const {
    const auto [length, run, size] = find(window16);
    if (length == 0) return Symbol::pack(16, 0, Symbol::kInvalid);
    return Symbol::pack(length + size, size, ac && size == 0 && run != 15 ? Symbol::kEndOfBlock : run + 1);
  }
};

// Two DC codes, then two AC codes.
inline constexpr int kCodes = 4;

// A code's lookup table goes by a window's first ten bits, or by its next ten if it begins with six ones, where a
// canonical code keeps its long words. So one load decodes any symbol of nearly any code, and threads do not diverge.
// An entry of 0 calls for a search.
inline constexpr uint32_t kLookupSize = 2048;
inline constexpr int32_t kFirstLongWindow = 0xfc00, kFirstLongSlot = kFirstLongWindow >> 6;

// A walk that wants no AC values can leap over all the symbols whose words lie in ten bits, as if they were one. So
// each AC code has a table of leaps too. None may end the block but the last, so those before it advance at most this
// far, and a walk leaps only where the block has that much left.
inline constexpr uint32_t kLeapBits = 10, kLeapLead = 12;
inline constexpr uint32_t kFirstLeap = kCodes * kLookupSize, kLookupEntries = kFirstLeap + (2 << kLeapBits);

HR_HD uint16_t leap_entry(const HuffmanCode& code, uint32_t slot) {
  uint32_t bits = 0, advance = 0;
  while (bits < kLeapBits && advance <= kLeapLead) {
    const Symbol next{code.search(slot << (16 - kLeapBits + bits) & 0xffff, true)};
    if (bits + next.bits() - next.value_bits() > kLeapBits) break;
    bits += next.bits();
    advance = next.advance() == Symbol::kEndOfBlock ? Symbol::kEndOfBlock : advance + next.advance();
  }
  return Symbol::pack(bits, 0, advance);
}

HR_HD uint16_t lookup_entry(const HuffmanCode* codes, uint32_t index) {
  if (index >= kFirstLeap) return leap_entry(codes[2 + ((index - kFirstLeap) >> kLeapBits)], index % (1 << kLeapBits));
  const uint32_t code = index / kLookupSize, slot = index % kLookupSize;
  const bool is_short = slot < kFirstLongSlot;
  const uint16_t entry = codes[code].search(is_short ? slot << 6 : slot - kFirstLongSlot + kFirstLongWindow, code >= 2);
  return is_short && Symbol{entry}.bits() - Symbol{entry}.value_bits() > 10 ? 0 : entry;
}

HR_HD_OUT_OF_LINE uint32_t search_rarely(const HuffmanCode& code, uint32_t window16, bool ac) {
  return code.search(window16, ac);
}

HR_HD uint32_t slot_of(uint32_t window) {
  const auto as_short = static_cast<int32_t>(window >> 22);
  const int32_t as_long = static_cast<int32_t>(window >> 16) - (kFirstLongWindow - kFirstLongSlot);
  return static_cast<uint32_t>(as_long > as_short ? as_long : as_short);
}

// `entry` is what the code's table has in the window's slot.
HR_HD Symbol symbol_or_search(uint32_t entry, const HuffmanCode* codes, uint32_t code, uint32_t window) {
  return {entry ? entry : search_rarely(codes[code], window >> 16, code >= 2)};
}

// Reads a big-endian bit stream. It loads a word before it is needed, to hide the latency.
class BitReader {
 public:
  // How far past the last bit's word it may load.
  static constexpr uint32_t kSlackWords = 3;

  // `word` holds bit `position` of the stream.
  HR_HD BitReader(const uint32_t* word, uint32_t position)
      : next_(word + 2), position_(position), high_(swapped(word[0])), low_(swapped(word[1])), ahead_(*next_) {}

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
    if ((before ^ position_) & 32) {
      high_ = low_;
      low_ = swapped(ahead_);
      ahead_ = *++next_;
    }
  }

 private:
  HR_HD static uint32_t swapped(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __byte_perm(word, 0, 0x0123);
#else
    return __builtin_bswap32(word);
#endif
  }

  const uint32_t* next_;
  uint32_t position_;
  uint32_t high_;
  uint32_t low_;
  uint32_t ahead_;
};

}  // namespace headrace::jpeg
