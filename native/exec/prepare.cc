#include <ranges>

#include "exec/cpu_stage.h"
#include "exec/result_limit.h"
#include "exec/transfer.h"
#include "ops/slow_planning.h"

namespace headrace {
namespace {

void hold_whole(Tensor& tensor) { tensor.held = Box::whole(tensor.shape); }

void bind_sources(Call& call, Sample& sample, const Lane& lane) {
  const Plan& plan = call.pipeline->plan;
  yield_point();
  sample.own_bytes = 0;
  sample.values.assign(plan.values.size(), {});
  sample.plans.clear();
  sample.plans.resize(plan.steps.size());
  const auto bind = [&](int value, TensorType type, const std::byte* data) -> Tensor& {
    // Steps never write to their inputs.
    return sample.values[value] = {type, Box::whole(type.shape), const_cast<std::byte*>(data)};
  };
  const auto bind_constant = [&](const PlanConstant& each) { bind(each.value, each.type, each.bytes.data()); };
  std::ranges::for_each(plan.constants, bind_constant);
  std::ranges::for_each(plan.parameters, bind_constant, &PlanParameter::fallback);
  std::ranges::for_each(call.parameters, bind_constant);
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    const InputSample& given = call.request.inputs[input][sample.index];
    Tensor& tensor = bind(plan.inputs[input].value, {given.dtype, given.shape, ""}, given.data);
    if (!call.request.source) sample.own_bytes += tensor.held_bytes();
    if (reinterpret_cast<uintptr_t>(given.data) % size_of(given.dtype) == 0) {
      tensor.pinned = given.pinned;
      continue;
    }
    const Buffer& aligned =
        call.kept.emplace_back(lane.host.allocate(tensor.held_bytes(), call.pipeline->output_account));
    tensor.data = aligned.data();
    std::copy_n(given.data, aligned.size(), tensor.data);
  }
}

// Each sample's shapes and plans are on malloc's heap. Where they add up, blocks stand in the budget for them.
class Bookkeeping {
 public:
  Bookkeeping(Call& call, const Lane& lane) : call_(call), pool_(lane.host) {
    constexpr size_t kBytesInAPlan = 512;
    const Plan& plan = call.pipeline->plan;
    size_t plans = 0;
    for (const Step& step : plan.steps) plans += std::max<size_t>(1, step.fused.size());
    add(call.samples.size() * (plan.values.size() * sizeof(Tensor) + plans * kBytesInAPlan));
  }

  // Any thread may call it.
  void add(size_t bytes) {
    // Less is negligible. And a block of whole chunks wastes none of the budget, so a call that can never fit is known.
    constexpr size_t kUnit = Pages::kHugeSize;
    if ((uncovered_ += bytes) < kUnit) return;
    std::lock_guard lock(mutex_);
    const size_t whole = uncovered_ / kUnit * kUnit;
    uncovered_ -= whole;
    call_.kept.push_back(pool_.stand_in(whole, call_.pipeline->output_account));
  }

 private:
  Call& call_;
  Pool& pool_;
  std::atomic<size_t> uncovered_{0};
  std::mutex mutex_;
};

// By rank.
std::array<Shape, kMaxRank + 1> largest_extents(std::span<Sample* const> samples, int value) {
  std::array<Shape, kMaxRank + 1> largest;
  for (const Sample* sample : samples) {
    const Shape& shape = sample->values[value].shape;
    Shape& so_far = largest[shape.rank()];
    if (so_far.rank() != shape.rank()) so_far = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) so_far[axis] = std::max(so_far[axis], shape[axis]);
  }
  return largest;
}

