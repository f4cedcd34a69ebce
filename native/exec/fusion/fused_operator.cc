#include "exec/fusion/fused_operator.h"

#include <deque>

#include "exec/fusion/tables.h"
#include "exec/result_limit.h"
#include "ops/remap/kernels.h"

namespace headrace::fusion {
namespace {

// One run of a kernel over one sample: `merged`, or else a pointwise member's own.
struct Pass {
  const Member* last;
  TensorType result;
  std::optional<RemapPass> merged;
  std::unique_ptr<SamplePlan> own_plan = {};
};

using Passes = std::vector<Pass>;

Box source_of(const Pass& pass, const Tensor& input, const Tensor& output) {
  if (output.held.empty()) return Box::none(input.rank());
  if (pass.merged) return source_region(pass.merged->remap(), input.shape, output.held);
  const auto& constants = pass.last->constants;
  const auto index =
      std::ranges::find_if(constants, [](const auto& constant) { return !constant; }) - constants.begin();
  MemberOperands tensors(*pass.last, input, output);
  return pass.last->op->needs_any({tensors.operands(), pass.own_plan.get(), nullptr}, static_cast<int>(index));
}

// The input, then each pass's result. Those in between hold what the next pass reads, and have no memory yet.
std::vector<Tensor> tensors_of(const Work<Passes>& work) {
  std::vector<Tensor> tensors(work.plan.size() + 1);
  tensors.front() = work.input();
  tensors.back() = work.output();
  for (size_t index = work.plan.size() - 1; index > 0; --index) {
    static_cast<TensorType&>(tensors[index]) = work.plan[index - 1].result;
    tensors[index].held = source_of(work.plan[index], tensors[index], tensors[index + 1]);
  }
  return tensors;
}

// One sample's way through its passes.
class Progress {
 public:
  explicit Progress(const Work<Passes>& work) : passes_(work.plan), tensors_(tensors_of(work)) {}

  // Moves on to the pass that ends with `member`, if there is one, and returns it unless nothing reads its result.
  template <class Context>
  const Pass* begin_pass(const Member& member, Context& context) {
    if (passes_[begun_].last != &member) return nullptr;
    Tensor& result = tensors_[++begun_];
    if (result.held.empty()) return nullptr;
    input_memory_ = std::move(output_memory_);
    if (begun_ < passes_.size()) {
      output_memory_ = context.scratch(static_cast<size_t>(result.held_bytes()));
      result.data = output_memory_.data();
    }
    return &passes_[begun_ - 1];
  }

  const Tensor& input() const { return tensors_[begun_ - 1]; }
  const Tensor& output() const { return tensors_[begun_]; }

 private:
  const Passes& passes_;
  std::vector<Tensor> tensors_;
  size_t begun_ = 0;
  Buffer input_memory_;
  Buffer output_memory_;
};

class FusedOperator : public OperatorOf<Passes> {
 public:
  explicit FusedOperator(std::vector<Member> members) : members_(std::move(members)) {}

 private:
  Passes plan(const Planning& sample) const override {
    std::vector<Tensor> inputs;
    for (int index = 0; index < sample.input_count(); ++index) inputs.push_back(sample.input(index));
    Passes passes;
    for (const Member& member : members_) {
      MemberOperands tensors(member, inputs[0]);
      for (size_t index = 0; index < member.argument_inputs.size(); ++index)
        tensors.input(1 + index) = inputs[member.argument_inputs[index]];
      try {
        const Args args(member.args, inputs.data());
        add(member, {tensors.operands(), args, sample.random, sample.limits, sample.batch_extents}, inputs[0], passes);
        check_result_size(passes.back().result, sample.limits);
      } catch (Error& error) {
        error.node = member.node;
        throw;
      }
      inputs[0] = {passes.back().result, {}};
    }
    sample.set_output(passes.back().result);
    return passes;
  }

