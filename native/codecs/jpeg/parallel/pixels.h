#pragma once

#include "codecs/jpeg/frame.h"

namespace headrace::jpeg {

// Makes the target's pixels from the planes. A cell is 8 pixels by 2 within one luma block, so its samples come in a
// few aligned loads. The target's rows have any alignment, so cells go to a line in fast memory, and from there out in
// words.
class PixelMaker {
 public:
  static constexpr int32_t kLineCells = 16;
  // With a word to spare, which `put_line` may read.
  using Line = uint32_t[kLineCells * 6 + 1];

  HR_HD explicit PixelMaker(const Frame& image)
      : target_(image.target),
        luma_(image.planes[0]),
        chroma_(image.planes[1]),
        red_samples_(image.planes[2].samples),
        colour_(image.plane_count == 3),
        halved_across_(image.across == 2),
        halved_down_(image.down == 2),
        // The nearer of the image's edge and the decoded blocks' edge.
        last_column_(lesser(ceil_div(image.width, image.across), 8 * chroma_.blocks.right()) - 1 -
                     8 * chroma_.blocks.x),
        last_row_(lesser(ceil_div(image.height, image.down), 8 * chroma_.blocks.bottom()) - 1 - 8 * chroma_.blocks.y) {}

  HR_HD static Rect cells_of(const Rect& region) {
    return {region.x / 8, region.y / 2, (region.right() + 7) / 8 - region.x / 8,
            (region.bottom() + 1) / 2 - region.y / 2};
  }

  // Writes the cell's two rows at `place` among the cells of two lines.
  HR_HD void make_cell(int32_t cell_x, int32_t cell_y, Line* lines, int32_t place) const {
    Tints tints;
    if (!colour_) {
      HR_UNROLL_ON_GPU
      for (int at = 0; at < 16; ++at) tints[at / 8][at % 8] = 128 * kBoth << 4;
    } else if (halved_across_) {
      halved_down_ ? upsample<true, true>(cell_x, cell_y, tints) : upsample<true, false>(cell_x, cell_y, tints);
    } else {
      halved_down_ ? upsample<false, true>(cell_x, cell_y, tints) : upsample<false, false>(cell_x, cell_y, tints);
    }
    const uint8_t* samples =
        luma_.samples + (2 * cell_y - 8 * luma_.blocks.y) * luma_.pitch() + 8 * (cell_x - luma_.blocks.x);
    HR_UNROLL_ON_GPU
    for (int row = 0; row < 2; ++row) {
      const uint64_t lumas = *reinterpret_cast<const uint64_t*>(samples + row * luma_.pitch());
      if (target_.channels == 1) {
        lines[row][2 * place] = static_cast<uint32_t>(lumas);
        lines[row][2 * place + 1] = static_cast<uint32_t>(lumas >> 32);
      } else {
        convert(lumas, tints[row], lines[row] + 6 * place);
      }
    }
  }

  // Writes what the region has of row `y`, from a line that starts at `cell_x`. Lanes 0 to 31 share the work.
  HR_HD void put_line(const Line& line, int32_t cell_x, int32_t y, uint32_t lane) const {
    const Rect& region = target_.region;
    if (y < region.y || y >= region.bottom()) return;
    const int32_t first = 8 * cell_x < region.x ? region.x : 8 * cell_x;
    const auto from = static_cast<uint32_t>((first - 8 * cell_x) * target_.channels);
    const auto bytes =
        static_cast<uint32_t>((lesser(region.right(), 8 * (cell_x + kLineCells)) - first) * target_.channels);
    uint8_t* out = target_.pixels + (y - region.y) * target_.pitch() + (first - region.x) * target_.channels;

    const uint32_t head = lesser(bytes, -reinterpret_cast<uintptr_t>(out) % 4), words = (bytes - head) / 4;
    const uint32_t* source = line + (from + head) / 4;
    HR_UNROLL_ON_GPU
    for (uint32_t round = 0; round < kLineCells * 6 / 32; ++round) {
      if (const uint32_t word = 32 * round + lane; word < words) {
        const uint64_t both = uint64_t{source[word + 1]} << 32 | source[word];
        reinterpret_cast<uint32_t*>(out + head)[word] = static_cast<uint32_t>(both >> (from + head) % 4 * 8);
      }
    }
    if (const uint32_t at = lane < head ? lane : lane + 4 * words; at < bytes) {
      out[at] = reinterpret_cast<const uint8_t*>(line)[from + at];
    }
  }

