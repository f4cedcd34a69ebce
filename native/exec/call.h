#pragma once

#include "core/memory/host_pool.h"
#include "exec/branches.h"
#include "exec/pipeline.h"
#include "exec/request.h"
#include "exec/shared_memory/mapping.h"
#include "gpu/gpu.h"

namespace headrace {

struct Call;

// One sample on its way through a plan.
struct Sample {
  Call* call = nullptr;
  int index = 0;
  std::optional<Error> failure;
  // By the plan's values, steps and outputs.
  std::vector<Tensor> values;
  std::vector<std::unique_ptr<SamplePlan>> plans;
  std::vector<std::byte*> destinations;
  Branches branches;

  // What the late steps allocate for it, and move between host and GPU.
  int64_t working_bytes = 0;
  int64_t transfer_bytes = 0;
  // Its inputs and outputs on the host.
  int64_t own_bytes = 0;
  // Set once a launch that it shared has failed, so that the fault finds its owner.
  bool runs_alone = false;
  // It must go to the CPU's lanes before it is launched; and it has gone there since its last launch.
  bool awaits_cpu = false;
  bool was_sent = false;
  // About the most that they would leave for the GPU.
  int64_t handover_bytes = 0;

  AnyWork work_at(const Plan& plan, size_t step) {
    return {Operands(values.data(), plan.steps[step].inputs, plan.steps[step].outputs), plans[step].get(), &failure};
  }
};

// A request inside the engine. It is planned by one thread; then any threads launch its samples.
struct Call {
  std::shared_ptr<Pipeline> pipeline;
  Request request;
  // Null where nothing is tallied.
  Shares* shares = nullptr;
  uint64_t seed = 0;
  int64_t input_bytes = 0;
  Clock::time_point submitted_at = Clock::now();

  std::vector<Sample> samples;
  // The plan's parameters that the request sets.
  std::vector<PlanConstant> parameters;
  // Results of the early steps, and aligned copies of inputs.
  std::vector<Buffer> kept;
  // Empty where the outputs go straight to the request's destination.
  Buffer output;
  // What `output` holds of a share, or a lease's place in line for one.
  Shares::Claim claim;
  bool waits_behind_requests = false;
  size_t output_bytes = 0;
  size_t failures_at_layout = 0;
  // How many samples had failed when an operator first looked across the batch.
  std::optional<size_t> failures_seen_across_batch;

  // Guarded by the scheduler's lock.
  size_t unfinished = 0;
  // Of those, the ones that have yet to come back from the CPU's lanes.
  size_t awaiting_cpu = 0;
  std::optional<Error> error;
  std::optional<Clock::time_point> short_of_memory_since;

  bool cancelled() const {
    return pipeline->cancelled || request.caller->ended() || (request.deadline && Clock::now() >= *request.deadline);
  }

  bool skips_bad_samples() const { return pipeline->skips_bad_samples || pipeline->plan.has_readers; }

  // Host memory that it keeps until it ends.
  int64_t held_bytes() const {
    int64_t bytes = (request.source ? 0 : input_bytes) + std::ssize(output);
    for (const Buffer& buffer : kept) bytes += buffer.kind() == PoolKind::kDevice ? 0 : std::ssize(buffer);
    return bytes;
  }

  bool delivers_to_gpu() const { return request.destination && request.destination->on_gpu(); }

  size_t failures() const {
    return std::count_if(samples.begin(), samples.end(),
                         [](const Sample& sample) { return sample.failure.has_value(); });
  }
};

// What the thread that works on a call has to hand.
struct Lane {
  Pool& host;
  Pool& pinned;
  ThreadPool& threads;
  // Null on the CPU's lanes.
  GpuLane* gpu;
  // Threads that its CPU work may spread over.
  int width;
  // No other lane of its device is at work.
  bool alone;
};

// Gives a new call its samples. Throws `invalid_input` if the request does not fit the pipeline.
void add_samples(Call& call);

// Marks the inputs that a GPU can read in place: those in the pinned `pool`, or in a pinned source.
void find_pinned_inputs(Call& call, const HostPool& pool);

// Records that `step` failed the sample, in words that name the node.
void fail_sample(Sample& sample, const Step& step, const Error& cause);

// Adds the time that `step` took to the call's timeline, if it has one.
void note_step(const Call& call, const Step& step, Clock::time_point from, Clock::time_point to);

// Runs `work` for one sample, and gives the sample's `too_large` if the budget could never hold what that needs.
std::optional<Error> work_alone(Sample& sample, const Lane& lane, const std::function<void()>& work);

// Works out every shape and region, runs the early steps, and takes the output's memory.
// Samples that have already failed stay out. It may be called again.
void prepare(Call& call, const Lane& lane);

// Runs steps [first, last) on samples of one pipeline. With `keep`, results are not freed but moved there. Throws
// `too_large` if the samples could never fit the budget together.
void launch(std::span<Sample* const> samples, size_t first, size_t last, const Lane& lane,
            std::vector<Buffer>* keep = nullptr);

// Takes the output's memory, if it needs any, and gives each good sample its places in it.
void lay_out_outputs(Call& call, Pool& pool);

Buffer block_for(const LeaseRequest& lease, const Pipeline& pipeline, Pool& host, Pool& pinned);

// Takes the memory that the request's `lease` asks for.
void take_lease(Call& call, const Lane& lane);

// For a call whose samples have all ended: leaves out the failed ones, or fails it.
Answer conclude(Call& call);

// For a call that has ended in any way. It never throws.
Answer answer_for(Call& call);

}  // namespace headrace