  // Into the last pass if it can take the member, else into a new one.
  static void add(const Member& member, const Planning& sample, const TensorType& input, Passes& passes) {
    std::optional<Remap> remap;
    std::unique_ptr<SamplePlan> own_plan;
    if (member.remap) {
      remap = member.remap->describe(sample);
    } else {
      own_plan = member.op->plan_any(sample);
    }
    const TensorType result = remap ? remap->output : TensorType(sample.output());
    const auto add_to = [&](Pass& pass) {
      return pass.merged &&
             (remap ? pass.merged->add_remap(member, *remap) : pass.merged->add_pointwise(member, result));
    };
    if (!passes.empty() && add_to(passes.back())) {
      passes.back().last = &member;
      passes.back().result = result;
      return;
    }
    passes.push_back({&member, result, RemapPass(input), std::move(own_plan)});
    if (!add_to(passes.back())) passes.back().merged.reset();
  }

  Box needs(const Work<Passes>& work, int input) const override {
    if (input > 0) return Box::whole(work.input(input).shape);
    if (work.plan.size() == 1) return source_of(work.plan[0], work.input(), work.output());
    return source_of(work.plan[0], work.input(), tensors_of(work)[1]);
  }

  Remap remap_of(const RemapPass& pass, CpuContext& cpu) const {
    Remap remap = pass.remap();
    if (pass.needs_table()) {
      remap.table = tables_.table_for(pass, cpu);
      remap.normalization.clear();
    }
    return remap;
  }

  void run_cpu(const Work<Passes>& work, CpuContext& cpu) const override {
    Progress sample(work);
    for (const Member& member : members_) {
      const Pass* pass = sample.begin_pass(member, cpu);
      if (!pass) continue;
      if (pass->merged) {
        remap_on_cpu({remap_of(*pass->merged, cpu), sample.input(), sample.output()}, cpu);
      } else {
        MemberOperands tensors(member, sample.input(), sample.output());
        member.op->run_cpu_any({tensors.operands(), pass->own_plan.get(), work.failure}, cpu);
      }
    }
  }

  void run_gpu(std::span<const Work<Passes>> batch, GpuContext& gpu) const override {
    std::vector<Progress> samples(batch.begin(), batch.end());
    for (const Member& member : members_) {
      std::deque<Remap> remaps;
      std::vector<RemapJob> jobs;
      std::deque<MemberOperands> operands;
      std::vector<AnyWork> own_work;
      for (size_t index = 0; index < samples.size(); ++index) {
        Progress& sample = samples[index];
        const Pass* pass = sample.begin_pass(member, gpu);
        if (!pass) continue;
        if (pass->merged) {
          jobs.push_back({remaps.emplace_back(remap_of(*pass->merged, gpu.cpu())), sample.input(), sample.output()});
        } else {
          MemberOperands& tensors = operands.emplace_back(member, sample.input(), sample.output());
          own_work.push_back({tensors.operands(), pass->own_plan.get(), batch[index].failure});
        }
      }
      if constexpr (kHasCuda) remap_on_gpu(jobs, gpu);
      if (own_work.empty()) continue;
      upload_constants(member, operands, gpu);
      member.op->run_gpu_any(own_work, gpu);
    }
  }

  static void upload_constants(const Member& member, std::deque<MemberOperands>& batch, GpuContext& gpu) {
    for (size_t index = 0; index < member.constants.size(); ++index) {
      if (!member.constants[index]) continue;
      auto* uploaded = const_cast<std::byte*>(gpu.upload(member.constants[index]->bytes));
      for (MemberOperands& tensors : batch) tensors.input(index).data = uploaded;
    }
  }

  const std::vector<Member> members_;
  mutable TableCache tables_;
};

}  // namespace

std::unique_ptr<Operator> make_fused_operator(std::vector<Member> members) {
  return std::make_unique<FusedOperator>(std::move(members));
}

}  // namespace headrace::fusion
