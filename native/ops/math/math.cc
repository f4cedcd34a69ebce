#include "ops/math/kernels.h"
#include "ops/pointwise.h"
#include "ops/schema.h"

namespace headrace::math {
namespace {

DType common_type(DType a, DType b) {
  // DType lists bool, then integers by width, then floating types by width.
  if (a > b) std::swap(a, b);
  if (a == DType::kFloat16 && b == DType::kBFloat16) return DType::kFloat32;
  if (a == DType::kBool || is_floating(b) || is_signed_integer(a) == is_signed_integer(b) ||
      (is_signed_integer(b) && size_of(b) > size_of(a)))
    return b;
  // The signed type that holds the unsigned one, as far as there is one.
  return size_of(b) == 1 ? DType::kInt16 : size_of(b) == 2 ? DType::kInt32 : DType::kInt64;
}

class Math : public OperatorOf<DType>, public Pointwise {
 public:
  Math(Operation operation, Yields yields) : operation_(operation), yields_(yields) {}

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override {
    DType common = DType::kBool;
    for (const std::optional<DType>& input : inputs) {
      if (!input) return std::nullopt;
      common = common_type(common, *input);
    }
    return result_type(common);
  }

  // IEEE 754 fixes these results; the others come from each device's own library.
  bool rounds_alike_on_both_devices() const override {
    using enum Function;
    constexpr Function kExact[] = {add, sub,   mul,  div,   fdiv, floordiv, mod,   neg,     abs,    min,
                                   max, clamp, fabs, floor, ceil, sqrt,     rsqrt, compare, bitwise};
    return std::ranges::count(kExact, operation_.function) > 0;
  }

 private:
  DType result_type(DType common) const {
    if (yields_ == Yields::kBool) return DType::kBool;
    return yields_ == Yields::kReal && !is_floating(common) ? DType::kFloat32 : common;
  }

  // The plan is the type to compute in.
  DType plan(const Planning& sample) const override {
    DType common = DType::kBool;
    for (int input = 0; input < sample.input_count(); ++input) common = common_type(common, sample.input(input).dtype);
    if (common == DType::kBool && operation_.accepted == 0 && operation_.function != Function::mul) {
      fail(code::kInvalidSample, "it does not take inputs that are all bool; cast one to a number first");
    }
    if (yields_ == Yields::kBits && is_floating(common)) {
      fail(code::kInvalidSample, "it takes integers and bool, not ", name_of(common), "; cast first");
    }
    sample.set_output(broadcast_type(sample, result_type(common)));
    return working_type(yields_ == Yields::kBool ? common : result_type(common));
  }

  Box needs(const Work<DType>& work, int input) const override {
    return broadcast_source(work.output().held, work.input(input).shape);
  }

  Expression expression_of(const Work<DType>& work) const {
    Operation operation = operation_;
    if (operation.function == Function::compare && work.plan == DType::kInt64) {
      if (work.input(0).dtype == DType::kUInt64) operation.outcome_if_negative = kGreater;
      if (work.input(1).dtype == DType::kUInt64) operation.outcome_if_negative = kLess;
    }
    return {operation, work.plan, Broadcast(work), work.output().data, work.output().dtype};
  }

  void run_cpu(const Work<DType>& work, CpuContext& cpu) const override { evaluate_on_cpu(expression_of(work), cpu); }

  void run_gpu(std::span<const Work<DType>> batch, GpuContext& gpu) const override {
    std::vector<Expression> expressions;
    for (const Work<DType>& work : batch) expressions.push_back(expression_of(work));
    if constexpr (kHasCuda) evaluate_on_gpu(expressions, gpu);
  }

  Operation operation_;
  Yields yields_;
};

const char* note_on(Yields yields) {
  if (yields == Yields::kBool)
    return " The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it "
           "above negative integers.";
  if (yields == Yields::kBits) return " Inputs must be integers or bool.";
  if (yields == Yields::kReal)
    return " Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative.";
  return " Integers wrap on overflow.";
}

Registration declare(Operation operation, const char* name, int operands, Yields yields, const char* doc) {
  const char* broadcasting = operands > 1 ? " Shapes broadcast as in NumPy, and types are promoted as in DALI." : "";
  return Registration({
      .name = text("math.", name),
      .doc = text(doc, broadcasting, note_on(yields)),
      .min_inputs = operands,
      .max_inputs = operands,
      .computes_regions = true,
      .create = [=](const Args&) { return std::make_unique<Math>(operation, yields); },
  });
}

#define HR_DECLARE(name, operands, yields, value, doc) declare({Function::name}, #name, operands, Yields::yields, doc),
const Registration kRegistrations[] = {HR_MATH_FUNCTIONS(HR_DECLARE)};
#undef HR_DECLARE

Registration comparison(const char* name, int accepted, const char* relation) {
  const std::string doc = text("Whether the first input is ", relation, " the second.");
  return declare({Function::compare, accepted}, name, 2, Yields::kBool, doc.c_str());
}

Registration bitwise(const char* name, int accepted, const char* doc) {
  return declare({Function::bitwise, accepted}, name, 2, Yields::kBits, doc);
}

const Registration kLogic[] = {
    comparison("eq", kEqual, "equal to"),
    comparison("neq", kLess | kGreater | kUnordered, "not equal to"),
    comparison("lt", kLess, "less than"),
    comparison("leq", kLess | kEqual, "at most"),
    comparison("gt", kGreater, "greater than"),
    comparison("geq", kGreater | kEqual, "at least"),
    bitwise("bitand", kBothSet, "Bitwise AND, written `&`."),
    bitwise("bitor", kBothSet | kOneSet, "Bitwise OR, written `|`."),
    bitwise("bitxor", kOneSet, "Bitwise XOR, written `^`."),
};

const Registration kPlus({
    .name = "math.plus",
    .doc = "The input unchanged, written as a unary `+`.",
    .create = create<ViewOperator>,
});

}  // namespace
}  // namespace headrace::math
