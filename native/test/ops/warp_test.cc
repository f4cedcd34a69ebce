#include <numbers>

#include "test/harness.h"

namespace headrace::test {
namespace {

// Plain bilinear rotation of an HWC image onto a canvas of `shape`.
Array rotated(const Array& image, double degrees, const Shape& shape, DType dtype, std::optional<double> fill = {}) {
  const auto pixel = [&](double y, double x, int64_t channel) {
    const auto row = clamp_to<int64_t>(static_cast<int64_t>(y), 0, image.shape[0] - 1);
    const auto column = clamp_to<int64_t>(static_cast<int64_t>(x), 0, image.shape[1] - 1);
    return fill && (row != y || column != x) ? *fill : image.at(Shape{row, column, channel});
  };
  const double cos = std::cos(degrees * std::numbers::pi / 180), sin = std::sin(degrees * std::numbers::pi / 180);
  std::vector<double> values;
  for (int64_t row = 0; row < shape[0]; ++row) {
    for (int64_t column = 0; column < shape[1]; ++column) {
      const double dx = column - (shape[1] - 1) / 2.0, dy = row - (shape[0] - 1) / 2.0;
      const double u = cos * dx - sin * dy + (image.shape[1] - 1) / 2.0,
                   v = sin * dx + cos * dy + (image.shape[0] - 1) / 2.0;
      const double x = std::floor(u), y = std::floor(v);
      for (int64_t c = 0; c < shape[2]; ++c) {
        values.push_back(std::lerp(std::lerp(pixel(y, x, c), pixel(y, x + 1, c), u - x),
                                   std::lerp(pixel(y + 1, x, c), pixel(y + 1, x + 1, c), u - x), v - y));
      }
    }
  }
  return Array::of(dtype, shape, values, "HWC");
}

Array frame_of(const Array& sequence, int64_t frame) {
  const std::vector<double> all = sequence.values();
  const int64_t size = sequence.shape.volume(1, 4);
  return Array::of(sequence.dtype, {sequence.shape[1], sequence.shape[2], sequence.shape[3]},
                   {all.begin() + frame * size, all.begin() + (frame + 1) * size}, "HWC");
}

Result rotate_by(const std::string& device, const Batch& samples, const Batch& angles) {
  Builder builder(device);
  const ValueRef images = builder.input(samples[0].layout), angle = builder.input();
  builder.output(builder.add("rotate", {images}, {{"angle", angle}}));
  return run(builder.graph, {samples, angles});
}

DEVICE_TEST("rotate turns counter-clockwise") {
  const Array image = Array::of(DType::kUInt8, {2, 3, 1}, {1, 2, 3, 4, 5, 6}, "HWC");
  const Array turned = apply(device, {{"rotate", {{"angle", 90}}}}, image);
  CHECK(turned.shape == Shape{3, 2, 1});
  CHECK(turned.values() == std::vector<double>{3, 6, 2, 5, 1, 4});
}

DEVICE_TEST("rotate copies quarter turns exactly") {
  for (DType dtype : {DType::kUInt8, DType::kInt16, DType::kFloat32, DType::kInt64}) {
    for (int64_t channels : {1, 2, 3, 4, 5}) {
      const Array image = Array::noise(dtype, {70, 133, channels}, 1, "HWC");
      for (int angle : {0, 90, 180, -90}) {
        CAPTURE(text(name_of(dtype), image.shape, angle));
        const Shape shape = angle % 180 ? Shape{133, 70, channels} : image.shape;
        CHECK(max_difference(apply(device, {{"rotate", {{"angle", angle}}}}, image),
                             rotated(image, angle, shape, dtype)) < 1e-9);
      }
    }
  }
}

DEVICE_TEST("rotate keeps values that are not finite to their own pixel in a quarter turn") {
  const Array image = Array::of(DType::kFloat32, {1, 3, 1}, {1, INFINITY, 3}, "HWC");
  CHECK(apply(device, {{"rotate", {{"angle", 450}}}}, image).values() == std::vector<double>{3, INFINITY, 1});
}

DEVICE_TEST("rotate blends a ragged batch, repeating the edge or filling") {
  const Batch images = {
      Array::noise(DType::kUInt8, {150, 201, 3}, 1, "HWC"), Array::noise(DType::kUInt8, {1, 1, 3}, 2, "HWC"),
      Array::noise(DType::kUInt8, {40, 7, 1}, 3, "HWC"),    Array::noise(DType::kUInt8, {9, 70, 2}, 4, "HWC"),
      Array::noise(DType::kUInt8, {33, 35, 4}, 5, "HWC"),   Array::noise(DType::kUInt8, {12, 10, 6}, 6, "HWC")};
  for (double angle : {12.5, -130.0, 90.0}) {
    for (std::optional<double> fill : {std::optional<double>(), std::optional<double>(200)}) {
      Arguments args = {{"angle", angle}, {"keep_size", 1}};
      if (fill) args.emplace("fill_value", *fill);
      const Batch turned = apply(device, {{"rotate", args}}, images);
      for (size_t index = 0; index < images.size(); ++index) {
        CAPTURE(text(angle, images[index].shape));
        CHECK(max_difference(turned[index], rotated(images[index], angle, images[index].shape, DType::kUInt8, fill)) <=
              1);
      }
    }
  }
}

DEVICE_TEST("rotate converts to dtype after blending") {
  for (DType dtype : {DType::kUInt8, DType::kInt32, DType::kFloat16, DType::kFloat32}) {
    const Array image = Array::noise(dtype, {21, 30, 3}, 1, "HWC");
    const Array turned =
        apply(device, {{"rotate", {{"angle", 40}, {"size", {17.4, 44.6}}, {"dtype", "float32"}}}}, image);
    CHECK(max_difference(turned, rotated(image, 40, {17, 45, 3}, DType::kFloat32)) < 1e-3);
  }
}

DEVICE_TEST("rotate takes the nearest pixel") {
  const Array image = Array::of(DType::kUInt8, {3, 3, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9}, "HWC");
  const Arguments args = {{"angle", 45}, {"size", {3, 5}}, {"interp_type", "nearest"}, {"fill_value", 300}};
  CHECK(apply(device, {{"rotate", args}}, image).values() ==
        std::vector<double>{255, 2, 3, 6, 255, 1, 1, 5, 9, 9, 255, 4, 7, 8, 255});
}

DEVICE_TEST("rotate grows the canvas to hold each sample at its own angle") {
  const Array image = Array::noise(DType::kUInt8, {20, 31, 3}, 1, "HWC");
  const Result result =
      rotate_by(device, {image, image}, {Array::of(DType::kFloat32, {}, {30}), Array::of(DType::kFloat32, {}, {100})});
  REQUIRE(!result.error);
  CHECK(max_difference(result.outputs[0][0], rotated(image, 30, {34, 37, 3}, DType::kUInt8)) <= 1);
  CHECK(max_difference(result.outputs[0][1], rotated(image, 100, {35, 26, 3}, DType::kUInt8)) <= 1);
}

DEVICE_TEST("rotate sizes a diagonal's canvas as DALI does") {
  const Array image = Array::noise(DType::kUInt8, {3, 4, 1}, 1, "HWC");
  CHECK(apply(device, {{"rotate", {{"angle", 45}}}}, image).shape == Shape{6, 5, 1});
  const Array volume = Array::noise(DType::kUInt8, {11, 6, 13, 1}, 1, "DHWC");
  CHECK(apply(device, {{"rotate", {{"angle", -45}, {"axis", {1, 0, 0}}}}}, volume).shape == Shape{13, 14, 13, 1});
}

DEVICE_TEST("rotate turns a sequence by one angle, or by one for each frame") {
  const Array clip = Array::noise(DType::kUInt8, {3, 20, 30, 3}, 1, "FHWC");
  const std::vector<double> angles = {10, 90, -45};
  const Result result =
      rotate_by(device, {clip, clip}, {Array::of(DType::kFloat32, {}, {90}), Array::of(DType::kFloat32, {3}, angles)});
  REQUIRE(!result.error);
  for (int frame = 0; frame < 3; ++frame) {
    const Array image = frame_of(clip, frame);
    CHECK(max_difference(frame_of(result.outputs[0][0], frame), rotated(image, 90, {30, 20, 3}, DType::kUInt8)) == 0);
    CHECK(max_difference(frame_of(result.outputs[0][1], frame),
                         rotated(image, angles[frame], {36, 36, 3}, DType::kUInt8)) <= 1);
  }
  CHECK(rotate_by(device, {clip}, {Array::of(DType::kFloat32, {2}, {1, 2})}).error);
}

DEVICE_TEST("rotate takes a volume's x to y to z in a third of a turn about the diagonal") {
  const Array volumes = Array::noise(DType::kUInt8, {2, 3, 4, 5, 2}, 1, "FDHWC");
  const Array turned = apply(device, {{"rotate", {{"angle", 120}, {"axis", {2, 2, 2}}}}}, volumes);
  std::vector<double> expected;
  for (int64_t index = 0; index < volumes.shape.volume(); ++index) {
    expected.push_back(volumes.at(Shape{index / 120, index / 2 % 3, index / 30 % 4, index / 6 % 5, index % 2}));
  }
  CHECK(max_difference(turned, Array::of(DType::kUInt8, {2, 4, 5, 3, 2}, expected, "FDHWC")) == 0);
}

DEVICE_TEST("rotate blends a volume's slices") {
  // Rotation about x mixes depth and height as an image's mixes height and width, with the columns as channels.
  Array volume = Array::noise(DType::kFloat32, {9, 12, 4, 1}, 1, "DHWC");
  const Array turned = apply(device, {{"rotate", {{"angle", 25}, {"axis", {1, 0, 0}}, {"keep_size", 1}}}}, volume);
  volume.shape = {9, 12, 4};
  const Array expected = rotated(volume, -25, volume.shape, DType::kFloat32);
  CHECK(max_difference(turned, Array::of(DType::kFloat32, {9, 12, 4, 1}, expected.values(), "DHWC")) < 1e-3);
}

DEVICE_TEST("rotate gives a later crop the same pixels from less work") {
  const Batch clips = {Array::noise(DType::kUInt8, {2, 150, 170, 3}, 1, "FHWC"),
                       Array::noise(DType::kUInt8, {1, 64, 71, 1}, 2, "FHWC")};
  for (double angle : {90.0, 33.0, 180.0}) {
    for (double position : {0.0, 0.4, 1.0}) {
      for (const Arguments& turn :
           {Arguments{{"angle", angle}}, Arguments{{"angle", angle}, {"keep_size", 1}, {"fill_value", 9}}}) {
        const Link crop = {"crop", {{"crop", {21, 40}}, {"crop_pos_x", position}, {"crop_pos_y", position}}};
        Graph graph = chain(device, {{"math.abs"}, {"rotate", turn}, crop}, "FHWC");
        const Result regional = run(graph, {clips});
        graph.optimize = false;
        CHECK(max_difference(regional.outputs.at(0), run(graph, {clips}).outputs.at(0)) == 0);
      }
    }
  }
}

DEVICE_TEST("rotate names what is wrong") {
  const Array image = Array::noise(DType::kUInt8, {4, 5, 3}, 1, "HWC");
  const auto about = [&](const Arguments& args, const Array& sample) {
    return complaint(device, {{"rotate", args}}, sample);
  };
  CHECK(contains(about({}, image), "angle"));
  CHECK(contains(about({{"angle", 1}, {"size", {0.2, 4.0}}}, image), "at least one pixel"));
  CHECK(contains(about({{"angle", 1}, {"size", {2, 3, 4}}}, image), "takes 2 numbers"));
  CHECK(contains(about({{"angle", 1}, {"size", {1e30, 4.0}}}, image), "size"));
  CHECK(contains(about({{"angle", 1}, {"axis", {0, 0, 0}}}, image), "zeros"));
  CHECK(contains(about({{"angle", 1}}, Array::noise(DType::kUInt8, {2, 4, 5, 3}, 1, "DHWC")), "`axis` is needed"));
  CHECK(contains(about({{"angle", 1}}, Array::noise(DType::kUInt8, {3, 4, 5}, 1, "CHW")), "HWC"));
  CHECK(contains(about({{"angle", 1}}, Array::noise(DType::kUInt8, {0, 4, 3}, 1, "HWC")), "each side"));
  CHECK(about({{"angle", 1}, {"size", {6e7, 6e7}}}, image) != "");
  CHECK(about({{"angle", 1e300}}, image) == "");
  CHECK(rotate_by(device, {image}, {Array::of(DType::kFloat32, {}, {NAN})}).error);
}

GPU_TEST("rotate gives the CPU's bytes") {
  const Batch frames = {Array::noise(DType::kUInt8, {1440, 2560, 3}, 1, "HWC"),
                        Array::noise(DType::kUInt8, {301, 77, 1}, 2, "HWC")};
  for (double angle : {90.0, 12.5}) {
    const std::vector<Link> links = {{"rotate", {{"angle", angle}}}};
    CHECK(max_difference(apply("gpu", links, frames), apply("cpu", links, frames)) == 0);
  }
  const Array volume = Array::noise(DType::kUInt8, {20, 31, 42, 2}, 3, "DHWC");
  const std::vector<Link> links = {{"rotate", {{"angle", 50}, {"axis", {1, -2, 3}}, {"fill_value", 7}}}};
  CHECK(max_difference(apply("gpu", links, volume), apply("cpu", links, volume)) <= 1);
}

DEVICE_TEST("warp_affine samples through a matrix or its inverse") {
  const Array row = Array::of(DType::kUInt8, {1, 3, 1}, {10, 20, 40});
  const auto warped = [&](const Link& link) { return apply(device, {link}, row).values(); };
  CHECK(warped({"warp_affine", {{"matrix", {1, 0, 0.5, 0, 1, 0}}}}) == Floats{15, 30, 40});
  CHECK(
      warped({"warp_affine", {{"inverse_map", 0}, {"fill_value", 5}}, {float_constant({2, 3}, {1, 0, 1, 0, 1, 0})}}) ==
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

DEVICE_TEST("warp_affine names what is wrong") {
  const auto reason = [&](const Link& link) { return complaint(device, {link}, Array::counting({2, 2, 3}, "HWC")); };
  CHECK(contains(reason({"warp_affine"}), "second input"));
  CHECK(contains(reason({"warp_affine", {{"matrix", {1, 2, 0, 2, 4, 0}}, {"inverse_map", 0}}}), "no inverse"));
  CHECK(contains(reason({"warp_affine", {{"matrix", {1e30, 0, 0, 0, 1, 0}}}}), "further than"));
}

}  // namespace
}  // namespace headrace::test
