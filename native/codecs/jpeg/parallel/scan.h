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
  // The block's place in the period of codes.
  HR_HD uint32_t phase() const { return packed >> 11 & 7; }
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

// Decodes the symbols that start in one piece, and returns the border after it.
template <class Observer>
HR_HD uint32_t walk_piece(const Image& image, const uint16_t* lookup, uint32_t piece, Border entry,
                          Observer&& observer) {
  const uint32_t period = image.period, dc_choice = image.dc_choice, ac_choice = image.ac_choice;
  const uint32_t end = (piece + 1) * kPieceBits;
  BitReader reader(image.stream, piece * kPieceBits + entry.overshoot());
  uint32_t segment = segment_at(image, reader.position()), segment_end = image.segment_ends[segment];
  uint32_t zigzag = entry.zigzag(), phase = entry.phase(), blocks = 0;

  while (reader.position() < end) {
    const uint32_t window = reader.window();
    const uint32_t code = zigzag == 0 ? dc_choice >> phase & 1 : 2 + (ac_choice >> phase & 1);
    const Symbol symbol = decode_symbol(lookup, image.codes, code, window);
    if (reader.position() + symbol.bits() > segment_end) {
      // Only padding runs over a segment's end, and the next segment starts in a known state.
      observer.on_segment_end(segment, blocks, zigzag, segment_end - reader.position());
      reader.skip(segment_end - reader.position());
      zigzag = phase = 0;
      if (++segment == image.segments) break;
      segment_end = image.segment_ends[segment];
      continue;
    }
    observer.on_symbol(symbol, window, reader.position(), blocks, zigzag);
    reader.skip(symbol.bits());
    blocks += zigzag == 0;
    zigzag += symbol.advance();
    if (zigzag >= 64) {
      zigzag = 0;
      phase = phase + 1 == period ? 0 : phase + 1;
    }
  }
  return Border::pack(reader.position() < end ? 0 : reader.position() - end, zigzag, phase, blocks);
}

// While guessing, nonsense is expected and nothing is kept.
struct Guessing {
  HR_HD void on_symbol(Symbol, uint32_t, uint32_t, uint32_t, uint32_t) const {}
  HR_HD void on_segment_end(uint32_t, uint32_t, uint32_t, uint32_t) const {}
};

// Notes where each block starts, and checks all that a valid scan must satisfy.
struct Indexing {
  HR_HD void on_symbol(Symbol symbol, uint32_t window, uint32_t position, uint32_t blocks, uint32_t zigzag) {
    faulty |= symbol.advance() != Symbol::kEndOfBlock && zigzag + symbol.advance() > 64;
    const uint32_t block = first_block + blocks;
    if (zigzag != 0 || block >= total_blocks) return;
    block_starts[block] = position;
    dc[block] = static_cast<int16_t>(symbol.value(window));
  }

  HR_HD void on_segment_end(uint32_t segment, uint32_t blocks, uint32_t zigzag, uint32_t spare_bits) {
    const uint32_t due = (segment + 1) * blocks_per_segment;
    faulty |= zigzag != 0 || spare_bits >= 8 || first_block + blocks != (due < total_blocks ? due : total_blocks);
  }

  uint32_t* block_starts;
  int16_t* dc;
  uint32_t first_block;
  uint32_t total_blocks;
  uint32_t blocks_per_segment;
  bool faulty;
};

// The last walk over a piece. It also proves the settling right: if every piece ends as it was said to, starting
// from where its predecessor ended, the whole is the sequential decode.
HR_HD void index_piece(Image& image, const uint16_t* lookup, uint32_t piece, uint32_t first_block) {
  Indexing indexing{image.block_starts,
                    image.dc,
                    first_block,
                    image.mcus * image.blocks_per_mcu,
                    image.mcus_per_segment * image.blocks_per_mcu,
                    false};
  const uint32_t exit = walk_piece(image, lookup, piece, {piece ? image.exits[piece - 1] : 0}, indexing);
  if (indexing.faulty || exit != image.exits[piece]) image.doubtful = 1;
}

// Three components' DC predictions, 16 wrapping bits each, under a flag that says a restart has reset them.
struct DcSums {
  static constexpr uint64_t kReset = uint64_t{1} << 63;

  // Associative, so that a parallel scan can use it.
  HR_HD static uint64_t then(uint64_t earlier, uint64_t later) {
    constexpr uint64_t kTops = 0x800080008000 | kReset;
    return later & kReset ? later : ((earlier & ~kTops) + (later & ~kTops)) ^ ((earlier ^ later) & kTops);
  }

  // Adds an MCU's differences to the sums before it. With kStore, its blocks get their DC values.
  template <bool kStore>
  HR_HD static uint64_t through_mcu(const Image& image, uint32_t mcu, uint64_t sums) {
    if (mcu % image.mcus_per_segment == 0) sums = kReset;
    int16_t* dc = image.dc + size_t{mcu} * image.blocks_per_mcu;
    for (uint32_t block = 0; block < image.blocks_per_mcu; ++block) {
      const uint32_t shift = block < image.luma_blocks() ? 0 : 16 * (block - image.luma_blocks() + 1);
      sums = then(sums, uint64_t{static_cast<uint16_t>(dc[block])} << shift);
      if (kStore) dc[block] = static_cast<int16_t>(sums >> shift);
    }
    return sums;
  }
};

}  // namespace headrace::jpeg
