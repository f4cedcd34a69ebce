#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "core/dtype.h"

namespace headrace {

// The engine's one conversion rule: to an integer, round half away from zero and saturate, with NaN as 0.
template <class To, class From>
HR_HD To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Bool>) {
    return convert<To>(static_cast<uint8_t>(value.byte != 0));
  } else if constexpr (kIsNarrowFloat<From>) {
    return convert<To>(to_float(value));
  } else if constexpr (std::is_same_v<To, Bool>) {
    return {static_cast<uint8_t>(value != 0)};
  } else if constexpr (std::is_same_v<To, Half>) {
    return to_half(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return to_bfloat16(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    constexpr To kLow = std::numeric_limits<To>::min(), kHigh = std::numeric_limits<To>::max();
    // The number just under one half, so that 0.49999997 does not round up.
    constexpr From kHalf = From(0.5) - std::numeric_limits<From>::epsilon() / 4;
    if (value != value) return 0;
    if (value <= static_cast<From>(kLow)) return kLow;
    if (value >= static_cast<From>(kHigh)) return kHigh;
    return static_cast<To>(value + (value < 0 ? -kHalf : kHalf));
  } else {
    constexpr To kLow = std::numeric_limits<To>::min(), kHigh = std::numeric_limits<To>::max();
    if constexpr (std::is_signed_v<From>) {
      if (value < 0) return static_cast<int64_t>(value) < static_cast<int64_t>(kLow) ? kLow : static_cast<To>(value);
    }
    return static_cast<uint64_t>(value) > static_cast<uint64_t>(kHigh) ? kHigh : static_cast<To>(value);
  }
}

// Reads element `index` of an array whose type is known only at run time.
template <class To>
HR_HD To load_as(const void* data, DType dtype, int64_t index) {
  return visit_dtype(dtype, [&](auto zero) { return convert<To>(static_cast<const decltype(zero)*>(data)[index]); });
}

template <class From>
HR_HD void store_as(void* data, DType dtype, int64_t index, From value) {
  visit_dtype(dtype, [&](auto zero) { static_cast<decltype(zero)*>(data)[index] = convert<decltype(zero)>(value); });
}

// The number that stands for full intensity.
inline double full_scale(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) {
    if constexpr (std::is_integral_v<T>) return static_cast<double>(std::numeric_limits<T>::max());
    return 1.0;
  });
}

}  // namespace headrace
