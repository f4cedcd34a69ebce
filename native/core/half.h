#pragma once

#include <cstdint>
#include <cstring>

#include "core/platform.h"

namespace headrace {

template <class To, class From>
HR_HD To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// IEEE binary16, for storage only: arithmetic goes through float.
struct Half {
  uint16_t bits;
};

// Rounds to nearest, ties to even. It has no branch, so that loops over it vectorize.
HR_HD Half to_half(float value) {
#ifdef __CUDA_ARCH__
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return {bits};
#else
  const uint32_t bits = same_bits<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffffu;
  const uint32_t normal = (magnitude - 0x38000000u + 0xfffu + ((magnitude >> 13) & 1)) >> 13;
  // Adding 0.5 leaves the subnormal's mantissa, rounded by the hardware, in the low bits.
  const uint32_t subnormal = same_bits<uint32_t>(same_bits<float>(magnitude) + 0.5f) - 0x3f000000u;
  const uint32_t special = magnitude > 0x7f800000u ? 0x7fffu : 0x7c00u;
  const uint32_t finite = magnitude < 0x38800000u ? subnormal : normal;
  return {static_cast<uint16_t>((magnitude >= 0x47800000u ? special : finite) | ((bits >> 16) & 0x8000u))};
#endif
}

HR_HD float to_float(Half value) {
#ifdef __CUDA_ARCH__
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
  return result;
#else
  const uint32_t shifted = static_cast<uint32_t>(value.bits & 0x7fffu) << 13;
  const uint32_t finite = same_bits<uint32_t>(same_bits<float>(shifted) * 0x1p112f);
  const uint32_t magnitude = shifted >= 0x0f800000u ? shifted | 0x7f800000u : finite;
  return same_bits<float>(magnitude | (static_cast<uint32_t>(value.bits & 0x8000u) << 16));
#endif
}

// The upper half of a float, also for storage only.
struct BFloat16 {
  uint16_t bits;
};

// Rounds to nearest, ties to even.
HR_HD BFloat16 to_bfloat16(float value) {
  const uint32_t bits = same_bits<uint32_t>(value);
  const uint32_t rounded = (bits + 0x7fffu + ((bits >> 16) & 1)) >> 16;
  return {static_cast<uint16_t>((bits & 0x7fffffffu) > 0x7f800000u ? 0x7fc0u : rounded)};
}

HR_HD float to_float(BFloat16 value) { return same_bits<float>(static_cast<uint32_t>(value.bits) << 16); }

}  // namespace headrace
