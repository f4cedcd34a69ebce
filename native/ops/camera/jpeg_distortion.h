#pragma once

#include "codecs/jpeg/parallel/blocks.h"
#include "ops/row_kernel.h"

// What a JPEG at 4:2:0 loses of an image, in libjpeg's integer arithmetic. The entropy coding loses nothing, and is
// left out. A cell is a chroma sample with its luma.
namespace headrace::camera {

// The three planes of some frames. Their rows are padded to whole blocks, and the luma has an even number of them.
struct YccPlanes {
  HR_HD int64_t cells_down() const { return (height + 1) / 2; }
  HR_HD int64_t cells_across() const { return (width + 1) / 2; }
  HR_HD int64_t chroma_pitch() const { return round_up<int64_t>(cells_across(), 8); }
  HR_HD int64_t chroma_bytes() const { return frames * cells_down() * chroma_pitch(); }
  HR_HD uint8_t* blue() const { return luma + 4 * chroma_bytes(); }
  HR_HD uint8_t* red() const { return luma + 5 * chroma_bytes(); }

  uint8_t* luma;
  int64_t frames, height, width;
};

// Fills the planes from RGB, and repeats the last column. A row is of cells.
struct Subsampling {
  int64_t rows, width;
  const uint8_t* in;
  YccPlanes planes;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t frame = row / planes.cells_down(), top = 2 * (row - frame * planes.cells_down());
    int32_t blues[2 * kMost], reds[2 * kMost];
    for (int at = 0; at < 2 * count; ++at) blues[at] = reds[at] = 0;
    for (int line = 0; line < 2; ++line) {
      const uint8_t* pixels = in + (frame * planes.height + std::min(top + line, planes.height - 1)) * planes.width * 3;
      uint8_t* __restrict lumas = planes.luma + (2 * row + line) * 2 * width + 2 * first;
      const auto split = [&](int at, const uint8_t* pixel) {
        const int32_t red = pixel[0], green = pixel[1], blue = pixel[2];
        constexpr int32_t kGrey = (128 << 16) + 32767;
        lumas[at] = static_cast<uint8_t>((19595 * red + 38470 * green + 7471 * blue + 32768) >> 16);
        blues[at] += (32768 * blue - 11059 * red - 21709 * green + kGrey) >> 16;
        reds[at] += (32768 * red - 27439 * green - 5329 * blue + kGrey) >> 16;
      };
      // The CPU vectorizes the pixels that lie inside.
      const int inside = kMost > 1 ? static_cast<int>(clamp_to<int64_t>(planes.width - 2 * first, 0, 2 * count)) : 0;
      HR_INDEPENDENT
      for (int at = 0; at < inside; ++at) split(at, pixels + 6 * first + 3 * at);
      for (int at = inside; at < 2 * count; ++at) split(at, pixels + 3 * std::min(2 * first + at, planes.width - 1));
    }
    uint8_t *blue = planes.blue() + row * width + first, *red = planes.red() + row * width + first;
    HR_INDEPENDENT
    for (int at = 0; at < count; ++at) {
      const int32_t bias = 1 + ((static_cast<int32_t>(first) + at) & 1);
      blue[at] = static_cast<uint8_t>((blues[2 * at] + blues[2 * at + 1] + bias) >> 2);
      red[at] = static_cast<uint8_t>((reds[2 * at] + reds[2 * at + 1] + bias) >> 2);
    }
  }
};

// The counterpart of jpeg::inverse_dct. Two passes with shifts of 11 and 15 give eight times the coefficients.
template <int kStride, int kShift>
HR_HD void forward_dct(int32_t* v) {
  const int32_t s0 = v[0] + v[7 * kStride], s1 = v[kStride] + v[6 * kStride];
  const int32_t s2 = v[2 * kStride] + v[5 * kStride], s3 = v[3 * kStride] + v[4 * kStride];
  const int32_t d0 = v[0] - v[7 * kStride], d1 = v[kStride] - v[6 * kStride];
  const int32_t d2 = v[2 * kStride] - v[5 * kStride], d3 = v[3 * kStride] - v[4 * kStride];
  const auto put = [&](int index, int32_t value) { v[index * kStride] = (value + (1 << (kShift - 1))) >> kShift; };
  put(0, (s0 + s3 + s1 + s2) * 8192), put(4, (s0 + s3 - s1 - s2) * 8192);
  put(2, (s0 - s3) * 10703 + (s1 - s2) * 4433), put(6, (s0 - s3) * 4433 - (s1 - s2) * 10704);
  const int32_t first = (d0 + d2) * 6437 + (d1 + d3) * 9633, second = (d0 + d2) * 9633 - (d1 + d3) * 6436;
  const int32_t ends = (d0 + d3) * 7373, middles = (d1 + d2) * 20995;
  put(1, d0 * 12299 - ends + first), put(3, d1 * 25172 - middles + second);
  put(5, d2 * 16819 - middles + first), put(7, d3 * 2446 - ends + second);
}

