#pragma once

#include <bitset>

#include "ops/layouts.h"
#include "ops/schema.h"

namespace headrace::tensors {

using AxisSet = std::bitset<kMaxRank>;

inline const ArgOptions<Ints> kAnyAxes = {.minimum = -kMaxRank, .maximum = kMaxRank - 1};

// Counts a negative axis from the end.
inline int axis_among(int rank, const ArgSpec& arg, int64_t axis) {
  if (axis < -rank || axis >= rank) fail_argument(arg, "names axis ", axis, ", but there are only ", rank, " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

inline int axis_lettered(const Layout& layout, const ArgSpec& arg, char letter) {
  const int axis = axis_of(layout, letter);
  if (axis < 0) {
    fail_argument(arg, "names an axis that the layout \"", layout,
                  "\" lacks; declare the input's `layout`, or use numbers");
  }
  return axis;
}

// The axes that one of the two arguments names, or nothing if the node gives neither.
inline std::optional<AxisSet> chosen_axes(const Planning& sample, const Arg<Ints>& numbers,
                                          const Arg<std::string>& letters) {
  if (!sample.args.has(numbers) && !sample.args.has(letters)) return std::nullopt;
  AxisSet axes;
  const auto add = [&](const ArgSpec& arg, int axis) {
    if (axes[axis]) fail_argument(arg, "names an axis twice");
    axes.set(axis);
  };
  for (int64_t axis : sample.args.get(numbers)) add(numbers, axis_among(sample.input().rank(), numbers, axis));
  for (char letter : sample.args.get(letters)) add(letters, axis_lettered(sample.input().layout, letters, letter));
  return axes;
}

inline TensorType without_axes(const TensorType& input, AxisSet axes) {
  TensorType result{input.dtype, {}, {}};
  for (int axis = 0; axis < input.shape.rank(); ++axis) {
    if (axes[axis]) continue;
    result.shape.push_back(input.shape[axis]);
    if (!input.layout.empty()) result.layout += input.layout[axis];
  }
  return result;
}

// The axes stay, with an extent of 1.
inline Shape collapsed(Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axes[axis]) shape[axis] = 1;
  }
  return shape;
}

// A new axis before `place`. The result has a layout only if every axis has a letter.
inline TensorType with_axis(const TensorType& input, int place, int64_t extent, std::string_view letter) {
  TensorType result{input.dtype, {}, {}};
  for (int axis = 0; axis <= input.shape.rank(); ++axis) {
    result.shape.push_back(axis == place ? extent : input.shape[axis - (axis > place)]);
  }
  if (!letter.empty() && std::ssize(input.layout) == input.shape.rank()) {
    result.layout = Layout(input.layout).insert(place, letter);
  }
  return result;
}

inline std::string one_letter(const Args& args, const Arg<std::string>& arg) {
  std::string letter = args.get(arg);
  if (letter.size() > 1) fail_argument(arg, "must be one letter, such as `C`");
  return letter;
}

}  // namespace headrace::tensors
