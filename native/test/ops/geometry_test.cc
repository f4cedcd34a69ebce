#include <numeric>

#include "test/harness.h"

namespace headrace::test {
namespace {

Array counting(const Shape& shape, const Layout& layout = "", DType dtype = DType::kUInt8) {
  Floats values(static_cast<size_t>(shape.volume()));
  std::iota(values.begin(), values.end(), 0);
  return Array::of(dtype, shape, values, layout);
}

Constant floats(const Shape& shape, const Floats& values) {
  return {.dtype = DType::kFloat32, .shape = shape, .values = values};
}

DEVICE_TEST("slice takes arguments or inputs, and pads or trims") {
  const Array grid = counting({3, 4}, "HW");
  const auto sliced = [&](const Arguments& args) { return apply(device, {{"slice", args}}, grid).values(); };
  CHECK(sliced({{"start", {1, 2}}, {"shape", {2, 1}}}) == Floats{9, 10});
  CHECK(sliced({{"axes", -1}, {"rel_start", 0.75}}) == Floats{3, 7, 11});
  CHECK(sliced({{"start", -1}, {"end", 1}, {"out_of_bounds_policy", "pad"}, {"fill_values", 9}}) == Floats{9, 9, 9, 0});
  CHECK(sliced({{"start", 2}, {"end", 9}, {"out_of_bounds_policy", "trim_to_shape"}}) == Floats{10, 11});
  const Link by_inputs{"slice", {}, {floats({2}, {0.5, 0}), floats({2}, {0.5, 0.3})}};
  CHECK(apply(device, {{"tensor_subscript", {{"step_0", -1}}}, by_inputs}, grid).values() == Floats{10, 11});
}

DEVICE_TEST("subscripts stride and drop axes, also through padding") {
  const Array grid = counting({3, 4}, "HW");
  const Link backward{"tensor_subscript", {{"at_0", -1}, {"step_1", -2}}};
  CHECK(max_difference(apply(device, {backward}, grid), Array::of(DType::kUInt8, {2}, {11, 9}, "W")) == 0);
  const Link padded{"slice", {{"axes", 1}, {"start", -3}, {"end", 7}, {"out_of_bounds_policy", "pad"}}};
  CHECK(apply(device, {padded, backward}, grid).values() == Floats{0, 0, 10, 8, 0});
  CHECK(apply(device, {backward, {"pad", {{"shape", 3}}}}, grid).values() == Floats{11, 9, 0});
  CHECK(max_difference(apply(device, {backward, {"tensor_subscript", {{"at_0", 1}}}}, grid),
                       Array::of(DType::kUInt8, {}, {9})) == 0);
  CHECK(apply(device, {{"tensor_subscript", {{"lo_0", 7}}}}, grid).shape == Shape{0, 4});
}

DEVICE_TEST("paste fills a canvas with a colour") {
  const Link paste{"paste", {{"ratio", 2.5}, {"paste_x", 1}, {"fill_value", {7, 8}}}};
  CHECK(apply(device, {paste}, counting({1, 1, 2})).values() == Floats{7, 8, 0, 1, 7, 8, 7, 8});
}

DEVICE_TEST("warp_affine samples through a matrix or its inverse") {
  const Array row = Array::of(DType::kUInt8, {1, 3, 1}, {10, 20, 40});
  const auto warped = [&](const Link& link) { return apply(device, {link}, row).values(); };
  CHECK(warped({"warp_affine", {{"matrix", {1, 0, 0.5, 0, 1, 0}}}}) == Floats{15, 30, 40});
  CHECK(warped({"warp_affine", {{"inverse_map", 0}, {"fill_value", 5}}, {floats({2, 3}, {1, 0, 1, 0, 1, 0})}}) ==
        Floats{5, 10, 20});
  CHECK(warped({"warp_affine", {{"matrix", {0, 1, 0, 1, 0, 0}}, {"inverse_map", 0}, {"size", {2, 1}}}}) ==
        Floats{10, 20});
}

DEVICE_TEST("a slice of a warp by a transform equals that part of the whole") {
  const auto warped = [&](int start) {
    Builder builder(device);
    const ValueRef image = builder.input("HWC");
    const ValueRef matrix = builder.add("transforms.shear", {}, {{"shear", {0.3, -0.6}}, {"center", 20}});
    const ValueRef whole = builder.add("warp_affine", {image, matrix}, {{"fill_value", 3}});
    builder.output(builder.add("slice", {whole}, {{"start", start}}));
    const Result result = run(builder.graph, {{Array::noise(DType::kUInt8, {40, 50, 3}, 1)}});
    REQUIRE_FALSE(result.error);
    return result.outputs[0][0];
  };
  CHECK(max_difference(warped(25), apply(device, {{"slice", {{"start", 25}}}}, warped(0))) == 0);
}

DEVICE_TEST("transforms compose in order") {
  const Array shift = Array::of(DType::kFloat32, {2, 3}, {1, 0, 3, 0, 1, 4});
  const auto after = [&](const Link& link) { return apply(device, {link}, shift).values(); };
  CHECK(after({"transforms.translation", {{"offset", {1, 2}}}}) == Floats{1, 0, 4, 0, 1, 6});
  CHECK(after({"transforms.scale", {{"scale", 2}, {"center", {1, 0}}}}) == Floats{2, 0, 5, 0, 2, 8});
  CHECK(after({"transforms.scale", {{"scale", 2}, {"reverse_order", 1}}}) == Floats{2, 0, 3, 0, 2, 4});
  CHECK(after({"transforms.rotation", {{"angle", 90}}}) == Floats{0, -1, -4, 1, 0, 3});
  CHECK(after({"transforms.shear", {{"angles", {45, 0}}}}) == Floats{1, 1, 7, 0, 1, 4});
  CHECK(after({"transforms.crop", {{"from_start", 3}, {"from_end", {5, 2}}}}) == Floats{0.5, 0, 0, 0, -1, -1});
  CHECK(after({"transforms.combine", {}, {floats({2, 3}, {0, 1, 0, 1, 0, 0})}}) == Floats{0, 1, 4, 1, 0, 3});
}

DEVICE_TEST("coord_transform and bb_flip move points and boxes") {
  const Link summed{"coord_transform", {{"MT", {1, 100, 0.5}}, {"dtype", "uint8"}}};
  CHECK(apply(device, {summed}, counting({2, 2})).values() == Floats{101, 255});
  const Link scaled{"coord_transform", {{"M", 2}, {"T", {1, 0, -1}}}};
  CHECK(apply(device, {scaled}, counting({3}, "", DType::kInt16)).values() == Floats{1, 2, 3});
  const Array box = Array::of(DType::kFloat32, {1, 4}, {0.125, 0.25, 0.5, 0.625});
  CHECK(apply(device, {{"bb_flip"}}, box).values() == Floats{0.375, 0.25, 0.5, 0.625});
  CHECK(apply(device, {{"bb_flip", {{"ltrb", 1}, {"vertical", 1}}}}, box).values() == Floats{0.5, 0.375, 0.875, 0.75});
}

DEVICE_TEST("geometry names what is wrong") {
  const auto reason = [&](const Link& link) { return complaint(device, {link}, counting({2, 2, 3}, "HWC")); };
  CHECK(contains(reason({"slice"}), "either arguments"));
  CHECK(contains(reason({"slice", {{"end", 3}}}), "reaches outside"));
  CHECK(contains(reason({"slice", {{"start", 2}, {"end", 1}}}), "before it starts"));
  CHECK(contains(reason({"slice", {{"rel_end", 1e300}}}), "2^40"));
  CHECK(contains(reason({"slice", {{"start", {0, 0, 0}}}}), "3 values"));
  CHECK(contains(reason({"paste", {{"ratio", 2}, {"fill_value", {1, 2}}}}), "3 channels"));
  CHECK(contains(reason({"tensor_subscript", {{"at_1", 2}}}), "outside shape"));
  CHECK(contains(reason({"tensor_subscript", {{"step_0", 0}}}), "must not be 0"));
  CHECK(contains(reason({"subscript_dim_check", {{"num_subscripts", 4}}}), "too many"));
  CHECK(contains(reason({"warp_affine"}), "second input"));
  CHECK(contains(reason({"warp_affine", {{"matrix", {1, 2, 0, 2, 4, 0}}, {"inverse_map", 0}}}), "no inverse"));
  CHECK(contains(reason({"warp_affine", {{"matrix", {1e30, 0, 0, 0, 1, 0}}}}), "further than"));
  CHECK(contains(reason({"transforms.scale", {{"scale", 2}}}), "[n, n + 1]"));
  CHECK(contains(reason({"coord_transform", {{"M", {1, 2}}}}), "rows of 3"));
  CHECK(contains(reason({"bb_flip"}), "four floating numbers"));
}

}  // namespace
}  // namespace headrace::test
