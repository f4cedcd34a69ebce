#pragma once

#include "codecs/image.h"

namespace headrace {

// How many groups of prefix codes libwebp makes tables for in a lossless stream (RFC 9649), which begins after the
// picture's size. It gives 0 where libwebp stops at damage before that.
int64_t count_code_groups(Bytes stream, int32_t width, int32_t height);

}  // namespace headrace
