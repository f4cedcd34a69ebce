#pragma once

#include <cmath>
#include <type_traits>

#include "core/platform.h"

namespace headrace::math {

// How a function's result type follows from its operands' common type.
enum class Yields {
  kCommonType,
  // The common type where it is floating, else float32.
  kReal,
  // The common type, which may not be floating.
  kBits,
  kBool,
};

// Integers are added and multiplied as unsigned ones, whose overflow is defined to wrap.
template <class T>
HR_HD auto wrapping(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(value);
  } else {
    return value;
  }
}

template <class T>
HR_HD T magnitude(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(value);
  } else {
    return value > 0 ? value : static_cast<T>(-wrapping(value));
  }
}

// The hardware traps on a zero divisor, and on the lowest integer over -1.
template <class T>
HR_HD T quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(-wrapping(a));
  }
  return a / b;
}

template <class T>
HR_HD T modulo(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b;
  }
}

template <class T>
HR_HD T power(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::pow(base, exponent);
  } else {
    auto result = wrapping(static_cast<T>(exponent == 0 || exponent > 0));
    for (auto square = wrapping(base); exponent > 0; exponent /= 2, square *= square) {
      if (exponent % 2) result *= square;
    }
    return static_cast<T>(result);
  }
}

template <class T>
HR_HD T clamped(T value, T low, T high) {
  const T raised = value < low ? low : value;
  return raised > high ? high : raised;
}

// The arithmetic operators: each one's name, operand count, result type, value for operands a, b and c, and
// description.
// clang-format off
#define HR_MATH_FUNCTIONS(X)                                                                                          \
  X(add, 2, kCommonType, wrapping(a) + wrapping(b), "The sum of two inputs.")                                         \
  X(sub, 2, kCommonType, wrapping(a) - wrapping(b), "The first input minus the second.")                              \
  X(mul, 2, kCommonType, wrapping(a) * wrapping(b), "The product of two inputs.")                                     \
  X(div, 2, kReal, a / b, "True division, written `/`.")                                                              \
  X(fdiv, 2, kReal, a / b, "Another name for `math.div`.")                                                            \
  X(floordiv, 2, kCommonType, quotient(a, b),                                                                         \
    "Written `//`. As in DALI, integers truncate (a zero divisor gives 0), and floats are not rounded at all.")       \
  X(mod, 2, kCommonType, modulo(a, b),                                                                                \
    "The remainder, with the sign of the first input, like C's `fmod`. Integers give 0 for a zero divisor.")          \
  X(neg, 1, kCommonType, -wrapping(a), "The input with its sign changed.")                                            \
  X(abs, 1, kCommonType, magnitude(a), "The absolute value.")                                                         \
  X(min, 2, kCommonType, a < b ? a : b, "The lesser of two inputs.")                                                  \
  X(max, 2, kCommonType, a > b ? a : b, "The greater of two inputs.")                                                 \
  X(clamp, 3, kCommonType, clamped(a, b, c), "Clamps the first input: `min(max(first, second), third)`.")             \
  X(pow, 2, kCommonType, power(a, b),                                                                                 \
    "The first input to the power of the second. Integers give 0 for a negative exponent.")                           \
  X(fpow, 2, kReal, std::pow(a, b), "The first input to the power of the second.")                                    \
  X(fabs, 1, kReal, std::fabs(a), "The absolute value.")                                                              \
  X(floor, 1, kReal, std::floor(a), "Rounds down to a whole number.")                                                 \
  X(ceil, 1, kReal, std::ceil(a), "Rounds up to a whole number.")                                                     \
  X(sqrt, 1, kReal, std::sqrt(a), "The square root.")                                                                 \
  X(rsqrt, 1, kReal, 1 / std::sqrt(a), "One over the square root.")                                                   \
  X(cbrt, 1, kReal, std::cbrt(a), "The cube root.")                                                                   \
  X(exp, 1, kReal, std::exp(a), "e to the power of the input.")                                                       \
  X(log, 1, kReal, std::log(a), "The natural logarithm.")                                                             \
  X(log2, 1, kReal, std::log2(a), "The logarithm to base 2.")                                                         \
  X(log10, 1, kReal, std::log10(a), "The logarithm to base 10.")                                                      \
  X(sin, 1, kReal, std::sin(a), "The sine of an angle in radians.")                                                   \
  X(cos, 1, kReal, std::cos(a), "The cosine of an angle in radians.")                                                 \
  X(tan, 1, kReal, std::tan(a), "The tangent of an angle in radians.")                                                \
  X(asin, 1, kReal, std::asin(a), "The inverse sine, in radians.")                                                    \
  X(acos, 1, kReal, std::acos(a), "The inverse cosine, in radians.")                                                  \
  X(atan, 1, kReal, std::atan(a), "The inverse tangent, in radians.")                                                 \
  X(atan2, 2, kReal, std::atan2(a, b), "The angle in radians of a point, whose inputs are y and x.")                  \
  X(sinh, 1, kReal, std::sinh(a), "The hyperbolic sine.")                                                             \
  X(cosh, 1, kReal, std::cosh(a), "The hyperbolic cosine.")                                                           \
  X(tanh, 1, kReal, std::tanh(a), "The hyperbolic tangent.")                                                          \
  X(asinh, 1, kReal, std::asinh(a), "The inverse hyperbolic sine.")                                                   \
  X(acosh, 1, kReal, std::acosh(a), "The inverse hyperbolic cosine.")                                                 \
  X(atanh, 1, kReal, std::atanh(a), "The inverse hyperbolic tangent.")
