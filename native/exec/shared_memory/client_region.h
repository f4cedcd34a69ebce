#pragma once

#include "exec/shared_memory/region.h"

// Memory that a client has made and lends to the server. It is in no budget, and is never unlinked or freed.
namespace headrace {

// Some bytes of the POSIX shared memory object `key`. These two throw `invalid_input` for the client's mistakes.
std::shared_ptr<Region> open_system_region(const std::string& key, size_t offset, size_t bytes);
// The first bytes of what a cudaIpcMemHandle_t stands for.
std::shared_ptr<Region> open_cuda_region(int gpu, const std::string& handle, size_t bytes);

struct RegionWindow {
  // Throws unless it lies within the region.
  RegionWindow(std::shared_ptr<const Region> in, size_t offset, size_t size);

  std::shared_ptr<const Region> region;
  std::span<std::byte> bytes;
};

// A destination that takes each output in a window of its own. They are aligned, apart, and all on one device.
std::shared_ptr<Region> join_windows(std::vector<RegionWindow> windows);

}  // namespace headrace
