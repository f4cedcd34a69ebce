#pragma once

#include "codecs/jpeg/parallel/image.h"

// A Huffman decoder started at the wrong bit, in the wrong state, soon falls into step with the right one. So every
// piece is first decoded from a guess, and again whenever the piece before it ends in another state than the one it
// started from, until nothing changes (Weißenberger and Schmidt, "Accelerating JPEG Decompression on GPUs").
namespace headrace::jpeg {

// The decoder's state at a piece's border, and how many blocks began in the piece before it. A guess is 0.
struct Border {
  HR_HD static uint32_t pack(uint32_t overshoot, uint32_t zigzag, uint32_t phase, uint32_t blocks) {
    return overshoot | zigzag << 5 | phase << 11 | blocks << 16;
  }

  // Bits past the border at which the next symbol starts.
  HR_HD uint32_t overshoot() const { return packed & 31; }
  HR_HD uint32_t zigzag() const { return packed >> 5 & 63; }
  // Counted from 0.
  HR_HD uint32_t phase() const { return packed >> 11 & 15; }
  HR_HD uint32_t state() const { return packed & 0xffff; }
  HR_HD uint32_t blocks() const { return packed >> 16; }

  uint32_t packed;
};

// The first segment that ends at or after `position`.
HR_HD uint32_t segment_at(const Image& image, uint32_t position) {
  uint32_t low = 0, high = image.segments - 1;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (image.segment_ends[middle] < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// What a walk reads at every symbol, and so is worth keeping in fast memory.
struct HotData {
  const uint16_t* lookup;
  // The piece's words and the reader's slack.
  const uint32_t* words;
};

// Decodes the symbols that start in one piece, and returns the border after it.
template <class Observer>
HR_HD uint32_t walk_piece(const Image& image, HotData hot, uint32_t piece, Border entry, Observer&& observer) {
  const Phases phases = image.phases;
  const uint32_t end = (piece + 1) * kPieceBits;
  BitReader reader(hot.words, piece * kPieceBits + entry.overshoot());
  uint32_t segment = segment_at(image, reader.position());
  uint32_t zigzag = entry.zigzag(), phase = entry.phase() + 1;
  // Those that began in this piece, before the present one.
  uint32_t blocks = zigzag ? ~0u : 0;

  const auto plain_table = [&] {
    const uint32_t ac = phases.ac_table[phase], dc = phases.dc_table[phase];
    return zigzag ? ac : dc;
  };
  // Taking the symbol 0 changes nothing.
  const auto take = [&](Symbol symbol) {
    observer.on_symbol(symbol, reader.window(), reader.position(), blocks, zigzag);
    reader.skip(symbol.bits());
    zigzag += symbol.advance();
    const bool ends_block = zigzag >= 64;
    const uint32_t next = phases.next[phase];
    phase = ends_block ? next : phase;
    blocks += ends_block;
    zigzag = ends_block ? 0 : zigzag;
  };

  while (reader.position() < end) {
    const uint32_t segment_end = image.segment_ends[segment];
    // The common case has a loop of its own, with one branch: a walk's time is that loop's latency.
    // It stays clear of the segment's end, and leaps over no symbol that starts in the next piece.
    const uint32_t last_leap = end - (kLeapBits - 1);
    const uint32_t clear = segment_end < last_leap + 32 ? (segment_end < 32 ? 0 : segment_end - 32) : last_leap;
    for (Symbol symbol{1}; (reader.position() < clear) & (symbol.packed != 0);) {
      const uint32_t window = reader.window();
      const uint32_t plain = plain_table(), leaps = phases.leap_table[phase];
      const uint32_t as_short = (zigzag - 1 < 63 - kLeapLead ? leaps : plain) * Phases::kUnit + (window >> 22);
      const uint32_t as_long = plain * Phases::kUnit - (kFirstLongWindow - kFirstLongSlot) + (window >> 16);
      take(symbol = {hot.lookup[window >= uint32_t{kFirstLongWindow} << 16 ? as_long : as_short]});
    }
    if (reader.position() >= end) break;

    const uint32_t code = plain_table() / (kLookupSize / Phases::kUnit), window = reader.window();
    const Symbol symbol = symbol_or_search(hot.lookup[code * kLookupSize + slot_of(window)], image.codes, code, window);
    if (reader.position() + symbol.bits() <= segment_end) {
      take(symbol);
      continue;
    }
    // Only padding runs over a segment's end, and the next segment starts in a known state.
    observer.on_segment_end(segment, blocks += zigzag != 0, zigzag, segment_end - reader.position());
    reader.skip(segment_end - reader.position());
    zigzag = 0, phase = 1;
    if (++segment == image.segments) break;
  }
  return Border::pack(reader.position() < end ? 0 : reader.position() - end, zigzag, phase - 1, blocks + (zigzag != 0));
}

// While guessing, nonsense is expected and nothing is kept.
struct Guessing {
  HR_HD void on_symbol(Symbol, uint32_t, uint32_t, uint32_t, uint32_t) const {}
  HR_HD void on_segment_end(uint32_t, uint32_t, uint32_t, uint32_t) const {}
};

// Notes where each block starts, and checks all that a valid scan must satisfy.
struct Indexing {
  HR_HD void on_symbol(Symbol symbol, uint32_t window, uint32_t position, uint32_t blocks, uint32_t zigzag) {
    const uint32_t reached = symbol.advance() == Symbol::kEndOfBlock ? 0 : zigzag + symbol.advance();
    farthest = reached > farthest ? reached : farthest;
    const BlockIndex found = {position + symbol.bits(), symbol.last_bits(window) << 16 | symbol.packed};
    if (const uint32_t block = first_block + blocks; (zigzag == 0) & (block < total_blocks)) index[block] = found;
  }

  HR_HD void on_segment_end(uint32_t segment, uint32_t blocks, uint32_t zigzag, uint32_t spare_bits) {
    const uint32_t due = (segment + 1) * blocks_per_segment;
    faulty |= zigzag != 0 || spare_bits >= 8 || first_block + blocks != (due < total_blocks ? due : total_blocks);
  }

  BlockIndex* index;
  uint32_t first_block;
  uint32_t total_blocks;
  uint32_t blocks_per_segment;
  // Along the zigzag.
  uint32_t farthest = 0;
  bool faulty = false;
};

// The last walk over a piece. It also proves the settling right: if every piece ends as it was said to, starting
// from where its predecessor ended, the whole is the sequential decode.
HR_HD void index_piece(Image& image, HotData hot, uint32_t piece, uint32_t first_block) {
  Indexing indexing{image.blocks, first_block, image.mcus * image.blocks_per_mcu,
                    image.mcus_per_segment * image.blocks_per_mcu};
  const uint32_t exit = walk_piece(image, hot, piece, {piece ? image.exits[piece - 1] : 0}, indexing);
  if (indexing.faulty || indexing.farthest > 64 || exit != image.exits[piece]) image.doubtful = 1;
}

// One MCU's DC differences. Sums of them are three components' predictions, 16 wrapping bits each, under a flag that
// says a restart has reset them.
class DcSums {
 public:
  // Associative, so that a parallel scan can use it.
  HR_HD static uint64_t then(uint64_t earlier, uint64_t later) {
    constexpr uint64_t kTops = 0x800080008000 | kReset;
    return later & kReset ? later : ((earlier & ~kTops) + (later & ~kTops)) ^ ((earlier ^ later) & kTops);
  }

  HR_HD DcSums(const Image& image, uint32_t mcu)
      : blocks_(image.blocks + size_t{mcu} * image.blocks_per_mcu),
        count_(image.blocks_per_mcu),
        lumas_(image.luma_blocks()) {
    uint64_t sums = mcu % image.mcus_per_segment == 0 ? kReset : 0;
    HR_UNROLL_ON_GPU
    for (uint32_t block = 0; block < kMostBlocksInMcu; ++block) {
      const uint32_t found = block < count_ ? blocks_[block].dc : 0;
      const auto difference = static_cast<uint16_t>(Symbol{found & 0xffff}.value(found >> 16));
      through_[block] = sums = then(sums, uint64_t{difference} << shift_of(block));
    }
  }

  HR_HD uint64_t total() const { return through_[kMostBlocksInMcu - 1]; }

  // Gives the blocks their DC values, from the sum over all earlier MCUs.
  HR_HD void store(uint64_t before) const {
    HR_UNROLL_ON_GPU
    for (uint32_t block = 0; block < kMostBlocksInMcu; ++block) {
      if (block < count_) blocks_[block].dc = static_cast<uint16_t>(then(before, through_[block]) >> shift_of(block));
    }
  }

 private:
  static constexpr uint64_t kReset = uint64_t{1} << 63;

  HR_HD uint32_t shift_of(uint32_t block) const {
    return block < lumas_ || block >= count_ ? 0 : 16 * (block - lumas_ + 1);
  }

  BlockIndex* blocks_;
  uint32_t count_, lumas_;
  uint64_t through_[kMostBlocksInMcu];
};

}  // namespace headrace::jpeg
