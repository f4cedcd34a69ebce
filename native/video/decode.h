#pragma once

#include <memory>

#include "core/cpu_context.h"
#include "video/job.h"

namespace headrace::video {

// Reads every packet, since headers can be wrong, and decodes where timestamps do not give the order of the frames.
// Without `to_decode` it leaves out what only decoding needs, and is quicker.
FrameTable scan(const Source& source, bool to_decode);

// Spreads the job's runs over the process's decoders, fairly between pipelines, and calls `done` from one of them.
// Faults go to the targets. The first call fixes the number of CPU threads.
void decode(std::shared_ptr<Job> job, int cpu_threads, std::function<void()> done);

// Decodes on the calling thread and its free helpers, so the job takes its pipeline's turns on the CPU's lanes.
void decode_here(Job& job, const CpuContext& cpu);

// Runs `work` on one of the CPU's decoder threads, at its owner's turn, and waits for it.
void decode_in_turn(uint64_t owner, int cpu_threads, const std::function<void()>& work);

// Destroys the GPUs' decoders that have been unused for `idle`.
void trim_decoders(Clock::duration idle);

}  // namespace headrace::video
