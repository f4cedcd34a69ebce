#include <bit>

#include "ops/rotate/warp_kernels.h"

namespace headrace {
namespace {

// A tile of the output reads a compact part of the input at any angle, which stays in the cache.
constexpr int64_t kTileWidth = 32, kTileHeight = 128;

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

bool copy_tile(const Warp& warp, const Tile& tile) {
  const std::optional<int64_t> across = byte_step(warp, 0), down = byte_step(warp, 1);
  const std::optional<int64_t> start = interior_start(warp, tile, 0);
  if (!across || !down || !start) return false;
  const int64_t bytes = warp.channels * warp.element_bytes, pitch = warp.extents[0] * bytes;
  const std::byte* from = warp.input + *start * warp.element_bytes;
  std::byte* to = warp.output + warp.destination(tile.frame, tile.x, tile.y, tile.z) * warp.element_bytes;
  const auto copy = bytes == 1    ? copy_row<1>
                    : bytes == 2  ? copy_row<2>
                    : bytes == 3  ? copy_row<3>
                    : bytes == 4  ? copy_row<4>
                    : bytes == 12 ? copy_row<12>
                                  : copy_row<0>;
  for (int64_t row = 0; row < tile.height; ++row)
    copy(from + row * *down, *across, to + row * pitch, tile.width, bytes);
  return true;
}

// The four neighbours of each pixel in a tile's row, with a channel in each byte, and where it lies between them.
struct Neighbours {
  alignas(64) uint32_t top_left[kTileWidth], top_right[kTileWidth], bottom_left[kTileWidth], bottom_right[kTileWidth];
};

uint32_t edge_word(const Warp& warp, int64_t pixel) {
  if (pixel < 0) return static_cast<uint32_t>(warp.fill_element[0]) * 0x01010101u;
  if (warp.input_end - warp.input >= pixel + 4) return word_at(warp.input + pixel);
  uint32_t word = 0;
  memcpy(&word, warp.input + pixel, static_cast<size_t>(warp.channels));
  return word;
}

void gather(const Warp& warp, const Tile& tile, int64_t y, bool interior, Neighbours& __restrict found) {
  int64_t u = warp.map.at(0, tile.x, y, 0), v = warp.map.at(1, tile.x, y, 0);
  const int64_t du = warp.map.steps[0][0], dv = warp.map.steps[0][1], right = warp.strides[0], down = warp.strides[1];
  const std::byte* frame = warp.input + tile.frame * warp.frame_stride;
  if (interior) {
    for (int64_t x = 0; x < tile.width; ++x, u += du, v += dv) {
      const std::byte* pixel = frame + (v >> 32) * down + (u >> 32) * right;
      found.top_left[x] = word_at(pixel);
      found.top_right[x] = word_at(pixel + right);
      found.bottom_left[x] = word_at(pixel + down);
      found.bottom_right[x] = word_at(pixel + down + right);
    }
    return;
  }
  for (int64_t x = 0; x < tile.width; ++x, u += du, v += dv) {
    found.top_left[x] = edge_word(warp, warp.locate(tile.frame, u >> 32, v >> 32, 0));
    found.top_right[x] = edge_word(warp, warp.locate(tile.frame, (u >> 32) + 1, v >> 32, 0));
    found.bottom_left[x] = edge_word(warp, warp.locate(tile.frame, u >> 32, (v >> 32) + 1, 0));
    found.bottom_right[x] = edge_word(warp, warp.locate(tile.frame, (u >> 32) + 1, (v >> 32) + 1, 0));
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
    gather(warp, tile, y, interior, found);
    const auto low = [](int64_t position) { return static_cast<uint32_t>(position); };
    blend_row<kChannels>(found,
                         {low(warp.map.at(0, tile.x, y, 0)), low(warp.map.at(1, tile.x, y, 0)),
                          low(warp.map.steps[0][0]), low(warp.map.steps[0][1])},
                         pixels);
    copy_row<kChannels>(reinterpret_cast<const std::byte*>(pixels), 4,
                        warp.output + warp.destination(tile.frame, tile.x, y, 0), tile.width, kChannels);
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
  const int64_t columns = ceil_div(warp.extents[0], kTileWidth), rows = ceil_div(warp.extents[1], kTileHeight);
  const int64_t tile_bytes = std::min(warp.extents[0], kTileWidth) * std::min(warp.extents[1], kTileHeight) *
                             warp.channels * warp.element_bytes;
  const int64_t tiles = warp.frames * warp.extents[2] * rows * columns;
  cpu.for_ranges(tiles, tile_bytes * (warp.copies() ? 2 : 8), [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      const int64_t x = index % columns * kTileWidth, y = index / columns % rows * kTileHeight,
                    plane = index / columns / rows;
      compute_tile(warp, {plane / warp.extents[2], x, y, plane % warp.extents[2],
                          std::min(kTileWidth, warp.extents[0] - x), std::min(kTileHeight, warp.extents[1] - y)});
    }
  });
}

}  // namespace headrace
