#pragma once

#include "core/resampling/filter.h"

// The two passes of fixed-point resampling, a row at a time, in the widest vectors that the processor has.
namespace headrace {

// Both passes take weights in pairs, so a window with an odd number of taps is followed by a zero.
inline int32_t padded_taps(int32_t taps) { return round_up(taps, 2); }

// What `blend_columns` may read past the end of its row, in elements.
inline constexpr int kRowSlack = 32;

// Blends `taps` rows that lie `stride` apart.
void blend_rows(const uint8_t* source, int64_t stride, const int16_t* weights, int32_t taps, int64_t length,
                int16_t* row);

// Pixel i blends `taps` pixels of `row` from firsts[i] on.
void blend_columns(const int16_t* row, const int32_t* firsts, const int16_t* weights, int32_t taps, int32_t channels,
                   int32_t pixels, uint8_t* target);

}  // namespace headrace
