#pragma once

#include "codecs/image.h"

namespace headrace {

ImageInfo read_png_info(Bytes file);
void decode_png(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu);

}  // namespace headrace
