#include "codecs/webp_groups.h"

#include <bitset>

namespace headrace {
namespace {

constexpr int kLongestCode = 15, kLiterals = 256, kLengths = 24, kDistances = 40, kMostCacheBits = 11;
// Up to this many, libwebp also makes tables for the groups that no pixel uses.
constexpr int64_t kMostGroupsWithGaps = 1000;

struct Damaged {};

class Bits {
 public:
  explicit Bits(Bytes stream) : stream_(stream) {}

  int take(int count) {
    if (at_ + count > 8 * stream_.size()) throw Damaged{};
    int value = 0;
    for (int bit = 0; bit < count; ++bit, ++at_) value |= (stream_[at_ / 8] >> at_ % 8 & 1) << bit;
    return value;
  }

 private:
  const Bytes stream_;
  size_t at_ = 0;
};

// A canonical prefix code. Only a header is read with it, so it goes a bit at a time and needs no table.
class Code {
 public:
  explicit Code(const std::vector<uint8_t>& lengths) {
    for (int length = 1; length <= kLongestCode; ++length) {
      for (auto at = lengths.begin(); (at = std::find(at, lengths.end(), length)) != lengths.end(); ++at) {
        symbols_.push_back(static_cast<int>(at - lengths.begin()));
        ++counts_[length];
      }
    }
  }

  int take(Bits& bits) const {
    if (symbols_.size() == 1) return symbols_[0];
    for (int length = 1, rank = 0, shorter = 0; length <= kLongestCode; ++length) {
      rank = 2 * rank + bits.take(1);
      if (rank < counts_[length]) return symbols_[shorter + rank];
      rank -= counts_[length];
      shorter += counts_[length];
    }
    throw Damaged{};
  }

 private:
  std::vector<int> symbols_;
  std::array<int, kLongestCode + 1> counts_ = {};
};

Code read_code(Bits& bits, int symbols) {
  std::vector<uint8_t> lengths(symbols);
  if (const bool is_simple = bits.take(1); is_simple) {
    const int count = bits.take(1) + 1, first_bits = bits.take(1) ? 8 : 1;
    for (int index = 0; index < count; ++index) {
      if (const int symbol = bits.take(index == 0 ? first_bits : 8); symbol < symbols) lengths[symbol] = 1;
    }
    return Code(lengths);
  }
  constexpr std::array kOrder = {17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  std::vector<uint8_t> own_lengths(kOrder.size());
  for (int index = 0, count = 4 + bits.take(4); index < count; ++index) own_lengths[kOrder[index]] = bits.take(3);
  const Code of_lengths(own_lengths);
  int tokens = bits.take(1) ? 2 + bits.take(2 + 2 * bits.take(3)) : symbols;
  for (int symbol = 0, last = 8; symbol < symbols && tokens-- > 0;) {
    const int token = of_lengths.take(bits);
    if (token > 0 && token <= kLongestCode) last = token;
    const int run = token == 16   ? 3 + bits.take(2)
                    : token == 17 ? 3 + bits.take(3)
                    : token == 18 ? 11 + bits.take(7)
                                  : 1;
    if (symbol + run > symbols) throw Damaged{};
    std::fill_n(&lengths[symbol], run, token == 0 || token > 16 ? 0 : last);
    symbol += run;
  }
  return Code(lengths);
}

int read_cache_size(Bits& bits) {
  if (!bits.take(1)) return 0;
  const int cache_bits = bits.take(4);
  if (cache_bits > kMostCacheBits) throw Damaged{};
  return 1 << cache_bits;
}

// A length or a distance.
int read_amount(Bits& bits, int prefix) {
  if (prefix < 4) return prefix + 1;
  const int extra = (prefix - 2) / 2;
  return ((2 + prefix % 2) << extra) + bits.take(extra) + 1;
}

// Passes over an image within the header, and gives the red and green that its literals have. Any other pixel repeats
// one of those, or is zero.
std::bitset<1 << 16> read_inner_image(Bits& bits, int64_t pixels) {
  const Code green = read_code(bits, kLiterals + kLengths + read_cache_size(bits));
  const Code red = read_code(bits, kLiterals);
  const Code blue = read_code(bits, kLiterals);
  const Code alpha = read_code(bits, kLiterals);
  const Code distance = read_code(bits, kDistances);
  std::bitset<1 << 16> values;
  for (Pace pace; pixels > 0; --pixels) {
    constexpr size_t kCostOfAPixel = 16;
    pace.step(kCostOfAPixel);
    const int symbol = green.take(bits);
    if (symbol < kLiterals) {
      values.set(red.take(bits) << 8 | symbol);
      blue.take(bits);
      alpha.take(bits);
    } else if (symbol < kLiterals + kLengths) {
      pixels -= read_amount(bits, symbol - kLiterals) - 1;
      read_amount(bits, distance.take(bits));
    }
  }
  return values;
}

}  // namespace

int64_t count_code_groups(Bytes stream, int32_t width, int32_t height) try {
  enum Transform { kPredictor, kColour, kSubtractGreen, kPalette };
  Bits bits(stream);
  const auto read_image_of_blocks = [&] {
    const int32_t side = 4 << bits.take(3);
    return read_inner_image(bits, int64_t{ceil_div(width, side)} * ceil_div(height, side));
  };
  for (std::bitset<4> seen; bits.take(1);) {
    const int transform = bits.take(2);
    if (seen[transform]) return 0;
    seen.set(transform);
    if (transform == kPredictor || transform == kColour) read_image_of_blocks();
    if (transform != kPalette) continue;
    const int colours = bits.take(8) + 1;
    read_inner_image(bits, colours);
    width = ceil_div(width, colours > 16 ? 1 : colours > 4 ? 2 : colours > 2 ? 4 : 8);
  }
  read_cache_size(bits);
  if (!bits.take(1)) return 1;
  const auto groups = read_image_of_blocks().set(0);
  if ((groups >> kMostGroupsWithGaps).any()) return static_cast<int64_t>(groups.count());
  int64_t last = kMostGroupsWithGaps - 1;
  while (!groups[last]) --last;
  return last + 1;
} catch (const Damaged&) {
  return 0;
}

}  // namespace headrace
