#include "codecs/jpeg/scan_reader.h"

#include <cstring>

namespace headrace::jpeg {
namespace {

// Running over a segment's end is noticed after the MCU: six blocks of 64 symbols, each under four bytes.
constexpr size_t kSlack = 6 * 64 * 4 + 16;

using Pair = ScanReader::Pair;
constexpr uint32_t kWindowBits = ScanReader::kShortcutBits;

struct Code {
  const uint16_t* shortcuts;
  const HuffmanCode& full;
};

Pair pair_at(uint32_t window, const uint16_t* shortcuts) {
  const Symbol first{shortcuts[window]};
  const uint32_t length = first.bits() - first.value_bits();
  // The sign is a value's first bit. Where the window lacks it, a reach beyond any block leaves the symbol to `take`.
  if (first.packed == 0 || first.advance() == Symbol::kInvalid || length + (first.value_bits() > 0) > kWindowBits) {
    return {0, 0, 0, 64, 0, 0, 0};
  }
  const auto byte = [](uint32_t number) { return static_cast<uint8_t>(number); };
  const bool ends = first.advance() == Symbol::kEndOfBlock;
  const bool is_negative = first.value_bits() > 0 && (window >> (kWindowBits - length - 1) & 1) == 0;
  const uint32_t word = window >> (kWindowBits - length) << first.value_bits();
  const auto bias = static_cast<int16_t>(0 - word - (is_negative ? (1u << first.value_bits()) - 1 : 0));
  // The end of a block writes a zero where there is one already.
  const uint8_t step = ends ? 1 : byte(first.advance());
  Pair pair = {byte(64 - first.bits()), byte(first.bits()), step, step, byte(first.advance()), 0, bias};
  if (ends || first.bits() >= kWindowBits) return pair;

  const Symbol second{shortcuts[(window << first.bits()) % (1 << kWindowBits)]};
  const uint32_t bits = first.bits() + second.bits();
  if (second.packed == 0 || bits > kWindowBits || second.value_bits() > 7) return pair;
  pair.bits = byte(bits);
  pair.advance = byte(step + second.advance());
  if (second.advance() != Symbol::kEndOfBlock) pair.reach = pair.advance;
  pair.second = static_cast<int8_t>(second.value(window >> (kWindowBits - bits)));
  return pair;
}

// The stream's next bits, at the top of a register.
class Bits {
 public:
  Bits(const uint8_t* stream, size_t position) : stream_(stream), next_(stream + position / 8) {
    refill();
    skip(position % 8);
  }

  size_t position() const { return static_cast<size_t>(next_ - stream_) * 8 - count_; }

  // The lookup needs only bits that are already there, so it does not wait for the refill.
  template <bool kAc>
  [[gnu::always_inline]] Symbol take(const Code& code, int32_t& value) {
    Symbol symbol{code.shortcuts[bits_ >> (64 - ScanReader::kShortcutBits)]};
    refill();
    const auto window = static_cast<uint32_t>(bits_ >> 32);
    if (symbol.packed == 0) [[unlikely]] {
      symbol.packed = code.full.search(window >> 16, kAc);
    }
    skip(symbol.bits());
    // Symbol::value, without a branch on the sign, which no predictor can learn.
    const int32_t mask = (1 << symbol.value_bits()) - 1,
                  raw = static_cast<int32_t>(window >> (32 - symbol.bits())) & mask;
    value = raw - (mask & ((2 * raw - mask - 1) >> 31));
    return symbol;
  }

  // Takes pairs from coefficient `k` on, as long as they stay short of the block's last. It returns where it got to.
  template <bool kKeep>
  [[gnu::always_inline]] uint32_t take_pairs(const Pair* pairs, uint32_t k, int16_t* block) {
    for (;;) {
      const Pair& pair = pairs[bits_ >> (64 - kWindowBits)];
      const uint32_t last = k + pair.reach, bits = pair.bits, next = k + pair.advance;
      if (last >= 63) return k;
      refill();
      if (kKeep) {
        const auto value = static_cast<int16_t>((bits_ >> pair.shift) + pair.bias);
        int16_t* const first = block + kRowOrder[k + pair.step];
        block[kRowOrder[last]] = pair.second;
        *first = value;
      }
      skip(bits);
      k = next;
    }
  }

 private:
  [[gnu::always_inline]] void refill() {
    uint64_t word;
    std::memcpy(&word, next_, sizeof word);
    bits_ |= __builtin_bswap64(word) >> count_;
    next_ += (63 - count_) / 8;
    count_ |= 56;
  }

