#pragma once

#include "core/portable_log.h"
#include "ops/row_kernel.h"

namespace headrace::audio {

// Turns little-endian int16, at any address, into floats from -1 to 1. Each is the mean of `mixed` neighbours.
struct WidenSamples {
  static constexpr int kOnGpu = 4;

  int64_t rows, width;
  const uint8_t* in;
  float* out;
  int mixed;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    const auto sample = [from = in + 2 * first * mixed](int at) {
      return static_cast<float>(static_cast<int16_t>(from[2 * at] | from[2 * at + 1] << 8)) * 0x1p-15f;
    };
    float values[kMost];
    if (mixed == 1) {
      for (int index = 0; index < count; ++index) values[index] = sample(index);
    } else {
      const float share = 1.f / static_cast<float>(mixed);
      for (int index = 0; index < count; ++index) values[index] = 0;
      for (int channel = 0; channel < mixed; ++channel) {
        for (int index = 0; index < count; ++index) values[index] += sample(index * mixed + channel) * share;
      }
    }
    FloatView{out, DType::kFloat32}.store(first, count, values);
  }
};

// Scales interleaved samples into a row of floats for each channel, with zeros before and after.
struct SplitChannels {
  int64_t rows, width;
  FloatView in;
  float* out;
  int64_t lead, length;
  float gain, offset;

  template <int>
  HR_HD void run(int64_t channel, int64_t first, int count) const {
    float* to = out + channel * width + first;
    const int64_t start = first - lead;
    if (rows == 1 && start >= 0 && start + count <= length) {
      in.read(start, count, [&](int index, float value) { to[index] = value * gain + offset; });
      return;
    }
    for (int index = 0; index < count; ++index) {
      const int64_t time = start + index;
      to[index] = time < 0 || time >= length ? 0 : FloatView::at(in, time * rows + channel) * gain + offset;
    }
  }
};

// Interpolates the rows that SplitChannels made, and interleaves them again.
struct SincFilter {
  static constexpr int kPhases = 32, kLanes = 8, kBlock = 256;

  int64_t rows, width;
  const float* in;
  int64_t in_width;
  FloatView out;
  // For each of kPhases + 1 fractions of a sample, `taps` weights. That is a multiple of kLanes. A GPU's threads read
  // one tap at many phases, so there each tap has its kPhases weights, and then the step from each to the next.
  const float* weights;
  int taps;
  float gain;
  double step;
  // DALI adds up positions in float32 from the start of each kBlock, and its results show the drift. 1 is exact.
  int block;

  template <int kMost>
  HR_HD void run(int64_t channel, int64_t first, int count) const {
    float values[kMost], position = 0;
    int64_t base = 0;
    for (int index = 0; index < count; ++index) {
      const int64_t within = (first + index) & (block - 1);
      if (index == 0 || within == 0) {
        const auto start = base_of(first + index - within);
        base = start.first, position = start.second;
        for (int passed = 0; passed < static_cast<int>(within); ++passed) position += static_cast<float>(step);
      }
      values[index] = gain * weighed(in + channel * in_width + start_of(base, position), weights, taps, position);
      position += static_cast<float>(step);
    }
    if (rows == 1) return out.store(first, count, values);
    for (int index = 0; index < count; ++index) FloatView::set(out, (first + index) * rows + channel, values[index]);
  }

  // Where an output lies exactly, as a whole number of samples and a fraction.
  HR_HD std::pair<int64_t, float> base_of(int64_t output) const {
    const double exact = static_cast<double>(output) * step;
    const auto base = static_cast<int64_t>(exact);
    return {base, static_cast<float>(exact - static_cast<double>(base))};
  }

  // The sample of a row that the first tap reads.
  HR_HD int64_t start_of(int64_t base, float position) const {
    return clamp_to<int64_t>(base + static_cast<int64_t>(ceilf(position)), 0, in_width - taps);
  }

  static HR_HD float weighed(const float* samples, const float* weights, int taps, float position) {
    const float fraction = (ceilf(position) - position) * kPhases;
    const int phase = clamp_to(static_cast<int>(fraction), 0, kPhases - 1);
    const float blend = fraction - static_cast<float>(phase);
    float sums[kLanes] = {};
#ifdef __CUDA_ARCH__
    const float* weight = weights + phase;
    for (const float* end = samples + taps; samples < end;) {
#pragma unroll
      for (int lane = 0; lane < kLanes; ++lane, ++samples, weight += 2 * kPhases)
        sums[lane] += *samples * (weight[0] + blend * weight[kPhases]);
    }
#else
    const float* below = weights + phase * taps;
    const float* above = below + taps;
    for (const float* end = samples + taps; samples < end; samples += kLanes, below += kLanes, above += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) {
        sums[lane] += samples[lane] * (below[lane] + blend * (above[lane] - below[lane]));
      }
    }
#endif
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  }
};

