#pragma once

#include "video/job.h"

namespace headrace::video {

// Decodes a run on the calling thread. A frame that depends on damage fails its targets.
void decode_in_software(Job& job, Run& run);

}  // namespace headrace::video
