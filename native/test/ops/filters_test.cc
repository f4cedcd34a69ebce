#include "test/harness.h"

namespace headrace::test {
namespace {

DEVICE_TEST("gaussian_blur mirrors at the edges, and keeps channels apart") {
  // At this sigma, a neighbour weighs half as much as the centre.
  const Link blur = {"gaussian_blur", {{"sigma", 0.8493218}, {"window_size", 3}}};
  CHECK(apply(device, {blur}, Array::pixels({0, 8, 100, 8, 0, 8, 0, 8}, 2)).values() ==
        Floats{50, 8, 50, 8, 25, 8, 0, 8});
  CHECK(apply(device, {{"gaussian_blur", {{"sigma", 50}}}}, Array::pixels({10, 30}, 1)).values() == Floats{20, 20});
}

DEVICE_TEST("erase fills each region, as far as it lies inside") {
  const Link erase = {"erase",
                      {{"anchor", {-5, 2}}, {"shape", {6.0, 1e30}}, {"axis_names", "W"}, {"fill_value", {7, 300}}}};
  CHECK(apply(device, {erase}, Array::pixels({1, 1, 2, 2, 3, 3}, 2)).values() == Floats{7, 255, 2, 2, 7, 255});
}

DEVICE_TEST("filters name what is wrong") {
  const auto says = [&](const Link& link, std::string_view words) {
    return contains(complaint(device, {link}, Array::pixels({1, 2}, 2)), words);
  };
  CHECK(says({"gaussian_blur"}, "or else `window_size`"));
  CHECK(says({"gaussian_blur", {{"window_size", 4}}}, "must be odd"));
  CHECK(says({"gaussian_blur", {{"sigma", {1, 2, 3}}}}, "each of 2 axes, not 3"));
  CHECK(says({"erase", {{"shape", {1, 2, 3}}}}, "2 numbers for each region"));
  CHECK(says({"erase", {{"axis_names", "D"}}}, "\"HWC\" lacks"));
  CHECK(says({"erase", {{"fill_value", {1, 2, 3}}}}, "one for each step"));
}

}  // namespace
}  // namespace headrace::test
