#pragma once

#include <initializer_list>

#include "core/dtype.h"
#include "core/random.h"

namespace headrace::test {

// Seeded choices, for tests that make their own cases.
class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(seed) {}

  uint64_t bits() { return mix(seed_, draws_++); }
  // Both ends included.
  int between(int64_t low, int64_t high) {
    return static_cast<int>(low + static_cast<int64_t>(bits() % (high - low + 1)));
  }
  bool one_in(int count) { return between(1, count) == 1; }
  DType dtype() { return static_cast<DType>(between(0, kDTypeNames.size() - 1)); }

  template <class T>
  T any(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

 protected:
  const uint64_t seed_;
  uint64_t draws_ = 0;
};

}  // namespace headrace::test
