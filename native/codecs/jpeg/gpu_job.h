#pragma once

#include "codecs/image.h"

namespace headrace::jpeg {

// A file to decode into device memory.
struct GpuJob {
  Bytes file;
  // The GPU can read `file` where it is.
  bool pinned;
  ImageInfo info;
  DecodeTarget target;
  // Set by a decoder that took it. The others are left for the next, and last for the CPU.
  bool done = false;
};

}  // namespace headrace::jpeg