// Quantizes the blocks of some planes in place, as if their last rows were repeated. A row is of blocks.
struct Quantizing {
  int64_t rows, width;
  uint8_t* samples;
  int64_t height, pitch;
  int32_t steps[64];
  // One over eight steps.
  float shares[64];

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    // The CPU takes neighbouring blocks through the transforms side by side.
    constexpr int kLanes = kMost > 1 ? 16 : 1;
    const int64_t bands = ceil_div<int64_t>(height, 8), plane = row / bands, top = 8 * (row - plane * bands);
    uint8_t* start = samples + (plane * height + top) * pitch + 8 * first;
    const int last_line = static_cast<int>(std::min<int64_t>(height - top, 8)) - 1;
    for (int done = 0; done < count; done += kLanes)
      round_trip<kLanes>(start + 8 * done, last_line, count - done < kLanes ? count - done : kLanes);
  }

  template <int kLanes>
  HR_HD void round_trip(uint8_t* start, int last_line, int blocks) const {
    int32_t values[64 * kLanes];
    uint32_t words[2 * kLanes] = {};
    const auto each = [&](int places, auto visit) {
      HR_UNROLL_ON_GPU
      for (int place = 0; place < places; ++place) {
        for (int lane = 0; lane < kLanes; ++lane) visit(place, lane);
      }
    };
    HR_UNROLL_ON_GPU
    for (int y = 0; y < 8; ++y) {
      const auto* line = reinterpret_cast<const uint32_t*>(start + std::min(y, last_line) * pitch);
      for (int word = 0; word < 2 * blocks; ++word) words[word] = line[word];
      each(4, [&](int x, int lane) {
        int32_t* value = values + (8 * y + x) * kLanes + lane;
        value[0] = static_cast<int32_t>(words[2 * lane] >> 8 * x & 255) - 128;
        value[4 * kLanes] = static_cast<int32_t>(words[2 * lane + 1] >> 8 * x & 255) - 128;
      });
    }
    each(8, [&](int y, int lane) { forward_dct<kLanes, 11>(values + 8 * y * kLanes + lane); });
    each(8, [&](int x, int lane) { forward_dct<8 * kLanes, 15>(values + x * kLanes + lane); });
    each(64, [&](int at, int lane) {
      int32_t& value = values[at * kLanes + lane];
      // The half keeps the product clear of whole numbers, so it truncates as a division would.
      const float rounded = static_cast<float>(std::abs(value) + 4 * steps[at]) + 0.5f;
      value = static_cast<int32_t>(rounded * shares[at]) * (value < 0 ? -steps[at] : steps[at]);
    });
    each(8, [&](int x, int lane) { jpeg::inverse_dct<8 * kLanes, 11>(values + x * kLanes + lane); });
    each(8, [&](int y, int lane) { jpeg::inverse_dct<kLanes, 18, 128>(values + 8 * y * kLanes + lane); });
    HR_UNROLL_ON_GPU
    for (int y = 0; y < 8; ++y) {
      each(1, [&](int, int lane) {
        const auto level = [&](int x) {
          return static_cast<uint32_t>(clamp_to(values[(8 * y + x) * kLanes + lane], 0, 255)) << x % 4 * 8;
        };
        words[2 * lane] = level(0) | level(1) | level(2) | level(3);
        words[2 * lane + 1] = level(4) | level(5) | level(6) | level(7);
      });
      if (y > last_line) break;
      for (int word = 0; word < 2 * blocks; ++word) reinterpret_cast<uint32_t*>(start + y * pitch)[word] = words[word];
    }
  }
};

// Makes RGB of the planes, weighing the nearer chroma 3 to 1 against the farther. A row is of pixels, in pairs.
struct Upsampling {
  int64_t rows, width;
  YccPlanes planes;
  uint8_t* out;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t frame = row / planes.height, y = row - frame * planes.height;
    int32_t blues[2 * kMost], reds[2 * kMost];
    widen<kMost>(planes.blue(), frame, y, first, count, blues);
    widen<kMost>(planes.red(), frame, y, first, count, reds);
    const uint8_t* lumas = planes.luma + (frame * 2 * planes.cells_down() + y) * 2 * planes.chroma_pitch() + 2 * first;
    uint8_t* pixels = out + (row * planes.width + 2 * first) * 3;
    const auto join = [&](int at) {
      const int32_t luma = lumas[at] << 16 | 32768, blue = blues[at] - 128, red = reds[at] - 128;
      const auto with = [&](int32_t tint) { return static_cast<uint8_t>(clamp_to((luma + tint) >> 16, 0, 255)); };
      pixels[3 * at] = with(91881 * red);
      pixels[3 * at + 1] = with(-22554 * blue - 46802 * red);
      pixels[3 * at + 2] = with(116130 * blue);
    };
    HR_INDEPENDENT
    for (int at = 0; at < 2 * count - 1; ++at) join(at);
    if (2 * (first + count) <= planes.width) join(2 * count - 1);
  }

  template <int kMost>
  HR_HD void widen(const uint8_t* plane, int64_t frame, int64_t y, int64_t first, int count, int32_t* levels) const {
    // libjpeg only repeats the samples of so narrow a plane.
    const bool blends = width > 2;
    const int64_t other = blends ? clamp_to<int64_t>(y / 2 + y % 2 * 2 - 1, 0, planes.cells_down() - 1) : y / 2;
    const uint8_t* nearer = plane + (frame * planes.cells_down() + y / 2) * planes.chroma_pitch();
    const uint8_t* farther = nearer + (other - y / 2) * planes.chroma_pitch();
    const auto column = [&](int64_t x) { return 3 * nearer[x] + farther[x]; };
    int32_t columns[kMost + 2];
    columns[0] = column(std::max<int64_t>(first - 1, 0));
    for (int at = 0; at < count; ++at) columns[at + 1] = column(first + at);
    columns[count + 1] = column(std::min(first + count, width - 1));
    const int32_t beside = blends, own = 4 - beside;
    for (int at = 0; at < count; ++at) {
      levels[2 * at] = (own * columns[at + 1] + beside * columns[at] + 8) >> 4;
      levels[2 * at + 1] = (own * columns[at + 1] + beside * columns[at + 2] + 7) >> 4;
    }
  }
};

}  // namespace headrace::camera
