#pragma once

#include "ops/tensors/slabs.h"

namespace headrace::tensors {

// kSquares sums the squared distances from a centre. kMin and kMax pass over NaN.
enum class Fold { kSum, kSquares, kMin, kMax };

// One sample's work. It has at least one result.
struct Reduction {
  struct Results {
    std::byte* data;
    DType dtype;
    double divisor = 1;
    bool takes_root = false;
  };

  const Tensor& input;
  AxisSet axes;
  Fold fold;
  PerResult centres;
  Results results;
};

// Both devices give the same bits.
void reduce(std::span<const Reduction> batch, Device& device);

// How many elements count toward each result.
inline double reduced_count(const Shape& shape, AxisSet axes) {
  return static_cast<double>(collapsed(shape, ~axes).volume());
}

}  // namespace headrace::tensors
