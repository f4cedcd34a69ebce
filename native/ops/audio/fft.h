#pragma once

#include "ops/row_kernel.h"

// Fourier transforms of many windows at once. A row holds one point of every window, so all loops run along windows.
namespace headrace::audio {

struct Complex {
  float re, im;

  HR_HD Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
  HR_HD Complex operator-(Complex other) const { return {re - other.re, im - other.im}; }
  HR_HD Complex operator*(Complex other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  HR_HD Complex operator*(float factor) const { return {re * factor, im * factor}; }
  HR_HD Complex times_minus_i() const { return {im, -re}; }
};

// For each point, a row of real parts and then one of imaginary parts.
struct Points {
  float* data;
  int64_t windows;

  HR_HD Complex get(int64_t point, int64_t window) const {
    return {data[2 * point * windows + window], data[(2 * point + 1) * windows + window]};
  }
  HR_HD void set(int64_t point, int64_t window, Complex value) const {
    data[2 * point * windows + window] = value.re;
    data[(2 * point + 1) * windows + window] = value.im;
  }
};

// Fills each row of some Points with one sample of every window, times that row's weight.
struct CutWindows {
  int64_t rows, width;
  const float* signal;
  float* out;
  const float* weights;
  int64_t length, start, step, window_length;
  // Whether neighbouring samples make one point. Otherwise a sample gives both parts.
  bool paired;
  bool mirrors;

  template <int>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    float* to = out + row * width + first;
    const int64_t within = paired ? row : row / 2, time = start + first * step + within;
    if (within >= window_length) {
      for (int index = 0; index < count; ++index) to[index] = 0;
      return;
    }
    const float weight = weights[row];
    int inside = 0, end = count;
    while (inside < end && time + inside * step < 0) to[inside] = weight * beyond(time + inside * step), ++inside;
    while (inside < end && time + (end - 1) * step >= length) --end, to[end] = weight * beyond(time + end * step);
    HR_INDEPENDENT
    for (int index = inside; index < end; ++index) to[index] = weight * signal[time + index * step];
  }

  HR_HD float beyond(int64_t time) const { return mirrors ? signal[mirrored_index(time, length)] : 0; }
};

// The transform of a few points, which calls put(index, result). `spokes` are the roots of unity of that order.
template <int kRadix, class Put>
HR_HD void butterfly_of(const Complex (&legs)[kRadix], const Complex (&spokes)[kRadix], Put put) {
  if constexpr (kRadix == 2) {
    put(0, legs[0] + legs[1]), put(1, legs[0] - legs[1]);
  } else if constexpr (kRadix == 4) {
    const Complex even_sum = legs[0] + legs[2], even_gap = legs[0] - legs[2];
    const Complex odd_sum = legs[1] + legs[3], odd_gap = (legs[1] - legs[3]).times_minus_i();
    put(0, even_sum + odd_sum), put(1, even_gap + odd_gap), put(2, even_sum - odd_sum), put(3, even_gap - odd_gap);
  } else if constexpr (kRadix == 5) {
    // Opposite spokes are conjugates, so opposite results share their products.
    const Complex outer_sum = legs[1] + legs[4], outer_gap = legs[4] - legs[1];
    const Complex inner_sum = legs[2] + legs[3], inner_gap = legs[3] - legs[2];
    const Complex one = spokes[1], two = spokes[2];
    const Complex near = legs[0] + outer_sum * one.re + inner_sum * two.re;
    const Complex far = legs[0] + outer_sum * two.re + inner_sum * one.re;
    const Complex near_turn = (outer_gap * one.im + inner_gap * two.im).times_minus_i();
    const Complex far_turn = (outer_gap * two.im - inner_gap * one.im).times_minus_i();
    put(0, legs[0] + outer_sum + inner_sum);
    put(1, near + near_turn), put(2, far + far_turn), put(3, far - far_turn), put(4, near - near_turn);
  } else {
    HR_UNROLL_ON_CPU
    for (int result = 0; result < kRadix; ++result) {
      Complex sum = legs[0];
      HR_UNROLL_ON_CPU
      for (int leg = 1; leg < kRadix; ++leg) {
        sum = sum + (result == 0 ? legs[leg] : legs[leg] * spokes[result * leg % kRadix]);
      }
      put(result, sum);
    }
  }
}

// One pass of Stockham's algorithm, which joins `radix` transforms of `joined` points. A row is a butterfly.
struct FftPass {
  int64_t rows, width;
  Points in, out;
  // A whole turn clockwise, in twice as many steps as there are points.
  const Complex* roots;
  // If not null, multiplies each point. Only a first pass takes it, whose twiddle factors are all 1.
  const Complex* factors;
  int radix, joined;

