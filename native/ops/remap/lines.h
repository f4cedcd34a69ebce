#pragma once

#include "ops/remap/walk.h"

namespace headrace {

// Evenly spaced elements of one channel: the unit of the CPU's work. Strides are in elements.
struct Line {
  const std::byte* in;
  int64_t in_stride;
  std::byte* out;
  int64_t out_stride;
  int64_t count;
};

// `size` is the bytes in an element of the output.
void fill_line(const Line& line, int size, uint64_t bits);
void move_line(const Line& line, int size);
void look_up_line(const Line& line, int size, const std::byte* table);

// `normalization` may be null.
void convert_line(const Line& line, DType from, DType to, const Normalization* normalization);

}  // namespace headrace
