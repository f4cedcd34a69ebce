#pragma once

#include <functional>
#include <optional>

#include "codecs/jpeg/frame.h"

// A baseline JPEG decoder whose every stage is parallel, and gives libjpeg-turbo's default pixels to the bit:
//
//   unstuff.h   drops stuffed zeros and restart markers, leaving a plain bit stream
//   scan.h      finds where each block starts, by self-synchronizing Huffman decoding, and sums the DC differences
//   blocks.h    decodes and inverse-transforms only the blocks that the region needs
//   pixels.h    upsamples and converts colour
//
// Those hold what one thread does, and run on either device. kernels.cu spreads them over the GPU.
namespace headrace::jpeg {

// Unstuffing works on chunks of the file; Huffman decoding on pieces of the stream, in groups that share memory.
inline constexpr uint32_t kChunkBytes = 4096;
inline constexpr uint32_t kPieceBits = 1024;
inline constexpr uint32_t kPieceWords = kPieceBits / 32;
inline constexpr uint32_t kGroupPieces = 256;
inline constexpr uint32_t kMostBlocksInMcu = 6;
// The first pass settles each group alone, and each further one carries a correction over one group's border.
inline constexpr int kSettlingPasses = 3;

struct ChunkTally {
  uint32_t kept;
  uint16_t restarts;
  // It holds a marker that ends the scan.
  uint16_t ends;
};

HR_HD uint32_t code_at(uint32_t code_order, uint32_t turn) { return code_order >> 2 * turn & 3; }

// A byte for each phase, which a GPU picks in one instruction.
struct ByPhase {
  void set(uint32_t phase, uint32_t byte) { bytes |= uint64_t{byte} << 8 * phase; }

  HR_HD uint32_t operator[](uint32_t phase) const {
#ifdef __CUDA_ARCH__
    // Byte 0, which is 0, fills the rest. Being volatile keeps this out of branches, where a warp's lanes would part.
    uint32_t byte;
    asm volatile("prmt.b32 %0, %1, %2, %3;"
                 : "=r"(byte)
                 : "r"(static_cast<uint32_t>(bytes)), "r"(static_cast<uint32_t>(bytes >> 32)), "r"(phase));
    return byte;
#else
    return bytes >> 8 * phase & 255;
#endif
  }

  uint64_t bytes;
};

// A block's phase is its place, from 1, in the order in which the codes repeat.
struct Phases {
  // Tables go by where they start in the lookup, in this many entries.
  static constexpr uint32_t kUnit = 1 << kLeapBits;

  ByPhase next, dc_table, ac_table, leap_table;
};

// Where a block's AC symbols start in the stream, and its DC.
struct alignas(8) BlockIndex {
  uint32_t ac_start;
  // At first the DC symbol, under its last 16 bits. Summing makes it the value, in the lower half.
  uint32_t dc;
};

// One file's parameters and working memory.
struct Image : Frame {
  const uint8_t* scan;
  // To the end of the file.
  uint32_t scan_bytes;

  // Between restart markers. Without any, the whole scan is one segment.
  uint32_t mcus_per_segment;
  uint32_t segments;

  // Two bits a turn name the code in use: turn 2i is the DC of an MCU's block i, and turn 2i + 1 its AC.
  uint32_t code_order;
  Phases phases;
  HuffmanCode codes[kCodes];

  ChunkTally* tallies;
  uint32_t* stream;
  // In bits.
  uint32_t* segment_ends;
  uint16_t* lookup;
  // For each piece: the state in which it was entered, and the one in which it was left.
  uint32_t* entries;
  uint32_t* exits;
  uint32_t* group_blocks;
  BlockIndex* blocks;

  // Unstuffing sets this if the scan ends properly; it stays 0 otherwise.
  uint32_t pieces;

  HR_HD uint32_t chunks() const { return ceil_div(scan_bytes, kChunkBytes); }
  HR_HD uint32_t stream_words() const { return scan_bytes / 4 + BitReader::kSlackWords; }
  HR_HD uint32_t most_pieces() const { return scan_bytes * 8 / kPieceBits + 1; }
  HR_HD bool sound() const { return pieces != 0 && !doubtful; }
};

// Nothing for a file that this decoder does not take. `scan` points into `file`; working memory is not yet placed.
std::optional<Image> describe_image(Bytes file, const ImageInfo& info, const DecodeTarget& target);

// Gives each of the image's arrays the memory that `take(bytes)` returns, which must be aligned to 16.
void place_arrays(Image& image, const std::function<void*(size_t)>& take);

}  // namespace headrace::jpeg
