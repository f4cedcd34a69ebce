#pragma once

#include <cmath>
#include <cstdint>

#include "core/platform.h"

namespace headrace {

// The whole part of `sum` after `step` is added `count` times, rounding each time. Both are positive.
HR_HD int64_t floor_of_repeated_sum(double sum, double step, int64_t count) {
  const double direct = sum + static_cast<double>(count) * step;
  const double drift = direct * static_cast<double>(count + 2) * 0x1p-52;
  if (std::floor(direct - drift) == std::floor(direct + drift)) return static_cast<int64_t>(direct);

  while (count > 0) {
    int exponent;
    std::frexp(sum, &exponent);
    const double top = std::ldexp(1.0, exponent);
    sum += step;
    --count;
    // From the second addition below a power of two, each gains the same until that power is reached.
    const double gain = (sum + step) - sum;
    const double leaps = std::fmin(static_cast<double>(count), std::floor((top - sum) / gain) - 1);
    if (leaps < 1) continue;
    sum += leaps * gain;
    count -= static_cast<int64_t>(leaps);
  }
  return static_cast<int64_t>(sum);
}

}  // namespace headrace
