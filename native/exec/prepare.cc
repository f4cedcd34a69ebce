#include <deque>
#include <ranges>

#include "exec/cpu_stage.h"
#include "exec/result_limit.h"
#include "exec/small_steps.h"
#include "exec/transfer.h"
#include "ops/routing/routing.h"
#include "ops/slow_planning.h"

namespace headrace {
namespace {

void hold_whole(Tensor& tensor) { tensor.held = Box::whole(tensor.shape); }

void bind_sources(Sample& sample, const Lane& lane, std::vector<Buffer>& kept) {
  const Call& call = *sample.call;
  const Plan& plan = call.pipeline->plan;
  yield_point();
  sample.own_bytes = 0;
  sample.values.assign(plan.values.size(), {});
  sample.plans.clear();
  sample.plans.resize(plan.steps.size());
  sample.branches.reset(plan);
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
    const Buffer& aligned = kept.emplace_back(lane.host.allocate(tensor.held_bytes(), call.pipeline->output_account));
    tensor.data = aligned.data();
    std::copy_n(given.data, aligned.size(), tensor.data);
  }
}

// Each sample's shapes and plans are on malloc's heap. Where they add up, blocks stand in the budget for them.
class Bookkeeping {
 public:
  Bookkeeping(const Pipeline& pipeline, Pool& pool, std::vector<Buffer>& kept)
      : account_(pipeline.output_account), pool_(pool), kept_(kept) {}

  // What every sample takes.
  static size_t bytes_in(const Plan& plan) {
    size_t bytes = plan.values.size() * sizeof(Tensor);
    for (const Step& step : plan.steps) bytes += step.in_branch ? 0 : bytes_in_plan_of(step);
    return bytes;
  }

  static size_t bytes_in_plan_of(const Step& step) { return 512 * std::max<size_t>(1, step.fused.size()); }

  // Any thread may call it.
  void add(size_t bytes) {
    // Less is negligible. And a block of whole chunks wastes none of the budget, so a call that can never fit is known.
    constexpr size_t kUnit = Pages::kHugeSize;
    if ((uncovered_ += bytes) < kUnit) return;
    std::lock_guard lock(mutex_);
    const size_t whole = uncovered_ / kUnit * kUnit;
    uncovered_ -= whole;
    kept_.push_back(pool_.stand_in(whole, account_));
  }

  size_t uncovered() const { return uncovered_; }