 private:
  // Each pixel's blue and red chroma in sixteenths, in the lower and upper half of a word, so that one sum serves both.
  using Tints = uint32_t[2][8];
  static constexpr uint32_t kBoth = 0x10001;

  HR_HD static int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }

  // A cell's chroma samples of one row. Across a halved axis those are four, and a neighbour on each side.
  template <bool kAcross>
  HR_HD void load_chroma(int32_t x, int32_t y, uint32_t* out) const {
    const int64_t start = clamp_to(y, 0, last_row_) * chroma_.pitch();
    const uint8_t *blues = chroma_.samples + start, *reds = red_samples_ + start;
    const auto load = [&](int32_t column) {
      column = clamp_to(column, 0, last_column_);
      return blues[column] | uint32_t{reds[column]} << 16;
    };
    using Word = std::conditional_t<kAcross, uint32_t, uint64_t>;
    const Word blue = *reinterpret_cast<const Word*>(blues + x), red = *reinterpret_cast<const Word*>(reds + x);
    HR_UNROLL_ON_GPU
    for (uint32_t at = 0; at < sizeof(Word); ++at) {
      out[kAcross + at] = static_cast<uint32_t>((blue >> 8 * at & 255) | (red >> 8 * at & 255) << 16);
    }
    if (!kAcross) return;
    out[0] = load(x - 1);
    out[5] = load(x + 4);
    if (x + 3 <= last_column_) return;
    HR_UNROLL_ON_GPU
    for (int at = 1; at < 4; ++at) out[1 + at] = x + at > last_column_ ? out[5] : out[1 + at];
  }

  // A halved axis weighs the nearer sample 3 to 1 against the farther, and rounds up and down by turns, so as to have
  // no bias.
  template <bool kAcross, bool kDown>
  HR_HD void upsample(int32_t cell_x, int32_t cell_y, Tints& tints) const {
    const int32_t x = (kAcross ? 4 : 8) * cell_x - 8 * chroma_.blocks.x;
    const int32_t y = (kDown ? 1 : 2) * cell_y - 8 * chroma_.blocks.y;
    uint32_t middle[8] = {};
    if (kDown) load_chroma<kAcross>(x, y, middle);
    HR_UNROLL_ON_GPU
    for (int row = 0; row < 2; ++row) {
      uint32_t quarters[8];
      load_chroma<kAcross>(x, kDown ? y + 2 * row - 1 : y + row, quarters);
      HR_UNROLL_ON_GPU
      for (int at = 0; at < (kAcross ? 6 : 8); ++at) quarters[at] += 3 * (kDown ? middle[at] : quarters[at]);
      HR_UNROLL_ON_GPU
      for (int at = 0; at < 8; ++at) {
        const int right = at % 2, rounding = kAcross && kDown ? 8 - right : 4 + 4 * (kAcross ? right : row);
        tints[row][at] =
            (kAcross ? 3 * quarters[1 + at / 2] + quarters[at / 2 + 2 * right] : 4 * quarters[at]) + rounding * kBoth;
      }
    }
  }

  // JFIF's matrix, with 16 fractional bits.
  HR_HD static void convert(uint64_t lumas, const uint32_t* tints, uint32_t* out) {
    int32_t levels[24];
    HR_UNROLL_ON_GPU
    for (int at = 0; at < 8; ++at) {
      const auto luma = static_cast<int32_t>((lumas >> 8 * at & 255) << 16 | 32768);
      const int32_t blue = static_cast<int32_t>(tints[at] >> 4 & 255) - 128,
                    red = static_cast<int32_t>(tints[at] >> 20) - 128;
      const auto with = [&](int32_t tint) { return (luma + tint) >> 16; };
      levels[3 * at] = with(91881 * red);
      levels[3 * at + 1] = with(-22554 * blue - 46802 * red);
      levels[3 * at + 2] = with(116130 * blue);
    }
    HR_UNROLL_ON_GPU
    for (int word = 0; word < 6; ++word) out[word] = clamped_bytes(levels + 4 * word);
  }

  const DecodeTarget target_;
  const Plane luma_;
  const Plane chroma_;
  const uint8_t* const red_samples_;
  const bool colour_;
  const bool halved_across_;
  const bool halved_down_;
  const int32_t last_column_;
  const int32_t last_row_;
};

}  // namespace headrace::jpeg
