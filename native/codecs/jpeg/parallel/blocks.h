#pragma once

#include "codecs/jpeg/parallel/image.h"

namespace headrace::jpeg {

// The 8-point inverse DCT of Loeffler, Ligtenberg and Moschytz, in place, with 13-bit constants.
// Inputs within ±16384 cannot overflow. It adds kBias to each result.
template <int kStride, int kShift, int kBias = 0>
HR_HD void inverse_dct(int32_t* v) {
  const int32_t c0 = v[0], c1 = v[kStride], c2 = v[2 * kStride], c3 = v[3 * kStride];
  const int32_t c4 = v[4 * kStride], c5 = v[5 * kStride], c6 = v[6 * kStride], c7 = v[7 * kStride];

  constexpr int32_t kHalf = (2 * kBias + 1) << (kShift - 1);
  const int32_t sum = (c0 + c4) * 8192 + kHalf, difference = (c0 - c4) * 8192 + kHalf;
  const int32_t outer = c2 * 10703 + c6 * 4433, inner = c2 * 4433 - c6 * 10704;
  const int32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

  const int32_t first = (c1 + c5) * 6437 + (c3 + c7) * 9633, second = (c1 + c5) * 9633 - (c3 + c7) * 6436;
  const int32_t ends = (c1 + c7) * 7373, middles = (c3 + c5) * 20995;
  const int32_t odd[4] = {c1 * 12299 - ends + first, c3 * 25172 - middles + second, c5 * 16819 - middles + first,
                          c7 * 2446 - ends + second};
  HR_UNROLL_ON_GPU
  for (int index = 0; index < 4; ++index) {
    v[index * kStride] = (even[index] + odd[index]) >> kShift;
    v[(7 - index) * kStride] = (even[index] - odd[index]) >> kShift;
  }
}

// Whether all the values seen lie in [-kLimit, kLimit). libjpeg-turbo's vector code wraps and saturates outside the
// ranges that real images keep to, differently on each processor, so blocks out there are left to it.
template <uint32_t kLimit>
struct RangeCheck {
  HR_HD void see(int32_t value) { seen |= static_cast<uint32_t>(value) + kLimit; }
  HR_HD bool holds() const { return seen < 2 * kLimit; }

  uint32_t seen = 0;
};

// Dequantizes a block of an indexed scan into coefficients[k * kStride], in zigzag order.
template <int kStride>
HR_HD bool read_block(const Image& image, uint32_t block, uint32_t phase, const uint16_t* quantization,
                      int16_t* coefficients) {
  HR_UNROLL_ON_GPU
  for (int k = 1; k < 64; ++k) coefficients[k * kStride] = 0;
  RangeCheck<8192> range;
  const auto put = [&](uint32_t k, int32_t value) {
    range.see(value *= quantization[k]);
    coefficients[k * kStride] = static_cast<int16_t>(value);
  };
  const BlockIndex found = image.blocks[block];
  put(0, static_cast<int16_t>(found.dc));

  const uint32_t code = code_at(image.code_order, 2 * phase + 1);
  const uint16_t* table = image.lookup + code * kLookupSize;
  BitReader reader(image.stream + found.ac_start / 32, found.ac_start);
  for (uint32_t k = 0; k < 63;) {
    const uint32_t window = reader.window();
    const Symbol symbol = symbol_or_search(table[slot_of(window)], image.codes, code, window);
    reader.skip(symbol.bits());
    // Only an end of block goes further, and its value is 0.
    k = k + symbol.advance() < 63 ? k + symbol.advance() : 63;
    put(k, symbol.value(symbol.last_bits(window)));
  }
  return range.holds();
}

template <int kStride>
HR_HD bool transform_block(const int16_t* coefficients, uint8_t* out, int64_t pitch) {
  int32_t values[64];
  HR_UNROLL_ON_GPU
  for (int at = 0; at < 64; ++at) values[at] = coefficients[zigzag_index(at / 8, at % 8) * kStride];
  HR_UNROLL_ON_GPU
  for (int x = 0; x < 8; ++x) inverse_dct<8, 11>(values + x);
  RangeCheck<16384> between;
  HR_UNROLL_ON_GPU
  for (int at = 0; at < 64; ++at) between.see(values[at]);
  if (!between.holds()) return false;

  RangeCheck<512> after;
  HR_UNROLL_ON_GPU
  for (int y = 0; y < 8; ++y) {
    int32_t* row = values + 8 * y;
    inverse_dct<1, 18, 128>(row);
    HR_UNROLL_ON_GPU
    for (int x = 0; x < 8; ++x) after.see(row[x] - 128);
    *reinterpret_cast<uint64_t*>(out + y * pitch) = uint64_t{clamped_bytes(row + 4)} << 32 | clamped_bytes(row);
  }
  return after.holds();
}

// Decodes wanted block number `index` into its plane. `coefficients` is room for 64 values, kStride apart.
template <int kStride>
HR_HD void decode_block(Image& image, uint32_t index, int16_t* coefficients) {
  const int32_t component = image.take_plane(index);
  const Plane plane = image.planes[component];
  const uint32_t row = index / plane.blocks.width, column = index - row * plane.blocks.width;
  const uint32_t x = plane.blocks.x + column, y = plane.blocks.y + row;

  // Factors are 1 or 2, so one less is both the shift and the mask.
  const uint32_t x_bits = component ? 0 : image.across - 1, y_bits = component ? 0 : image.down - 1;
  const uint32_t phase = component ? image.luma_blocks() + component - 1 : ((y & y_bits) << x_bits) + (x & x_bits);
  const uint32_t block = ((y >> y_bits) * image.mcus_across + (x >> x_bits)) * image.blocks_per_mcu + phase;
  if (!read_block<kStride>(image, block, phase, image.quantization[component], coefficients) ||
      !transform_block<kStride>(coefficients, plane.samples + 8 * (row * plane.pitch() + column), plane.pitch())) {
    image.doubtful = 1;
  }
}

}  // namespace headrace::jpeg
