#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/tensor.h"

namespace headrace {

// Position i of an output axis comes from position `start + step * i` of the input's axis `source`.
struct AxisMap {
  int source = 0;
  int64_t start = 0;
  // Never 0.
  int64_t step = 1;
};

// `(value - mean) * factor`, in float32.
struct Normalization {
  float mean = 0;
  float factor = 1;
};

// What each uint8 value becomes: 256 elements of the output's type for each channel, or for all at once.
struct ChannelTable {
  static constexpr int kEntries = 256;

  int64_t channels = 1;
  std::vector<std::byte> entries;
};

// An output each of whose elements comes from one element of the input, or from the fill.
struct Remap {
  static Remap identity(const TensorType& input);

  // Keeps `extent` positions of an output axis from `first` on, which may reach past either end.
  void window(int axis, int64_t first, int64_t extent);
  void reverse(int axis);
  // Keeps one position of an output axis, and drops the axis.
  void select(int axis, int64_t position);
  // Output axis i becomes what was axis `order[i]`. The layout's letters move along.
  void permute(const Shape& order);

  TensorType output;
  // Dropped axes follow the output's, and are read at their `start`.
  std::array<AxisMap, kMaxRank> axes = {};

  // The members below have one entry, or one for each position of this output axis.
  int channel_axis = -1;
  // For positions outside the input. It is converted to the output's type, and never normalized. Empty means 0.
  std::vector<double> fill = {};
  // Empty means none.
  std::vector<Normalization> normalization = {};
  // For uint8 input only, in place of normalization and conversion.
  std::shared_ptr<const ChannelTable> table = {};
  // The fill is a uint8 value, which goes through the table as the input does.
  bool looks_up_fill = false;
};

// The part of the input that `box` of the output reads. It is empty where the box is all fill.
Box source_region(const Remap& remap, const Shape& input, const Box& box);

// Whether any position of the output lies outside the input.
bool pads(const Remap& remap, const Shape& input);

// `second`, reading straight from the input of `first`. What `first` does to values, and its fill, are left out.
// `second` may not pad where `first` crops: the positions that were cropped away would show instead of the fill.
Remap compose(const Remap& first, const Remap& second);

}  // namespace headrace
