#include "test/harness.h"

namespace headrace::test {
namespace {

Array window_of(const Array& source, const Shape& origin, const Shape& extent) {
  std::vector<double> values;
  for (int64_t index = 0; index < extent.volume(); ++index) {
    Shape position = origin;
    for (int axis = 0; axis < extent.rank(); ++axis) position[axis] += index / extent.strides()[axis] % extent[axis];
    values.push_back(source.at(position));
  }
  return Array::of(source.dtype, extent, values, source.layout);
}

DEVICE_TEST("crop centres its window in each sample of a ragged batch") {
  const Batch images = {Array::noise(DType::kUInt8, {9, 12, 3}, 1, "HWC"),
                        Array::noise(DType::kUInt8, {40, 5, 1}, 2, "HWC")};
  const Batch expected = {window_of(images[0], {3, 4, 0}, {4, 5, 3}), window_of(images[1], {18, 0, 0}, {4, 5, 1})};
  CHECK(max_difference(apply(device, {{"crop", {{"crop", {4.9, 5}}}}}, images), expected) == 0);
}

DEVICE_TEST("crop rounds its start as told, and a size of 0 keeps the axis") {
  const Array row = Array::counting({1, 5, 1}, "HWC");
  CHECK(apply(device, {{"crop", {{"crop_w", 2}, {"crop_h", 0}}}}, row).values() == Floats{2, 3});
  CHECK(apply(device, {{"crop", {{"crop", {0, 2}}, {"rounding", "truncate"}}}}, row).values() == Floats{1, 2});
}

DEVICE_TEST("crop finds the axes of sequences, volumes and planar images") {
  const auto check = [&](const Layout& layout, const Floats& size, const Shape& origin, const Shape& extent) {
    CAPTURE(layout);
    const Array sample = Array::noise(DType::kInt16, {6, 6, 6, 6}, 3, layout);
    const Array cropped = apply(device, {{"crop", {{"crop", size}, {"crop_pos_x", 1}, {"crop_pos_z", 0.25}}}}, sample);
    CHECK(max_difference(cropped, window_of(sample, origin, extent)) == 0);
    CHECK(cropped.layout == layout);
  };
  check("FHWC", {4, 3}, {0, 1, 3, 0}, {6, 4, 3, 6});
  check("FHWC", {2, 4, 3}, {1, 1, 3, 0}, {2, 4, 3, 6});
  check("FCHW", {4, 3}, {0, 0, 1, 3}, {6, 6, 4, 3});
  check("CDHW", {2, 4, 3}, {0, 1, 1, 3}, {6, 2, 4, 3});
}

DEVICE_TEST("crop drops fractions on the way to uint8") {
  const Array row = Array::of(DType::kFloat32, {1, 6, 1}, {-3, 0, 0.9, 1, 254.99, 300}, "HWC");
  CHECK(apply(device, {{"crop", {{"dtype", "uint8"}}}}, row).values() == Floats{0, 0, 0, 1, 254, 255});
}

DEVICE_TEST("crop pads, trims or refuses a window that is too large") {
  const Array pixel = Array::of(DType::kUInt8, {1, 1, 2}, {1, 2}, "HWC");
  const auto with = [](const char* policy) {
    return std::vector<Link>{
        {"crop", {{"crop", {1, 4}}, {"out_of_bounds_policy", policy}, {"fill_values", {7.6, 300}}}}};
  };
  CHECK(apply(device, with("pad"), pixel).values() == Floats{7, 255, 7, 255, 1, 2, 7, 255});
  CHECK(apply(device, with("trim_to_shape"), pixel).values() == Floats{1, 2});
  CHECK(contains(complaint(device, with("error"), pixel), "out_of_bounds_policy"));
  CHECK(contains(complaint(device, with("pad"), Array::counting({1, 1, 3}, "HWC")), "3 channels"));
}

DEVICE_TEST("crop_mirror_normalize follows its formula, with a mirror and a position for each sample") {
  const Floats mean = {123.675, 116.28, 103.53}, deviation = {58.395, 57.12, 57.375};
  const Batch images = {Array::noise(DType::kUInt8, {70, 90, 3}, 1, "HWC"),
                        Array::noise(DType::kUInt8, {64, 71, 3}, 2, "HWC")};
  const Batch flags = {Array::of(DType::kInt32, {}, {0}), Array::of(DType::kInt32, {}, {1})};
  for (const auto& [dtype, tolerance] : {std::pair{"float32", 1e-4}, {"float16", 0.07}, {"uint8", 0.501}}) {
    CAPTURE(dtype);
    Builder builder(device);
    const ValueRef image = builder.input("HWC"), flag = builder.input();
    builder.output(builder.add("crop_mirror_normalize", {image},
                               {{"crop", {64, 67}},
                                {"crop_pos_x", flag},
                                {"crop_pos_y", 0},
                                {"mirror", flag},
                                {"mean", mean},
                                {"std", deviation},
                                {"scale", 40},
                                {"shift", 128},
                                {"dtype", dtype}}));
    const Result result = run(builder.graph, {images, flags});
    REQUIRE_FALSE(result.error);
    for (int sample = 0; sample < 2; ++sample) {
      const Array& out = result.outputs[0][sample];
      REQUIRE(out.shape == Shape{3, 64, 67});
      CHECK(out.layout == "CHW");
      CHECK(name_of(out.dtype) == dtype);
      double worst = 0;
      for (int64_t index = 0; index < out.shape.volume(); ++index) {
        const int64_t channel = index / (64 * 67), y = index / 67 % 64, x = index % 67;
        const double value = images[sample].at(Shape{y, sample ? 70 - x : x, channel});
        worst = std::max(worst, std::abs(out.at(index) - (40 * (value - mean[channel]) / deviation[channel] + 128)));
      }
      CHECK(worst < tolerance);
    }
  }
}

DEVICE_TEST("crop_mirror_normalize puts a sequence's channels first within each frame, unless told otherwise") {
  const Array clip = Array::counting({2, 1, 2, 2}, "FHWC");
  const Array planar = apply(device, {{"crop_mirror_normalize"}}, clip);
  CHECK(planar.layout == "FCHW");
  CHECK(planar.values() == Floats{0, 2, 1, 3, 4, 6, 5, 7});
  CHECK(apply(device, {{"crop_mirror_normalize", {{"output_layout", "CFHW"}}}}, clip).values() ==
        Floats{0, 2, 4, 6, 1, 3, 5, 7});
  CHECK(apply(device, {{"crop_mirror_normalize", {{"output_layout", ""}}}}, clip).values() == clip.values());
}

DEVICE_TEST("crop_mirror_normalize pads channels, and does not normalize the fill") {
  const Array pixel = Array::of(DType::kUInt8, {1, 1, 3}, {10, 20, 30}, "HWC");
  Arguments args = {{"pad_output", 1}, {"mean", {1, 2, 3}}, {"fill_values", {4, 5, 6, 7}}, {"output_layout", "HWC"}};
  CHECK(apply(device, {{"crop_mirror_normalize", args}}, pixel).values() == Floats{9, 18, 27, 0});
  args.insert({{"out_of_bounds_policy", "pad"}, {"crop", {1, 2}}});
  CHECK(apply(device, {{"crop_mirror_normalize", args}}, pixel).values() == Floats{4, 5, 6, 7, 9, 18, 27, 7});
}

DEVICE_TEST("the crops name what is wrong") {
  const Array image = Array::counting({4, 4, 3}, "HWC");
  const auto says = [&](const char* op, const Arguments& args, std::string_view part) {
    return contains(complaint(device, {{op, args}}, image), part);
  };
  CHECK(says("crop", {{"crop", 2}}, "2 numbers"));
  CHECK(says("crop", {{"crop_w", 2}}, "crop_h"));
  CHECK(says("crop", {{"crop", {2, 2}}, {"crop_w", 2}, {"crop_h", 2}}, "together"));
  CHECK(says("crop", {{"crop", {1e30, 2}}}, "at most"));
  CHECK(says("crop", {{"crop", {2, 2}}, {"crop_pos_x", 1.5}}, "at most"));
  CHECK(says("crop_mirror_normalize", {{"std", 0}}, "must not be 0"));
  CHECK(says("crop_mirror_normalize", {{"mean", 1e300}}, "float32"));
  CHECK(says("crop_mirror_normalize", {{"mean", {1, 2}}}, "3 channels"));
  CHECK(says("crop_mirror_normalize", {{"output_layout", "HHC"}}, "an order of"));
  CHECK(says("crop_mirror_normalize", {{"output_layout", "FCHW"}}, "try CHW"));
  CHECK(contains(complaint(device, {{"crop"}}, Array::counting({16}, "")), "decoder"));
  CHECK(complaint(device, {{"crop", {{"crop", {2e9, 2e9}}, {"out_of_bounds_policy", "pad"}}}}, image) != "");
}

}  // namespace
}  // namespace headrace::test
