#include "core/simd.h"

#include <hwy/targets.h>

namespace headrace {

const char* simd_name() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

}  // namespace headrace
