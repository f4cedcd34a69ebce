#include "exec/call.h"

#include "core/health.h"
#include "exec/timeline.h"

namespace headrace {
namespace {

size_t count_samples(const Pipeline& pipeline, const Request& request) {
  const auto& inputs = pipeline.plan.inputs;
  if (request.inputs.size() != inputs.size()) {
    fail(code::kInvalidInput, "the pipeline has ", inputs.size(), " inputs, but the call brings ",
         request.inputs.size());
  }
  if (inputs.empty()) return static_cast<size_t>(pipeline.batch_size);
  const size_t count = request.inputs[0].size();
  for (size_t input = 1; input < inputs.size(); ++input) {
    if (request.inputs[input].size() == count) continue;
    fail(code::kInvalidInput, "input `", inputs[0].name, "` has ", count, " samples but `", inputs[input].name,
         "` has ", request.inputs[input].size(), "; every input needs the same number");
  }
  if (count == 0) fail(code::kInvalidInput, "the call brings no samples");
  if (count > static_cast<size_t>(pipeline.batch_size)) {
    fail(code::kInvalidInput, "the call brings ", count, " samples, but `batch_size` is ", pipeline.batch_size,
         "; send fewer, or raise it");
  }
  return count;
}

}  // namespace

void add_samples(Call& call) {
  call.samples.resize(count_samples(*call.pipeline, call.request));
  for (size_t index = 0; index < call.samples.size(); ++index) {
    call.samples[index].call = &call;
    call.samples[index].index = static_cast<int>(index);
  }
  for (const SampleFailure& failure : call.request.failures) {
    call.samples.at(failure.index).failure = Error(failure.code, failure.detail);
  }
  for (const Constant& given : call.request.parameters) {
    for (const auto& [name, fallback] : call.pipeline->plan.parameters) {
      if (name != given.parameter) continue;
      const DType dtype = fallback.type.dtype;
      call.parameters.push_back({fallback.value, {dtype, given.shape, ""}, stored_as(dtype, given.values)});
    }
  }
}

// Neighbours mostly lie in one chunk, and a small sample is quicker to stage than to look up.
void find_pinned_inputs(Call& call, const HostPool& pool) {
  constexpr int64_t kLeastBytesToLookUp = 4096;
  if (!call.pipeline->plan.uses_gpu) return;
  const Mapping* source = call.request.source.get();
  std::span<const std::byte> pinned;
  if (source && source->kind() == PoolKind::kPinned) pinned = {source->data(), source->size()};
  for (auto& batch : call.request.inputs) {
    for (InputSample& sample : batch) {
      if (!source && !lies_in(pinned, sample.data) && bytes_in(sample.shape, sample.dtype) >= kLeastBytesToLookUp) {
        pinned = pool.chunk_around(*call.pipeline->owner, sample.data);
      }
      sample.pinned |= lies_in(pinned, sample.data);
    }
  }
}

void note_step(const Call& call, const Step& step, Clock::time_point from, Clock::time_point to) {
  Timeline* timeline = call.request.timeline.get();
  if (!timeline || step.kind == StepKind::kView) return;
  if (step.op_name.starts_with("decoders.")) return timeline->add(Timeline::kDecode, from, to);
  // The other early steps are part of planning.
  if (!step.early) timeline->add(step.kind == StepKind::kDeliver ? Timeline::kDeliver : Timeline::kCompute, from, to);
}

Answer answer_for(Call& call) {
  Answer failed;
  if (call.pipeline->cancelled) {
    failed.error = Error(code::kPipelineClosed, "the pipeline was destroyed before this call finished");
  } else if (call.cancelled()) {
    failed.error = Error(code::kCancelled, "the caller left before this call finished");
  } else if (const auto fatal =
                 call.error && call.error->code == code::kInternal ? health::fatal_error() : std::nullopt) {
    failed.error = Error(code::kUnhealthy, text(*fatal, "; this server needs a restart, so try another replica"));
  } else if (call.error) {
    failed.error = call.error;
    const auto& destination = call.request.destination;
    if (destination && call.output_bytes > destination->size()) failed.needed_bytes = call.output_bytes;
  } else {
    try {
      return conclude(call);
    } catch (...) {
      failed.error = current_error();
    }
  }
  return failed;
}

}  // namespace headrace
