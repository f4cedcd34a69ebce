#include "ops/argument.h"

#include <cmath>

namespace headrace {

std::span<const EnumWord> EnumWords<DType>::words() {
  static const std::vector<EnumWord> words = [] {
    constexpr std::string_view kDaliNames[] = {"BOOL",   "UINT8", "INT8",    "UINT16",   "INT16", "UINT32", "INT32",
                                               "UINT64", "INT64", "FLOAT16", "BFLOAT16", "FLOAT", "FLOAT64"};
    std::vector<EnumWord> all;
    for (size_t index = 0; index < kDTypeNames.size(); ++index) {
      all.push_back({static_cast<int>(index), kDTypeNames[index], {kDaliNames[index]}});
    }
    all[static_cast<size_t>(DType::kFloat32)].aliases.push_back("float");
    return all;
  }();
  return words;
}

void throw_about(const ArgSpec& arg, std::initializer_list<TextPart> why) {
  Error error(code::kInvalidArgument, text('`', arg.name, "` ", TextPart::join(why)));
  error.argument = arg.name;
  throw error;
}

void check_number(const ArgSpec& arg, double number) {
  if (!std::isfinite(number)) fail_argument(arg, "must be finite, not ", number);
  if (arg.minimum && number < *arg.minimum) fail_argument(arg, "must be at least ", *arg.minimum, ", not ", number);
  if (arg.maximum && number > *arg.maximum) fail_argument(arg, "must be at most ", *arg.maximum, ", not ", number);
  if (arg.type == ArgType::kInt && (number != std::trunc(number) || std::abs(number) > 0x1p53)) {
    fail_argument(arg, "must be a whole number within 2^53, not ", number);
  }
  const auto is_it = [&](const EnumWord& word) { return word.value == number; };
  if (arg.type == ArgType::kEnum && std::none_of(arg.words.begin(), arg.words.end(), is_it)) {
    fail_argument(arg, "has no choice numbered ", number);
  }
}

const GivenArg* Args::find(const ArgSpec& arg) const {
  for (const GivenArg& given : given_) {
    if (given.spec == &arg) return &given;
  }
  return nullptr;
}

std::vector<double> Args::numbers(const ArgSpec& arg) const {
  const GivenArg* given = find(arg);
  if (!given) return arg.fallback.value_or(std::vector<double>{});
  if (given->value < 0) {
    numbers_copied += given->numbers.size();
    return given->numbers;
  }
  if (!values_) fail(code::kInternal, '`', arg.name, "` varies by sample, and was read before there was one");

  constexpr int64_t kMostNumbers = 1 << 16;
  const Tensor& source = values_[given->value];
  const int64_t count = source.shape.volume();
  if (count > kMostNumbers) fail_argument(arg, "takes at most ", kMostNumbers, " numbers, not shape ", source.shape);
  std::vector<double> result = numbers_in(source);
  for (double number : result) check_number(arg, number);
  return result;
}

double Args::number(const ArgSpec& arg) const {
  const GivenArg* given = find(arg);
  if (given && given->numbers.size() == 1) return given->numbers[0];
  if (!given && arg.fallback) return arg.fallback->front();
  if (!given) fail_argument(arg, "is needed here");
  const std::vector<double> all = numbers(arg);
  if (all.size() != 1) fail_argument(arg, "takes one number for each sample, not ", all.size());
  return all[0];
}

void Args::exclusive(const ArgSpec& arg, std::initializer_list<const ArgSpec*> others) const {
  for (const ArgSpec* other : others) {
    if (has(arg) && has(*other)) fail_argument(arg, "cannot be given together with `", other->name, "`; drop one");
  }
}

}  // namespace headrace
