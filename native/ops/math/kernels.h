#pragma once

#include "core/convert.h"
#include "ops/math/broadcast.h"
#include "ops/math/functions.h"

namespace headrace::math {

// One sample's work.
struct Expression {
  Operation operation;
  // The operands are converted to this type, which `working_type` gave, and the result from it.
  DType working;
  Broadcast inputs;
  std::byte* output;
  DType output_dtype;
};

// Kernels exist for five types. A narrower one gives the same result when computed wide and then wrapped.
inline DType working_type(DType dtype) {
  if (dtype == DType::kFloat16 || dtype == DType::kBFloat16) return DType::kFloat32;
  if (dtype == DType::kUInt32) return DType::kInt64;
  return size_of(dtype) < 4 ? DType::kInt32 : dtype;
}

template <class Visitor>
void visit_working_type(DType working, Visitor&& visitor) {
  switch (working) {
    case DType::kInt32:
      return visitor(int32_t{});
    case DType::kInt64:
      return visitor(int64_t{});
    case DType::kUInt64:
      return visitor(uint64_t{});
    case DType::kFloat32:
      return visitor(float{});
    default:
      return visitor(double{});
  }
}

// Between integers arithmetic wraps, where `convert` would saturate.
template <class To, class From>
HR_HD To wrap_to(From value) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    return static_cast<To>(value);
  } else {
    return convert<To>(value);
  }
}

// Promotion never leads from a floating type to an integer, so kernels leave those conversions out.
template <class From, class To>
inline constexpr bool kMayConvert = kIsReal<To> || !kIsReal<From> || std::is_same_v<To, Bool>;

void evaluate_on_cpu(const Expression& expression, CpuContext& cpu);
void evaluate_on_gpu(std::span<const Expression> batch, GpuContext& gpu);

}  // namespace headrace::math
