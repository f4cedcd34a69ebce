#include "test/exec/random_graph.h"
#include "test/images.h"

namespace headrace::test {
namespace {

const Link kDecode = {"decoders.image"}, kResize = {"resize", {{"size", {20, 24}}}};
const Link kCrop = {"crop", {{"crop", {12, 16}}}}, kFlip = {"flip"}, kToPlanes = {"transpose", {{"perm", {2, 0, 1}}}};
const Link kToFloat = {"cast", {{"dtype", "float32"}}}, kToHalf = {"cast", {{"dtype", "float16"}}};
const Link kScale = {"math.div", {}, {float_constant({}, {255})}};
const Link kCentre = {"math.sub", {}, {float_constant({3}, {0.485, 0.456, 0.406})}};
const Link kSpread = {"math.div", {}, {float_constant({3}, {0.229, 0.224, 0.225})}};
const std::vector<Link> kSpelledOut = {kDecode, kResize, kCrop,   kFlip,     kToFloat,
                                       kScale,  kCentre, kSpread, kToPlanes, kToHalf};

std::string steps_of(const Graph& graph) {
  std::string steps;
  for (const Step& step : make_plan(graph, {1, ""}).steps) {
    if (step.kind != StepKind::kView && step.kind != StepKind::kDeliver)
      steps += (steps.empty() ? "" : " ") + step.op_name;
  }
  return steps;
}

std::string complaints_of(const Result& result) {
  std::string all = result.error ? text(result.error->code, ": ", result.error->what()) : "";
  for (const SampleFailure& failure : result.failures)
    all += text('\n', failure.index, ' ', failure.code, ": ", failure.detail);
  return all;
}

// A table is made on the CPU, whose NaNs have other bits than the GPU's.
bool same_bytes(const Array& a, const Array& b, bool any_nan_will_do) {
  if (a.dtype != b.dtype || a.shape != b.shape || a.layout != b.layout) return false;
  if (a.bytes == b.bytes) return true;
  const int size = size_of(a.dtype);
  for (int64_t index = 0; index < a.shape.volume(); ++index) {
    if (memcmp(&a.bytes[index * size], &b.bytes[index * size], size) == 0) continue;
    if (!any_nan_will_do || !std::isnan(a.at(index)) || !std::isnan(b.at(index))) return false;
  }
  return true;
}

// Returns the fused result.
Result check_fused_equals_unfused(Graph graph, const Batch& samples) {
  INFO(steps_of(graph));
  const Result fused = run(graph, {samples});
  graph.optimize = false;
  const Result unfused = run(graph, {samples});
  CHECK(complaints_of(fused) == complaints_of(unfused));
  REQUIRE(fused.outputs.size() == unfused.outputs.size());
  for (size_t output = 0; output < fused.outputs.size(); ++output) {
    CAPTURE(output);
    CHECK(std::ranges::equal(fused.outputs[output], unfused.outputs[output],
                             [&](const Array& a, const Array& b) { return same_bytes(a, b, graph.device == "gpu"); }));
  }
  return fused;
}

TEST_CASE("the natural spellings become a decode, a resize and one more pass, with no constant uploaded") {
  for (const char* device : {"cpu", "gpu"}) {
    CHECK(steps_of(chain(device, kSpelledOut)) ==
          "decoders.image resize crop+flip+cast+math.div+math.sub+math.div+transpose+cast");
    CHECK(steps_of(chain(device, {kDecode, kResize, kCrop, kFlip, {"crop_mirror_normalize"}})) ==
          "decoders.image resize crop+flip+crop_mirror_normalize");
    CHECK(steps_of(chain(
              device, {kDecode, kResize, {"lookup_table"}, {"pad", {{"shape", 32}, {"axes", {0, 1}}}}, kToPlanes})) ==
          "decoders.image resize lookup_table+pad+transpose");
  }
  const Plan plan = make_plan(chain("cpu", {kFlip, kScale, kToHalf}), {});
  CHECK(plan.constants.empty());
  CHECK(plan.steps.at(1).node == "n1+n2+n3");
  CHECK(plan.steps.at(1).fused.at(2).node == "n3");
}

TEST_CASE("arguments that vary by sample fuse, and so do branches written in turns") {
  Builder builder("cpu");
  const ValueRef image = builder.input(), mask = builder.input(), coin = builder.add("random.coin_flip", {});
  const ValueRef left = builder.add("flip", {image}, {{"horizontal", coin}});
  const ValueRef right = builder.add("flip", {mask}, {{"horizontal", coin}});
  builder.output(builder.add("math.sub", {float_constant({}, {1}), left})).output(builder.add("transpose", {right}));
  CHECK(steps_of(builder.graph) == "random.coin_flip flip+math.sub flip+transpose");
}

TEST_CASE("a chain ends where fusing would change a result or save nothing") {
  Builder shared("cpu");
  const ValueRef flipped = shared.add("flip", {shared.input()});
  shared.output(shared.add("transpose", {flipped})).output(flipped);
  CHECK(steps_of(shared.graph) == "flip transpose");

  const Link resize_to_float = {"resize", {{"size", 9}, {"dtype", "float32"}}};
  CHECK(steps_of(chain("cpu", {resize_to_float, kScale, kFlip, kToHalf, kToFloat})) ==
        "resize math.div flip+cast cast");
  CHECK(steps_of(chain("cpu", {kFlip, {"pad"}, kToHalf})) == "flip pad+cast");
  CHECK(steps_of(chain("cpu", {kFlip, {"math.add", {}, {float_constant({2, 2}, {1, 2, 3, 4})}}})) == "flip math.add");
  CHECK(steps_of(chain("cpu", {kDecode, kFlip, {"math.exp"}})) == "decoders.image flip+math.exp");
  CHECK(steps_of(chain("gpu", {kDecode, kFlip, {"math.exp"}})) == "decoders.image flip math.exp");

  Graph unfused = chain("cpu", {kFlip, kToHalf});
  unfused.optimize = false;
  CHECK(steps_of(unfused) == "flip cast");
}

TEST_CASE("a fused chain of bytes takes no memory between its input and its output") {
  const Batch image = {Array::noise(DType::kUInt8, {500, 400, 3}, 1)};
  const auto peak_bytes = [&](bool optimize) {
    Engine own({.device = "cpu"});
    Graph graph = chain("cpu", {kFlip, kToFloat, kScale, kCentre, kSpread, kToPlanes, kToHalf});
    graph.optimize = optimize;
    CHECK(!run(own, own.create_pipeline(graph), {image}).error);
    return own.memory().pools.at(0).peak_bytes;
  };
  constexpr size_t kOneFloatImage = 500 * 400 * 3 * sizeof(float);
  CHECK(peak_bytes(true) < kOneFloatImage);
  CHECK(peak_bytes(false) > kOneFloatImage);
}

DEVICE_TEST("a spelled-out normalization keeps its rounding when fused") {
  const Batch files = {Array::file(encode_jpeg(picture(70, 90, 3, 1))), Array::file(encode_png(picture(31, 25, 3, 2)))};
  CHECK(check_fused_equals_unfused(chain(device, kSpelledOut), files).outputs.at(0).at(1).shape == Shape{3, 12, 16});
}

DEVICE_TEST("a fused step's failure names the node at fault") {
  Graph graph = chain(device, {kFlip, kCrop, kCentre, kToHalf});
  graph.skip_bad_samples = true;
  const Result result = check_fused_equals_unfused(
      graph, {Array::noise(DType::kUInt8, {5, 20, 3}, 1), Array::noise(DType::kUInt8, {20, 20, 3}, 2),
              Array::noise(DType::kUInt8, {20, 20, 4}, 3)});
  CHECK(contains(result.failures.at(0).detail, "node `n2` (crop)"));
  CHECK(contains(result.failures.at(1).detail, "node `n3` (math.sub)"));
}

DEVICE_TEST("samples of one launch may need different passes") {
  const Link pad = {"pad", {{"axes", {0, 1}}, {"shape", 14}, {"fill_value", 7}}};
  const Link trim = {"crop", {{"crop", {12, 16}}, {"out_of_bounds_policy", "trim_to_shape"}}};
  const Batch samples = {Array::noise(DType::kUInt8, {9, 9, 3}, 1), Array::noise(DType::kUInt8, {20, 20, 3}, 2),
                         Array::noise(DType::kUInt8, {9, 9, 1}, 3), Array::noise(DType::kFloat32, {9, 20, 3}, 4)};
  CHECK(!check_fused_equals_unfused(chain(device, {trim, pad, kScale, kCentre, kToPlanes, kToHalf}), samples).error);
}

DEVICE_TEST("fused equals unfused on random graphs") {
  constexpr int kGraphs = 400;
  int fused_and_answered = 0, long_chains = 0, with_failures = 0;
  for (uint64_t seed = 0; seed < kGraphs; ++seed) {
    CAPTURE(seed);
    const auto [graph, samples] = random_graph(device, seed);
    size_t longest = 0;
    for (const Step& step : make_plan(graph, {1, ""}).steps) longest = std::max(longest, step.fused.size());
    const Result result = check_fused_equals_unfused(graph, samples);
    if (result.error) CHECK(result.error->code != code::kInternal);
    const bool answered = !result.error && !result.outputs[0].empty();
    fused_and_answered += answered && longest >= 2;
    long_chains += answered && longest >= 4;
    with_failures += !result.failures.empty();
  }
  CHECK(fused_and_answered > kGraphs / 2);
  CHECK(long_chains > kGraphs / 5);
  CHECK(with_failures > kGraphs / 20);
}

}  // namespace
}  // namespace headrace::test
