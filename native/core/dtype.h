#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "core/half.h"

namespace headrace {

enum class DType : uint8_t {
  kBool,
  kUInt8,
  kInt8,
  kUInt16,
  kInt16,
  kUInt32,
  kInt32,
  kUInt64,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

inline constexpr std::array<std::string_view, 13> kDTypeNames = {"bool",     "uint8",   "int8",   "uint16", "int16",
                                                                 "uint32",   "int32",   "uint64", "int64",  "float16",
                                                                 "bfloat16", "float32", "float64"};

// A byte from outside may hold any value, which C++'s bool must not.
struct Bool {
  uint8_t byte;
};

// Calls `visitor` with a zero of the element type. It has no `default`, so that the compiler asks for each new type.
template <class Visitor>
HR_HD auto visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::kBool:
      return visitor(Bool{});
    case DType::kUInt8:
      return visitor(uint8_t{});
    case DType::kInt8:
      return visitor(int8_t{});
    case DType::kUInt16:
      return visitor(uint16_t{});
    case DType::kInt16:
      return visitor(int16_t{});
    case DType::kUInt32:
      return visitor(uint32_t{});
    case DType::kInt32:
      return visitor(int32_t{});
    case DType::kUInt64:
      return visitor(uint64_t{});
    case DType::kInt64:
      return visitor(int64_t{});
    case DType::kFloat16:
      return visitor(Half{});
    case DType::kBFloat16:
      return visitor(BFloat16{});
    case DType::kFloat32:
      return visitor(float{});
    case DType::kFloat64:
      break;
  }
  return visitor(double{});
}

// Calls `visitor` with a zero of the unsigned type of that many bytes.
template <class Visitor>
HR_HD auto visit_size(int bytes, Visitor&& visitor) {
  if (bytes == 1) return visitor(uint8_t{});
  if (bytes == 2) return visitor(uint16_t{});
  if (bytes == 4) return visitor(uint32_t{});
  return visitor(uint64_t{});
}

HR_HD int size_of(DType dtype) {
  return visit_dtype(dtype, [](auto zero) { return static_cast<int>(sizeof zero); });
}

template <class T>
inline constexpr bool kIsNarrowFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <class T>
inline constexpr bool kIsReal = std::is_floating_point_v<T> || kIsNarrowFloat<T>;

HR_HD bool is_floating(DType dtype) {
  return visit_dtype(dtype, [](auto zero) { return kIsReal<decltype(zero)>; });
}

inline bool is_signed_integer(DType dtype) {
  return dtype == DType::kInt8 || dtype == DType::kInt16 || dtype == DType::kInt32 || dtype == DType::kInt64;
}

inline bool is_unsigned_integer(DType dtype) {
  return dtype != DType::kBool && !is_floating(dtype) && !is_signed_integer(dtype);
}

inline std::string_view name_of(DType dtype) { return kDTypeNames[static_cast<size_t>(dtype)]; }

inline std::optional<DType> dtype_named(std::string_view name) {
  for (size_t index = 0; index < kDTypeNames.size(); ++index) {
    if (kDTypeNames[index] == name) return static_cast<DType>(index);
  }
  return std::nullopt;
}

}  // namespace headrace
