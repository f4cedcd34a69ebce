#pragma once

#include "ops/resize/pillow_tasks.h"

// The GPU's two passes over uint8 images of 1 or 3 channels. They load whole words, and between them a pixel is a word.
namespace headrace {

template <class Word>
HR_HD Word read_only(const Word* word) {
#ifdef __CUDA_ARCH__
  return __ldg(word);
#else
  return *word;
#endif
}

// An index takes one output column of kRows source rows, which share its weights.
struct PillowAcross {
  static constexpr int kRows = 4;

  PillowAcross(const ResampleTask& task, const PillowTable& table, uint32_t* between)
      : source(task.source),
        planes(task.planes),
        stride(task.stride[1]),
        firsts(table.firsts),
        weights(static_cast<const int32_t*>(table.weights)),
        target(between),
        row_length(static_cast<uint32_t>(task.source_row_length())),
        rows(task.source_count[1]),
        width(task.count[2]),
        slots(table.slots),
        channels(task.channels) {}

  const std::byte* source;
  PlaneOffsets planes;
  int64_t stride;
  const int32_t* firsts;
  const int32_t* weights;
  uint32_t* target;
  uint32_t row_length, rows, width, slots, channels;

  HR_HD uint32_t groups() const { return ceil_div<uint32_t>(rows, kRows); }
  HR_HD int64_t count() const { return planes.count() * groups() * width; }
  HR_HD void operator()(int64_t index) const {
    channels == 3 ? blend<3>(static_cast<uint32_t>(index)) : blend<1>(static_cast<uint32_t>(index));
  }

  // Four bytes at a time from any address. It repeats the word that holds `last` rather than pass it.
  struct Reader {
    const uint32_t* words;
    uint32_t shift, room, held;

    HR_HD void open(const std::byte* first, const std::byte* last) {
      const auto skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(first) & 3);
      words = reinterpret_cast<const uint32_t*>(first - skew);
      shift = 8 * skew;
      room = (static_cast<uint32_t>(last - first) + skew) / 4;
      held = read_only(words);
    }

    // `turn` counts up from 1.
    HR_HD uint32_t next(uint32_t turn) {
      const uint32_t low = held;
      held = read_only(words + (turn < room ? turn : room));
      return static_cast<uint32_t>((uint64_t{held} << 32 | low) >> (shift & 31));
    }
  };

  template <int kChannels>
  HR_HD void blend(uint32_t index) const {
    const uint32_t group = index / width, x = index - group * width;
    const uint32_t plane = group / groups(), top = (group - plane * groups()) * kRows;
    const std::byte* corner = source + planes.of(plane);
    const int32_t left = read_only(firsts + x) * kChannels;
    Reader readers[kRows];
    HR_UNROLL_ON_GPU
    for (uint32_t row = 0; row < kRows; ++row) {
      const std::byte* start = corner + (top + row < rows ? top + row : top) * stride;
      readers[row].open(start + left, start + row_length - 1);
    }

    int32_t sums[kRows][kChannels] = {};
    for (uint32_t slot = 0; slot < slots; slot += 4) {
      int32_t factors[4];
      HR_UNROLL_ON_GPU
      for (uint32_t tap = 0; tap < 4; ++tap) factors[tap] = read_only(weights + (slot + tap) * width + x);
      HR_UNROLL_ON_GPU
      for (int row = 0; row < kRows; ++row) {
        uint32_t four = 0;
        HR_UNROLL_ON_GPU
        for (int byte = 0; byte < 4 * kChannels; ++byte) {
          if (byte % 4 == 0) four = readers[row].next(slot / 4 * kChannels + byte / 4 + 1);
          sums[row][byte % kChannels] += factors[byte / kChannels] * static_cast<int32_t>(four >> byte % 4 * 8 & 0xff);
        }
      }
    }

    HR_UNROLL_ON_GPU
    for (uint32_t row = 0; row < kRows; ++row) {
      uint32_t pixel = 0;
      HR_UNROLL_ON_GPU
      for (int channel = 0; channel < kChannels; ++channel) {
        pixel |= uint32_t{pillow_byte(sums[row][channel] + kPillowHalf)} << 8 * channel;
      }
      if (top + row < rows) target[(plane * rows + top + row) * width + x] = pixel;
    }
  }
};

// An index takes one output pixel.
struct PillowDown {
  PillowDown(const ResampleTask& task, const PillowTable& table, const uint32_t* between)
      : source(between),
        firsts(table.firsts),
        weights(static_cast<const int32_t*>(table.weights)),
        target(reinterpret_cast<uint8_t*>(task.target)),
        lines(static_cast<uint32_t>(task.rows())),
        source_rows(task.source_count[1]),
        height(task.count[1]),
        width(task.count[2]),
        taps(table.filter.taps),
        channels(task.channels) {}

  const uint32_t* source;
  const int32_t* firsts;
  const int32_t* weights;
  uint8_t* target;
  uint32_t lines, source_rows, height, width, taps, channels;

  HR_HD int64_t count() const { return int64_t{lines} * width; }

  HR_HD void operator()(int64_t index) const {
    const uint32_t line = static_cast<uint32_t>(index) / width, x = static_cast<uint32_t>(index) - line * width;
    const uint32_t plane = line / height, y = line - plane * height;
    const uint32_t* window = source + (plane * source_rows + read_only(firsts + y)) * width + x;
    int32_t red = kPillowHalf, green = kPillowHalf, blue = kPillowHalf;
    for (uint32_t tap = 0; tap < taps; ++tap) {
      const int32_t weight = read_only(weights + tap * height + y);
      const auto pixel = static_cast<int32_t>(read_only(window + tap * width));
      red += weight * (pixel & 0xff), green += weight * (pixel >> 8 & 0xff), blue += weight * (pixel >> 16);
    }
    uint8_t* pixel = target + index * channels;
    pixel[0] = pillow_byte(red);
    if (channels == 3) pixel[1] = pillow_byte(green), pixel[2] = pillow_byte(blue);
  }
};

}  // namespace headrace
