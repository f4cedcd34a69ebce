#include <cstring>
#include <numeric>

#include "exec/call.h"
#include "ops/encoders/encoder.h"

namespace headrace {
namespace {

std::vector<Sample*> good_samples(Call& call) {
  std::vector<Sample*> good;
  for (Sample& sample : call.samples) {
    if (!sample.failure) good.push_back(&sample);
  }
  return good;
}

// Describes the outputs of `samples` packed with no gap, and calls place(sample, output, offset, bytes) in rising
// order. The widest type goes first, which keeps every output aligned.
template <class Visit>
std::vector<OutputBatch> pack(const Plan& plan, std::span<Sample* const> samples, Visit&& place) {
  std::vector<OutputBatch> batches(plan.outputs.size());
  if (samples.empty()) return batches;
  for (size_t output = 0; output < batches.size(); ++output) {
    const Tensor& first = samples[0]->values[plan.outputs[output].value];
    batches[output].dtype = first.dtype;
    batches[output].layout = first.layout;
  }
  std::vector<size_t> order(batches.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return size_of(batches[a].dtype) > size_of(batches[b].dtype); });

  size_t offset = 0;
  for (size_t output : order) {
    OutputBatch& batch = batches[output];
    batch.offset = offset;
    for (Sample* sample : samples) {
      const Tensor& tensor = sample->values[plan.outputs[output].value];
      if (tensor.dtype != batch.dtype) {
        fail(code::kRaggedOutput, "output `", plan.outputs[output].name, "` is ", name_of(batch.dtype), " for sample ",
             samples[0]->index, " but ", name_of(tensor.dtype), " for sample ", sample->index,
             "; `cast` them to one type");
      }
      const auto bytes = static_cast<size_t>(bytes_in(tensor.shape, tensor.dtype));
      place(*sample, output, offset, bytes);
      batch.shapes.push_back(tensor.shape);
      offset += bytes;
    }
    batch.bytes = offset - batch.offset;
  }
  return batches;
}

void check_stackable(const PlanOutput& output, std::span<Sample* const> samples) {
  for (const Sample* sample : samples) {
    const Shape& first = samples[0]->values[output.value].shape;
    if (const Shape& shape = sample->values[output.value].shape; shape != first) {
      fail(code::kRaggedOutput, "output `", output.name, "` is stacked, but sample ", samples[0]->index, " has shape ",
           first, " and sample ", sample->index, " has ", shape,
           "; declare the output `ragged`, or make the shapes equal with `resize`, `crop` or `pad`");
    }
  }
}

void check_joinable(const PlanOutput& output, std::span<Sample* const> samples) {
  for (const Sample* sample : samples) {
    const Shape &first = samples[0]->values[output.value].shape, &shape = sample->values[output.value].shape;
    if (std::equal(first.begin() + 1, first.end(), shape.begin() + 1, shape.end())) continue;
    fail(code::kRaggedOutput, "output `", output.name, "` has `concat`, but sample ", samples[0]->index, " has shape ",
         first, " and sample ", sample->index, " has ", shape,
         "; only the first extent may differ, so make the others equal, or declare the output `ragged` instead");
  }
}

Error name_bad_samples(const std::vector<SampleFailure>& failures) {
  constexpr size_t kNamed = 3;
  std::string message;
  for (const SampleFailure& failure : std::span(failures).first(std::min(kNamed, failures.size()))) {
    message += text(message.empty() ? "" : "; ", "sample ", failure.index, ": ", failure.detail);
  }
  if (failures.size() > kNamed) message += text("; and ", failures.size() - kNamed, " more");
  const bool only_sizes = std::all_of(failures.begin(), failures.end(), [](const SampleFailure& failure) {
    return failure.code == code::kTooLarge || failure.code == code::kTooManyPixels;
  });
  return {only_sizes ? code::kTooLarge : code::kBadSamples, message};
}

// Gives the places that `pack` asks for: in the destination, or without one in the call's own memory.
class Places {
 public:
  Places(const Call& call, const Mapping* destination)
      : first_(destination ? destination->data() : call.output.data()),
        parts_(destination ? destination->parts() : Mapping::Parts()) {}

  std::byte* next(size_t output, size_t offset, size_t bytes) {
    if (parts_.empty()) return first_ + offset;
    return std::exchange(parts_[output], parts_[output].subspan(bytes)).data();
  }

 private:
  std::byte* const first_;
  Mapping::Parts parts_;
};

void check_parts(const Plan& plan, const std::vector<OutputBatch>& batches, const Mapping::Parts& parts) {
  for (size_t output = 0; output < parts.size(); ++output) {
    if (batches.at(output).bytes <= parts[output].size()) continue;
    fail(code::kTooLarge, "output `", plan.outputs[output].name, "` takes ", batches[output].bytes,
         " bytes, but its `shared_memory_byte_size` is ", parts[output].size(), "; raise that, or send fewer samples");
  }
}

}  // namespace

