#pragma once

#include "gpu/device_pool.h"
#include "gpu/gpu.h"

namespace headrace {

// On the calling thread's device, which must be the pool's.
std::unique_ptr<ExportedMemory> make_exported_memory(DevicePool& pool, size_t bytes);

}  // namespace headrace
