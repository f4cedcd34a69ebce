#include "ops/math/kernels.h"

namespace headrace::math {
namespace {

// Elements converted at a time: three operands and a result stay in the first-level cache.
constexpr int64_t kBlock = 768;

template <class From, class To>
HR_VECTOR_CLONES void convert_run(const From* __restrict from, To* __restrict to, int64_t count) {
  for (int64_t index = 0; index < count; ++index) to[index] = wrap_to<To>(from[index]);
}

template <class T, class Formula>
HR_VECTOR_CLONES void apply_run(Formula formula, const T* a, const T* b, const T* c, T* __restrict out, int64_t count) {
  for (int64_t index = 0; index < count; ++index) out[index] = formula(a[index], b[index], c[index]);
}

// An operand's values for the output's elements [first, last): in place where they lie ready, else in `block`.
template <class T>
const T* load(const Broadcast& inputs, int index, int64_t first, int64_t last, T* block) {
  const Broadcast::Operand& operand = inputs.operands[index];
  const int64_t stride = operand.strides[inputs.extents.rank() - 1];
  const bool dense = operand.strides == inputs.extents.strides();
  const T* values = block;
  visit_dtype(operand.dtype, [&]<class From>(From) {
    if constexpr (kMayConvert<From, T>) {
      const From* from = reinterpret_cast<const From*>(operand.first);
      if (dense && std::is_same_v<From, T>) {
        values = reinterpret_cast<const T*>(from + first);
      } else if (dense) {
        convert_run(from + first, block, last - first);
      } else {
        inputs.for_runs(index, first, last, [&](int64_t start, int64_t offset, int64_t count) {
          T* to = block + (start - first);
          if (stride == 1) return convert_run(from + offset, to, count);
          for (int64_t step = 0; step < count; ++step) to[step] = wrap_to<T>(from[offset + step * stride]);
        });
      }
    }
  });
  return values;
}

template <class T>
void store(const Expression& expression, const T* block, int64_t first, int64_t count) {
  visit_dtype(expression.output_dtype, [&]<class To>(To) {
    if constexpr (kMayConvert<T, To> && sizeof(To) < sizeof(T)) {
      convert_run(block, reinterpret_cast<To*>(expression.output) + first, count);
    }
  });
}

// After how many elements of the output an operand's values come round again.
int64_t period_of(const Broadcast& inputs, int index) {
  int axis = 0;
  while (axis < inputs.extents.rank() && inputs.operands[index].strides[axis] == 0) ++axis;
  return inputs.extents.volume(axis, inputs.extents.rank());
}

// A whole number of every short period, so that a scalar or a mean for each channel is the same in every block.
int64_t block_length(const Broadcast& inputs) {
  int64_t longest = 1;
  for (int index = 0; index < inputs.operand_count; ++index) {
    if (const int64_t period = period_of(inputs, index); period <= kBlock) longest = std::max(longest, period);
  }
  return kBlock / longest * longest;
}

template <class T>
void evaluate_range(const Expression& expression, int64_t first, int64_t last, int64_t length) {
  const Broadcast& inputs = expression.inputs;
  alignas(64) T blocks[kMaxOperands][kBlock], results[kBlock];
  const T* values[kMaxOperands] = {};
  const bool narrows = size_of(expression.output_dtype) < static_cast<int>(sizeof(T));
  bool changes[kMaxOperands] = {};
  for (int index = 0; index < inputs.operand_count; ++index) changes[index] = period_of(inputs, index) > kBlock;

  for (int64_t start = first; start < last; start += length) {
    const int64_t count = std::min(length, last - start);
    for (int index = 0; index < kMaxOperands; ++index) {
      if (index >= inputs.operand_count) {
        values[index] = values[0];
      } else if (start == first || changes[index]) {
        values[index] = load(inputs, index, start, start + count, blocks[index]);
      }
    }
    T* out = narrows ? results : reinterpret_cast<T*>(expression.output) + start;
    visit_formula<T>(expression.operation,
                     [&](auto formula) { apply_run(formula, values[0], values[1], values[2], out, count); });
    if (narrows) store(expression, results, start, count);
  }
}

}  // namespace

void evaluate_on_cpu(const Expression& expression, CpuContext& cpu) {
  const int64_t count = expression.inputs.count, length = block_length(expression.inputs);
  visit_working_type(expression.working, [&]<class T>(T) {
    cpu.for_ranges(ceil_div(count, length), length * 2 * size_of(expression.working), [&](int64_t first, int64_t last) {
      evaluate_range<T>(expression, first * length, std::min(count, last * length), length);
    });
  });
}

}  // namespace headrace::math
