#include "core/resampling/fixed_rows.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/resampling/fixed_rows.cc"
// The code below relies on vectors made of 128-bit blocks, as on x86 and NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void scalar_rows(const uint8_t* source, int64_t stride, const int16_t* weights, int32_t taps, int64_t length,
                 int16_t* row) {
  for (int64_t index = 0; index < length; ++index) {
    int32_t sum = 0;
    for (int32_t tap = 0; tap < taps; ++tap) sum += weights[tap] * source[tap * stride + index];
    row[index] = carry(sum);
  }
}

void scalar_columns(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t taps, int32_t channels,
                    int32_t pixels, uint8_t* target) {
  for (int32_t pixel = 0; pixel < pixels; ++pixel, weights += padded_taps(taps)) {
    const int16_t* window = row + int64_t{firsts[pixel]} * channels;
    for (int32_t channel = 0; channel < channels; ++channel) {
      int32_t sum = 0;
      for (int32_t tap = 0; tap < taps; ++tap) sum += weights[tap] * window[tap * channels + channel];
      *target++ = settle(sum);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

constexpr auto vector_rows = scalar_rows;
constexpr auto vector_columns = scalar_columns;

#else

// For each pair of neighbouring lanes, the first times weights[0] plus the second times weights[1].
template <class Wide, class Pairs>
HWY_INLINE auto weigh_pairs(Wide wide, Pairs pairs, const int16_t* weights) {
  int32_t both;
  std::memcpy(&both, weights, sizeof both);
  auto rest = hn::Zero(wide);
  const auto factors = hn::BitCast(hn::DFromV<Pairs>(), hn::Set(wide, both));
  const auto products = hn::ReorderWidenMulAccumulate(wide, pairs, factors, hn::Zero(wide), rest);
  return hn::RearrangeToOddPlusEven(products, rest);
}

// With kPairs at 0, the number of taps is known only at run time.
template <int kPairs>
HWY_INLINE void blend_vectors(const uint8_t* source, int64_t stride, const int16_t* HWY_RESTRICT weights, int32_t taps,
                              int64_t length, int16_t* HWY_RESTRICT row) {
  const hn::ScalableTag<int16_t> shorts;
  const hn::Repartition<int32_t, decltype(shorts)> wide;
  const hn::Rebind<uint8_t, decltype(shorts)> bytes;
  const auto lanes = static_cast<int64_t>(hn::Lanes(shorts));
  if (length < lanes) return scalar_rows(source, stride, weights, taps, length, row);

  constexpr int kShift = kWeightBits - kCarriedBits;
  for (int64_t next = 0; next < length; next += lanes) {
    // The last vector steps back to stay inside the row.
    const int64_t at = std::min(next, length - lanes);
    auto low = hn::Set(wide, 1 << (kShift - 1)), high = low;
    const uint8_t* upper = source + at;
    for (int32_t tap = 0; tap < (kPairs ? 2 * kPairs : taps); tap += 2) {
      const auto first = hn::PromoteTo(shorts, hn::LoadU(bytes, upper + tap * stride));
      const auto second = hn::PromoteTo(shorts, hn::LoadU(bytes, upper + std::min(tap + 1, taps - 1) * stride));
      low = hn::Add(low, weigh_pairs(wide, hn::InterleaveLower(shorts, first, second), weights + tap));
      high = hn::Add(high, weigh_pairs(wide, hn::InterleaveUpper(shorts, first, second), weights + tap));
    }
    hn::StoreU(hn::ReorderDemote2To(shorts, hn::ShiftRight<kShift>(low), hn::ShiftRight<kShift>(high)), shorts,
               row + at);
  }
}

void vector_rows(const uint8_t* source, int64_t stride, const int16_t* weights, int32_t taps, int64_t length,
                 int16_t* row) {
  if (taps <= 2) return blend_vectors<1>(source, stride, weights, taps, length, row);
  if (taps <= 4) return blend_vectors<2>(source, stride, weights, taps, length, row);
  blend_vectors<0>(source, stride, weights, taps, length, row);
}

// A pixel's channels share a vector. With kPairs at 0, the number of taps is known only at run time.
template <int kPairs>
HWY_INLINE void blend_pixels(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t taps,
                             int64_t channels, int32_t pixels, uint8_t* target) {
  const hn::Full128<int16_t> shorts;
  const hn::Full128<int32_t> wide;
  const hn::Full32<uint8_t> bytes;
  constexpr int kShift = kWeightBits + kCarriedBits;
  const int32_t pairs = kPairs ? kPairs : padded_taps(taps) / 2;
  for (int32_t pixel = 0; pixel < pixels; ++pixel, target += channels) {
    const int16_t* window = row + firsts[pixel] * channels;
    auto sum = hn::Set(wide, 1 << (kShift - 1));
    for (int32_t pair = 0; pair < pairs; ++pair, window += 2 * channels, weights += 2) {
      const auto neighbours =
          hn::InterleaveLower(shorts, hn::LoadU(shorts, window), hn::LoadU(shorts, window + channels));
      sum = hn::Add(sum, weigh_pairs(wide, neighbours, weights));
    }
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<kShift>(sum)), bytes, target);
  }
}

// With one channel a window's taps share a vector, and four pixels are summed together. `stride` is their padded
// number, and kLoads is the number of vectors that hold them; at 0, two windows share one. Gives the pixels it has
// done.
template <int kLoads>
HWY_INLINE int32_t blend_plane(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t stride,
                               int32_t pixels, uint8_t* target) {
  const hn::Full128<int16_t> shorts;
  const hn::Full64<int16_t> half;
  const hn::Full128<int32_t> wide;
  const hn::Full32<uint8_t> bytes;
  constexpr int kShift = kWeightBits + kCarriedBits, kLanes = 8;
  const auto weigh = [&](auto values, auto factors) HWY_ATTR {
    auto rest = hn::Zero(wide);
    const auto products = hn::ReorderWidenMulAccumulate(wide, values, factors, hn::Zero(wide), rest);
    return hn::RearrangeToOddPlusEven(products, rest);
  };
  const auto add_neighbours = [&](auto first, auto second) HWY_ATTR {
    return hn::Add(hn::ConcatEven(wide, second, first), hn::ConcatOdd(wide, second, first));
  };
  // The lanes past a window's end hold the next window's weights.
  const auto own = hn::FirstN(shorts, kLoads > 0 ? stride - kLanes * (kLoads - 1) : 0);
  const auto sums_of_one = [&](int64_t pixel) HWY_ATTR {
    auto sums = hn::Zero(wide);
    for (int load = 0; load < kLoads; ++load) {
      const auto factors = hn::LoadU(shorts, weights + pixel * stride + kLanes * load);
      sums = hn::Add(sums, weigh(hn::LoadU(shorts, row + firsts[pixel] + kLanes * load),
                                 load + 1 < kLoads ? factors : hn::IfThenElseZero(own, factors)));
    }
    return sums;
  };
  const auto sums_of_two = [&](int64_t pixel) HWY_ATTR {
    if constexpr (kLoads > 0) return add_neighbours(sums_of_one(pixel), sums_of_one(pixel + 1));
    const auto values =
        hn::Combine(shorts, hn::LoadU(half, row + firsts[pixel + 1]), hn::LoadU(half, row + firsts[pixel]));
    return weigh(values, hn::LoadU(shorts, weights + pixel * stride));
  };
  // The last window's load would pass the end of the weights.
  const int64_t end = pixels - (kLoads > 0 ? ceil_div(kLanes, stride) : 0);
  int64_t pixel = 0;
  for (; pixel + 4 <= end; pixel += 4) {
    const auto sums =
        hn::Add(add_neighbours(sums_of_two(pixel), sums_of_two(pixel + 2)), hn::Set(wide, 1 << (kShift - 1)));
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<kShift>(sums)), bytes, target + pixel);
  }
  return static_cast<int32_t>(pixel);
}