  template <int>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int butterfly = static_cast<int>(row);
    if (radix == 4) return join<4>(butterfly, first, count);
    if (radix == 2) return join<2>(butterfly, first, count);
    if (radix == 3) return join<3>(butterfly, first, count);
    join<5>(butterfly, first, count);
  }

  template <int kRadix>
  HR_HD void join(int butterfly, int64_t first, int count) const {
    const int phase = butterfly % joined, turn = 2 * phase * (static_cast<int>(rows) / joined);
    const int64_t target = (butterfly - phase) * kRadix + phase;
    Complex twiddles[kRadix], spokes[kRadix];
    HR_UNROLL_ON_CPU
    for (int leg = 0; leg < kRadix; ++leg) {
      twiddles[leg] = factors ? factors[butterfly + leg * rows] : roots[leg * turn];
      spokes[leg] = roots[2 * leg * rows];
    }
    HR_INDEPENDENT
    for (int64_t window = first; window < first + count; ++window) {
      Complex legs[kRadix];
      HR_UNROLL_ON_CPU
      for (int leg = 0; leg < kRadix; ++leg) legs[leg] = in.get(butterfly + leg * rows, window) * twiddles[leg];
      const auto put = [&](int leg, Complex value) { out.set(target + int64_t{leg} * joined, window, value); };
      butterfly_of(legs, spokes, put);
    }
  }
};

// Paired points hold the transforms of the even and of the odd samples. This gives a bin from its point, the opposite
// point and its root.
HR_HD Complex unpaired(Complex ahead, Complex back, Complex root) {
  const Complex conjugate = {back.re, -back.im};
  return (ahead + conjugate + root * (ahead - conjugate).times_minus_i()) * 0.5f;
}

// A row is a frequency.
struct Magnitudes {
  int64_t rows, width;
  Points in;
  float* out;
  const Complex* roots;
  int64_t points, bin_stride, window_stride;
  bool paired, squared;

  template <int kMost>
  HR_HD void run(int64_t bin, int64_t first, int count) const {
    const int64_t opposite = bin == 0 ? 0 : points - bin, same = bin == points ? 0 : bin;
    const Complex root = roots[bin];
    float values[kMost];
#ifndef __CUDA_ARCH__
    // The next round writes on from here, in more rows than the CPU can follow by itself.
    for (int index = 0; window_stride == 1 && index < count; index += 16)
      __builtin_prefetch(out + bin * bin_stride + first + width + index + 15, 1, 2);
#endif
    for (int index = 0; index < count; ++index) {
      // A convolution was transformed forward twice, which reverses it.
      const Complex back = in.get(opposite, first + index);
      const Complex joined = unpaired(in.get(same, first + index), back, root);
      const float re = paired ? joined.re : back.re, im = paired ? joined.im : back.im;
      values[index] = re * re + im * im;
    }
    for (int index = 0; !squared && index < count; ++index) values[index] = sqrtf(values[index]);
    for (int index = 0; index < count; ++index) out[bin * bin_stride + (first + index) * window_stride] = values[index];
  }
};

// All of one signal's spectrogram on a GPU. A block takes a few windows through the steps above in its shared memory,
// so only the signal and the result are in device memory. `cut` and `magnitudes` have no Points yet.
struct WholeTransform {
  static constexpr int64_t kMostPoints = 3072;
  // The most is for 3^7 points.
  static constexpr int kMostPasses = 7;

  CutWindows cut;
  Magnitudes magnitudes;
  const Complex* chirp;
  int passes;
  int radixes[kMostPasses];
};

void transform_on_gpu(std::span<const WholeTransform> batch, GpuContext& gpu);

}  // namespace headrace::audio
