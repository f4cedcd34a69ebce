#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/compat.h"

// Output sizes as other libraries work them out. The order of the operations decides on which side of a whole
// number a result falls, so it is theirs.
namespace headrace::library_size {

// Height and width.
using Size = std::array<double, 2>;

// `region` scaled by `wanted / given`.
inline Size scaled(Compat compat, const Size& region, double wanted, double given) {
  const auto side = [&](double extent) {
    const double exact = wanted * extent / given;
    return compat == Compat::kOpenCv ? std::nearbyint(exact) : std::floor(exact);
  };
  return {side(region[0]), side(region[1])};
}

// The shorter side becomes `shorter`, unless the longer one would then pass a positive `cap`.
inline Size by_shorter_side(Compat compat, const Size& region, double shorter, double cap) {
  const int longer = region[1] > region[0];
  const double least = region[1 - longer], most = region[longer];
  const Size size = scaled(compat, region, shorter, least);
  if (cap <= 0) return size;
  if (sizes_like_torchvision(compat)) return size[longer] > cap ? scaled(compat, size, cap, size[longer]) : size;
  if (most / least * shorter <= cap) return size;
  if (compat == Compat::kOpenCv) return scaled(compat, region, cap, most);

  const double exact = cap * least / most, rounded = std::nearbyint(exact);
  if (rounded == least) return region;
  Size capped = {rounded, rounded};
  capped[region[1] >= region[0]] = std::floor(exact * most / least);
  return capped;
}

// Keeps proportions, to fit inside `size` or else to cover it. An extent or a cap of 0 asks for nothing.
inline Size proportional(Compat compat, const Size& region, const Size& size, const Size& caps, bool fits) {
  double wanted = 0, given = 1;
  const auto consider = [&](const Size& bounds, bool least) {
    for (int axis = 0; axis < 2; ++axis) {
      if (bounds[axis] == 0 || (wanted != 0 && least != (bounds[axis] / region[axis] < wanted / given))) continue;
      wanted = bounds[axis];
      given = region[axis];
    }
  };
  consider(size, fits);
  if (wanted == 0) wanted = 1;
  consider(caps, true);
  // transformers divides first here, and so may fall a pixel short.
  return compat == Compat::kTransformers && fits ? scaled(compat, region, wanted / given, 1)
                                                 : scaled(compat, region, wanted, given);
}

// Qwen2-VL's rule: multiples near `region`, scaled where their product leaves the range. The range may be that of
// several `frames`, which count as `whole_frames` in deciding whether to scale.
inline Size within_budget(const Size& region, double multiple, double least, double most, double frames = 1,
                          double whole_frames = 1) {
  const auto each = [&](auto count_of) { return Size{count_of(region[0]) * multiple, count_of(region[1]) * multiple}; };
  const Size nearest = each([&](double side) { return std::nearbyint(side / multiple); });
  const double area = frames * region[0] * region[1], pixels = whole_frames * nearest[0] * nearest[1];
  Size size = nearest;
  if (pixels > most) {
    size = each([&](double side) { return std::floor(side / std::sqrt(area / most) / multiple); });
  } else if (pixels < least) {
    size = each([&](double side) { return std::ceil(side * std::sqrt(least / area) / multiple); });
  }
  return {std::max(multiple, size[0]), std::max(multiple, size[1])};
}

}  // namespace headrace::library_size
