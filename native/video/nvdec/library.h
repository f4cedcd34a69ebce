#pragma once

#include <cuda.h>
// In this order, which theirs assumes.
// clang-format off
#include <ffnvcodec/dynlink_cuviddec.h>
#include <ffnvcodec/dynlink_nvcuvid.h>
// clang-format on

#include "core/error.h"
#include "core/shared_library.h"

namespace headrace::video::nvdec {

// Comes with the driver; in a container, only with the `video` capability.
struct Library : SharedLibrary {
  Library() : SharedLibrary("libnvcuvid.so.1") {}

#define HR_CUVID(name) tcuvid##name* name = find<tcuvid##name>("cuvid" #name)
  HR_CUVID(CreateVideoParser);
  HR_CUVID(ParseVideoData);
  HR_CUVID(DestroyVideoParser);
  HR_CUVID(GetDecoderCaps);
  HR_CUVID(CreateDecoder);
  HR_CUVID(ReconfigureDecoder);
  HR_CUVID(DestroyDecoder);
  HR_CUVID(DecodePicture);
  HR_CUVID(GetDecodeStatus);
  HR_CUVID(MapVideoFrame64);
  HR_CUVID(UnmapVideoFrame64);
#undef HR_CUVID
};

inline const Library& cuvid() {
  static const Library library;
  return library;
}

// Any fault here sends the run to the CPU, so the words are only for whoever debugs it.
inline void expect(bool holds, const char* what) {
  if (!holds) fail(code::kUnsupportedFile, "NVDEC: ", what);
}

inline void expect(CUresult status, const char* what) { expect(status == CUDA_SUCCESS, what); }

}  // namespace headrace::video::nvdec
