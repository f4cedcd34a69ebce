#pragma once

#include <bitset>

#include "ops/argument.h"
#include "ops/layouts.h"

namespace headrace {

using AxisSet = std::bitset<kMaxRank>;

// For an argument that lists axes by number.
inline ArgOptions<Ints> any_axes() { return {.minimum = -kMaxRank, .maximum = kMaxRank - 1}; }

inline ArgOptions<Ints> any_axes_per_sample() {
  ArgOptions<Ints> options = any_axes();
  options.per_sample = true;
  return options;
}

// These fail `arg` for an axis that is not there. A negative one counts from the end.
int axis_among(int rank, const ArgSpec& arg, int64_t axis);
int axis_lettered(const Layout& layout, const ArgSpec& arg, char letter);

// The same for several, in the order given. They also fail an axis that is named twice.
Ints axes_among(int rank, const ArgSpec& arg, Ints axes);
Ints axes_lettered(const Layout& layout, const ArgSpec& arg, const std::string& letters);
void check_distinct(const ArgSpec& arg, const Ints& axes);

// No axes stand for all of them.
Ints or_all_axes(Ints axes, int rank);

// The axes that one of the two arguments names, or nothing if the node gives neither.
std::optional<AxisSet> chosen_axes(const Args& args, const TensorType& input, const Arg<Ints>& numbers,
                                   const Arg<std::string>& letters);

// A lone number stands for every axis.
template <class List>
List one_for_each_axis(const ArgSpec& arg, List given, size_t axes, const char* remedy = "") {
  if (given.size() == 1) return List(axes, given[0]);
  if (given.size() != axes)
    fail_argument(arg, "takes 1 number, or one for each of ", axes, " axes, not ", given.size(), remedy);
  return given;
}

// Empty unless the node gives it.
std::string one_letter(const Args& args, const Arg<std::string>& arg);

// Fails `arg` unless `layout` is empty or has a letter for each axis.
void check_layout(const ArgSpec& arg, const Layout& layout, int64_t rank);

TensorType without_axes(const TensorType& input, AxisSet axes);

// The axes stay, with an extent of 1.
Shape collapsed(Shape shape, AxisSet axes);

// A new axis before `place`. The result has a layout only if every axis has a letter.
TensorType with_axis(const TensorType& input, int place, int64_t extent, std::string_view letter);

}  // namespace headrace
