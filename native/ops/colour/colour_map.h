#pragma once

#include <array>
#include <numbers>

#include "ops/colour/mix_channels.h"

namespace headrace {

// An affine map of three channels, for composing on the host. A row ends with its offset.
struct ColourMap {
  std::array<std::array<double, 4>, 3> rows;

  static ColourMap scaling(double gain, double offset) {
    return {{{{gain, 0, 0, offset}, {0, gain, 0, offset}, {0, 0, gain, offset}}}};
  }

  // Applies `first`, and then this.
  ColourMap operator*(const ColourMap& first) const {
    ColourMap product = {};
    for (int row = 0; row < 3; ++row) {
      product.rows[row][3] = rows[row][3];
      for (int column = 0; column < 4; ++column) {
        for (int at = 0; at < 3; ++at) product.rows[row][column] += rows[row][at] * first.rows[at][column];
      }
    }
    return product;
  }

  ColourMap inverse() const {
    const auto cofactor = [&](int row, int column) {
      const auto &next = rows[(row + 1) % 3], &last = rows[(row + 2) % 3];
      return next[(column + 1) % 3] * last[(column + 2) % 3] - next[(column + 2) % 3] * last[(column + 1) % 3];
    };
    const double determinant = rows[0][0] * cofactor(0, 0) + rows[0][1] * cofactor(0, 1) + rows[0][2] * cofactor(0, 2);
    ColourMap result = {};
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) {
        result.rows[row][column] = cofactor(column, row) / determinant;
        result.rows[row][3] -= result.rows[row][column] * rows[column][3];
      }
    }
    return result;
  }

  // With one channel on a side, only the first counts.
  ChannelMix mix(int inputs, int outputs) const {
    ChannelMix result = {inputs, outputs, {}, {}};
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 3; ++column) result.weights[row][column] = static_cast<float>(rows[row][column]);
      result.offsets[row] = static_cast<float>(rows[row][3]);
    }
    return result;
  }
};

// Turns and scales the colours of RGB around the grey axis of YIQ.
inline ColourMap hue_and_saturation(double degrees, double saturation) {
  constexpr ColourMap kToYiq = {{{{0.299, 0.587, 0.114, 0}, {0.596, -0.274, -0.321, 0}, {0.211, -0.523, 0.311, 0}}}};
  const double angle = degrees / 180 * std::numbers::pi;
  const double along = saturation * std::cos(angle), across = saturation * std::sin(angle);
  return kToYiq.inverse() * ColourMap{{{{1, 0, 0, 0}, {0, along, across, 0}, {0, -across, along, 0}}}} * kToYiq;
}

enum class ColourModel { kRgb, kBgr, kGray, kYCbCr };

// For 8 bits, by BT.601. Grey comes with the colour differences of YCbCr, so that it can be inverted too.
inline ColourMap from_rgb(ColourModel model) {
  if (model == ColourModel::kRgb) return ColourMap::scaling(1, 0);
  if (model == ColourModel::kBgr) return {{{{0, 0, 1, 0}, {0, 1, 0, 0}, {1, 0, 0, 0}}}};
  constexpr ColourMap kDifferences = {
      {{{0.299, 0.587, 0.114, 0}, {-0.299, -0.587, 0.886, 0}, {0.701, -0.587, -0.114, 0}}}};
  constexpr ColourMap kStudioRange = {
      {{{219.0 / 255, 0, 0, 16}, {0, 112 / 0.886 / 255, 0, 128}, {0, 0, 112 / 0.701 / 255, 128}}}};
  return model == ColourModel::kGray ? kDifferences : kStudioRange * kDifferences;
}

}  // namespace headrace
