#include <bit>

#include "ops/warp/warp_kernels.h"

namespace headrace {
namespace {

// A tile of the output reads a compact part of the input at any angle, which stays in the cache.
constexpr int64_t kTileWidth = 64, kTileHeight = 64;
// Where rows are copied from rows, both sides stream best in long runs.
constexpr int64_t kStripWidth = 1024, kStripHeight = 4;

struct Tile {
  int64_t frame, x, y, z, width, height;
};

static_assert(std::endian::native == std::endian::little, "a word's low byte is taken as a pixel's first channel");

uint32_t word_at(const std::byte* from) {
  uint32_t word;
  memcpy(&word, from, sizeof word);
  return word;
}

// The element at which the tile's first pixel is read, if all its reads are inside the input, with `margin`
// pixels to the right and below, and a word can be read at each.
std::optional<int64_t> interior_start(const Warp& warp, const Tile& tile, int64_t margin) {
  int64_t start = warp.frame_stride * tile.frame, end = start;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t corner = warp.map.at(axis, tile.x, tile.y, tile.z);
    const int64_t across = warp.map.steps[0][axis] * (tile.width - 1),
                  down = warp.map.steps[1][axis] * (tile.height - 1);
    const int64_t low = (corner + std::min<int64_t>(across, 0) + std::min<int64_t>(down, 0)) >> 32;
    const int64_t high =
        ((corner + std::max<int64_t>(across, 0) + std::max<int64_t>(down, 0)) >> 32) + (axis < 2 ? margin : 0);
    if (low < 0 || high >= warp.input_extents[axis]) return std::nullopt;
    start += (corner >> 32) * warp.strides[axis];
    end += high * warp.strides[axis];
  }
  if (end * warp.element_bytes + 4 > warp.input_end - warp.input) return std::nullopt;
  return start;
}

// The bytes between the sources of neighbours along an output axis, where that is the same everywhere.
std::optional<int64_t> byte_step(const Warp& warp, int along) {
  int64_t step = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (warp.map.steps[along][axis] % PixelMap::kOne != 0) return std::nullopt;
    step += (warp.map.steps[along][axis] >> 32) * warp.strides[axis];
  }
  return step * warp.element_bytes;
}

// kBytes is the pixel's size, or 0 for any.
template <int kBytes>
void copy_row(const std::byte* from, int64_t step, std::byte* to, int64_t width, int64_t pixel_bytes) {
  const int64_t bytes = kBytes ? kBytes : pixel_bytes;
  // Three bytes move fastest as four, the last of which the next pixel overwrites.
  const auto moved = static_cast<size_t>(kBytes == 3 ? 4 : bytes);
#pragma GCC unroll 8
  for (int64_t x = 0; x < width - 1; ++x, from += step, to += bytes) memcpy(to, from, moved);
  memcpy(to, from, static_cast<size_t>(bytes));
}

auto row_copier(int64_t pixel_bytes) -> decltype(&copy_row<0>) {
  switch (pixel_bytes) {
    case 1:
      return copy_row<1>;
    case 2:
      return copy_row<2>;
    case 3:
      return copy_row<3>;
    case 4:
      return copy_row<4>;
    case 12:
      return copy_row<12>;
    default:
      return copy_row<0>;
  }
}

// The range may lie outside the array: a prefetch never faults.
void prefetch(const std::byte* base, int64_t offset, int64_t bytes) {
  constexpr int64_t kCacheLine = 64;
  for (int64_t at = offset; at < offset + bytes + kCacheLine - 1; at += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(at)), 0,
                       2);
  }
}

