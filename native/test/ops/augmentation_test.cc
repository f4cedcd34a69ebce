#include "test/harness.h"

namespace headrace::test {
namespace {

DEVICE_TEST("equalize spreads each channel's levels, and leaves a flat one") {
  const Array image = Array::of(DType::kUInt8, {1, 4, 2}, {10, 7, 20, 7, 20, 7, 90, 7}, "HWC");
  CHECK(apply(device, {{"experimental.equalize"}}, image).values() == Floats{0, 7, 170, 7, 170, 7, 255, 7});
}

DEVICE_TEST("filter correlates, with each border") {
  const Array row = Array::of(DType::kUInt8, {1, 3}, {1, 2, 3}, "HW");
  const std::map<std::string, Floats> firsts = {{"reflect_101", {3, 2, 1}},
                                                {"reflect_1001", {2, 1, 1}},
                                                {"wrap", {2, 3, 1}},
                                                {"clamp", {1, 1, 1}},
                                                {"constant", {9, 9, 1}}};
  for (const auto& [border, wanted] : firsts) {
    const Link filter{"experimental.filter",
                      {{"border", border.c_str()}},
                      {float_constant({1, 5}, {1, 0, 0, 0, 0}), float_constant({}, {9})}};
    CHECK(apply(device, {filter}, row).values() == wanted);
  }
  const Link valid{"experimental.filter", {{"mode", "valid"}}, {float_constant({1, 2}, {10, 1})}};
  CHECK(apply(device, {valid}, row).values() == Floats{12, 23});
}

DEVICE_TEST("cast_like takes the other input's type") {
  const Link like{"cast_like", {}, {Constant{DType::kUInt8, {}, {0}}}};
  const Array result = apply(device, {like}, Array::of(DType::kFloat32, {3}, {-4, 1.5, 300}));
  CHECK(max_difference(result, Array::of(DType::kUInt8, {3}, {0, 2, 255})) == 0);
}

DEVICE_TEST("multi_paste pastes in order onto zeros, from inputs or from the batch") {
  const Array image = Array::of(DType::kUInt8, {2, 2, 1}, {1, 2, 3, 4}, "HWC");
  const Link paste{"multi_paste",
                   {{"output_size", {2, 4}}, {"out_anchors", {0, 0, 1, 1}}, {"dtype", "float32"}},
                   {float_constant({1, 2, 1}, {8, 9})}};
  CHECK(apply(device, {paste}, image).values() == Floats{1, 2, 0, 0, 3, 8, 9, 0});
  CHECK(apply(device, {paste, {"crop", {{"crop", {1, 2}}, {"crop_pos_y", 1}}}}, image).values() == Floats{8, 9});
  const Link among{"multi_paste", {{"in_ids", {1, 0}}, {"shapes", {2, 2, 1, 1}}, {"in_anchors", {0, 0, 1, 1}}}};
  CHECK(apply(device, {among}, Batch{image, Array::counting({2, 2, 1})}).at(0).values() == Floats{4, 1, 2, 3});
  const Link shares{"multi_paste", {{"in_anchors_rel", {0.7, 0.2}}, {"shapes_rel", {0.1, 0.6}}}};
  CHECK(apply(device, {shares}, image).values() == Floats{3, 4, 0, 0});
  CHECK(contains(complaint(device, {{"multi_paste", {{"shapes", {3, 1}}}}}, image), "reaches outside"));
}

DEVICE_TEST("nonsilent_region finds the sound, from the start of its first loud window") {
  Floats signal(1000);
  std::fill_n(signal.begin() + 300, 200, 1000);
  Builder builder(device);
  const ValueRef found = builder.add("nonsilent_region", {builder.input()},
                                     {{"window_length", 150}, {"reference_power", 1e6}, {"cutoff_db", -9.9}});
  builder.output(found).output({found.node, 1});
  const Batch sounds = {Array::of(DType::kInt16, {1000}, signal), Array::of(DType::kFloat32, {5}, Floats(5))};
  const Result result = run(builder.graph, {sounds});
  // 16 loud samples lift a window over the cutoff.
  CHECK(result.outputs.at(0).at(0).at(0) == 315 - 149);
  CHECK(result.outputs[1][0].at(0) == 484 + 150 - (315 - 149));
  CHECK(result.outputs[1][1].at(0) == 0);
}

DEVICE_TEST("nonsilent_region trims all silence, unless it is to round as DALI does") {
  Floats signal(15000);
  for (int at = 0; at < 8000; ++at) signal[4000 + at] = std::sin(static_cast<float>(at) / 9);
  const auto length_with = [&](const Arguments& args) {
    Builder builder(device);
    builder.output({builder.add("nonsilent_region", {builder.input()}, args).node, 1});
    return run(builder.graph, {{Array::of(DType::kFloat32, {15000}, signal)}}).outputs.at(0).at(0).at(0);
  };
  CHECK(length_with({}) == 12093);
  CHECK(length_with({{"reset_interval", 8192}}) == 13046);
}

DEVICE_TEST("random.beta and random.choice have their distributions") {
  const auto mean_of = [&](const Link& draw, const Array& input, auto feature) {
    double sum = 0;
    for (double value : apply(device, {draw}, input).values()) sum += feature(value);
    return sum / 4000;
  };
  const Array like = Array::counting({4000});
  CHECK(std::abs(mean_of({"random.beta", {{"alpha", 2}, {"beta", 6}}}, like, std::identity()) - 0.25) < 0.01);
  const auto spread = [](double value) { return (value - 0.5) * (value - 0.5); };
  CHECK(std::abs(mean_of({"random.beta", {{"alpha", 0.2}, {"beta", 0.2}}}, like, spread) - 1 / 5.6) < 0.01);
  const Link choice{"random.choice", {{"p", {0.25, 0, 0.75}}, {"shape", 4000}}};
  CHECK(std::abs(mean_of(choice, Array::of(DType::kInt16, {3}, {0, 1000, 1}), std::identity()) - 0.75) < 0.03);
}

GPU_TEST("equalize, filter, multi_paste and nonsilent_region give the CPU's bytes") {
  const Batch images = {Array::noise(DType::kUInt8, {131, 157, 3}, 1, "HWC"),
                        Array::noise(DType::kUInt8, {64, 64, 1}, 2, "HWC")};
  const Batch clips = {Array::noise(DType::kUInt8, {2, 3, 95, 97}, 3, "FCHW")};
  const Batch sounds = {Array::noise(DType::kFloat32, {50001}, 4), Array::noise(DType::kInt16, {777}, 5)};
  const Link filter{"experimental.filter", {}, {float_constant({3, 2}, {0.1, -0.3, 0.7, 0.2, 0.4, -0.1})}};
  const Link paste{"multi_paste",
                   {{"in_ids", 0}, {"output_size", {70, 90}}, {"in_anchors", {3, 5}}, {"out_anchors", {9, 1}}}};
  const Link silence{"nonsilent_region", {{"window_length", 200}, {"cutoff_db", -0.2}}};
  for (const auto& [link, samples] : std::vector<std::pair<Link, Batch>>{{{"experimental.equalize"}, images},
                                                                         {{"experimental.equalize"}, clips},
                                                                         {filter, images},
                                                                         {filter, clips},
                                                                         {paste, images},
                                                                         {silence, sounds}}) {
    CAPTURE(link.op);
    CHECK(max_difference(apply("gpu", {link}, samples), apply("cpu", {link}, samples)) == 0);
  }
}

}  // namespace
}  // namespace headrace::test
