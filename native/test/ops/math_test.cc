#include "test/harness.h"

namespace headrace::test {
namespace {

Constant scalar(DType dtype, double value) { return {dtype, {}, {value}}; }
Constant constant(const Array& array) { return {array.dtype, array.shape, array.values()}; }
Array list(DType dtype, const Floats& values) { return Array::of(dtype, {std::ssize(values)}, values); }

Array binary(const std::string& device, const std::string& name, const Array& a, const Array& b) {
  return apply(device, {{"math." + name, {}, {constant(b)}}}, a);
}

// The element of `operand` that meets element `index` of a result of `shape`.
double broadcast_at(const Array& operand, const Shape& shape, int64_t index) {
  Shape position = operand.shape;
  for (int axis = operand.shape.rank() - 1, along = shape.rank() - 1; axis >= 0; index /= shape[along--], --axis) {
    position[axis] = index % shape[along] % operand.shape[axis];
  }
  return operand.at(position);
}

DEVICE_TEST("math promotes types as DALI does") {
  using enum DType;
  const std::vector<std::array<DType, 3>> rules = {
      {kUInt8, kUInt8, kUInt8},       {kUInt8, kInt8, kInt16},         {kUInt8, kInt32, kInt32},
      {kUInt16, kInt8, kInt32},       {kUInt32, kInt32, kInt64},       {kUInt64, kInt8, kInt64},
      {kUInt8, kUInt64, kUInt64},     {kBool, kInt8, kInt8},           {kInt64, kFloat32, kFloat32},
      {kFloat16, kInt32, kFloat16},   {kFloat16, kFloat32, kFloat32},  {kFloat32, kFloat64, kFloat64},
      {kBFloat16, kInt64, kBFloat16}, {kBFloat16, kFloat16, kFloat32}, {kBFloat16, kFloat32, kFloat32}};
  for (const auto& [a, b, common] : rules) {
    CAPTURE(text(name_of(a), ' ', name_of(b)));
    CHECK(max_difference(binary(device, "add", list(a, {1}), list(b, {2})), list(common, {3})) == 0);
    CHECK(max_difference(binary(device, "add", list(b, {2}), list(a, {1})), list(common, {3})) == 0);
    const DType real = is_floating(common) ? common : kFloat32;
    CHECK(max_difference(binary(device, "div", list(a, {1}), list(b, {2})), list(real, {0.5})) == 0);
  }
  CHECK(max_difference(binary(device, "mul", list(kBool, {1, 1, 0}), list(kBool, {1, 0, 1})), list(kBool, {1, 0, 0})) ==
        0);
}

DEVICE_TEST("math wraps integers, and never traps on them") {
  const Array bytes = list(DType::kUInt8, {200, 3});
  CHECK(binary(device, "add", bytes, bytes).values() == Floats{144, 6});
  CHECK(binary(device, "sub", bytes, list(DType::kUInt8, {4})).values() == Floats{196, 255});
  CHECK(binary(device, "mul", bytes, bytes).values() == Floats{64, 9});
  CHECK(apply(device, {{"math.neg"}}, bytes).values() == Floats{56, 253});
  for (const auto& [dtype, lowest] :
       {std::pair{DType::kInt8, -0x1p7}, {DType::kInt32, -0x1p31}, {DType::kInt64, -0x1p63}}) {
    const Array a = list(dtype, {lowest, 5, -7, 7}), b = list(dtype, {-1, 0, 2, -2});
    CHECK(binary(device, "floordiv", a, b).values() == Floats{lowest, 0, -3, -3});
    CHECK(binary(device, "mod", a, b).values() == Floats{0, 0, -1, 1});
    CHECK(binary(device, "pow", a, b).values() == Floats{0, 1, 49, 0});
    CHECK(binary(device, "mul", a, b).values() == Floats{lowest, 0, -14, -14});
    CHECK(apply(device, {{"math.abs"}}, a).values() == Floats{lowest, 5, 7, 7});
  }
}

DEVICE_TEST("math functions agree with the C library") {
  using Unary = double (*)(double);
  using Binary = double (*)(double, double);
  const std::map<std::string, Unary> unaries = {{"abs", fabs},
                                                {"fabs", fabs},
                                                {"floor", floor},
                                                {"ceil", ceil},
                                                {"sqrt", sqrt},
                                                {"cbrt", cbrt},
                                                {"exp", exp},
                                                {"log", log},
                                                {"log2", log2},
                                                {"log10", log10},
                                                {"sin", sin},
                                                {"cos", cos},
                                                {"tan", tan},
                                                {"asin", asin},
                                                {"acos", acos},
                                                {"atan", atan},
                                                {"sinh", sinh},
                                                {"cosh", cosh},
                                                {"tanh", tanh},
                                                {"asinh", asinh},
                                                {"acosh", acosh},
                                                {"atanh", atanh},
                                                {"neg", [](double x) { return -x; }},
                                                {"rsqrt", [](double x) { return 1 / sqrt(x); }}};
  const Binary over = [](double x, double y) { return x / y; };
  const std::map<std::string, Binary> binaries = {{"pow", pow},  {"fpow", pow},  {"atan2", atan2},
                                                  {"min", fmin}, {"max", fmax},  {"mod", fmod},
                                                  {"div", over}, {"fdiv", over}, {"floordiv", over}};
  const Floats xs = {-2.5, -0.75, 0.125, 0.5, 1.25, 3}, ys = {2, 0.5, -1.5, 3, 0.25, -2};
  for (const auto& [dtype, tolerance] : {std::pair{DType::kFloat32, 1e-6}, {DType::kFloat64, 1e-14}}) {
    const auto check = [&, epsilon = tolerance](double actual, double expected) {
      CHECK((std::isnan(expected) ? std::isnan(actual) : actual == doctest::Approx(expected).epsilon(epsilon)));
    };
    for (const auto& [name, function] : unaries) {
      INFO(text(name));
      const Floats actual = apply(device, {{"math." + name}}, list(dtype, xs)).values();
      for (size_t index = 0; index < xs.size(); ++index) check(actual[index], function(xs[index]));
    }
    for (const auto& [name, function] : binaries) {
      INFO(text(name));
      const Floats actual = binary(device, name, list(dtype, xs), list(dtype, ys)).values();
      for (size_t index = 0; index < xs.size(); ++index) check(actual[index], function(xs[index], ys[index]));
    }
  }
}

DEVICE_TEST("math.clamp takes bounds of any shape") {
  const Link clamp = {"math.clamp", {}, {scalar(DType::kInt32, 2), Constant{DType::kUInt8, {3}, {5, 9, 1}}}};
  const Array result = apply(device, {clamp}, Array::of(DType::kInt8, {2, 3}, {-1, 7, 0, 8, 10, 3}));
  CHECK(max_difference(result, Array::of(DType::kInt32, {2, 3}, {2, 7, 1, 5, 9, 1})) == 0);
}

DEVICE_TEST("math broadcasts a ragged batch as NumPy does") {
  const std::vector<std::array<Shape, 3>> cases = {{{{}, {}, {}}},
                                                   {{{300, 301, 3}, {}, {300, 301, 3}}},
                                                   {{{300, 301, 3}, {3}, {300, 301, 3}}},
                                                   {{{3, 1, 1}, {3, 50, 70}, {3, 50, 70}}},
                                                   {{{40, 1}, {1, 900}, {40, 900}}},
                                                   {{{2, 1, 5, 1}, {7, 1, 3}, {2, 7, 5, 3}}},
                                                   {{{70, 9, 4}, {9, 1}, {70, 9, 4}}},
                                                   {{{5000}, {5000}, {5000}}},
                                                   {{{0, 3}, {1}, {0, 3}}}};
  Batch left, right, expected;
  for (const auto& [a, b, shape] : cases) {
    left.push_back(Array::noise(DType::kUInt8, a, 1));
    right.push_back(Array::noise(DType::kInt32, b, 2));
    Floats values;
    for (int64_t index = 0; index < shape.volume(); ++index) {
      values.push_back(broadcast_at(left.back(), shape, index) - broadcast_at(right.back(), shape, index));
    }
    expected.push_back(Array::of(DType::kInt32, shape, values));
  }
  Builder builder(device);
  const ValueRef a = builder.input(), b = builder.input();
  builder.output(builder.add("math.sub", {a, b}));
  CHECK(max_difference(run(builder.graph, {left, right}).outputs.at(0), expected) == 0);
}

DEVICE_TEST("math divides a sequence exactly, and keeps its layout") {
  const Array clip = Array::noise(DType::kUInt8, {2, 50, 61, 3}, 1, "FHWC");
  Floats expected = clip.values();
  for (double& value : expected) value = static_cast<float>(value) / 255.f;
  const Array result = apply(device, {{"math.div", {}, {scalar(DType::kInt32, 255)}}}, clip);
  CHECK(max_difference(result, Array::of(DType::kFloat32, clip.shape, expected)) == 0);
  CHECK(result.layout == "FHWC");
  CHECK(binary(device, "add", clip, Array::noise(DType::kUInt8, {2, 1, 1, 1, 1}, 2)).layout == "");
}

DEVICE_TEST("math gives a later crop the same values from less work") {
  const Array image = Array::noise(DType::kUInt8, {40, 50, 3}, 1, "HWC");
  for (const Shape& shape : {Shape{}, Shape{3}, Shape{40, 1, 1}, Shape{50, 3}, Shape{40, 50, 3}}) {
    for (const Argument& size : {Argument{11, 17}, Argument{5, 1}}) {
      Graph graph = chain(device,
                          {{"math.mul", {}, {constant(Array::noise(DType::kFloat32, shape, 2))}},
                           {"crop", {{"crop", size}, {"crop_pos_x", 0.8}}}},
                          "HWC");
      const Result regional = run(graph, {{image}});
      graph.optimize = false;
      CHECK(max_difference(regional.outputs.at(0), run(graph, {{image}}).outputs.at(0)) == 0);
    }
  }
}

DEVICE_TEST("math names what is wrong") {
  const Link add = {"math.add", {}, {Constant{DType::kInt32, {2}, {1, 2}}}};
  CHECK(contains(complaint(device, {add}, list(DType::kInt32, {1, 2, 3})), "do not broadcast"));
  CHECK(contains(complaint(device, {{"math.neg"}}, list(DType::kBool, {1})), "bool"));

  Builder builder(device);
  const ValueRef a = builder.input("HWC"), b = builder.input("CHW");
  builder.output(builder.add("math.add", {a, b}));
  const Batch cubes = {Array::noise(DType::kUInt8, {3, 3, 3}, 1)};
  const Result result = run(builder.graph, {cubes, cubes});
  REQUIRE(result.failures.size() == 1);
  CHECK(contains(result.failures[0].detail, "layouts HWC and CHW"));
}

GPU_TEST("math gives the CPU's bytes for arithmetic") {
  const Array frame = Array::noise(DType::kUInt8, {720, 1281, 3}, 1, "HWC");
  const std::vector<Link> links = {{"math.mul", {}, {scalar(DType::kFloat32, 1.7)}},
                                   {"math.sub", {}, {Constant{DType::kFloat32, {3}, {0.1, 20, 300}}}},
                                   {"math.div", {}, {scalar(DType::kInt32, 57)}}};
  CHECK(max_difference(apply("gpu", links, frame), apply("cpu", links, frame)) == 0);
}

}  // namespace
}  // namespace headrace::test
