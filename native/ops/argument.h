#pragma once

#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/tensor.h"

namespace headrace {

enum class ArgType { kBool, kInt, kFloat, kString, kEnum };
enum class Support { kSupported, kIgnored, kRefused };

struct EnumWord {
  int value;
  std::string_view name;
  // DALI's spelling, where it differs.
  std::vector<std::string_view> aliases = {};
};

// Specialize with `static std::span<const EnumWord> words()` for each enum that an argument takes.
template <class Enum>
struct EnumWords;

template <>
struct EnumWords<DType> {
  static std::span<const EnumWord> words();
};

// An argument's one declaration: validation, /v1/operators, OpenAPI and the reference all derive from it.
struct ArgSpec {
  std::string_view name;
  std::string_view doc = {};
  Support support = Support::kSupported;
  ArgType type = ArgType::kFloat;
  bool list = false;
  bool required = false;
  bool per_sample = false;
  std::optional<std::vector<double>> fallback = {};
  std::optional<double> minimum = {};
  std::optional<double> maximum = {};
  std::span<const EnumWord> words = {};
};

[[noreturn]] void throw_about(const ArgSpec& arg, std::initializer_list<TextPart> why);

// Fails the spec when thrown by an operator's constructor, and the sample when thrown later.
template <class... Parts>
[[noreturn]] void fail_argument(const ArgSpec& arg, const Parts&... why) {
  throw_about(arg, {why...});
}

using Ints = std::vector<int64_t>;
using Floats = std::vector<double>;

template <class T>
struct ArgOptions {
  std::optional<T> fallback = {};
  bool required = false;
  bool per_sample = false;
  std::optional<double> minimum = {};
  std::optional<double> maximum = {};
};

// T is bool, int64_t, double, Ints, Floats, std::string or an enum.
template <class T>
struct Arg : ArgSpec {
  static constexpr bool kIsList = std::is_same_v<T, Ints> || std::is_same_v<T, Floats>;

  Arg(std::string_view arg_name, std::string_view arg_doc, ArgOptions<T> options = {}) : ArgSpec{arg_name, arg_doc} {
    list = kIsList;
    required = options.required;
    per_sample = options.per_sample;
    minimum = options.minimum;
    maximum = options.maximum;
    if constexpr (std::is_same_v<T, bool>) type = ArgType::kBool;
    if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, Ints>) type = ArgType::kInt;
    if constexpr (std::is_enum_v<T>) {
      type = ArgType::kEnum;
      words = EnumWords<T>::words();
    }
    if constexpr (std::is_same_v<T, std::string>) {
      type = ArgType::kString;
    } else if constexpr (kIsList) {
      if (options.fallback) fallback.emplace(options.fallback->begin(), options.fallback->end());
    } else if (options.fallback) {
      fallback.emplace(1, static_cast<double>(*options.fallback));
    }
  }
};

// An argument as a node gives it: numbers (an enum's value is one), text, or a value for each sample.
struct GivenArg {
  const ArgSpec* spec;
  std::vector<double> numbers = {};
  std::string text = {};
  // Index into a sample's values, or -1.
  int value = -1;
};

// A node's arguments, as one sample sees them; an operator's constructor sees only those that are fixed.
// Numbers come out finite and within the declared range, whole ones within 2^53.
class Args {
 public:
  explicit Args(std::span<const GivenArg> given, const Tensor* values = nullptr) : given_(given), values_(values) {}

  // Whether the node gives it, in either way.
  bool has(const ArgSpec& arg) const { return find(arg) != nullptr; }
  bool varies(const ArgSpec& arg) const { return has(arg) && find(arg)->value >= 0; }

  // The given value, else the declared default. A string or list with neither is empty.
  template <class T>
  T get(const Arg<T>& arg) const {
    if constexpr (std::is_same_v<T, std::string>) {
      return has(arg) ? find(arg)->text : std::string();
    } else if constexpr (Arg<T>::kIsList) {
      const std::vector<double> all = numbers(arg);
      return T(all.begin(), all.end());
    } else if constexpr (std::is_enum_v<T>) {
      return static_cast<T>(static_cast<int>(number(arg)));
    } else {
      return static_cast<T>(number(arg));
    }
  }

  template <class T>
  std::optional<T> given(const Arg<T>& arg) const {
    return has(arg) ? std::optional<T>(get(arg)) : std::nullopt;
  }

  // The tensor behind an argument that varies, for where its shape matters.
  const Tensor& tensor(const ArgSpec& arg) const { return values_[find(arg)->value]; }

  // Fails if the node gives `arg` together with any of `others`.
  void exclusive(const ArgSpec& arg, std::initializer_list<const ArgSpec*> others) const;

 private:
  const GivenArg* find(const ArgSpec& arg) const;
  std::vector<double> numbers(const ArgSpec& arg) const;
  double number(const ArgSpec& arg) const;

  std::span<const GivenArg> given_;
  const Tensor* values_;
};

// Fails unless `number` is of the argument's type and in its range.
void check_number(const ArgSpec& arg, double number);

}  // namespace headrace