void vector_columns(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t taps, int32_t channels,
                    int32_t pixels, uint8_t* target) {
  if (const int32_t stride = padded_taps(taps); channels == 1 && stride <= 24) {
    const int32_t done = stride == 4    ? blend_plane<0>(row, firsts, weights, stride, pixels, target)
                         : stride <= 8  ? blend_plane<1>(row, firsts, weights, stride, pixels, target)
                         : stride <= 16 ? blend_plane<2>(row, firsts, weights, stride, pixels, target)
                                        : blend_plane<3>(row, firsts, weights, stride, pixels, target);
    return scalar_columns(row, firsts + done, weights + int64_t{done} * stride, taps, 1, pixels - done, target + done);
  }
  // Each store writes four bytes, which must not pass the row's end.
  const int32_t safe = channels > 4 ? 0 : std::max(0, pixels - 3);
  switch (padded_taps(taps) / 2) {
    case 1:
      blend_pixels<1>(row, firsts, weights, taps, channels, safe, target);
      break;
    case 2:
      blend_pixels<2>(row, firsts, weights, taps, channels, safe, target);
      break;
    case 3:
      blend_pixels<3>(row, firsts, weights, taps, channels, safe, target);
      break;
    case 4:
      blend_pixels<4>(row, firsts, weights, taps, channels, safe, target);
      break;
    default:
      blend_pixels<0>(row, firsts, weights, taps, channels, safe, target);
  }
  scalar_columns(row, firsts + safe, weights + int64_t{safe} * padded_taps(taps), taps, channels, pixels - safe,
                 target + int64_t{safe} * channels);
}

#endif

void rows(const uint8_t* source, int64_t stride, const int16_t* weights, int32_t taps, int64_t length, int16_t* row) {
  vector_rows(source, stride, weights, taps, length, row);
}

void columns(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t taps, int32_t channels,
             int32_t pixels, uint8_t* target) {
  vector_columns(row, firsts, weights, taps, channels, pixels, target);
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {

HWY_EXPORT(rows);
HWY_EXPORT(columns);

void blend_rows(const uint8_t* source, int64_t stride, const int16_t* weights, int32_t taps, int64_t length,
                int16_t* row) {
  HWY_DYNAMIC_DISPATCH(rows)(source, stride, weights, taps, length, row);
}

void blend_columns(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t taps, int32_t channels,
                   int32_t pixels, uint8_t* target) {
  HWY_DYNAMIC_DISPATCH(columns)(row, firsts, weights, taps, channels, pixels, target);
}

}  // namespace headrace
#endif
