#pragma once

#include "codecs/jpeg/parallel/image.h"
#include "codecs/jpeg/progressive/image.h"
#include "gpu/context.h"

namespace headrace::jpeg {

// Queues every stage for images whose bits and arrays are in device memory.
void queue_decoding(std::vector<Image>& images, GpuContext& gpu);
void queue_decoding(std::vector<Progressive>& images, GpuContext& gpu);

}  // namespace headrace::jpeg
