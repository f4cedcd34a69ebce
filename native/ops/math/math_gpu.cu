#include "gpu/for_each.cuh"
#include "ops/math/kernels.h"

namespace headrace::math {
namespace {

template <class T>
struct Evaluation {
  HR_HD int64_t count() const { return expression.inputs.count; }

  // Whole tensors and scalars have one axis, and so cost no division here.
  HR_HD T load(int operand, int64_t index) const {
    const Broadcast& inputs = expression.inputs;
    T value = 0;
    if (operand >= inputs.operand_count) return value;
    const int64_t offset = inputs.offset_of(operand, index);
    const std::byte* first = inputs.operands[operand].first;
    visit_dtype(inputs.operands[operand].dtype, [&](auto zero) {
      using From = decltype(zero);
      if constexpr (kMayConvert<From, T>) value = wrap_to<T>(reinterpret_cast<const From*>(first)[offset]);
    });
    return value;
  }

  HR_HD void operator()(int64_t index) const {
    const T a = load(0, index), b = load(1, index), c = load(2, index);
    T result = 0;
    visit_formula<T>(expression.operation, [&](auto formula) { result = formula(a, b, c); });
    std::byte* output = expression.output;
    visit_dtype(expression.output_dtype, [&](auto zero) {
      using To = decltype(zero);
      if constexpr (kMayConvert<T, To>) reinterpret_cast<To*>(output)[index] = wrap_to<To>(result);
    });
  }

  Expression expression;
};

template <class T>
void evaluate_those_in(DType working, std::span<const Expression> batch, GpuContext& gpu) {
  std::vector<Evaluation<T>> tasks;
  for (const Expression& expression : batch) {
    if (expression.working == working) tasks.push_back({expression});
  }
  for_each_index(gpu, tasks, "computing a math operator");
}

}  // namespace

void evaluate_on_gpu(std::span<const Expression> batch, GpuContext& gpu) {
  evaluate_those_in<int32_t>(DType::kInt32, batch, gpu);
  evaluate_those_in<int64_t>(DType::kInt64, batch, gpu);
  evaluate_those_in<uint64_t>(DType::kUInt64, batch, gpu);
  evaluate_those_in<float>(DType::kFloat32, batch, gpu);
  evaluate_those_in<double>(DType::kFloat64, batch, gpu);
}

}  // namespace headrace::math
