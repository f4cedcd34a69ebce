#pragma once

#include "ops/resize/filter_choice.h"

namespace headrace {

inline constexpr double kLargestResized = 1 << 24;

// The arguments that say how large a resized sample is and how it is filtered, for any operator that resizes.
std::vector<const ArgSpec*> resize_arguments();

// Fails on a combination that no sample could satisfy.
void check_resize_arguments(const Args& args);

// Checks a sample and finds its spatial axes, which have no filters yet. `output` gets the input's shape and layout.
Resampling find_spatial_axes(const Args& args, const TensorType& input, TensorType& output);

// Also sets `output`'s shape and layout.
Resampling plan_resize(const Args& args, const TensorType& input, TensorType& output);

}  // namespace headrace
