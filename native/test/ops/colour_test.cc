#include "test/harness.h"

namespace headrace::test {
namespace {

Link conversion(const char* from, const char* to) {
  return {"color_space_conversion", {{"image_type", from}, {"output_type", to}}};
}

DEVICE_TEST("colour operators give known values") {
  const Array red_and_white = Array::pixels({255, 0, 0, 255, 255, 255});
  const auto gives = [&](const Link& link, const Array& wanted) {
    return max_difference(apply(device, {link}, red_and_white), wanted) == 0;
  };
  CHECK(gives(conversion("rgb", "ycbcr"), Array::pixels({81, 90, 240, 235, 128, 128})));
  CHECK(gives(conversion("rgb", "bgr"), Array::pixels({0, 0, 255, 255, 255, 255})));
  CHECK(gives(conversion("bgr", "gray"), Array::pixels({29, 255}, 1)));
  CHECK(gives({"hue", {{"hue", 360}}}, red_and_white));
  CHECK(gives({"color_twist", {{"contrast", 0}, {"brightness", 0.5}}}, Array::pixels({64, 64, 64, 64, 64, 64})));
  CHECK(gives({"brightness_contrast", {{"contrast", 0.25}, {"brightness_shift", 0.4}}},
              Array::pixels({255, 198, 198, 255, 255, 255})));
  CHECK(apply(device, {conversion("gray", "ycbcr")}, Array::pixels({0}, 1)).values() == Floats{16, 128, 128});
}

DEVICE_TEST("colour operators and noise compute the same values for a region as for the whole") {
  const Array clip = Array::noise(DType::kUInt8, {2, 30, 310, 3}, 1, "FHWC");
  const Link crop = {"crop", {{"crop", {13, 290}}, {"crop_pos_y", 0.9}}};
  for (const Link& link : {Link{"hsv", {{"hue", 40}}}, conversion("rgb", "gray"), Link{"contrast", {{"contrast", 2}}},
                           Link{"noise.gaussian", {{"stddev", 9}, {"seed", 3}}}}) {
    const Array whole = apply(device, {link}, clip);
    CHECK(max_difference(apply(device, {link, crop}, clip), apply(device, {crop}, whole)) == 0);
    CHECK(max_difference(whole, apply("cpu", {link}, clip)) == 0);
  }
}

DEVICE_TEST("colour operators name what is wrong") {
  const auto says = [&](const Link& link, std::string_view words) {
    return contains(complaint(device, {link}, Array::pixels({1, 2}, 2)), words);
  };
  CHECK(says({"hsv"}, "takes 3 channels"));
  CHECK(says(conversion("gray", "rgb"), "takes 1 channel"));
}

}  // namespace
}  // namespace headrace::test
