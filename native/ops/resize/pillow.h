#pragma once

#include "ops/resize/resampling.h"

// Resampling to Pillow's bits, or PyTorch's: across and then down, rounding to the image's type after each pass.
namespace headrace {

void resample_like_pillow(const ResampleTask& task, CpuContext& cpu);
void resample_like_pillow(const std::vector<ResampleTask>& tasks, GpuContext& gpu);

// For uint8 images of 1 or 3 channels, in the widest vectors that the processor has.
void resample_pillow_bytes(const ResampleTask& task, CpuContext& cpu);

}  // namespace headrace
