#include "test/harness.h"

namespace headrace::test {
namespace {

Batch two_matrices() {
  return {Array::of(DType::kInt32, {1, 3}, {1, 2, 3}, "HW"), Array::of(DType::kInt32, {2, 1}, {4, 5}, "HW")};
}

DEVICE_TEST("pad extends every axis to the batch's largest") {
  const Batch out = apply(device, {{"pad", {{"fill_value", -1}}}}, two_matrices());
  CHECK(max_difference(out[0], Array::of(DType::kInt32, {2, 3}, {1, 2, 3, -1, -1, -1}, "HW")) == 0);
  CHECK(max_difference(out[1], Array::of(DType::kInt32, {2, 3}, {4, -1, -1, 5, -1, -1}, "HW")) == 0);
}

DEVICE_TEST("pad takes axes, a least shape and an alignment, and never crops") {
  const auto shapes = [&](const Arguments& args) {
    const Batch out = apply(device, {{"pad", args}}, two_matrices());
    return text(out[0].shape, out[1].shape);
  };
  CHECK(shapes({{"axes", -1}}) == "[1, 3][2, 3]");
  CHECK(shapes({{"axis_names", "H"}}) == "[2, 3][2, 1]");
  CHECK(shapes({{"shape", 2}}) == "[2, 3][2, 2]");
  CHECK(shapes({{"axes", {1, 0}}, {"shape", {1, -1}}, {"align", {2, 5}}}) == "[5, 4][5, 2]");
}

DEVICE_TEST("pad takes a shape and a fill for each sample, and fills an empty one") {
  Builder builder(device);
  const ValueRef data = builder.input(), number = builder.input();
  builder.output(builder.add("pad", {data}, {{"shape", number}, {"fill_value", number}}));
  const Result result = run(builder.graph, {{Array::of(DType::kFloat16, {1}, {9}), Array::of(DType::kFloat16, {0}, {})},
                                            {Array::of(DType::kInt32, {}, {3}), Array::of(DType::kInt32, {}, {2})}});
  REQUIRE_FALSE(result.error);
  CHECK(result.outputs[0][0].values() == Floats{9, 3, 3});
  CHECK(result.outputs[0][1].values() == Floats{2, 2});
}

DEVICE_TEST("pad names what is wrong") {
  const auto reason = [&](const Arguments& args) { return complaint(device, {{"pad", args}}, two_matrices()[0]); };
  CHECK(contains(reason({{"axes", 2}}), "axis 2"));
  CHECK(contains(reason({{"axes", {1, -1}}}), "twice"));
  CHECK(contains(reason({{"axis_names", "C"}}), "lacks"));
  CHECK(contains(reason({{"axes", 0}, {"axis_names", "H"}}), "together"));
  CHECK(contains(reason({{"shape", {1, 2, 3}}}), "3 values"));
  CHECK(contains(reason({{"align", 0}}), "at least 1"));
  CHECK(reason({{"shape", 2e9}, {"align", 1999999999}}) != "");
}

}  // namespace
}  // namespace headrace::test
