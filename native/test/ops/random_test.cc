#include <numbers>

#include "ops/random/normal.h"
#include "test/harness.h"

namespace headrace::test {
namespace {

constexpr int kDraws = 20000;

Result draw(const std::string& device, const std::string& op, const Arguments& args, uint64_t seed = 0) {
  Builder builder(device);
  builder.output(builder.add(op, {}, args));
  builder.graph.batch_size = 2;
  return run(builder.graph, {}, seed);
}

Array many(const std::string& device, const std::string& op, Arguments args) {
  args.emplace("shape", kDraws);
  return draw(device, op, args).outputs.at(0).at(0);
}

// Each number must come up in its share of the draws, and no other at all.
void check_shares(const Array& drawn, const std::map<double, double>& expected) {
  std::map<double, double> shares;
  for (double value : drawn.values()) shares[value] += 1.0 / kDraws;
  CHECK(shares.size() == expected.size());
  for (const auto& [value, share] : expected) CHECK(std::abs(shares[value] - share) < 0.02);
}

DEVICE_TEST("random operators give one number a sample by default") {
  const Array uniform = draw(device, "random.uniform", {}).outputs.at(0).at(0);
  CHECK(max_difference(uniform, Array::of(DType::kFloat32, {}, {0})) <= 1);
  const Array coin = draw(device, "random.coin_flip", {}).outputs.at(0).at(0);
  CHECK(max_difference(coin, Array::of(DType::kInt32, {}, {0})) <= 1);
}

DEVICE_TEST("random.uniform fills its range evenly") {
  std::vector<double> values = many(device, "random.uniform", {{"range", {-2, 2}}}).values();
  for (double& value : values) value = std::floor(value);
  check_shares(Array::of(DType::kInt32, {kDraws}, values), {{-2, 0.25}, {-1, 0.25}, {0, 0.25}, {1, 0.25}});
  check_shares(many(device, "random.uniform", {{"range", {0, 2}}, {"dtype", "uint8"}}),
               {{0, 0.25}, {1, 0.5}, {2, 0.25}});
}

DEVICE_TEST("random.uniform never rounds a float up to the range's open end") {
  check_shares(many(device, "random.uniform", {{"range", {0x1p24, 0x1p24 + 2}}}), {{0x1p24, 1}});
  check_shares(many(device, "random.uniform", {{"range", {1024, 1025}}, {"dtype", "float16"}}), {{1024, 1}});
  check_shares(many(device, "random.uniform", {{"range", {-1025, -1024}}, {"dtype", "float16"}}), {{-1025, 1}});
}

DEVICE_TEST("random.uniform picks among values") {
  check_shares(many(device, "random.uniform", {{"values", {0.5, 7.0, 7.0, 300.0}}, {"dtype", "uint8"}}),
               {{1, 0.25}, {7, 0.5}, {255, 0.25}});
}

DEVICE_TEST("random.coin_flip follows its probability") {
  check_shares(many(device, "random.coin_flip", {}), {{0, 0.5}, {1, 0.5}});
  check_shares(many(device, "random.coin_flip", {{"probability", 0.1}, {"dtype", "bool"}}), {{0, 0.9}, {1, 0.1}});
  check_shares(many(device, "random.coin_flip", {{"probability", 0}}), {{0, 1}});
  check_shares(many(device, "random.coin_flip", {{"probability", 1}}), {{1, 1}});
}

DEVICE_TEST("random draws repeat with the seed, and differ between seeds and samples") {
  const Arguments args = {{"shape", {4, 5}}};
  const Batch drawn = draw(device, "random.uniform", args, 1).outputs.at(0);
  CHECK(max_difference(drawn, draw(device, "random.uniform", args, 1).outputs.at(0)) == 0);
  CHECK(max_difference(drawn, draw(device, "random.uniform", args, 2).outputs.at(0)) > 0);
  CHECK(max_difference(drawn[0], drawn[1]) > 0);
}

DEVICE_TEST("random operators take an input's shape") {
  const Batch clips = {Array::noise(DType::kUInt8, {2, 3, 4, 3}, 1, "FHWC"),
                       Array::noise(DType::kUInt8, {0, 5, 1, 1}, 2, "FHWC")};
  const Batch ones = apply(device, {{"math.abs"}, {"random.coin_flip", {{"probability", 1}}}}, clips);
  CHECK(max_difference(ones[0], Array::of(DType::kInt32, clips[0].shape, std::vector<double>(72, 1))) == 0);
  CHECK(ones[1].shape == clips[1].shape);
}

DEVICE_TEST("random operators take arguments for each sample") {
  Builder builder(device);
  const ValueRef given = builder.input();
  builder.output(builder.add("random.uniform", {}, {{"shape", given}, {"values", given}}));
  const Result result =
      run(builder.graph, {{Array::of(DType::kInt32, {1}, {3}), Array::of(DType::kInt32, {2}, {2, 2})}});
  CHECK(max_difference(result.outputs.at(0), Batch{Array::of(DType::kFloat32, {3}, {3, 3, 3}),
                                                   Array::of(DType::kFloat32, {2, 2}, {2, 2, 2, 2})}) == 0);
  CHECK(run(builder.graph, {{Array::of(DType::kInt32, {1}, {-3})}}).error);
  CHECK(run(builder.graph, {{Array::of(DType::kInt32, {0}, {})}}).error);
  CHECK(run(builder.graph, {{Array::of(DType::kInt64, {2}, {0x1p50, 0x1p50})}}).error);
}

DEVICE_TEST("random operators name what is wrong") {
  const auto about = [&](const Arguments& args) {
    return complaint(device, {{"random.uniform", args}}, Array::of(DType::kUInt8, {1}, {0}));
  };
  CHECK(contains(about({{"range", {1, 1}}}), "must rise"));
  CHECK(contains(about({{"range", {1, 2, 3}}}), "two numbers"));
  CHECK(contains(about({{"range", {-1e308, 1e308}}}), "range"));
  CHECK(contains(about({{"range", {1, 2}}, {"values", 1}}), "together"));
  CHECK(contains(about({{"dtype", "bool"}}), "coin_flip"));
  CHECK(contains(about({{"shape", 2}}), "together with an input"));
  CHECK(contains(about({{"shape", std::vector<double>(9, 1)}}), "at most 8"));
}

GPU_TEST("random operators draw the CPU's bytes") {
  const std::vector<Link> cases = {{"random.uniform", {{"range", {0.1, 7.3}}}},
                                   {"random.uniform", {{"range", {-1e9, 0.3}}, {"dtype", "float64"}}},
                                   {"random.uniform", {{"dtype", "float16"}}},
                                   {"random.uniform", {{"values", {1, 5, 9}}}},
                                   {"random.coin_flip", {{"probability", 0.3}}}};
  for (const Link& link : cases) CHECK(many("gpu", link.op, link.args).bytes == many("cpu", link.op, link.args).bytes);
}

DEVICE_TEST("random.normal follows the normal distribution") {
  constexpr int kCount = 40'000;
  const Link link{"random.normal", {{"mean", 3}, {"stddev", 2}, {"dtype", "float64"}}};
  const Array like = Array::noise(DType::kUInt8, {kCount}, 1);
  Floats draws = apply(device, {link}, like).values();
  if (device == "gpu") CHECK((draws == apply("cpu", {link}, like).values()));
  double sum = 0, squares = 0, neighbours = 0, gap = 0;
  for (double& draw : draws) draw = (draw - 3) / 2, sum += draw, squares += draw * draw;
  for (int at = 1; at < kCount; ++at) neighbours += draws[at] * draws[at - 1];
  std::ranges::sort(draws);
  for (int at = 0; at < kCount; ++at)
    gap = std::max(gap, std::abs(std::erfc(-draws[at] / std::sqrt(2)) / 2 - (at + 0.5) / kCount));
  // Four standard errors, and Kolmogorov and Smirnov's bound for one in a thousand.
  const double error = 1 / std::sqrt(kCount);
  CHECK(std::abs(sum / kCount) < 4 * error);
  CHECK(std::abs(squares / kCount - 1) < 4 * std::sqrt(2) * error);
  CHECK(std::abs(neighbours / kCount) < 4 * error);
  CHECK(gap < 1.95 * error);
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

TEST_CASE("a normal draw is Box and Muller's, to float32's precision") {
  double worst = 0;
  for (uint64_t index = 0; index < 10'000; ++index) {
    const uint64_t bits = Random{}.bits(index);
    const double radius = std::sqrt(-2 * std::log(((bits >> 33) + 0.5) * 0x1p-31));
    const double angle = static_cast<int32_t>(bits) * 0x1p-32 * std::numbers::pi;
    worst = std::max(worst, std::abs(standard_normal(bits) - radius * std::sin(angle)));
  }
  CHECK(worst < 1e-5);
  CHECK(standard_normal(INT32_MAX) == doctest::Approx(6.66).epsilon(1e-3));
  CHECK(standard_normal(UINT64_MAX) == 0);
}

DEVICE_TEST("noise.gaussian adds what random.normal draws") {
  const Array zeros = Array::of(DType::kFloat32, {1000}, Floats(1000));
  CHECK(apply(device, {{"noise.gaussian", {{"seed", 5}}}}, zeros).values() ==
        apply(device, {{"random.normal", {{"seed", 5}}}}, zeros).values());
}

}  // namespace
}  // namespace headrace::test
