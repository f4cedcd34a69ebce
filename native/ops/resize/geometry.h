#pragma once

#include "ops/resize/resampling.h"

namespace headrace {

// The arguments that say how large a resized sample is and how it is filtered, for any operator that resizes.
std::vector<const ArgSpec*> resize_arguments();

// Fails on a combination that no sample could satisfy.
void check_resize_arguments(const Args& args);

// Also sets `output`'s shape and layout.
Resampling plan_resize(const Args& args, const TensorType& input, TensorType& output);

}  // namespace headrace
