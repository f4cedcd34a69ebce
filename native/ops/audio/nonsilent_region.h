#pragma once

#include "ops/float_view.h"

namespace headrace::audio {

// Finds where the energy of a sliding window first and last reaches a threshold. The signal is cut into pieces, and it
// takes three runs: `kSums` and `kPeaks` have an index for each piece, and `kEnds` has one.
struct SilenceSearch {
  enum class Stage : int32_t { kSums, kPeaks, kEnds };
  static constexpr int kPiece = 128;

  HR_HD int64_t pieces() const { return ceil_div<int64_t>(length, kPiece); }
  HR_HD int64_t count() const { return stage == Stage::kEnds ? 1 : pieces(); }

  HR_HD void operator()(int64_t piece) const {
    if (stage == Stage::kSums) {
      sums[piece] = energy_of(piece * kPiece, std::min(length, (piece + 1) * kPiece));
    } else if (stage == Stage::kPeaks) {
      peaks[piece] = slide(piece, INFINITY).peak;
    } else {
      find_ends();
    }
  }

  // Of at most a piece.
  HR_HD double energy_of(int64_t first, int64_t last) const {
    float values[kPiece];
    const auto size = static_cast<int>(last - first);
    signal.load(first, size, values);
    for (int index = size; index % 4 != 0; ++index) values[index] = 0;
    double lanes[4] = {};
    for (int index = 0; index < size; index += 4) {
      for (int lane = 0; lane < 4; ++lane) lanes[lane] += double{values[index + lane]} * values[index + lane];
    }
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  }

  struct Slide {
    double peak;
    // Of the windows that reach the threshold, by their last positions.
    int64_t first, last;
  };

  // Goes through the windows that end within a piece. Starting afresh there keeps rounding from adding up.
  HR_HD_OUT_OF_LINE Slide slide(int64_t piece, double threshold) const {
    const int64_t start = piece * kPiece, behind = std::max<int64_t>(0, start - window);
    const auto size = static_cast<int>(std::min<int64_t>(kPiece, length - start));
    double energy = energy_of(behind, round_up<int64_t>(behind, kPiece));
    for (int64_t whole = ceil_div<int64_t>(behind, kPiece); whole < piece; ++whole) energy += sums[whole];

    float entering[kPiece], leaving[kPiece];
    const auto before = static_cast<int>(clamp_to<int64_t>(window - start, 0, size));
    signal.load(start, size, entering);
    for (int index = 0; index < before; ++index) leaving[index] = 0;
    signal.load(behind, size - before, leaving + before);
    Slide found = {0, -1, -1};
    for (int index = 0; index < size; ++index) {
      energy += double{entering[index]} * entering[index] - double{leaving[index]} * leaving[index];
      if (energy > found.peak) found.peak = energy;
      if (energy < threshold && threshold > 0) continue;
      if (found.first < 0) found.first = start + index;
      found.last = start + index;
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
  // As ratios of power. A reference of 0 stands for the loudest window.
  double cutoff, reference;
  double *sums, *peaks;
  int32_t *begin, *extent;
};

}  // namespace headrace::audio