bool copy_tile(const Warp& warp, const Tile& tile) {
  const std::optional<int64_t> across = byte_step(warp, 0), down = byte_step(warp, 1);
  const std::optional<int64_t> start = interior_start(warp, tile, 0);
  if (!across || !down || !start) return false;
  const int64_t bytes = warp.channels * warp.element_bytes, pitch = warp.extents[0] * bytes;
  const std::byte* from = warp.input + *start * warp.element_bytes;
  std::byte* to = warp.output + warp.destination(tile.frame, tile.x, tile.y, tile.z) * warp.element_bytes;
  const auto copy = row_copier(bytes);
  const bool transposes = std::abs(*down) == bytes;
  const int64_t run = tile.height * bytes, run_start = *down < 0 ? bytes - run : 0;
  for (int64_t row = 0; row < tile.height; ++row) {
    if (transposes) {
      // The next tile's share of one input row and of one output row: the hardware foresees neither.
      prefetch(from, (kTileWidth + row) * *across + run_start, run);
      prefetch(to, row * pitch + kTileWidth * bytes, kTileWidth * bytes);
    }
    if (*across == bytes) {
      memcpy(to + row * pitch, from + row * *down, static_cast<size_t>(tile.width * bytes));
    } else {
      copy(from + row * *down, *across, to + row * pitch, tile.width, bytes);
    }
  }
  return true;
}

// The four neighbours of each pixel in a tile's row, with a channel in each byte.
struct Neighbours {
  alignas(64) uint32_t top_left[kTileWidth], top_right[kTileWidth], bottom_left[kTileWidth], bottom_right[kTileWidth];
};

uint32_t short_word_at(const std::byte* from, int64_t bytes) {
  uint32_t word = 0;
  for (int64_t byte = 0; byte < bytes; ++byte) word |= static_cast<uint32_t>(from[byte]) << 8 * byte;
  return word;
}

void gather(const Warp& warp, const Tile& tile, int64_t y, bool interior, Neighbours& __restrict found) {
  int64_t u = warp.map.at(0, tile.x, y, 0), v = warp.map.at(1, tile.x, y, 0);
  const int64_t du = warp.map.steps[0][0], dv = warp.map.steps[0][1], right = warp.strides[0], down = warp.strides[1];
  const std::byte* frame = warp.input + tile.frame * warp.frame_stride;
  if (interior) {
    // From a pixel's source to that of the same pixel in the next tile.
    constexpr int64_t kPixelATile = PixelMap::kOne / kTileWidth;
    const int64_t ahead = dv / kPixelATile * down + du / kPixelATile * right;
    for (int64_t x = 0; x < tile.width; ++x, u += du, v += dv) {
      const std::byte* pixel = frame + (v >> 32) * down + (u >> 32) * right;
      if (x % 8 == 0) prefetch(pixel, ahead, 1);
      found.top_left[x] = word_at(pixel);
      found.top_right[x] = word_at(pixel + right);
      found.bottom_left[x] = word_at(pixel + down);
      found.bottom_right[x] = word_at(pixel + down + right);
    }
    return;
  }
  const int64_t last_column = warp.input_extents[0] - 1, last_row = warp.input_extents[1] - 1;
  const int64_t last_word = warp.input_end - frame - 4;
  const uint32_t fill = static_cast<uint32_t>(warp.fill_element[0]) * 0x01010101u;
  const auto word = [&, fills = warp.fills, channels = warp.channels](int64_t x, int64_t row) {
    const int64_t inner_x = std::clamp<int64_t>(x, 0, last_column), inner_row = std::clamp<int64_t>(row, 0, last_row);
    if (fills && (inner_x != x || inner_row != row)) return fill;
    const int64_t at = inner_row * down + inner_x * right;
    return at <= last_word ? word_at(frame + at) : short_word_at(frame + at, channels);
  };
  for (int64_t x = 0; x < tile.width; ++x, u += du, v += dv) {
    found.top_left[x] = word(u >> 32, v >> 32);
    found.top_right[x] = word((u >> 32) + 1, v >> 32);
    found.bottom_left[x] = word(u >> 32, (v >> 32) + 1);
    found.bottom_right[x] = word((u >> 32) + 1, (v >> 32) + 1);
  }
}

