#pragma once

#include "codecs/jpeg/gpu_job.h"
#include "gpu/context.h"

namespace headrace::jpeg {

// Decodes on the CUDA cores the jobs that are sound baseline JPEGs, to the pixels that `decode_on_cpu` gives.
// It waits for the stream, to learn which those were.
void decode_on_gpu(std::span<GpuJob> jobs, GpuContext& gpu);

}  // namespace headrace::jpeg