// Gives about what the plan keeps on malloc's heap, beyond what any plan does.
size_t plan_operator(Sample& sample, size_t index, const Shape& batch_extents, const CpuContext& cpu) {
  yield_point();
  const size_t copied_before = numbers_copied;
  const Pipeline& pipeline = *sample.call->pipeline;
  const Step& step = pipeline.plan.steps[index];
  const std::vector<uint64_t>& ids = sample.call->request.sample_ids;
  const auto position = static_cast<size_t>(sample.index);
  const Random random{mix(step.random_key, sample.call->seed), position < ids.size() ? ids[position] : position};
  sample.plans[index] =
      step.op->plan_any({Operands(sample.values.data(), step.inputs, step.outputs),
                         Args(step.args, sample.values.data()), random, pipeline.limits, batch_extents, &cpu});
  for (int value : step.outputs) check_result_size(sample.values[value], pipeline.limits);
  return (numbers_copied - copied_before) * 2 * sizeof(double) + sample.plans[index]->heap_bytes();
}

// Sets the step's output types, and drops from `live` the samples that it fails.
void plan_step(Call& call, size_t index, std::vector<Sample*>& live, const Lane& lane, Bookkeeping& books) {
  const Step& step = call.pipeline->plan.steps[index];
  if (step.kind == StepKind::kDeliver) return;
  const CpuContext cpu{lane.host, lane.threads, step.account};
  const bool across = step.op && step.schema->looks_across_batch;
  if (across && !call.failures_seen_across_batch) call.failures_seen_across_batch = call.failures();
  const auto largest = largest_extents(across ? live : std::span<Sample*>(), across ? step.inputs[0] : 0);

  const auto* slow = dynamic_cast<const SlowPlanning*>(step.op.get());
  const auto is_slow = [&](const Sample* sample) { return slow->plans_slowly(sample->values[step.inputs[0]]); };
  const int width = slow && std::ranges::any_of(live, is_slow) ? lane.threads.widest() : 1;

  lane.threads.for_each(std::ssize(live), width, [&](int64_t position) {
    Sample* sample = live[position];
    try {
      if (step.op) {
        books.add(plan_operator(*sample, index, largest[across ? sample->values[step.inputs[0]].rank() : 0], cpu));
      } else {
        static_cast<TensorType&>(sample->values[step.outputs[0]]) = sample->values[step.inputs[0]];
      }
      for (int value : step.outputs) hold_whole(sample->values[value]);
    } catch (const TooLargeTogether&) {
      throw;
    } catch (const Error& error) {
      if (error.code == code::kInternal || error.code == code::kOutOfMemory || error.code == code::kCancelled) throw;
      fail_sample(*sample, step, error);
    }
  });
  std::erase_if(live, [](const Sample* sample) { return sample->failure.has_value(); });
}

// Each count is a view of the first extent of the output's own shape.
void bind_counts(Sample& sample) {
  for (const PlanOutput& output : sample.call->pipeline->plan.outputs) {
    if (!output.counts) continue;
    Shape& shape = sample.values[output.value].shape;
    if (shape.rank() == 0) {
      fail(code::kRaggedOutput, "output `", output.name, "` has `concat`, but sample ", sample.index,
           " is a scalar, with no axis to join along; leave `concat` out, or add an axis with `expand_dims`");
    }
    sample.values[*output.counts] = {{DType::kInt64, {}, ""}, Box::whole({}), reinterpret_cast<std::byte*>(&shape[0])};
  }
}

// Walks backward through steps that are about to run, shrinking each result to what its readers need.
void narrow_regions(Sample& sample, const auto& steps, std::vector<Box>& needed) {
  const Plan& plan = sample.call->pipeline->plan;
  yield_point();
  needed.clear();
  for (const Tensor& value : sample.values)
    needed.push_back(plan.values[needed.size()].needed_whole ? Box::whole(value.shape) : Box::none(value.rank()));
  const auto need = [&](int value, const Box& box) { needed[value] = needed[value].joined(box); };

  for (size_t index : steps | std::views::reverse) {
    const Step& step = plan.steps[index];
    if (step.kind != StepKind::kCompute) {
      const Tensor& input = sample.values[step.inputs[0]];
      Box box = Box::whole(input.shape);
      if (step.kind != StepKind::kDeliver && sample.values[step.outputs[0]].shape == input.shape) {
        box = needed[step.outputs[0]];
        if (step.kind != StepKind::kView) sample.values[step.outputs[0]].held = box = widen_for_transfer(input, box);
      }
      need(step.inputs[0], box);
      continue;
    }
    bool runs = false;
    for (int value : step.outputs) {
      Tensor& output = sample.values[value];
      if (step.schema->computes_regions) output.held = needed[value];
      if (output.held.empty()) continue;
      step.op->widen(output, output.held);
      runs = true;
    }
    for (size_t input = 0; runs && input < step.inputs.size(); ++input) {
      need(step.inputs[input], step.op->needs_any(sample.work_at(plan, index), static_cast<int>(input)));
    }
  }
}

