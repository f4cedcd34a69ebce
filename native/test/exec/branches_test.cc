#include <set>

#include "test/harness.h"

namespace headrace::test {
namespace {

Batch selectors(const Floats& numbers) {
  Batch batch;
  for (double number : numbers) batch.push_back(Array::of(DType::kInt32, {}, {number}));
  return batch;
}

DEVICE_TEST("select gives each sample its own branch, through regions and nested choices") {
  Builder builder(device);
  const ValueRef image = builder.input("HWC"), k = builder.input();
  const ValueRef small = builder.add("resize", {image}, {{"size", {12, 14}}}), flipped = builder.add("flip", {image});
  const ValueRef inner = builder.add("select", {builder.add("math.gt", {k, float_constant({}, {1})}), small, flipped});
  const ValueRef chosen = builder.add("select", {k, image, inner, inner});
  builder.output(builder.add("crop", {chosen}, {{"crop", {5, 6}}})).output(inner);
  const Array given = Array::noise(DType::kUInt8, {20, 30, 3}, 1, "HWC");
  const Link crop{"crop", {{"crop", {5, 6}}}};
  const Batch wanted = {apply(device, {crop}, given), apply(device, {{"resize", {{"size", {12, 14}}}}, crop}, given),
                        apply(device, {{"flip"}, crop}, given)};
  for (bool optimize : {true, false}) {
    builder.graph.optimize = optimize;
    const Result result = run(builder.graph, {Batch(3, given), selectors({0, 1, 2})});
    CHECK(max_difference(result.outputs.at(0), wanted) == 0);
    CHECK(result.outputs.at(1).at(0).shape == Shape{12, 14, 3});
  }
}

DEVICE_TEST("a branch fails only the samples that take it") {
  Builder builder(device);
  const ValueRef bytes = builder.input(), first = builder.input(), second = builder.input();
  const ValueRef image = builder.add("decoders.image", {bytes});
  // The mean feeds an argument, so the decoder runs while the call is planned, before the second choice is known.
  const ValueRef flat =
      builder.add("contrast", {image}, {{"contrast_center", builder.add("reductions.mean", {image})}});
  const ValueRef one = builder.add("select", {first, bytes, flat});
  const ValueRef later =
      builder.add("math.min", {second, builder.add("reductions.max", {builder.add("shapes", {one})})});
  builder.output(one).output(builder.add("select", {later, bytes, flat}));
  builder.graph.skip_bad_samples = true;
  const Array junk = Array::counting({40});
  const Result result = run(builder.graph, {Batch(4, junk), selectors({0, 1, 0, 7}), selectors({0, 0, 1, 0})});
  CHECK(max_difference(result.outputs.at(1), Batch{junk}) == 0);
  REQUIRE(result.failures.size() == 3);
  CHECK(contains(result.failures[0].detail, "decoders.image"));
  CHECK(contains(result.failures[1].detail, "decoders.image"));
  CHECK(contains(result.failures[2].detail, "is 7, but must be a whole number from 0 to 1"));
}

DEVICE_TEST("a branch that no sample takes is not run") {
  Builder builder(device);
  const ValueRef image = builder.input("HWC"), k = builder.input();
  const ValueRef angle = builder.add("random.uniform", {});
  builder.output(builder.add("select", {k, image, builder.add("rotate", {image}, {{"angle", angle}})}));
  const auto pipeline = engine().create_pipeline(builder.graph);
  const auto seconds_in_branch = [&](double selector) {
    run(engine(), pipeline, {{Array::counting({9, 9, 3})}, selectors({selector})});
    double seconds = 0;
    for (size_t step = 0; step < pipeline->plan.steps.size(); ++step) {
      const std::string& op = pipeline->plan.steps[step].op_name;
      if (op == "rotate" || op == "random.uniform") seconds += pipeline->stats().step_seconds[step];
    }
    return seconds;
  };
  CHECK(seconds_in_branch(0) == 0);
  CHECK(seconds_in_branch(1) > 0);
}

DEVICE_TEST("permute_batch pairs images and labels alike, among the samples that do not fail") {
  Builder builder(device);
  const ValueRef image = builder.input("HWC"), label = builder.input();
  const ValueRef order = builder.add("batch_permutation", {}, {{"no_fixed_points", 1}});
  builder.output(builder.add("permute_batch", {label}, {{"indices", order}})).output(label);
  const ValueRef cropped = builder.add("flip", {builder.add("crop", {image}, {{"crop", {2, 2}}})});
  builder.output(
      builder.add("permute_batch", {builder.add("resize", {cropped}, {{"size", {1, 1}}})}, {{"indices", order}}));
  builder.graph.skip_bad_samples = true;
  Batch images;
  for (int64_t index = 0; index < 5; ++index) {
    const int64_t side = index == 2 ? 1 : 2;
    images.push_back(Array::of(DType::kUInt8, {side, side, 1}, Floats(side * side, 10. * index)));
  }
  std::set<Floats> orders;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const Result result = run(builder.graph, {images, selectors({0, 1, 2, 3, 4})}, seed);
    Floats partners;
    for (size_t at = 0; at < result.outputs.at(0).size(); ++at) {
      partners.push_back(result.outputs[0][at].at(0));
      CHECK(partners.back() != result.outputs[1][at].at(0));
      CHECK(result.outputs[2][at].at(0) == 10 * partners.back());
    }
    CHECK(std::ranges::is_permutation(partners, Floats{0, 1, 3, 4}));
    orders.insert(partners);
  }
  CHECK(orders.size() > 2);
}

DEVICE_TEST("a call whose planning threads share gives what one thread gives") {
  Builder builder(device);
  const ValueRef image = builder.input("HWC"), k = builder.input();
  ValueRef result = image;
  for (int stage = 0; stage < 3; ++stage) {
    const ValueRef angle = builder.add("math.mul", {builder.add("random.uniform", {}), float_constant({}, {30})});
    const ValueRef turned = builder.add("rotate", {result}, {{"angle", angle}, {"keep_size", 1}});
    result = builder.add("select", {builder.add("random.coin_flip", {}), result, turned});
  }
  result = builder.add("select", {k, result, builder.add("crop", {result}, {{"crop", {5, 5}}})});
  // From here on the parts go together.
  const ValueRef order = builder.add("batch_permutation", {});
  builder.output(result).output(builder.add("permute_batch", {result}, {{"indices", order}}));
  builder.graph.skip_bad_samples = true;
  Batch images;
  Floats choices;
  for (int index = 0; index < 128; ++index) {
    images.push_back(Array::noise(DType::kUInt8, {4 + index % 5, 6, 3}, index, "HWC"));
    choices.push_back(index % 2);
  }
  const Result shared = run(builder.graph, {images, selectors(choices)});
  builder.graph.threads = 1;
  const Result alone = run(builder.graph, {images, selectors(choices)});
  CHECK(shared.failures.size() == 13);
  for (int output : {0, 1}) CHECK(max_difference(shared.outputs.at(output), alone.outputs.at(output)) == 0);
}

}  // namespace
}  // namespace headrace::test
