#include "test/harness.h"

namespace headrace::test {
namespace {

Array ramp_image(int64_t height, int64_t width, int64_t channels) {
  Floats values;
  for (int64_t at = 0; at < height * width * channels; ++at)
    values.push_back(static_cast<double>(at / channels / width + at / channels % width + 40 * (at % channels)));
  return Array::of(DType::kUInt8, {height, width, channels}, values);
}

Batch decoded_again(const Batch& files, const char* dtype = "uint8") {
  return apply("cpu", {{"decoders.image", {{"output_type", "any_data"}, {"dtype", dtype}}}}, files);
}

DEVICE_TEST("encoders.png keeps every value") {
  for (const DType dtype : {DType::kUInt8, DType::kUInt16}) {
    Batch images;
    for (int64_t channels = 1; channels <= 4; ++channels)
      images.push_back(Array::noise(dtype, {7 * channels, 33, channels}, static_cast<uint64_t>(channels)));
    const Batch flipped = apply("cpu", {{"flip"}}, images);
    for (const int level : {0, 1, 9}) {
      const Batch files = apply(device, {{"flip"}, {"encoders.png", {{"compression", level}}}}, images);
      CHECK(max_difference(decoded_again(files, dtype == DType::kUInt8 ? "uint8" : "uint16"), flipped) == 0);
    }
  }
}

DEVICE_TEST("encoders.jpeg gives files that decode to nearly the image") {
  const Batch images = {ramp_image(50, 70, 3), ramp_image(1, 1, 3), ramp_image(33, 17, 1)};
  const Batch files = apply(device, {{"flip"}, {"encoders.jpeg"}}, images);
  CHECK(max_difference(decoded_again(files), apply("cpu", {{"flip"}}, images)) <= 4);
  CHECK(max_difference(files, apply("cpu", {{"flip"}, {"encoders.jpeg"}}, images)) == 0);
  for (const Array& file : files) CHECK(file.at(file.shape[0] - 1) == 0xd9);
}

DEVICE_TEST("encoders.jpeg has room for noise, and its arguments set the size") {
  const auto length = [&](int quality, const char* subsampling) {
    const Link encode = {"encoders.jpeg", {{"quality", quality}, {"subsampling", subsampling}}};
    return apply(device, {encode}, Array::noise(DType::kUInt8, {64, 48, 3}, 1)).shape[0];
  };
  CHECK(length(10, "yuv420") < length(100, "yuv420"));
  CHECK(length(100, "yuv420") < length(100, "yuv422"));
  CHECK(length(100, "yuv422") < length(100, "yuv444"));
}

DEVICE_TEST("encoded files lie back to back beside other outputs and bad samples") {
  Builder builder(device);
  const ValueRef flipped = builder.add("flip", {builder.input()});
  const ValueRef file = builder.add("encoders.png", {flipped});
  builder.output(file).output(flipped).output(file);
  builder.graph.skip_bad_samples = true;
  const Result result = run(builder.graph, {{ramp_image(9, 5, 3), ramp_image(2, 2, 5), ramp_image(4, 6, 1)}});
  REQUIRE(result.failures.size() == 1);
  CHECK(result.outputs.at(1).size() == 2);
  CHECK(max_difference(decoded_again(result.outputs.at(0)), result.outputs.at(1)) == 0);
  CHECK(max_difference(result.outputs.at(0), result.outputs.at(2)) == 0);
}

DEVICE_TEST("encoders refuse what their formats cannot hold") {
  const Array image = ramp_image(8, 8, 3);
  CHECK(contains(complaint(device, {{"encoders.jpeg"}}, ramp_image(8, 8, 4)), "grey or RGB"));
  CHECK(contains(complaint(device, {{"encoders.jpeg"}}, ramp_image(1, 65501, 1)), "65500 pixels a side"));
  CHECK(contains(complaint(device, {{"encoders.png"}}, ramp_image(0, 8, 3)), "pixels a side"));
  CHECK(contains(complaint(device, {{"encoders.png"}}, Array::noise(DType::kFloat32, {8, 8, 3}, 1)), "takes uint8"));
  CHECK(contains(complaint(device, {{"encoders.png"}, {"decoders.image"}}, image), "can only be an output"));
}

}  // namespace
}  // namespace headrace::test
