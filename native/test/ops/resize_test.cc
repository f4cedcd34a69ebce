#include <hwy/targets.h>

#include "test/harness.h"

namespace headrace::test {
namespace {

double response(const std::string& filter, double x) {
  x = std::abs(x);
  if (filter == "linear") return std::max(0.0, 1 - x);
  if (filter == "cubic")
    return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2 : 0;
  const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(M_PI * t) / (M_PI * t); };
  return x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

// Resamples one axis in float64, straight from the definition.
Array resample_axis(const Array& input, int axis, int64_t extent, const std::string& filter, bool antialias) {
  Shape shape = input.shape;
  const int64_t from = std::exchange(shape[axis], extent), inner = shape.volume(axis + 1, shape.rank());
  const double step = 1. * from / extent, width = antialias ? std::max(1.0, step) : 1;
  std::vector<double> values;
  for (int64_t index = 0; index < shape.volume(); ++index) {
    const double centre = (index / inner % extent + 0.5) * step - 0.5;
    double sum = 0, total = 0;
    for (auto tap = static_cast<int64_t>(centre - 3 * width) - 1; tap <= centre + 3 * width; ++tap) {
      const double weight = response(filter, (tap - centre) / width);
      if (weight != 0)
        sum += weight * input.at((index / inner / extent * from + std::clamp<int64_t>(tap, 0, from - 1)) * inner +
                                 index % inner);
      total += weight;
    }
    values.push_back(sum / total);
  }
  return Array::of(DType::kFloat64, shape, values);
}

Array reference(const Array& input, const std::vector<double>& size, const std::string& filter, bool antialias) {
  Array result = input;
  const int first = static_cast<int>(input.layout.find(size.size() == 3 ? 'D' : 'H'));
  for (int axis = 0; axis < static_cast<int>(size.size()); ++axis) {
    result = resample_axis(result, first + axis, static_cast<int64_t>(size[axis]), filter, antialias);
  }
  return Array::of(input.dtype, result.shape, result.values());
}

Shape resized_shape(const Arguments& args, const Shape& shape = {300, 400, 1}) {
  return apply("cpu", {{"resize", args}}, Array::noise(DType::kUInt8, shape, 1)).shape;
}

DEVICE_TEST("resize follows the definition for every filter, layout and type") {
  struct Case {
    Shape shape;
    Layout layout;
    std::vector<double> size;
  };
  const Case cases[] = {
      {{37, 53, 3}, "HWC", {11, 20}}, {{9, 7, 1}, "HWC", {25, 31}},    {{2, 20, 9, 4}, "FHWC", {7, 22}},
      {{3, 21, 30}, "CHW", {21, 8}},  {{2, 2, 9, 14}, "CFHW", {5, 5}}, {{6, 9, 8, 2}, "DHWC", {9, 4, 5}},
      {{5, 6, 11}, "HWC", {3, 9}},    {{2, 900, 2}, "HWC", {1, 3}},    {{1, 1, 3}, "HWC", {4, 4}}};
  for (const Case& one : cases) {
    for (const char* filter : {"linear", "cubic", "lanczos3"}) {
      for (DType dtype : {DType::kUInt8, DType::kInt16, DType::kFloat32}) {
        const bool antialias = dtype != DType::kInt16;
        const Array input = Array::noise(dtype, one.shape, 2, one.layout);
        const Array got =
            apply(device, {{"resize", {{"size", one.size}, {"interp_type", filter}, {"antialias", antialias}}}}, input);
        INFO(text(one.shape, ' ', filter, ' ', name_of(dtype)));
        CHECK(max_difference(got, reference(input, one.size, filter, antialias)) <= (is_floating(dtype) ? 1e-3 : 1));
        CHECK(got.layout == one.layout);
      }
    }
  }
}

DEVICE_TEST("resize takes wide rows, and skips the rows that it does not read") {
  const Array wide = Array::noise(DType::kUInt8, {1, 40, 3001, 3}, 3, "FHWC");
  for (bool antialias : {false, true}) {
    const Array got = apply(device, {{"resize", {{"size", {6, 130}}, {"antialias", antialias}}}}, wide);
    CHECK(max_difference(got, reference(wide, {6, 130}, "linear", antialias)) <= 1);
    const Array flipped = apply(device, {{"resize", {{"size", {-6, -130}}, {"antialias", antialias}}}}, wide);
    CHECK(max_difference(apply(device, {{"flip", {{"vertical", 1}}}}, flipped), got) <= 1);
  }
}

DEVICE_TEST("resize keeps a flat image flat, and picks nearest pixels exactly") {
  const Array flat = Array::of(DType::kUInt8, {50, 60, 1}, std::vector<double>(3000, 255));
  for (const char* filter : {"nearest", "linear", "cubic", "lanczos3", "triangular", "gaussian"}) {
    CHECK(apply(device, {{"resize", {{"size", {7, 131}}, {"interp_type", filter}}}}, flat).values() ==
          std::vector<double>(7 * 131, 255));
  }
  const Array ramp = Array::of(DType::kUInt8, {1, 6, 1}, {0, 10, 20, 30, 40, 50});
  CHECK(apply(device, {{"resize", {{"size", {1, 2}}, {"min_filter", "nearest"}}}}, ramp).values() ==
        std::vector<double>{10, 40});
  const Arguments region = {{"size", {1, 3}}, {"roi_start", {0, 5}}, {"roi_end", {1, 2}}};
  CHECK(apply(device, {{"resize", region}}, ramp).values() == std::vector<double>{40, 30, 20});
  CHECK(apply(device, {{"resize", {{"size", {1, 3}}, {"antialias", 0}, {"dtype", "float32"}}}}, ramp).values() ==
        std::vector<double>{5, 25, 45});
}

TEST_CASE("resize's size modes") {
  CHECK(resized_shape({{"resize_shorter", 30}}) == Shape{30, 40, 1});
  CHECK(resized_shape({{"resize_longer", 30}}) == Shape{23, 30, 1});
  CHECK(resized_shape({{"resize_shorter", 30}, {"max_size", 20}}) == Shape{15, 20, 1});
  CHECK(resized_shape({{"resize_x", 40}}) == Shape{30, 40, 1});
  CHECK(resized_shape({{"resize_x", 40}, {"mode", "stretch"}}) == Shape{300, 40, 1});
  CHECK(resized_shape({{"size", {60, 40}}, {"mode", "not_larger"}}) == Shape{30, 40, 1});
  CHECK(resized_shape({{"size", {60, 40}}, {"mode", "not_smaller"}}) == Shape{60, 80, 1});
  CHECK(resized_shape({{"resize_y", 10}, {"roi_start", {0, 0}}, {"roi_end", {0.5, 0.75}}, {"roi_relative", 1}}) ==
        Shape{10, 20, 1});
  CHECK(resized_shape({{"resize_longer", 10}}, {1, 400, 1}) == Shape{1, 10, 1});
}

DEVICE_TEST("resize takes a size for each sample of a ragged batch") {
  Builder builder(device);
  const ValueRef images = builder.input(), sizes = builder.input();
  builder.output(builder.add("resize", {images}, {{"size", sizes}}));
  const Batch inputs = {Array::noise(DType::kUInt8, {30, 20, 3}, 1, "HWC"),
                        Array::noise(DType::kUInt8, {8, 50, 1}, 2, "HWC")};
  const Result result =
      run(builder.graph, {inputs, {Array::of(DType::kInt32, {2}, {4, 9}), Array::of(DType::kFloat32, {2}, {16, 5})}});
  CHECK(max_difference(result.outputs.at(0), {reference(inputs[0], {4, 9}, "linear", true),
                                              reference(inputs[1], {16, 5}, "linear", true)}) <= 1);
}

TEST_CASE("resize refuses what it cannot do") {
  const Array image = Array::noise(DType::kUInt8, {8, 8, 3}, 1);
  CHECK(contains(complaint("cpu", {{"resize"}}, image), "`size` is needed"));
  CHECK(contains(complaint("cpu", {{"resize", {{"size", 4}, {"resize_x", 4}}}}, image), "together"));
  CHECK(contains(complaint("cpu", {{"resize", {{"size", {4, 4, 4}}}}}, image), "each of 2 axes, not 3"));
  CHECK(contains(complaint("cpu", {{"resize", {{"size", 1e6}}}}, image), "over the limit"));
  CHECK(contains(complaint("cpu", {{"resize", {{"size", 4}, {"roi_start", 0}, {"roi_end", 1e12}}}}, image), "within"));
  CHECK(contains(complaint("cpu", {{"resize", {{"size", 4}}}}, Array::file({1, 2})), "decoder"));
  CHECK(contains(complaint("cpu", {{"resize", {{"size", 4}}}}, Array::noise(DType::kUInt8, {0, 8, 3}, 1)),
                 "extents from 1"));
}

Batch resize_assortment(const std::string& device) {
  Batch results;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const Random random{seed};
    const Shape shape{1 + random.below(0, 90), 1 + random.below(1, 150), 1 + random.below(2, 5)};
    const Arguments args = {{"size", {1 + 60 * random.unit(3), 1 + 90 * random.unit(4)}},
                            {"interp_type", static_cast<int>(seed % 6)}};
    results.push_back(
        apply(device, {{"resize", args}}, Array::noise(seed % 7 ? DType::kUInt8 : DType::kUInt16, shape, seed)));
  }
  return results;
}

TEST_CASE("resize gives the same bytes with every vector width") {
  const Batch best = resize_assortment("cpu");
  for (int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    CAPTURE(std::string(hwy::TargetName(target)));
    CHECK(max_difference(resize_assortment("cpu"), best) == 0);
  }
  hwy::SetSupportedTargetsForTest(0);
}

GPU_TEST("resize gives the same bytes on both devices") {
  CHECK(max_difference(resize_assortment("gpu"), resize_assortment("cpu")) == 0);
}

}  // namespace
}  // namespace headrace::test
