#pragma once

#include <cmath>
#include <numbers>

#include "core/random.h"

namespace headrace {

// Each device's own `log` and `sin` may differ in the last bit. These series do not, and are good to 1e-13.
HR_HD double series_log(double positive) {
  int exponent = 0;
  double mantissa = std::frexp(positive, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) mantissa *= 2, --exponent;
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  for (int power = 17; power > 0; power -= 2) sum = sum * (ratio * ratio) + 2.0 / power;
  return ratio * sum + exponent * std::numbers::ln2;
}

// For at most a quarter turn either way.
HR_HD double series_sine(double angle) {
  double sum = 1;
  for (int power = 17; power > 1; power -= 2) sum = 1 - sum * (angle * angle * (1.0 / (power * (power - 1))));
  return angle * sum;
}

// Draw `index` with a mean of 0 and a deviation of 1, by Box and Muller's method. A radius of 40 bits reaches 7.5.
HR_HD double standard_normal(const Random& random, uint64_t index) {
  const uint64_t bits = random.bits(index);
  const double tail = (static_cast<double>(bits >> 24) + 0.5) * 0x1p-40;
  const double half_turns = (static_cast<double>(bits & 0xffffff) + 0.5) * 0x1p-24 - 0.5;
  return std::sqrt(-2 * series_log(tail)) * series_sine(half_turns * std::numbers::pi);
}

}  // namespace headrace
