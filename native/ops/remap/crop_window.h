#pragma once

#include "ops/argument.h"

namespace headrace {

// A schema's own arguments, and those that place a window: `crop`, `crop_w`, `crop_pos_x`, `rounding` and the like.
std::vector<const ArgSpec*> with_crop_window_args(std::vector<const ArgSpec*> own);

// For a constructor: fails if the fixed arguments cannot describe a window.
void check_crop_window_args(const Args& args);

// The window in a tensor whose layout has H and W. Where it is the larger, it reaches outside the tensor.
Box crop_window(const Args& args, const Shape& shape, const Layout& layout);

}  // namespace headrace
