#include <cmath>

#include "test/harness.h"

namespace headrace::test {
namespace {

template <class T>
Array array_of(DType dtype, const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {{dtype, {std::ssize(values)}, ""}, {bytes.begin(), bytes.end()}};
}

DEVICE_TEST("flip reverses the axes that it is told to, and never the frames") {
  const auto flipped = [&](const Layout& layout, const Shape& shape, const Arguments& args) {
    return apply(device, {{"flip", args}}, Array::of(DType::kUInt8, shape, {0, 1, 2, 3, 4, 5, 6, 7}, layout)).values();
  };
  CHECK(flipped("HWC", {2, 2, 2}, {}) == Floats{2, 3, 0, 1, 6, 7, 4, 5});
  CHECK(flipped("CHW", {2, 2, 2}, {{"vertical", 1}, {"horizontal", 0}}) == Floats{2, 3, 0, 1, 6, 7, 4, 5});
  CHECK(flipped("DHWC", {2, 2, 2, 1}, {{"depthwise", 1}}) == Floats{5, 4, 7, 6, 1, 0, 3, 2});
  CHECK(flipped("FHWC", {2, 2, 2, 1}, {{"depthwise", 1}}) == Floats{1, 0, 3, 2, 5, 4, 7, 6});
}

DEVICE_TEST("transpose moves elements and letters") {
  const Array image = Array::noise(DType::kFloat32, {67, 131, 3}, 1, "HWC");
  const Array turned = apply(device, {{"transpose", {{"perm", {1, 2, 0}}}}}, image);
  REQUIRE(turned.shape == Shape{131, 3, 67});
  Floats expected;
  for (int64_t index = 0; index < image.shape.volume(); ++index) {
    expected.push_back(image.at(Shape{index % 67, index / (3 * 67), index / 67 % 3}));
  }
  CHECK((turned.values() == expected));
  CHECK(turned.layout == "WCH");
  CHECK(apply(device, {{"transpose"}}, image).layout == "CWH");
  CHECK(apply(device, {{"transpose", {{"transpose_layout", 0}}}}, image).layout == "HWC");
  CHECK(apply(device, {{"transpose", {{"output_layout", "ABC"}}}}, image).layout == "ABC");
}

DEVICE_TEST("transpose names what is wrong") {
  const Array image = Array::noise(DType::kUInt8, {2, 2, 3}, 1);
  CHECK(contains(complaint(device, {{"transpose", {{"perm", {0, 0, 1}}}}}, image), "once"));
  CHECK(contains(complaint(device, {{"transpose", {{"perm", {1, 0}}}}}, image), "2 axes"));
  CHECK(contains(complaint(device, {{"transpose", {{"output_layout", "HW"}}}}, image), "output_layout"));
}

DEVICE_TEST("moving elements keeps every bit, whatever the type") {
  for (std::string_view name : kDTypeNames) {
    CAPTURE(name);
    Array image = Array::noise(*dtype_named(name), {9, 21, 3}, 1, "HWC");
    for (size_t index = 0; index < image.bytes.size(); ++index) {
      image.bytes[index] = static_cast<std::byte>(index % 3 ? 0xff : mix(1, index));
    }
    CHECK((apply(device, {{"flip"}, {"transpose"}, {"transpose"}, {"flip"}}, image).bytes == image.bytes));
  }
}

DEVICE_TEST("cast rounds half away from zero and saturates") {
  const Array values = Array::of(DType::kFloat32, {7}, {0.5, -0.5, 2.5, 0.49999997, 1e9, -INFINITY, NAN});
  CHECK(apply(device, {{"cast", {{"dtype", "int8"}}}}, values).values() == Floats{1, -1, 3, 0, 127, -128, 0});
  CHECK(apply(device, {{"cast", {{"dtype", "uint16"}}}}, values).values() == Floats{1, 0, 3, 0, 65535, 0, 0});
}

DEVICE_TEST("cast to bfloat16 rounds ties to even, and keeps float32's range and NaN") {
  const Array values = Array::of(DType::kFloat32, {7}, {257, 259, 257.01, -0x1p127, 0x1p-133, 3.4e38, NAN});
  const Array cast = apply(device, {{"cast", {{"dtype", "bfloat16"}}}}, values);
  CHECK(
      (cast.bytes == array_of<uint16_t>(DType::kBFloat16, {0x4380, 0x4382, 0x4381, 0xff00, 1, 0x7f80, 0x7fc0}).bytes));
}

DEVICE_TEST("cast is exact for 64-bit integers") {
  constexpr int64_t kOdd = (int64_t{1} << 62) + 1;
  const Array cast = apply(device, {{"cast", {{"dtype", "uint64"}}}}, array_of<int64_t>(DType::kInt64, {kOdd, -1}));
  CHECK((cast.bytes == array_of<uint64_t>(DType::kUInt64, {kOdd, 0}).bytes));
}

DEVICE_TEST("cast converts between every pair of types") {
  for (std::string_view from : kDTypeNames) {
    const Array source = Array::noise(*dtype_named(from), {1031}, 1);
    for (std::string_view to : kDTypeNames) {
      CAPTURE(from);
      CAPTURE(to);
      const Array expected = Array::of(*dtype_named(to), source.shape, source.values());
      CHECK(max_difference(apply(device, {{"cast", {{"dtype", to.data()}}}}, source), expected) == 0);
    }
  }
}

DEVICE_TEST("scalars and empty tensors pass through") {
  const std::vector<Link> links = {{"transpose"}, {"cast", {{"dtype", "int32"}}}};
  const Batch out =
      apply(device, links, Batch{Array::of(DType::kFloat32, {}, {6.5}), Array::of(DType::kFloat32, {0, 3}, {})});
  CHECK(out[0].values() == Floats{7});
  CHECK(out[1].shape == Shape{3, 0});
}

DEVICE_TEST("a later crop makes earlier operators compute a region, with the same result") {
  const Batch clips = {Array::noise(DType::kUInt8, {2, 30, 41, 3}, 1, "FHWC"),
                       Array::noise(DType::kUInt8, {3, 9, 12, 3}, 2, "FHWC")};
  for (double position : {0.0, 0.3, 1.0}) {
    CAPTURE(position);
    Graph graph = chain(device,
                        {{"flip", {{"vertical", 1}}},
                         {"pad", {{"axis_names", "HW"}, {"align", 16}, {"fill_value", 114}}},
                         {"crop_mirror_normalize", {{"mirror", 1}, {"mean", {1, 2, 3}}, {"pad_output", 1}}},
                         {"transpose", {{"perm", {0, 2, 3, 1}}}},
                         {"cast", {{"dtype", "int16"}}},
                         {"crop", {{"crop", {11, 13}}, {"crop_pos_x", 1 - position}, {"crop_pos_y", position}}}},
                        "FHWC");
    const Result in_part = run(graph, {clips});
    graph.optimize = false;
    const Result in_whole = run(graph, {clips});
    REQUIRE_FALSE(in_part.error);
    REQUIRE_FALSE(in_whole.error);
    CHECK(in_part.outputs[0][1].shape == Shape{3, 11, 13, 4});
    CHECK(max_difference(in_part.outputs[0], in_whole.outputs[0]) == 0);
  }
}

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
  CHECK(contains(reason({{"shape", {1, 2, 3}}}), "each of 2 axes, not 3"));
  CHECK(contains(reason({{"align", 0}}), "at least 1"));
  CHECK(reason({{"shape", 2e9}, {"align", 1999999999}}) != "");
}

DEVICE_TEST("slice takes arguments or inputs, and pads or trims") {
  const Array grid = Array::counting({3, 4}, "HW");
  const auto sliced = [&](const Arguments& args) { return apply(device, {{"slice", args}}, grid).values(); };
  CHECK(sliced({{"start", {1, 2}}, {"shape", {2, 1}}}) == Floats{9, 10});
  CHECK(sliced({{"axes", -1}, {"rel_start", 0.75}}) == Floats{3, 7, 11});
  CHECK(sliced({{"start", -1}, {"end", 1}, {"out_of_bounds_policy", "pad"}, {"fill_values", 9}}) == Floats{9, 9, 9, 0});
  CHECK(sliced({{"start", 2}, {"end", 9}, {"out_of_bounds_policy", "trim_to_shape"}}) == Floats{10, 11});
  const Link by_inputs{"slice", {}, {float_constant({2}, {0.5, 0}), float_constant({2}, {0.5, 0.3})}};
  CHECK(apply(device, {{"tensor_subscript", {{"step_0", -1}}}, by_inputs}, grid).values() == Floats{10, 11});
}

DEVICE_TEST("subscripts stride and drop axes, also through padding") {
  const Array grid = Array::counting({3, 4}, "HW");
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
  CHECK(apply(device, {paste}, Array::counting({1, 1, 2})).values() == Floats{7, 8, 0, 1, 7, 8, 7, 8});
}

DEVICE_TEST("slice, paste and subscripts name what is wrong") {
  const auto reason = [&](const Link& link) { return complaint(device, {link}, Array::counting({2, 2, 3}, "HWC")); };
  CHECK(contains(reason({"slice"}), "either arguments"));
  CHECK(contains(reason({"slice", {{"end", 3}}}), "reaches outside"));
  CHECK(contains(reason({"slice", {{"start", 2}, {"end", 1}}}), "before it starts"));
  CHECK(contains(reason({"slice", {{"rel_end", 1e300}}}), "2^40"));
  CHECK(contains(reason({"slice", {{"start", {0, 0, 0}}}}), "each of 2 axes, not 3"));
  CHECK(contains(reason({"paste", {{"ratio", 2}, {"fill_value", {1, 2}}}}), "3 channels"));
  CHECK(contains(reason({"tensor_subscript", {{"at_1", 2}}}), "outside shape"));
  CHECK(contains(reason({"tensor_subscript", {{"step_0", 0}}}), "must not be 0"));
  CHECK(contains(reason({"subscript_dim_check", {{"num_subscripts", 4}}}), "too many"));
}

}  // namespace
}  // namespace headrace::test