  [[gnu::always_inline]] void skip(uint32_t count) {
    bits_ <<= count;
    count_ -= count;
  }

  const uint8_t* const stream_;
  const uint8_t* next_;
  uint64_t bits_ = 0;
  uint32_t count_ = 0;
};

template <bool kKeep>
HR_VECTOR_CLONES bool read_one_block(const uint8_t* stream, size_t& position, const Code dc, const Code ac,
                                     const Pair* pairs, int16_t& prediction, int16_t* block) {
  Bits bits(stream, position);
  int32_t value;
  if (bits.take<false>(dc, value).advance() == Symbol::kInvalid) return false;
  prediction = static_cast<int16_t>(prediction + value);
  if (kKeep) block[0] = prediction;

  uint32_t k = 0, advance;
  do {
    k = bits.take_pairs<kKeep>(pairs, k, block);
    advance = Symbol::kEndOfBlock;
    if (k > 63) break;
    advance = bits.take<true>(ac, value).advance();
    k += advance;
    if (k > 63) break;
    if (kKeep) block[kRowOrder[k]] = static_cast<int16_t>(value);
  } while (k < 63);
  position = bits.position();
  return k == 63 || advance == Symbol::kEndOfBlock;
}

}  // namespace

ScanReader::ScanReader(const Image& image, const CpuContext& cpu)
    : McuReader(image),
      image_(image),
      rest_(image.scan, image.scan_bytes),
      stream_(cpu.scratch(image.scan_bytes + kSlack)) {
  for (int code = 0; code < kCodes; ++code) {
    for (uint32_t slot = 0; slot < 1 << kShortcutBits; ++slot) {
      const uint16_t entry = image.codes[code].search(slot << (16 - kShortcutBits), code >= 2);
      shortcuts_[code][slot] = Symbol{entry}.bits() - Symbol{entry}.value_bits() > kShortcutBits ? 0 : entry;
    }
    for (uint32_t slot = 0; code >= 2 && slot < 1 << kShortcutBits; ++slot) {
      pairs_[code - 2][slot] = pair_at(slot, shortcuts_[code]);
    }
  }
}

bool ScanReader::start_segment() {
  if (segments_started_ > 0) {
    const bool at_restart = rest_.size() >= 2 && rest_[1] == 0xd0 + (segments_started_ - 1) % 8;
    if (!at_restart || stream_bits_ - position_ >= 8) return false;
    rest_ = rest_.subspan(2);
  }
  uint8_t* out = stream_.as<uint8_t>();
  for (Pace pace;;) {
    const auto* found = static_cast<const uint8_t*>(std::memchr(rest_.data(), 0xff, rest_.size()));
    if (!found || found == &rest_.back()) return false;
    pace.step(static_cast<size_t>(found - rest_.data()) + 1);
    out = std::copy(rest_.data(), found, out);
    rest_ = rest_.subspan(static_cast<size_t>(found - rest_.data()));
    if (rest_[1] == 0xff) return false;
    if (rest_[1] != 0) break;
    *out++ = 0xff;
    rest_ = rest_.subspan(2);
  }
  stream_bits_ = static_cast<size_t>(out - stream_.as<uint8_t>()) * 8;
  position_ = 0;
  ++segments_started_;
  mcus_left_ = image_.mcus_per_segment;
  std::fill_n(predictions_, 3, 0);
  return true;
}

bool ScanReader::read_mcu(Block* const* blocks) {
  if (mcus_left_ == 0 && !start_segment()) return false;
  --mcus_left_;
  const auto code = [&](uint32_t turn) {
    const uint32_t index = code_at(image_.code_order, turn);
    return Code{shortcuts_[index], image_.codes[index]};
  };
  const uint8_t* stream = stream_.as<uint8_t>();
  for (uint32_t block = 0; block < image_.blocks_per_mcu; ++block) {
    int16_t& prediction = predictions_[block < image_.luma_blocks() ? 0 : block - image_.luma_blocks() + 1];
    const Code dc = code(2 * block), ac = code(2 * block + 1);
    const Pair* pairs = pairs_[code_at(image_.code_order, 2 * block + 1) - 2];
    const bool valid = blocks ? read_one_block<true>(stream, position_, dc, ac, pairs, prediction, *blocks[block])
                              : read_one_block<false>(stream, position_, dc, ac, pairs, prediction, nullptr);
    if (!valid) return false;
  }
  return position_ <= stream_bits_;
}

}  // namespace headrace::jpeg
