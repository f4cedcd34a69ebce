#pragma once

#include "codecs/jpeg/parallel/image.h"
#include "gpu/context.h"

namespace headrace::jpeg {

// Queues every stage for images whose scans and arrays are in device memory. Once the stream has run,
// sound[i], in pinned memory, says whether image i's target holds its pixels.
void queue_decoding(const std::vector<Image>& images, uint8_t* sound, GpuContext& gpu);

}  // namespace headrace::jpeg