void weigh(Sample& sample) {
  const Plan& plan = sample.call->pipeline->plan;
  sample.working_bytes = sample.transfer_bytes = 0;
  for (const Step& step : std::span(plan.steps).subspan(plan.early_steps)) {
    if (step.kind == StepKind::kView) continue;
    for (int value : step.kind == StepKind::kDeliver ? step.inputs : step.outputs) {
      sample.working_bytes += sample.values[value].held_bytes();
      const bool stays_on_gpu =
          step.kind == StepKind::kDeliver && step.place == Place::kGpu && sample.call->delivers_to_gpu();
      if (step.kind != StepKind::kCompute && !stays_on_gpu) sample.transfer_bytes += sample.values[value].held_bytes();
    }
  }
}

// The call's outputs are one block, which a single sample must not put beyond the budget.
void weigh_outputs(Sample& sample, size_t budget) {
  const Plan& plan = sample.call->pipeline->plan;
  const Mapping* destination = sample.call->request.destination.get();
  if (destination && !(plan.uses_gpu && destination->kind() == PoolKind::kHost)) return;
  for (const PlanOutput& output : plan.outputs)
    sample.own_bytes += bytes_in(sample.values[output.value].shape, sample.values[output.value].dtype);
  if (static_cast<size_t>(sample.own_bytes) <= budget) return;
  sample.failure =
      Error(code::kTooLarge, text("its inputs and outputs take ", sample.own_bytes, " bytes, but the whole budget is ",
                                  budget, "; make it smaller, or raise HEADRACE_HOST_MEMORY_LIMIT"));
}

}  // namespace

void fail_sample(Sample& sample, const Step& step, const Error& cause) {
  const auto member = std::ranges::find(step.fused, cause.node, &FusedNode::node);
  const auto [node, op_name] = member == step.fused.end() ? FusedNode{step.node, step.op_name} : *member;
  sample.failure = Error(cause.code, text("node `", node, "` (", op_name, "): ", cause.what()));
}

void prepare(Call& call, const Lane& lane) {
  const Plan& plan = call.pipeline->plan;
  call.kept.clear();
  call.output.reset();
  call.claim.reset();
  call.failures_seen_across_batch.reset();
  const Activity activity({.held_before = call.held_bytes()});
  Bookkeeping books(call, lane);

  std::vector<Sample*> live;
  for (Sample& sample : call.samples) {
    if (sample.failure) continue;
    bind_sources(call, sample, lane);
    live.push_back(&sample);
  }
  std::vector<Box> needed;
  for (const PlanningTurn& turn : plan.turns) {
    // A step by itself is needed whole.
    if (call.pipeline->narrows_regions && turn.runs_first.size() > 1) {
      for (Sample* sample : live) narrow_regions(*sample, turn.runs_first, needed);
    }
    for (size_t index : turn.runs_first) {
      if (live.empty()) break;
      launch_early(live, index, lane, call.kept);
      std::erase_if(live, [](const Sample* sample) { return sample->failure.has_value(); });
    }
    plan_step(call, turn.step, live, lane, books);
  }

  const size_t budget = lane.host.stats().limit_bytes;
  const auto late = std::views::iota(plan.early_steps, plan.steps.size());
  for (Sample* sample : live) {
    bind_counts(*sample);
    if (call.pipeline->narrows_regions) narrow_regions(*sample, late, needed);
    weigh(*sample);
    weigh_outputs(*sample, budget);
    sample->awaits_cpu = awaits_cpu(*sample, plan.early_steps, plan.steps.size());
  }
  lay_out_outputs(call, plan.uses_gpu ? lane.pinned : lane.host);
}

}  // namespace headrace