// Both of the above in one kernel on a GPU, so the rows are never stored.
struct WholeResampling {
  // Of a tile.
  static constexpr int kOutputs = 8 * SincFilter::kBlock;

  HR_HD int weight_count() const { return 2 * SincFilter::kPhases * filter.taps; }
  // The margin is for fractions, and for the drift of positions.
  HR_HD int samples_in_a_tile() const { return static_cast<int>(kOutputs * filter.step) + filter.taps + 8; }
  size_t shared_bytes() const {
    return sizeof(float) * (weight_count() + samples_in_a_tile() + 2 * kOutputs / SincFilter::kBlock + kOutputs);
  }
  bool fits() const { return filter.step <= 4 && shared_bytes() <= 48 << 10; }

  SplitChannels split;
  SincFilter filter;
};

void resample_on_gpu(std::span<const WholeResampling> batch, GpuContext& gpu);

struct Preemphasis {
  static constexpr int kOnGpu = 4;

  int64_t rows, width;
  FloatView in, out;
  float coefficient;
  // The sample that stands before the first, or -1 for silence.
  int border;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    float samples[kMost] = {}, values[kMost];
    in.load(first, count, samples);
    values[0] = samples[0];
    if (const int64_t before = first > 0 ? first - 1 : border; before >= 0)
      in.read(before, 1, [&](int, float value) { values[0] -= coefficient * value; });
    for (int index = 1; index < count; ++index) values[index] = samples[index] - coefficient * samples[index - 1];
    out.store(first, count, values);
  }
};

// In hertz, and weight for each hertz.
struct Triangle {
  float low, high, rise, fall;
};

// A row is one filter over all the axes that follow the frequency.
struct MelFilters {
  static constexpr int kOnGpu = 4;

  int64_t rows, width;
  const float* in;
  float* out;
  const Triangle* triangles;
  int64_t filters, bins;
  float bin_hertz;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t outer = row < filters ? 0 : row / filters;
    const Triangle triangle = triangles[row - outer * filters];
    const int64_t last = clamp_to<int64_t>(static_cast<int64_t>(triangle.high / bin_hertz), 0, bins - 1);
    float sums[kMost];
    for (int index = 0; index < count; ++index) sums[index] = 0;
    auto bin = static_cast<int64_t>(triangle.low / bin_hertz);
#ifdef __CUDA_ARCH__
#pragma unroll 2
#endif
    for (const float* from = in + (outer * bins + bin) * width + first; bin <= last; ++bin, from += width) {
      const float hertz = static_cast<float>(bin) * bin_hertz;
      const float up = (hertz - triangle.low) * triangle.rise, down = (triangle.high - hertz) * triangle.fall;
      const float weight = up < down ? up : down;
#ifndef __CUDA_ARCH__
      if (!(weight > 0)) continue;
#endif
      // Without that branch, a GPU has the loads of several bins in flight.
      for (int index = 0; index < count; ++index) {
        const float term = weight * from[index];
        sums[index] += weight > 0 ? term : 0;
      }
    }
    for (int index = 0; index < count; ++index) out[row * width + first + index] = sums[index];
  }
};

// One round of finding a maximum: each output is the largest of every `width`th input, and at least 0.
struct FoldMaximum {
  int64_t rows, width;
  const float* in;
  float* out;
  int64_t length;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    float largest[kMost];
    for (int index = 0; index < count; ++index) largest[index] = 0;
    for (int64_t start = first; start < length; start += width) {
      const int there = kMost > 1 && length - start < count ? static_cast<int>(length - start) : count;
      for (int index = 0; index < there; ++index) {
        largest[index] = in[start + index] > largest[index] ? in[start + index] : largest[index];
      }
    }
    for (int index = 0; index < count; ++index) out[first + index] = largest[index];
  }
};

struct Decibels {
  static constexpr int kOnGpu = 4;

  int64_t rows, width;
  const float* in;
  float* out;
  // Where it is null or points to 0, `reference` counts.
  const float* maximum;
  float reference, least_ratio, factor;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    const float divisor = maximum && *maximum > 0 ? *maximum : reference;
    float values[kMost];
    FloatView{const_cast<float*>(in), DType::kFloat32}.load(first, count, values);
    for (int index = 0; index < count; ++index) {
      const float ratio = values[index] / divisor;
      values[index] = factor * portable_log(ratio > least_ratio ? ratio : least_ratio);
    }
    FloatView{out, DType::kFloat32}.store(first, count, values);
  }
};

}  // namespace headrace::audio
