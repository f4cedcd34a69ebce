#pragma once

#include "ops/float_view.h"

namespace headrace::audio {

// Finds where the energy of a sliding window first and last reaches a threshold. The signal is cut into pieces, and it
// takes three runs: `kSums` and `kPeaks` have an index for each piece, and `kEnds` has one.
struct SilenceSearch {
  enum class Stage : int32_t { kSums, kPeaks, kEnds };
  static constexpr int kPiece = 128;
  // The samples that are loaded at once. On a GPU they must fit in registers.
#ifdef __CUDA_ARCH__
  static constexpr int kRun = 16;
#else
  static constexpr int kRun = kPiece;
#endif

  HR_HD int64_t pieces() const { return ceil_div<int64_t>(length, interval > 0 ? interval : kPiece); }
  HR_HD int64_t count() const { return stage == Stage::kEnds ? 1 : pieces(); }

  HR_HD void operator()(int64_t piece) const {
    if (stage == Stage::kSums) {
      if (interval == 0) sums[piece] = energy_of(piece * kPiece, std::min(length, (piece + 1) * kPiece));
    } else if (stage == Stage::kPeaks) {
      peaks[piece] = slide(piece, INFINITY).peak;
    } else {
      find_ends();
    }
  }

  // The samples from `first` on, with 0 before the signal and from `last` on.
  HR_HD void load(int64_t first, int64_t last, float (&values)[kRun]) const {
    if (first >= 0 && first + kRun <= last) return signal.load(first, kRun, values);
    HR_UNROLL_ON_GPU
    for (int index = 0; index < kRun; ++index)
      values[index] = first + index >= 0 && first + index < last ? FloatView::at(signal, first + index) : 0;
  }

  HR_HD double energy_of(int64_t first, int64_t last) const {
    double lanes[4] = {};
    for (float values[kRun]; first < last; first += kRun) {
      load(first, last, values);
      HR_UNROLL_ON_GPU
      for (int index = 0; index < kRun; index += 4) {
        for (int lane = 0; lane < 4; ++lane) lanes[lane] += double{values[index + lane]} * values[index + lane];
      }
    }
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  }

  struct Slide {
    double peak;
    // Of the windows that reach the threshold, by their last positions.
    int64_t first, last;

    HR_HD void note(int64_t position, double energy, double threshold) {
      if (energy > peak) peak = energy;
      if (energy < threshold && threshold > 0) return;
      if (first < 0) first = position;
      last = position;
    }
  };

  // Goes through the windows that end within a piece. Starting afresh there keeps rounding from adding up.
  HR_HD_OUT_OF_LINE Slide slide(int64_t piece, double threshold) const {
    if (interval > 0) return slide_in_float32(piece, threshold);
    const int64_t start = piece * kPiece, behind = std::max<int64_t>(0, start - window);
    const int64_t end = std::min(start + kPiece, length);
    double energy = energy_of(behind, round_up<int64_t>(behind, kPiece));
    for (int64_t whole = ceil_div<int64_t>(behind, kPiece); whole < piece; ++whole) energy += sums[whole];

    Slide found = {0, -1, -1};
    for (int64_t at = start; at < end; at += kRun) {
      float entering[kRun], leaving[kRun];
      load(at, end, entering);
      load(at - window, end - window, leaving);
      HR_UNROLL_ON_GPU
      for (int index = 0; index < kRun; ++index) {
        energy += double{entering[index]} * entering[index] - double{leaving[index]} * leaving[index];
        if (at + index < end) found.note(at + index, energy, threshold);
      }
    }
    return found;
  }

  // In DALI's order of operations, whose rounding decides what counts as silent after a loud stretch.
  HR_HD Slide slide_in_float32(int64_t piece, double threshold) const {
    const auto square_at = [samples = static_cast<const float*>(signal.data)](int64_t at) {
      return at < 0 ? 0 : samples[at] * samples[at];
    };
    const int64_t start = piece * interval, end = std::min(start + interval, length);
    float energy = 0;
    for (int64_t at = start - window + 1; at < start; ++at) energy += square_at(at);
    Slide found = {0, -1, -1};
    for (int64_t at = start; at < end; ++at) {
      found.note(at, energy += square_at(at), threshold);
      energy -= square_at(at - window + 1);
    }
    return found;
  }

  HR_HD void find_ends() const {
    double loudest = 0;
    for (int64_t piece = 0; piece < pieces(); ++piece) loudest = std::max(loudest, peaks[piece]);
    const double threshold = cutoff * (reference > 0 ? reference * static_cast<double>(window) : loudest);
    int64_t first = 0, last = pieces() - 1;
    while (first <= last && !(peaks[first] >= threshold)) ++first;
    while (first <= last && !(peaks[last] >= threshold)) --last;
    *begin = *extent = 0;
    if (first > last) return;
    // The sound may begin anywhere in the first loud window.
    const int64_t from = std::max<int64_t>(0, slide(first, threshold).first - (window - 1));
    *begin = static_cast<int32_t>(from);
    *extent = static_cast<int32_t>(slide(last, threshold).last + 1 - from);
  }

  Stage stage;
  FloatView signal;
  int64_t length, window;
  // Unless 0, the signal is float32 and is summed so, in pieces of this length.
  int64_t interval;
  // As ratios of power. A reference of 0 stands for the loudest window.
  double cutoff, reference;
  double *sums, *peaks;
  int32_t *begin, *extent;
};

}  // namespace headrace::audio