void lay_out_outputs(Call& call, Pool& pool) {
  const Pipeline& pipeline = *call.pipeline;
  const auto encodes = [](const Step& step) { return is_encoder(step.op.get()); };
  if (call.delivers_to_gpu() && std::ranges::any_of(pipeline.plan.steps, encodes))
    fail(code::kInvalidInput, "encoded files cannot be delivered to GPU memory; take the outputs on the host");
  const std::vector<Sample*> samples = good_samples(call);
  size_t total = 0;
  const auto batches = pack(pipeline.plan, samples, [&](Sample&, size_t, size_t, size_t bytes) { total += bytes; });
  if (total > static_cast<size_t>(pipeline.limits.max_output_bytes)) {
    fail(code::kTooLarge, "the outputs would take ", total, " bytes, over the limit of ",
         pipeline.limits.max_output_bytes, "; send fewer samples at once, or raise HEADRACE_MAX_OUTPUT_BYTES");
  }
  call.output_bytes = total;
  call.failures_at_layout = call.failures();
  const Mapping* destination = call.request.destination.get();
  if (destination) check_parts(pipeline.plan, batches, destination->parts());
  if (destination && total > destination->size()) {
    fail(code::kTooLarge, "the outputs take ", total, " bytes, but a slot has ", destination->size(),
         "; ask for larger slots, or send fewer samples at once");
  }
  // A GPU cannot write to host memory that is not pinned.
  if (!destination || (pipeline.plan.uses_gpu && destination->kind() == PoolKind::kHost)) {
    if (const size_t budget = pool.stats().limit_bytes; !call.request.source && total + call.input_bytes > budget) {
      fail(code::kTooLarge, "the inputs and outputs take ", total + call.input_bytes,
           " bytes, but the whole budget is ", budget, "; send less at once, or raise HEADRACE_HOST_MEMORY_LIMIT");
    }
    Shares::Claim claim;
    if (call.shares && !destination)
      claim = call.shares->take(
          {Share::kAnswers, pipeline.owner, call.request.caller, total, call.request.caller->is_stream});
    call.output = pool.allocate(total, pipeline.output_account);
    call.claim = std::move(claim);
  }
  Places places(call, call.output.data() ? nullptr : destination);
  pack(pipeline.plan, samples, [&](Sample& sample, size_t output, size_t offset, size_t bytes) {
    sample.destinations.resize(pipeline.plan.outputs.size());
    sample.destinations[output] = places.next(output, offset, bytes);
  });
}

Buffer block_for(const LeaseRequest& lease, const Pipeline& pipeline, Pool& host, Pool& pinned) {
  if (lease.stands_in) return host.stand_in(lease.bytes, pipeline.output_account);
  return (lease.may_pin && pipeline.plan.uses_gpu ? pinned : host).allocate(lease.bytes, pipeline.output_account);
}

void take_lease(Call& call, const Lane& lane) {
  const Pipeline& pipeline = *call.pipeline;
  const LeaseRequest& lease = *call.request.lease;
  call.waits_behind_requests = lease.share == Share::kRequests;
  Shares::Claim claim =
      call.shares->take({lease.share, pipeline.owner, call.request.caller, lease.bytes, lease.completes}, true);
  call.waits_behind_requests = false;
  call.output = block_for(lease, pipeline, lane.host, lane.pinned);
  call.claim = std::move(claim);
}

Answer conclude(Call& call) {
  const Pipeline& pipeline = *call.pipeline;
  Answer answer;
  for (const Sample& sample : call.samples) {
    if (sample.failure)
      answer.failures.push_back({sample.index, std::string(sample.failure->code), sample.failure->what()});
  }
  if (!answer.failures.empty() && !call.skips_bad_samples()) {
    answer.error = name_bad_samples(answer.failures);
    return answer;
  }
  const std::vector<Sample*> samples = good_samples(call);
  for (const PlanOutput& output : pipeline.plan.outputs) {
    // Readers check this themselves, since only they can name the sample that differs.
    if (output.ragged || pipeline.plan.has_readers) continue;
    (output.counts ? check_joinable : check_stackable)(output, samples);
  }
  // A sample that failed while running leaves a gap, which those after it close. On a GPU the call has run again
  // instead, so nothing moves.
  Places places(call, call.request.destination.get());
  answer.outputs = pack(pipeline.plan, samples, [&](Sample& sample, size_t output, size_t offset, size_t bytes) {
    std::byte* packed = places.next(output, offset, bytes);
    if (bytes > 0 && sample.destinations[output] != packed) std::memmove(packed, sample.destinations[output], bytes);
    answer.bytes = offset + bytes;
  });
  if (!call.request.destination) answer.data = std::move(call.output);
  answer.claim = std::move(call.claim);
  return answer;
}

}  // namespace headrace
