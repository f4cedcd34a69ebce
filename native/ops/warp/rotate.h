#pragma once

#include <array>
#include <cstdint>

namespace headrace {

// The width and height of what `rotate` makes of an image.
std::array<int64_t, 2> rotated_size(int64_t width, int64_t height, double degrees);

}  // namespace headrace