// clang-format on

enum class Function {
#define HR_ENUMERATOR(name, ...) name,
  HR_MATH_FUNCTIONS(HR_ENUMERATOR)
#undef HR_ENUMERATOR
      compare,
  bitwise,
};

// How two operands, or two bits, stand to each other.
enum Outcome : int { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8, kBothSet = 16, kOneSet = 32 };

// All comparisons share one kernel, and so do all bitwise operators, since each kernel is slow to compile.
struct Operation {
  Function function;
  // For those two, the outcomes that give 1.
  int accepted = 0;
  // uint64 meets a signed type in int64. Where either then looks negative the uint64 is the greater, and this says so.
  int outcome_if_negative = 0;
};

struct Comparison {
  template <class T>
  HR_HD T operator()(T a, T b, T) const {
    int outcome = a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered;
    if constexpr (std::is_same_v<T, int64_t>) {
      if (operation.outcome_if_negative != 0 && (a | b) < 0) outcome = operation.outcome_if_negative;
    }
    return (outcome & operation.accepted) != 0 ? 1 : 0;
  }

  Operation operation;
};

struct Bitwise {
  template <class T>
  HR_HD T operator()(T a, T b, T) const {
    return (accepted & kBothSet ? a & b : 0) | (accepted & kOneSet ? a ^ b : 0);
  }

  int accepted;
};

template <Function function>
struct Formula;

#define HR_FORMULA(name, operands, yields, value, doc)                          \
  template <>                                                                   \
  struct Formula<Function::name> {                                              \
    template <class T>                                                          \
    HR_HD T operator()(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) const { \
      return static_cast<T>(value);                                             \
    }                                                                           \
  };
HR_MATH_FUNCTIONS(HR_FORMULA)
#undef HR_FORMULA

// Calls `visitor` with the function's formula. Real functions are never computed in integers, nor compiled for them.
template <class T, class Visitor>
HR_HD void visit_formula(Operation operation, Visitor&& visitor) {
  switch (operation.function) {
#define HR_CASE(name, operands, yields, ...)                                                                          \
  case Function::name:                                                                                                \
    if constexpr (Yields::yields != Yields::kReal || std::is_floating_point_v<T>) visitor(Formula<Function::name>{}); \
    break;
    HR_MATH_FUNCTIONS(HR_CASE)
#undef HR_CASE
    case Function::compare:
      return visitor(Comparison{operation});
    case Function::bitwise:
      if constexpr (std::is_integral_v<T>) visitor(Bitwise{operation.accepted});
  }
}

}  // namespace headrace::math
