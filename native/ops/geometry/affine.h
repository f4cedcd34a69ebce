#pragma once

#include <array>

#include "ops/geometry/frame_numbers.h"

namespace headrace {

// As in DALI.
inline constexpr int kMostCoordinates = 6;

// Takes a point of `columns` coordinates to one of `rows`. Column `columns` is the shift.
struct Affine {
  static Affine identity(int dimensions);
  // From a frame's numbers, row by row, each with its shift last if `has_shift`. They must make whole rows.
  static Affine read(const FrameNumbers& numbers, int64_t frame, int columns, bool has_shift = true);

  double& shift(int row) { return at[row][columns]; }

  // These take square maps. There is no inverse of a map that flattens.
  Affine then(const Affine& next) const;
  std::optional<Affine> inverse() const;

  int rows = 0;
  int columns = 0;
  std::array<std::array<double, kMostCoordinates + 1>, kMostCoordinates> at = {};
};

using Direction = std::array<double, 3>;
// From input directions to output directions.
using Rotation = std::array<Direction, 3>;

// Fails `arg` unless `axis` is three numbers, not all 0.
Direction unit_axis(const ArgSpec& arg, std::span<const double> axis);

// Right-handed. Quarter turns about x, y or z are exact.
Rotation rotation_about(const Direction& axis, double degrees);

}  // namespace headrace
