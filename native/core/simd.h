#pragma once

namespace headrace {

// The widest vector instructions that both this build and this processor have, such as "AVX2".
const char* simd_name();

}  // namespace headrace
