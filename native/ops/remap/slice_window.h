#pragma once

#include "ops/operator.h"

namespace headrace {

// A schema's own arguments, and those that place a slice: `start`, `rel_end`, `axes`, `normalized_anchor` and the like.
// The schema takes 1 to 3 inputs, and has `plan` read inputs 1 and 2, the anchor and the shape.
std::vector<const ArgSpec*> with_slice_window_args(std::vector<const ArgSpec*> own);

// For a constructor: fails if the fixed arguments cannot describe a slice.
void check_slice_window_args(const Args& args);

// The slice of a tensor of this shape and layout. It may be empty, and may reach outside the tensor.
Box slice_window(const Planning& sample, const Shape& shape, const Layout& layout);

}  // namespace headrace
