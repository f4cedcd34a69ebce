#pragma once

#include "exec/plan.h"

namespace headrace::fusion {

// Finds the chains of late remap and pointwise steps whose intermediate values have no other reader, and makes each
// one step. Without `fuse` it only brings a chain's steps together, so that a sample with two faults is told of the
// same one either way. Call it before the values' readers are worked out.
void gather_chains(Plan& plan, bool fuse);

}  // namespace headrace::fusion
