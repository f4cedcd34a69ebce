#include "test/harness.h"

namespace headrace::test {
namespace {

Array pixels(const std::vector<double>& values, int64_t channels = 3) {
  return Array::of(DType::kUInt8, {1, std::ssize(values) / channels, channels}, values, "HWC");
}

Link conversion(const char* from, const char* to) {
  return {"color_space_conversion", {{"image_type", from}, {"output_type", to}}};
}

DEVICE_TEST("colour operators give known values") {
  const Array red_and_white = pixels({255, 0, 0, 255, 255, 255});
  const auto gives = [&](const Link& link, const Array& wanted) {
    return max_difference(apply(device, {link}, red_and_white), wanted) == 0;
  };
  CHECK(gives(conversion("rgb", "ycbcr"), pixels({81, 90, 240, 235, 128, 128})));
  CHECK(gives(conversion("rgb", "bgr"), pixels({0, 0, 255, 255, 255, 255})));
  CHECK(gives(conversion("bgr", "gray"), pixels({29, 255}, 1)));
  CHECK(gives({"hue", {{"hue", 360}}}, red_and_white));
  CHECK(gives({"color_twist", {{"contrast", 0}, {"brightness", 0.5}}}, pixels({64, 64, 64, 64, 64, 64})));
  CHECK(gives({"brightness_contrast", {{"contrast", 0.25}, {"brightness_shift", 0.4}}},
              pixels({255, 198, 198, 255, 255, 255})));
  CHECK(apply(device, {conversion("gray", "ycbcr")}, pixels({0}, 1)).values() == Floats{16, 128, 128});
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

DEVICE_TEST("gaussian_blur mirrors at the edges, and keeps channels apart") {
  // At this sigma, a neighbour weighs half as much as the centre.
  const Link blur = {"gaussian_blur", {{"sigma", 0.8493218}, {"window_size", 3}}};
  CHECK(apply(device, {blur}, pixels({0, 8, 100, 8, 0, 8, 0, 8}, 2)).values() == Floats{50, 8, 50, 8, 25, 8, 0, 8});
  CHECK(apply(device, {{"gaussian_blur", {{"sigma", 50}}}}, pixels({10, 30}, 1)).values() == Floats{20, 20});
}

DEVICE_TEST("erase fills each region, as far as it lies inside") {
  const Link erase = {"erase",
                      {{"anchor", {-5, 2}}, {"shape", {6.0, 1e30}}, {"axis_names", "W"}, {"fill_value", {7, 300}}}};
  CHECK(apply(device, {erase}, pixels({1, 1, 2, 2, 3, 3}, 2)).values() == Floats{7, 255, 2, 2, 7, 255});
}

DEVICE_TEST("noise.gaussian is normal, and independent between elements and samples") {
  constexpr int kCount = 100000;
  const Array zeros = Array::of(DType::kFloat32, {kCount}, Floats(kCount));
  const Batch noisy = apply(device, {{"noise.gaussian", {{"mean", 5}, {"stddev", 2}}}}, Batch{zeros, zeros});
  Floats draws = noisy[0].values(), others = noisy[1].values();
  double sum = 0, squares = 0, fourths = 0, with_next = 0, with_other = 0, below[5] = {};
  for (int index = 0; index < kCount; ++index) {
    const double z = (draws[index] - 5) / 2;
    sum += z, squares += z * z, fourths += z * z * z * z;
    with_next += z * (draws[(index + 1) % kCount] - 5) / 2, with_other += z * (others[index] - 5) / 2;
    for (int edge = -2; edge <= 2; ++edge) below[edge + 2] += z < edge;
  }
  const auto errors_off = [](double total, double mean, double variance) {
    return std::abs(total - mean * kCount) / std::sqrt(variance * kCount);
  };
  for (double total : {sum, with_next, with_other}) CHECK(errors_off(total, 0, 1) < 4);
  CHECK(errors_off(squares, 1, 2) < 4);
  CHECK(errors_off(fourths, 3, 96) < 4);
  for (int edge = -2; edge <= 2; ++edge) {
    const double share = std::erfc(-edge / std::sqrt(2)) / 2;
    CHECK(errors_off(below[edge + 2], share, share * (1 - share)) < 4);
  }
}

DEVICE_TEST("colour operators and filters name what is wrong") {
  const auto says = [&](const Link& link, std::string_view words) {
    return contains(complaint(device, {link}, pixels({1, 2}, 2)), words);
  };
  CHECK(says({"hsv"}, "takes 3 channels"));
  CHECK(says(conversion("gray", "rgb"), "takes 1 channel"));
  CHECK(says({"gaussian_blur"}, "or else `window_size`"));
  CHECK(says({"gaussian_blur", {{"window_size", 4}}}, "must be odd"));
  CHECK(says({"gaussian_blur", {{"sigma", {1, 2, 3}}}}, "1 number or 2"));
  CHECK(says({"erase", {{"shape", {1, 2, 3}}}}, "2 numbers for each region"));
  CHECK(says({"erase", {{"axis_names", "D"}}}, "`HWC` lacks"));
  CHECK(says({"erase", {{"fill_value", {1, 2, 3}}}}, "one for each step"));
}

}  // namespace
}  // namespace headrace::test
