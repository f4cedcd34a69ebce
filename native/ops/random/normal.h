#pragma once

#include <cmath>

#include "core/portable_log.h"

namespace headrace {

// A standard normal number from 64 random bits, by Box and Muller, in arithmetic that both devices round alike.
// It reaches 6.6 either way.
HR_HD float standard_normal(uint64_t bits) {
  const float unit = (static_cast<float>(static_cast<int32_t>(bits >> 33)) + 0.5f) * 0x1p-31f;
  // Half a turn gives the sine all its values.
  const float angle = static_cast<float>(static_cast<int32_t>(bits)) * (1.57079633f * 0x1p-31f), square = angle * angle;
  const float tail = 1.f / 5040 - square * (1.f / 362880 - square * (1.f / 39916800));
  return sqrtf(-2 * portable_log(unit)) * angle * (1 - square * (1.f / 6 - square * (1.f / 120 - square * tail)));
}

}  // namespace headrace