 private:
  const AccountRef& account_;
  Pool& pool_;
  std::vector<Buffer>& kept_;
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

uint64_t random_id_of(const Sample& sample) {
  const std::vector<uint64_t>& ids = sample.call->request.sample_ids;
  const auto position = static_cast<size_t>(sample.index);
  return position < ids.size() ? ids[position] : position;
}

// What a step that derives from AcrossSamples sees of the call.
BatchPlanning::Batch batch_at(const Call& call, const Step& step, const AcrossSamples& op) {
  BatchPlanning::Batch batch;
  Random random{mix(step.random_key, call.seed)};
  for (const Sample& sample : call.samples) {
    const bool has_input = !sample.failure && op.reads_others_input();
    batch.inputs.push_back(has_input ? &sample.values[step.inputs[0]] : nullptr);
    if (sample.failure) continue;
    batch.good.push_back(sample.index);
    random.sample = mix(random.sample, random_id_of(sample));
  }
  batch.shared = op.plan_batch(batch, random);
  return batch;
}

// Gives about what the plan keeps on malloc's heap, beyond what any plan does.
size_t plan_operator(Sample& sample, size_t index, const Shape& batch_extents, const BatchPlanning::Batch& batch,
                     const CpuContext& cpu) {
  yield_point();
  const size_t copied_before = numbers_copied;
  const Pipeline& pipeline = *sample.call->pipeline;
  const Step& step = pipeline.plan.steps[index];
  const Random random{mix(step.random_key, sample.call->seed), random_id_of(sample)};
  const BatchPlanning planning{{Operands(sample.values.data(), step.inputs, step.outputs),
                                Args(step.args, sample.values.data()), random, pipeline.limits, batch_extents, &cpu},
                               sample.index,
                               batch};
  sample.plans[index] = step.op->plan_any(planning);
  for (int value : step.outputs) check_result_size(sample.values[value], pipeline.limits);
  return (numbers_copied - copied_before) * 2 * sizeof(double) + sample.plans[index]->heap_bytes();
}

// Sets the step's output types, or fails samples.
void plan_step(Call& call, size_t index, const std::vector<Sample*>& live, const Lane& lane, Bookkeeping& books) {
  const Step& step = call.pipeline->plan.steps[index];
  if (step.kind == StepKind::kDeliver) return;
  const CpuContext cpu{lane.host, lane.threads, step.account};
  const bool across = step.op && step.schema->looks_across_batch;
  const auto* mixing = dynamic_cast<const AcrossSamples*>(step.op.get());
  if ((across || mixing) && !call.failures_seen_across_batch) call.failures_seen_across_batch = call.failures();
  const auto batch = mixing ? batch_at(call, step, *mixing) : BatchPlanning::Batch();
  if (step.in_branch) books.add(live.size() * Bookkeeping::bytes_in_plan_of(step));
  const auto largest = largest_extents(std::span(live).first(across ? live.size() : 0), across ? step.inputs[0] : 0);

  const auto* slow = dynamic_cast<const SlowPlanning*>(step.op.get());
  const auto is_slow = [&](const Sample* sample) { return slow->plans_slowly(sample->values[step.inputs[0]]); };
  const int width = slow && std::ranges::any_of(live, is_slow) ? lane.threads.widest() : 1;

  lane.threads.for_each(std::ssize(live), width, [&](int64_t position) {
    Sample* sample = live[position];
    try {
      if (step.op) {
        books.add(
            plan_operator(*sample, index, largest[across ? sample->values[step.inputs[0]].rank() : 0], batch, cpu));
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
}

// Calls `work` with the samples that take the step, if any do. A failure in a branch is held, and passes to its
// readers.
void with_takers(const Plan& plan, std::span<Sample> samples, size_t index,
                 const std::function<void(const std::vector<Sample*>&)>& work) {
  const auto hold_failure = [&](Sample& sample) {
    if (!sample.failure || !plan.steps[index].in_branch) return;
    sample.branches.hold(plan, index, *std::exchange(sample.failure, std::nullopt));
  };
  std::vector<Sample*> takers;
  takers.reserve(samples.size());
  for (Sample& sample : samples) {
    if (sample.failure || !sample.branches.takes(index)) continue;
    if (const Error* held = sample.branches.held_for(plan, index)) {
      sample.failure = *held;
      hold_failure(sample);
    } else {
      takers.push_back(&sample);
    }
  }
  try {
    if (!takers.empty()) work(takers);
  } catch (...) {
    // The call may be prepared again, and a sample that is marked as failed would stay out.
    for (Sample* sample : takers) hold_failure(*sample);
    throw;
  }
  for (Sample* sample : takers) hold_failure(*sample);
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
  needed.resize(sample.values.size());
  auto taken = steps | std::views::filter([&](size_t index) { return sample.branches.takes(index); });
  for (size_t index : taken) {
    for (const auto* values : {&plan.steps[index].inputs, &plan.steps[index].outputs}) {
      for (int value : *values) {
        const Shape& shape = sample.values[value].shape;
        needed[value] = plan.values[value].needed_whole ? Box::whole(shape) : Box::none(shape.rank());
      }
    }
  }
  const auto need = [&](int value, const Box& box) { needed[value] = needed[value].joined(box); };

  for (size_t index : taken | std::views::reverse) {
    const Step& step = plan.steps[index];
    if (step.kind != StepKind::kCompute) {
      const int source = step.inputs[step.inputs.size() > 1 && is_select(step.op.get())
                                         ? Router::route_of(sample.work_at(plan, index)).input
                                         : 0];
      const Tensor& input = sample.values[source];
      Box box = Box::whole(input.shape);
      if (step.kind != StepKind::kDeliver && sample.values[step.outputs[0]].shape == input.shape) {
        box = needed[step.outputs[0]];
        if (step.kind != StepKind::kView) sample.values[step.outputs[0]].held = box = widen_for_transfer(input, box);
      }
      need(source, box);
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
  for (size_t index = plan.early_steps; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    if (step.kind == StepKind::kView || !sample.branches.takes(index)) continue;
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

void for_good(std::span<Sample> samples, auto visit) {
  for (Sample& sample : samples) {
    if (!sample.failure) visit(sample);
  }
}

// Takes all samples of a call, or some of them, through turns of its plan.
class Turns {
 public:
  Turns(Call& call, std::span<Sample> samples, const Lane& lane, std::vector<Buffer>& kept)
      : call_(call),
        plan_(call.pipeline->plan),
        samples_(samples),
        lane_(lane),
        kept_(kept),
        books_(*call.pipeline, lane.host, kept),
        small_(*call.pipeline, lane) {}

  void count_plans() { books_.add(samples_.size() * Bookkeeping::bytes_in(plan_)); }

  void begin() {
    for_good(samples_, [&](Sample& sample) { bind_sources(sample, lane_, kept_); });
  }

  void take(std::span<const PlanningTurn> turns) {
    for (const PlanningTurn& turn : turns) {
      // A step by itself is needed whole.
      if (call_.pipeline->narrows_regions && turn.runs_first.size() > 1)
        for_good(samples_, [&](Sample& sample) { narrow_regions(sample, turn.runs_first, needed_); });
      for (std::span steps = turn.runs_first; !steps.empty();) steps = steps.subspan(run_early(steps));
      for (size_t select : turn.decides)
        for_good(samples_, [&](Sample& sample) { sample.branches.decide(plan_, select, sample.values); });
      if (!turn.decides.empty()) continue;
      with_takers(plan_, samples_, turn.step,
                  [&](const auto& takers) { plan_step(call_, turn.step, takers, lane_, books_); });
    }
    small_.finish(kept_);
  }

  // Takes the memory of some of its own samples, which have got as far by themselves.
  void take_over(Turns& part) {
    for (const auto& [value, blocks] : part.blocks_) {
      for (size_t block : blocks) blocks_[value].push_back(kept_.size() + block);
    }
    std::ranges::move(part.kept_, std::back_inserter(kept_));
    books_.add(part.books_.uncovered());
  }

 private:
  // Runs at least the first of these steps, and gives how many it ran.
  size_t run_early(std::span<const size_t> steps) {
    size_t count = 0;
    while (count < steps.size() && steps[count] == steps[0] + count && may_share_launch(steps[count])) ++count;
    if (count < 2 || !launch_together(steps[0], steps[0] + count)) return run_alone(steps[0]), 1;
    for (size_t index : steps.first(count)) free_after(plan_.steps[index]);
    return count;
  }

  // Each launch ends by waiting for the GPU, which under load takes a millisecond. But the blocks of a launch cannot be
  // told apart, so a step shares one only if its results would stay anyway.
  bool may_share_launch(size_t index) const {
    const Step& step = plan_.steps[index];
    const auto is_this = [&](const auto& stage) { return stage.first == index; };
    return step.place == Place::kGpu && plan_.readers.empty() &&
           (step.outputs.size() > 1 || plan_.values[step.outputs[0]].needed_whole) &&
           std::ranges::none_of(call_.pipeline->cpu_stages, is_this);
  }

  // False if the samples are too large together, and nothing was done.
  bool launch_together(size_t first, size_t last) {
    std::vector<Sample*> good;
    for_good(samples_, [&](Sample& sample) { good.push_back(&sample); });
    return good.empty() || fit_together(good, kept_, [&] { launch(good, first, last, lane_, &kept_); });
  }

  void run_alone(size_t index) {
    const Step& step = plan_.steps[index];
    const size_t before = kept_.size();
    with_takers(plan_, samples_, index, [&](const auto& takers) {
      if (!small_.run(index, takers)) launch_early(takers, index, lane_, kept_);
    });
    // The blocks of several outputs cannot be told apart, so those stay.
    for (size_t block = before; step.outputs.size() == 1 && block < kept_.size(); ++block)
      blocks_[step.outputs[0]].push_back(block);
    free_after(step);
  }

  void free_after(const Step& step) {
    for (int value : step.frees) {
      const auto blocks = blocks_.extract(value);
      for (size_t at = 0; blocks && at < blocks.mapped().size(); ++at) kept_[blocks.mapped()[at]].reset();
    }
  }

  Call& call_;
  const Plan& plan_;
  const std::span<Sample> samples_;
  const Lane& lane_;
  std::vector<Buffer>& kept_;
  Bookkeeping books_;
  SmallSteps small_;
  // By value, its blocks in `kept_`.
  std::map<int, std::vector<size_t>> blocks_;
  std::vector<Box> needed_;
};

// Whether the turn looks across the batch, or uses the lane's one stream.
bool takes_whole_call(const Plan& plan, const PlanningTurn& turn) {
  const Step& step = plan.steps[turn.step];
  return (step.op && step.schema->looks_across_batch) || dynamic_cast<const AcrossSamples*>(step.op.get()) ||
         std::ranges::any_of(turn.runs_first, [&](size_t index) { return plan.steps[index].place == Place::kGpu; });
}

// A long plan takes the host longer than its kernels take a GPU, so threads share the samples.
std::vector<std::span<Sample>> parts_of(Call& call, const Lane& lane) {
  // A turn takes a sample about half a microsecond, and a thread is worth waking for a few hundred.
  constexpr size_t kLeastSamples = 32, kLeastTurns = 512;
  const size_t all = call.samples.size(), worth = all * call.pipeline->plan.turns.size() / kLeastTurns;
  const size_t count = std::clamp<size_t>(std::min(all / kLeastSamples, worth), 1, lane.width);
  std::vector<std::span<Sample>> parts;
  for (size_t part = 0; part < count; ++part)
    parts.emplace_back(call.samples.data() + all * part / count, call.samples.data() + all * (part + 1) / count);
  return parts;
}

// Each part goes by itself up to the first turn that takes the whole call.
void take_turns(Call& call, std::span<const std::span<Sample>> parts, const Lane& lane) {
  const Plan& plan = call.pipeline->plan;
  Turns whole(call, call.samples, lane, call.kept);
  whole.count_plans();
  if (parts.size() == 1) {
    whole.begin();
    return whole.take(plan.turns);
  }
  const auto together = std::ranges::find_if(plan.turns, [&](auto& turn) { return takes_whole_call(plan, turn); });
  Lane shared = lane;
  shared.width /= static_cast<int>(parts.size());
  std::vector<std::vector<Buffer>> kept(parts.size());
  std::deque<Turns> apart;
  for (size_t part = 0; part < parts.size(); ++part) apart.emplace_back(call, parts[part], shared, kept[part]);
  lane.threads.for_each(std::ssize(parts), lane.width, [&](int64_t part) {
    apart[part].begin();
    apart[part].take({plan.turns.begin(), together});
  });
  for (Turns& part : apart) whole.take_over(part);
  whole.take({together, plan.turns.end()});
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
  const std::vector<std::span<Sample>> parts = parts_of(call, lane);
  take_turns(call, parts, lane);
  // An early step may have failed after its late readers were planned.
  if (std::ranges::any_of(call.samples, [](const Sample& sample) { return sample.branches.holds_any(); })) {
    for (const PlanningTurn& turn : plan.turns) {
      if (turn.decides.empty()) with_takers(plan, call.samples, turn.step, [](const auto&) {});
    }
  }

  for_good(call.samples, bind_counts);
  const size_t budget = lane.host.stats().limit_bytes;
  const auto late = std::views::iota(plan.early_steps, plan.steps.size());
  lane.threads.for_each(std::ssize(parts), lane.width, [&](int64_t part) {
    std::vector<Box> needed;
    for_good(parts[part], [&](Sample& sample) {
      if (call.pipeline->narrows_regions) narrow_regions(sample, late, needed);
      weigh(sample);
      weigh_outputs(sample, budget);
      sample.awaits_cpu = awaits_cpu(sample, plan.early_steps, plan.steps.size());
    });
  });
  lay_out_outputs(call, plan.uses_gpu ? lane.pinned : lane.host);
}

}  // namespace headrace
