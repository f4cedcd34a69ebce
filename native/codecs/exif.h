#pragma once

#include "codecs/image.h"

namespace headrace {

// The orientation in an EXIF block that starts at its TIFF header. Broken or missing metadata gives 1, upright.
int32_t exif_orientation(Bytes block);

}  // namespace headrace
