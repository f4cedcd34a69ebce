#include "ops/axes.h"

namespace headrace {

int axis_among(int rank, const ArgSpec& arg, int64_t axis) {
  if (axis < -rank || axis >= rank) fail_argument(arg, "names axis ", axis, ", but there are only ", rank, " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int axis_lettered(const Layout& layout, const ArgSpec& arg, char letter) {
  const int axis = axis_of(layout, letter);
  if (axis < 0) {
    fail_argument(arg, "names an axis that the layout \"", layout,
                  "\" lacks; declare the input's `layout`, or use numbers");
  }
  return axis;
}

Ints axes_among(int rank, const ArgSpec& arg, Ints axes) {
  for (int64_t& axis : axes) axis = axis_among(rank, arg, axis);
  check_distinct(arg, axes);
  return axes;
}

Ints axes_lettered(const Layout& layout, const ArgSpec& arg, const std::string& letters) {
  Ints axes;
  for (char letter : letters) axes.push_back(axis_lettered(layout, arg, letter));
  check_distinct(arg, axes);
  return axes;
}

void check_distinct(const ArgSpec& arg, const Ints& axes) {
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    if (std::find(axes.begin(), axis, *axis) != axis) fail_argument(arg, "names an axis twice");
  }
}

Ints or_all_axes(Ints axes, int rank) {
  if (!axes.empty()) return axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

std::optional<AxisSet> chosen_axes(const Args& args, const TensorType& input, const Arg<Ints>& numbers,
                                   const Arg<std::string>& letters) {
  if (!args.has(numbers) && !args.has(letters)) return std::nullopt;
  AxisSet axes;
  for (int64_t axis : axes_among(input.shape.rank(), numbers, args.get(numbers))) axes.set(axis);
  for (int64_t axis : axes_lettered(input.layout, letters, args.get(letters))) axes.set(axis);
  return axes;
}

std::string one_letter(const Args& args, const Arg<std::string>& arg) {
  std::string letter = args.get(arg);
  if (letter.size() > 1) fail_argument(arg, "must be one letter, such as `C`");
  return letter;
}

void check_layout(const ArgSpec& arg, const Layout& layout, int64_t rank) {
  if (!layout.empty() && std::ssize(layout) != rank)
    fail_argument(arg, "names ", layout.size(), " axes, but the output has ", rank);
}

TensorType without_axes(const TensorType& input, AxisSet axes) {
  TensorType result{input.dtype, {}, {}};
  for (int axis = 0; axis < input.shape.rank(); ++axis) {
    if (axes[axis]) continue;
    result.shape.push_back(input.shape[axis]);
    if (!input.layout.empty()) result.layout += input.layout[axis];
  }
  return result;
}

Shape collapsed(Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axes[axis]) shape[axis] = 1;
  }
  return shape;
}

TensorType with_axis(const TensorType& input, int place, int64_t extent, std::string_view letter) {
  TensorType result{input.dtype, {}, {}};
  for (int axis = 0; axis <= input.shape.rank(); ++axis) {
    result.shape.push_back(axis == place ? extent : input.shape[axis - (axis > place)]);
  }
  if (!letter.empty() && std::ssize(input.layout) == input.shape.rank()) {
    result.layout = Layout(input.layout).insert(place, letter);
  }
  return result;
}

}  // namespace headrace
