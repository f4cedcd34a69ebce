#pragma once

#include <cstdint>
#include <string_view>

#include "core/platform.h"

namespace headrace {

// Folds `value` into `key` (SplitMix64's finalizer).
HR_HD uint64_t mix(uint64_t key, uint64_t value) {
  uint64_t z = (key ^ (key >> 29)) * 0xd6e8feb86659fd93ull + value + 0x9e3779b97f4a7c15ull;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
  return z ^ (z >> 31);
}

inline uint64_t mix(uint64_t key, std::string_view name) {
  for (char letter : name) key = mix(key, static_cast<uint8_t>(letter));
  return key;
}

// One sample's random numbers at one node (Philox4x32-10). Draw `index` is a pure function of the
// key and the sample, so it is the same on any thread, device or batch.
struct Random {
  uint64_t key = 0;
  uint64_t sample = 0;

  HR_HD uint64_t bits(uint64_t index) const {
    uint32_t a = static_cast<uint32_t>(index), b = static_cast<uint32_t>(index >> 32);
    uint32_t c = static_cast<uint32_t>(sample), d = static_cast<uint32_t>(sample >> 32);
    uint32_t low_key = static_cast<uint32_t>(key), high_key = static_cast<uint32_t>(key >> 32);
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xd2511f53} * a, second = uint64_t{0xcd9e8d57} * c;
      a = static_cast<uint32_t>(second >> 32) ^ b ^ low_key;
      b = static_cast<uint32_t>(second);
      c = static_cast<uint32_t>(first >> 32) ^ d ^ high_key;
      d = static_cast<uint32_t>(first);
      low_key += 0x9e3779b9;
      high_key += 0xbb67ae85;
    }
    return uint64_t{b} << 32 | a;
  }

  // In [0, 1).
  HR_HD double unit(uint64_t index) const { return static_cast<double>(bits(index) >> 11) * 0x1p-53; }

  // In [0, count).
  HR_HD int64_t below(uint64_t index, int64_t count) const {
    return static_cast<int64_t>(bits(index) % static_cast<uint64_t>(count));
  }
};

}  // namespace headrace
