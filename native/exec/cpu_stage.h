#pragma once

#include "exec/call.h"

// A sample's way through the CpuStage of each GPU step in [first, last) that has one.
namespace headrace {

// Also sets the sample's `handover_bytes`.
bool awaits_cpu(Sample& sample, size_t first, size_t last);

// Does what the sample awaits. A fault of the sample becomes its failure, and any other is thrown.
void run_cpu_stages(Sample& sample, size_t first, size_t last, const Lane& lane);

// Call it after each launch that did not throw. False if the sample must go through the CPU and be launched again.
bool confirm_launch(Sample& sample, size_t first, size_t last);

// Runs `work`, which keeps its results in `keep`. If the samples are too large together, it is undone and this is
// false.
bool fit_together(std::span<Sample* const> samples, std::vector<Buffer>& keep, const std::function<void()>& work);

// For a step that runs while its call is planned, and so cannot queue for the CPU's lanes.
void launch_early(std::vector<Sample*> samples, size_t step, const Lane& lane, std::vector<Buffer>& keep);

}  // namespace headrace
