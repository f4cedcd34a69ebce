#pragma once

#include "video/job.h"

namespace headrace::video::nvdec {

// 4:2:0 with the chroma planes interleaved. Samples of 16 bits have their value at the top.
struct Surface {
  const std::byte* luma;
  const std::byte* chroma;
  int64_t pitch;
  bool wide;
};

struct DeviceAxis {
  const int32_t* firsts;
  const int16_t* weights;
  int32_t extent;
  int32_t taps;
  int32_t stride;
};

// Converts the pictures of one job, in the order of one stream.
class GpuConverter {
 public:
  GpuConverter(const Job& job, CudaStream stream);

  void convert(const Surface& surface, std::span<Target* const> targets);

 private:
  const Conversion& conversion_;
  const CudaStream stream_;
  Buffer tables_;
  Buffer frame_;
  // Luma down and across, and then chroma.
  DeviceAxis axes_[4];
};

}  // namespace headrace::video::nvdec
