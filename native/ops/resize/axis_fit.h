#pragma once

#include <functional>

#include "ops/resize/filter_choice.h"

// The geometry of `resize`, for an operator that names its own axes.
namespace headrace {

// An operator's own arguments, and those for the mode, the caps and the region.
std::vector<const ArgSpec*> with_region_arguments(std::vector<const ArgSpec*> own);
void check_region_arguments(const Args& args);

struct AxisRequest {
  // As in `size`.
  float size = 0;
  // The share of the region at which it stays in place when it is adjusted to a whole extent.
  double alignment = 0.5;
};

// What each axis of `shape` becomes, from a request for each. The region and the caps are given for `axes` alone.
std::vector<AxisSpan> fit_axes(const Args& args, const Shape& shape, const Ints& axes,
                               std::span<const AxisRequest> requests, const std::function<double(double)>& round);

}  // namespace headrace
