#pragma once

#include "codecs/jpeg/header.h"
#include "codecs/jpeg/parallel/huffman.h"

// What our baseline and progressive decoders share.
namespace headrace::jpeg {

// Where row y, column x of a block comes along the zigzag.
HR_HD constexpr int zigzag_index(int y, int x) {
  const bool far = y + x > 7;
  const int row = far ? 7 - y : y, diagonal = far ? 14 - y - x : y + x;
  const int index = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : diagonal - row);
  return far ? 63 - index : index;
}

// Four levels, each clamped to a byte, with the first lowest.
HR_HD uint32_t clamped_bytes(const int32_t* levels) {
  uint32_t bytes = 0;
#ifdef __CUDA_ARCH__
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(bytes) : "r"(levels[3]), "r"(levels[2]));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(bytes) : "r"(levels[1]), "r"(levels[0]));
#else
  for (int at = 0; at < 4; ++at) bytes |= static_cast<uint32_t>(clamp_to(levels[at], 0, 255)) << 8 * at;
#endif
  return bytes;
}

// The decoded blocks of one component.
struct Plane {
  // In blocks.
  Rect blocks;
  uint8_t* samples;

  HR_HD int64_t pitch() const { return int64_t{blocks.width} * 8; }
  HR_HD uint32_t block_count() const { return static_cast<uint32_t>(blocks.width * blocks.height); }
};

// A grey or YCbCr file's geometry, and the blocks of it that a target needs.
struct Frame {
  int32_t width;
  int32_t height;
  // Luma blocks to an MCU, each way: 1 or 2.
  int32_t across;
  int32_t down;
  uint32_t mcus_across;
  uint32_t mcus;
  uint32_t blocks_per_mcu;
  // In zigzag order.
  uint16_t quantization[3][64];

  // 1 where only luma is wanted or there.
  int32_t plane_count;
  Plane planes[3];
  DecodeTarget target;

  // Any stage on the GPU sets this on meeting what it cannot vouch for. The CPU decoder then has the last word.
  uint32_t doubtful;
  // In pinned memory. The GPU's last stage notes there whether the target holds its pixels.
  uint8_t* verdict;
  // Its first thread block in the last two kernels, whose grids run through all of a launch's frames.
  uint32_t first_run, first_tile;

  HR_HD uint32_t luma_blocks() const { return static_cast<uint32_t>(across * down); }
  HR_HD uint32_t wanted_blocks() const {
    return planes[0].block_count() + planes[1].block_count() + planes[2].block_count();
  }

  // The rows of MCUs down to the last wanted block.
  HR_HD int32_t wanted_mcu_rows() const {
    const int32_t luma = ceil_div(planes[0].blocks.bottom(), down), chroma = planes[1].blocks.bottom();
    return luma > chroma ? luma : chroma;
  }

  // Turns an index among all wanted blocks into one within a plane, and returns which plane.
  HR_HD int32_t take_plane(uint32_t& index) const {
    int32_t plane = 0;
    while (index >= planes[plane].block_count()) index -= planes[plane++].block_count();
    return plane;
  }
};

// False for a sampling or a colour space that only libjpeg decodes. The planes get no memory yet.
bool describe_frame(const Header& header, const DecodeTarget& target, Frame& frame);

// Accepts the tables that libjpeg accepts.
bool read_code(Bytes table, bool ac, HuffmanCode& code);

}  // namespace headrace::jpeg
