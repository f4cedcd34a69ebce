#pragma once

#include "exec/plan.h"
#include "ops/remap/remap_operator.h"

namespace headrace::fusion {

// The longest axis along which a table may vary.
inline constexpr int64_t kMostChannels = 16;

// One node of a fused chain: a remap, or a pointwise operator whose other operands are constants.
struct Member {
  std::string node;
  std::unique_ptr<Operator> op;
  // Those that vary index the fused step's inputs.
  std::vector<GivenArg> args;
  // For each input, its constant; none where it is the previous member's result.
  std::vector<std::optional<PlanConstant>> constants;
  // `op` again, or null if it is pointwise.
  const RemapOperator* remap;
  // A remap's further inputs, as indexes of the fused step's.
  std::vector<int> argument_inputs = {};
};

// A member's inputs and output for one sample, which the plan has no values for.
class MemberOperands {
 public:
  MemberOperands(const Member& member, const Tensor& input, const Tensor& output = {})
      : count_(member.constants.size()) {
    for (size_t index = 0; index < count_; ++index) {
      const auto& constant = member.constants[index];
      // Operators never write to their inputs.
      tensors_.at(1 + index) = constant ? Tensor{constant->type, Box::whole(constant->type.shape),
                                                 const_cast<std::byte*>(constant->bytes.data())}
                                        : input;
    }
    tensors_[0] = output;
  }

  Tensor& input(size_t index) { return tensors_.at(1 + index); }
  Tensor& output() { return tensors_[0]; }

  // It points into this object.
  Operands operands() {
    return {tensors_.data(), std::span(kIndexes).subspan(1, count_), std::span(kIndexes).first(1)};
  }

 private:
  static constexpr std::array kIndexes = {0, 1, 2, 3};

  size_t count_;
  std::array<Tensor, kIndexes.size()> tensors_;
};

}  // namespace headrace::fusion
