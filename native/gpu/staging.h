#pragma once

#include "gpu/context.h"

namespace headrace {

// Host to host, on as many threads as pay.
void copy_on_host(std::span<const Copy> copies, const CpuContext& cpu);

// From pageable host memory to the GPU, through pinned memory. The sources are free again on return.
void stage_and_upload(std::span<const Copy> copies, GpuContext& gpu);

// Files on their way to one block of device memory. Those that are neighbours in pinned memory keep their distance, and
// go as one copy: many small ones would each cost a call, or keep the multiprocessors waiting for the bus.
class FileUploads {
 public:
  // Returns where the file will lie in the block, with its alignment to 16 kept.
  size_t add(std::span<const std::byte> file, bool pinned);
  size_t bytes() const { return bytes_; }
  void queue(std::byte* block, GpuContext& gpu) const;

 private:
  struct Run {
    const std::byte* from;
    size_t offset, bytes;
    bool pinned;
  };

  std::vector<Run> runs_;
  size_t bytes_ = 0;
};

}  // namespace headrace