// A position's fraction is its low word, so it moves by wrapping addition.
struct Fractions {
  uint32_t u, v, du, dv;
};

template <int kChannels>
HR_VECTOR_CLONES void blend_row(const Neighbours& found, Fractions at, uint32_t* __restrict pixels) {
  for (uint32_t x = 0; x < kTileWidth; ++x) {
    const uint32_t right = byte_weight(at.u + x * at.du), down = byte_weight(at.v + x * at.dv);
    uint32_t pixel = 0;
    for (int shift = 0; shift < 8 * kChannels; shift += 8) {
      pixel |= blend_bytes(found.top_left[x] >> shift & 255, found.top_right[x] >> shift & 255,
                           found.bottom_left[x] >> shift & 255, found.bottom_right[x] >> shift & 255, right, down)
               << shift;
    }
    pixels[x] = pixel;
  }
}

template <int kChannels>
void blend_tile_of(const Warp& warp, const Tile& tile) {
  const bool interior = interior_start(warp, tile, 1).has_value();
  Neighbours found{};
  uint32_t pixels[kTileWidth];
  for (int64_t y = tile.y; y < tile.y + tile.height; ++y) {
    std::byte* row = warp.output + warp.destination(tile.frame, tile.x, y, 0);
    prefetch(row, kTileWidth * kChannels, kTileWidth * kChannels);
    gather(warp, tile, y, interior, found);
    const auto low = [](int64_t position) { return static_cast<uint32_t>(position); };
    blend_row<kChannels>(found,
                         {low(warp.map.at(0, tile.x, y, 0)), low(warp.map.at(1, tile.x, y, 0)),
                          low(warp.map.steps[0][0]), low(warp.map.steps[0][1])},
                         pixels);
    copy_row<kChannels>(reinterpret_cast<const std::byte*>(pixels), 4, row, tile.width, kChannels);
  }
}

bool blend_tile(const Warp& warp, const Tile& tile) {
  const bool is_image = warp.strides[2] == 0;
  if (!is_image || warp.channels > 4 || !warp.converts(DType::kUInt8, DType::kUInt8)) return false;
  constexpr std::array kByChannels = {blend_tile_of<1>, blend_tile_of<2>, blend_tile_of<3>, blend_tile_of<4>};
  kByChannels[static_cast<size_t>(warp.channels - 1)](warp, tile);
  return true;
}

void compute_tile(const Warp& warp, const Tile& tile) {
  if (warp.copies() ? copy_tile(warp, tile) : blend_tile(warp, tile)) return;
  visit_sampler(warp, [&](auto sampler) {
    for (int64_t y = tile.y; y < tile.y + tile.height; ++y) {
      for (int64_t x = tile.x; x < tile.x + tile.width; ++x) sampler.compute(warp, tile.frame, x, y, tile.z);
    }
  });
}

}  // namespace

void warp_on_cpu(const Warp& warp, CpuContext& cpu) {
  const bool copies_rows = warp.copies() && warp.map.steps[0][1] == 0 && warp.map.steps[0][2] == 0;
  const int64_t width = copies_rows ? kStripWidth : kTileWidth, height = copies_rows ? kStripHeight : kTileHeight;
  const int64_t columns = ceil_div(warp.extents[0], width), rows = ceil_div(warp.extents[1], height);
  const int64_t tile_bytes =
      std::min(warp.extents[0], width) * std::min(warp.extents[1], height) * warp.channels * warp.element_bytes;
  const int64_t tiles = warp.frames * warp.extents[2] * rows * columns;
  cpu.for_ranges(tiles, tile_bytes * (warp.copies() ? 2 : 8), [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      const int64_t x = index % columns * width, y = index / columns % rows * height, plane = index / columns / rows;
      compute_tile(warp, {plane / warp.extents[2], x, y, plane % warp.extents[2], std::min(width, warp.extents[0] - x),
                          std::min(height, warp.extents[1] - y)});
    }
  });
}

}  // namespace headrace
