#pragma once

#include "ops/row_kernel.h"

namespace headrace::experimental {

inline constexpr int kLevels = 256;

// Images of interleaved channels, each of which has a histogram and a table of kLevels entries.
struct Planes {
  const uint8_t* in;
  int64_t planes, pixels, channels;
  uint32_t* counts;
  uint8_t* tables;
};

// Fills `counts`.
void count_levels_on_gpu(std::span<const Planes> batch, GpuContext& gpu);

// An index is a histogram, which it turns into a table as OpenCV's equalizeHist does.
struct Tabulating {
  HR_HD int64_t count() const { return image.planes * image.channels; }

  HR_HD void operator()(int64_t index) const {
    const uint32_t* counts = image.counts + index * kLevels;
    uint8_t* table = image.tables + index * kLevels;
    int darkest = 0;
    while (darkest < kLevels - 1 && counts[darkest] == 0) ++darkest;
    const int64_t others = image.pixels - counts[darkest];
    table[darkest] = others == 0 ? static_cast<uint8_t>(darkest) : 0;
    if (others == 0) return;
    const float scale = 255.f / static_cast<float>(others);
    uint32_t sum = 0;
    for (int level = darkest + 1; level < kLevels; ++level) {
      sum += counts[level];
      table[level] = static_cast<uint8_t>(rintf(static_cast<float>(sum) * scale));
    }
  }

  Planes image;
};

// An index is a few pixels of a plane.
struct LookingUp {
  HR_HD int64_t runs() const { return ceil_div(image.pixels, run); }
  HR_HD int64_t count() const { return image.planes * runs(); }

  HR_HD void operator()(int64_t index) const {
    const int64_t plane = image.planes == 1 ? 0 : index / runs(), first = (index - plane * runs()) * run;
    const int64_t step = image.channels, start = (plane * image.pixels + first) * step;
    const int64_t end = start + std::min(run, image.pixels - first) * step;
    for (int64_t channel = 0; channel < step; ++channel) {
      const uint8_t* table = image.tables + (plane * step + channel) * kLevels;
      for (int64_t at = start + channel; at < end; at += step) out[at] = table[image.in[at]];
    }
  }

  Planes image;
  uint8_t* out;
  int64_t run;
};

enum class Border : int32_t { kReflect101, kReflect1001, kWrap, kClamp, kConstant };

// Correlates volumes of interleaved channels. An image is a volume of depth 1. Extents are depth, height and width.
struct Correlating {
  int64_t rows, width;
  FloatView in, out, weights;
  // One number, or no data for 0.
  FloatView fill;
  int64_t in_extents[3], out_extents[3], taps[3], anchor[3];
  int64_t channels;
  // How many volumes in turn share one set of weights.
  int64_t volumes_a_filter;
  Border border;

  // -1 stands for the fill.
  HR_HD int64_t inside(int64_t at, int64_t extent) const {
    if (at >= 0 && at < extent) return at;
    if (border == Border::kReflect101) return mirrored_index(at, extent);
    if (border == Border::kClamp) return at < 0 ? 0 : extent - 1;
    if (border == Border::kConstant) return -1;
    const int64_t period = border == Border::kWrap ? extent : 2 * extent, wrapped = (at % period + period) % period;
    return wrapped < extent ? wrapped : period - 1 - wrapped;
  }

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t slice = row / out_extents[1], volume = slice / out_extents[0];
    const int64_t y = row - slice * out_extents[1], z = slice - volume * out_extents[0];
    const int64_t in_width = in_extents[2] * channels;
    const float outside = fill.data ? FloatView::at(fill, 0) : 0;
    int64_t tap = volume / volumes_a_filter * taps[0] * taps[1] * taps[2];
    float sums[kMost];
    for (int index = 0; index < count; ++index) sums[index] = 0;
    for (int64_t dz = 0; dz < taps[0]; ++dz) {
      for (int64_t dy = 0; dy < taps[1]; ++dy) {
        const int64_t from_z = inside(z + dz - anchor[0], in_extents[0]),
                      from_y = inside(y + dy - anchor[1], in_extents[1]);
        const int64_t line = ((volume * in_extents[0] + from_z) * in_extents[1] + from_y) * in_width;
        for (int64_t dx = 0; dx < taps[2]; ++dx) {
          float weight;
          weights.load(tap++, 1, &weight);
          // In pieces that are contiguous in the input.
          for (int done = 0; done < count;) {
            int64_t at = first + done + (dx - anchor[2]) * channels, room = in_width - at;
            if (at < 0 || at >= in_width) {
              const int64_t x = (at + anchor[2] * channels) / channels - anchor[2], channel = at - x * channels;
              at = inside(x, in_extents[2]) * channels + channel;
              room = channels - channel;
            }
            const int length = kMost > 1 && room < count - done ? static_cast<int>(room) : count - done;
            float* to = sums + done;
            if (at < 0 || from_y < 0 || from_z < 0) {
              for (int index = 0; index < length; ++index) to[index] += weight * outside;
            } else {
              in.read(line + at, length, [=](int index, float value) { to[index] += weight * value; });
            }
            done += length;
          }
        }
      }
    }
    out.store(row * width + first, count, sums);
  }
};

// Gives the jobs that it leaves to the kernel above: those on volumes, or with large filters.
std::vector<Correlating> correlate_images_on_gpu(std::span<const Correlating> batch, GpuContext& gpu);

}  // namespace headrace::experimental
