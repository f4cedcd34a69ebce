#include "ops/geometry/affine.h"

#include <cmath>
#include <numbers>

namespace headrace {

Affine Affine::identity(int dimensions) {
  Affine map{dimensions, dimensions};
  for (int row = 0; row < dimensions; ++row) map.at[row][row] = 1;
  return map;
}

Affine Affine::read(const FrameNumbers& numbers, int64_t frame, int columns, bool has_shift) {
  const int width = columns + has_shift;
  const Shape& shape = numbers.shape();
  Affine map{numbers.size() / width, columns};
  const bool is_matrix = shape.rank() == 1 ? numbers.size() % width == 0 : shape.rank() == 2 && shape[1] == width;
  if (!is_matrix || map.rows < 1 || map.rows > kMostCoordinates)
    numbers.refuse("needs 1 to ", kMostCoordinates, " rows of ", width, " numbers, but has shape ", shape);
  for (int index = 0; index < numbers.size(); ++index) map.at[index / width][index % width] = numbers.at(frame, index);
  return map;
}

Affine Affine::then(const Affine& next) const {
  Affine both{rows, columns};
  for (int row = 0; row < rows; ++row) {
    both.shift(row) = next.at[row][columns];
    for (int column = 0; column <= columns; ++column) {
      for (int between = 0; between < rows; ++between)
        both.at[row][column] += next.at[row][between] * at[between][column];
    }
  }
  return both;
}

// Gauss-Jordan elimination, which leaves the solved shift in the last column of `rest`.
std::optional<Affine> Affine::inverse() const {
  Affine rest = *this, result = identity(rows);
  for (int pivot = 0; pivot < rows; ++pivot) {
    int largest = pivot;
    for (int row = pivot; row < rows; ++row) {
      if (std::abs(rest.at[row][pivot]) > std::abs(rest.at[largest][pivot])) largest = row;
    }
    if (rest.at[largest][pivot] == 0) return std::nullopt;
    for (Affine* side : {&rest, &result}) std::swap(side->at[pivot], side->at[largest]);
    for (int row = 0; row < rows; ++row) {
      const double factor = row == pivot ? 0 : rest.at[row][pivot] / rest.at[pivot][pivot];
      for (Affine* side : {&rest, &result})
        for (int column = 0; column <= columns; ++column) side->at[row][column] -= factor * side->at[pivot][column];
    }
  }
  for (int row = 0; row < rows; ++row) {
    result.shift(row) = -rest.shift(row);
    for (double& number : result.at[row]) number /= rest.at[row][row];
  }
  return result;
}

Direction unit_axis(const ArgSpec& arg, std::span<const double> axis) {
  if (axis.size() != 3) fail_argument(arg, "takes three numbers, not ", axis.size());
  // Scaled first, so that the length cannot overflow.
  const double largest = std::max({std::abs(axis[0]), std::abs(axis[1]), std::abs(axis[2])});
  if (largest == 0) fail_argument(arg, "must not be all zeros");
  const double x = axis[0] / largest, y = axis[1] / largest, z = axis[2] / largest, length = std::hypot(x, y, z);
  return {x / length, y / length, z / length};
}

Rotation rotation_about(const Direction& axis, double degrees) {
  constexpr double kRadiansADegree = std::numbers::pi / 180;
  const double reduced = std::fmod(degrees, 720);
  double radians = reduced * kRadiansADegree;
  // On a diagonal, which input axis an output axis mostly runs along is a tie. DALI's float32 angle breaks it.
  if (std::abs(std::fmod(reduced, 90)) == 45)
    radians = static_cast<float>(reduced) * static_cast<float>(kRadiansADegree);
  double cos = std::cos(radians), sin = std::sin(radians);
  if (std::fmod(reduced, 90) == 0) cos = std::round(cos), sin = std::round(sin);
  Rotation rotation;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) rotation[row][column] = axis[row] * axis[column] * (1 - cos);
    rotation[row][row] += cos;
    rotation[row][(row + 1) % 3] -= axis[(row + 2) % 3] * sin;
    rotation[row][(row + 2) % 3] += axis[(row + 1) % 3] * sin;
  }
  return rotation;
}

}  // namespace headrace
