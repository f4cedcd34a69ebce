#include "test/images.h"

namespace headrace::test {
namespace {

std::string placed_steps_of(const Graph& graph) {
  std::string steps;
  for (const Step& step : make_plan(graph, {1, ""}).steps)
    steps += step.op_name + (step.place == Place::kGpu ? "@gpu " : " ");
  return steps;
}

TEST_CASE("the planner keeps arguments on the host, moves each value once, and drops unused nodes") {
  Builder builder("auto");
  const ValueRef image = builder.input(), angle = builder.add("random.uniform", {});
  builder.add("flip", {image});
  const ValueRef turned = builder.add("rotate", {image}, {{"angle", angle}});
  builder.output(builder.add("math.add", {turned, image}, {}, "cpu"));
  CHECK(placed_steps_of(builder.graph) ==
        "random.uniform external_source upload@gpu rotate@gpu download@gpu math.add output ");
  CHECK(placed_steps_of(chain("gpu", {{"decoders.image"}})) == "external_source decoders.image@gpu download@gpu ");
  CHECK(placed_steps_of(chain("gpu", {})) == "external_source output ");
}

TEST_CASE("asking for a GPU that is not there is an error, never a fallback") {
  CHECK_THROWS_WITH(make_plan(chain("gpu", {}), {0, "none here"}),
                    "the pipeline asks for `gpu`, but none here; use `auto` or `cpu`");
  CHECK_THROWS_WITH(make_plan(chain("gpu:2", {}), {2, ""}),
                    "the pipeline asks for `gpu:2`, but the last GPU here is `gpu:1`");
}

GPU_TEST("any placement of the nodes gives the same result") {
  const Batch images = {Array::noise(DType::kUInt8, {300, 401, 3}, 1), Array::noise(DType::kUInt8, {77, 90, 3}, 2)};
  std::optional<Batch> expected;
  for (int placement = 0; placement < 32; ++placement) {
    const auto on = [&](int node) { return placement >> node & 1 ? "gpu" : "cpu"; };
    Builder builder("cpu");
    const ValueRef image = builder.add("external_source", {}, {}, on(0)),
                   coin = builder.add("random.coin_flip", {}, {}, on(1));
    const ValueRef flipped = builder.add("flip", {image}, {{"horizontal", coin}}, on(2));
    const ValueRef small = builder.add("resize", {flipped}, {{"resize_shorter", 60}}, on(3));
    builder.output(builder.add("crop", {small}, {{"crop", {30, 41}}}, on(4))).output(coin);
    const Result result = run(builder.graph, {images});
    CAPTURE(placement);
    CHECK(max_difference(result.outputs.at(0), expected ? *expected : expected.emplace(result.outputs[0])) == 0);
  }
}

DEVICE_TEST("samples of any size and alignment pass through unchanged") {
  Builder builder(device);
  builder.output(builder.add("external_source", {}, {}, device));
  Batch batch;
  for (int64_t size : {0, 1, 3, 16, 17, 255, 4099, 16385, 70001, 5'000'003, 2, 9}) {
    std::vector<uint8_t> bytes(size);
    for (int64_t index = 0; index < size; ++index) bytes[index] = static_cast<uint8_t>(index * 7 + index / 251 + size);
    batch.push_back(Array::file(bytes));
  }
  CHECK(max_difference(run(builder.graph, {batch}).outputs.at(0), batch) == 0);
}

DEVICE_TEST("outputs of several types come back, and one value may be two outputs") {
  Builder builder(device);
  const ValueRef bytes = builder.input(), wide = builder.add("cast", {bytes}, {{"dtype", "float64"}});
  builder.output(bytes).output(wide).output(wide, false);
  const Result result = run(builder.graph, {{Array::file({1, 2, 3}), Array::file({4, 5, 6})}});
  for (const Batch& output : result.outputs) CHECK(output.at(1).values() == std::vector<double>{4, 5, 6});
}

TEST_CASE("faults of a whole call name their remedy, and spoil nothing") {
  Builder builder("cpu");
  builder.graph.batch_size = 2;
  builder.output(builder.add("external_source", {}, {{"dtype", "uint8"}, {"ndim", 1}}), false);
  const auto pipeline = engine().create_pipeline(builder.graph);
  const auto error = [&](const Batch& batch) {
    return std::string(run(engine(), pipeline, {batch}).error.value().what());
  };
  const Array one = Array::file({1}), two = Array::file({1, 2});
  CHECK(contains(error({one, two}), "declare the output `ragged`"));
  CHECK(contains(error({one, one, one}), "`batch_size` is 2"));
  CHECK(contains(error({}), "no samples"));
  CHECK(contains(error({one, Array::of(DType::kInt8, {1}, {1})}),
                 "sample 1: node `n0` (external_source): the input is declared uint8"));
  CHECK(contains(error({Array::of(DType::kUInt8, {1, 1}, {1})}), "declared with 1 axes"));
  CHECK(!run(engine(), pipeline, {{two, two}}).error);
}

DEVICE_TEST("a sample that fails while running leaves no trace in the others' padding") {
  auto large = encode_jpeg(picture(200, 200, 3, 1));
  large.resize(large.size() / 2);
  Graph graph = chain(device, {{"decoders.image"}, {"pad"}});
  graph.skip_bad_samples = true;
  const Result result = run(graph, {{Array::file(encode_png(picture(5, 9, 3, 1))), Array::file(large),
                                     Array::file(encode_png(picture(7, 4, 3, 1)))}});
  CHECK(result.failures.size() == 1);
  for (const Array& image : result.outputs.at(0)) CHECK(image.shape == Shape{7, 9, 3});
}

DEVICE_TEST("concurrent callers each get what they would have got alone") {
  Builder builder(device);
  const ValueRef images = builder.input(), angle = builder.add("random.uniform", {}, {{"range", {0, 90}}});
  builder.output(builder.add("pad", {builder.add("rotate", {images}, {{"angle", angle}})}));
  const auto pipeline = engine().create_pipeline(builder.graph);
  std::vector<std::vector<Batch>> inputs;
  for (int64_t call = 0; call < 60; ++call)
    inputs.push_back({Batch(1 + call % 3, Array::noise(DType::kUInt8, {8 + call, 20, 3}, call))});
  std::vector<std::future<Result>> together;
  for (size_t call = 0; call < inputs.size(); ++call) together.push_back(start(engine(), pipeline, inputs[call], call));
  for (auto& result : together) result.wait();
  for (size_t call = 0; call < inputs.size(); ++call) {
    CHECK(max_difference(together[call].get().outputs.at(0),
                         run(engine(), pipeline, inputs[call], call).outputs.at(0)) == 0);
  }
}

DEVICE_TEST("destroying a pipeline, or leaving, in mid-run ends the calls and frees everything") {
  const std::vector<Batch> inputs = {Batch(8, Array::noise(DType::kUInt8, {100, 100, 3}, 1))};
  for (bool destroy : {true, false}) {
    auto pipeline = engine().create_pipeline(chain(device, {{"resize", {{"size", 300}}}}));
    const auto caller = std::make_shared<Caller>();
    std::vector<std::future<Result>> calls;
    for (int call = 0; call < 30; ++call) {
      if (call == 29) destroy ? pipeline->cancelled.store(true) : caller->end();
      calls.push_back(start(engine(), pipeline, inputs, 0, caller));
    }
    pipeline.reset();
    std::optional<Error> last;
    for (auto& call : calls) last = call.get().error;
    CHECK(last.value().code == (destroy ? code::kPipelineClosed : code::kCancelled));
    CHECK(live_bytes(engine()) + cached_bytes(engine()) == 0);
  }
}

DEVICE_TEST("a frame in lent memory, pinned for a GPU, gives the same result") {
  const Array file = Array::file(encode_jpeg(picture(300, 400, 3, 1)));
  const auto pipeline = engine().create_pipeline(chain(device, {{"decoders.image"}}));
  const Buffer lent = engine().allocate(*pipeline, {Share::kRequests, file.bytes.size() + 3, true});
  CHECK(engine().memory().owners.at(0).kind == (device == "gpu" ? PoolKind::kPinned : PoolKind::kHost));
  std::ranges::copy(file.bytes, lent.data() + 3);
  std::promise<Answer> promise;
  engine().submit(pipeline,
                  {std::make_shared<Caller>(), {{{file.dtype, file.shape, lent.data() + 3}}}, 0, [&](Answer answer) {
                     promise.set_value(std::move(answer));
                   }});
  const Answer answer = promise.get_future().get();
  CHECK(std::ranges::equal(std::span(answer.data.data(), answer.bytes),
                           run(engine(), pipeline, {{file}}).outputs.at(0)[0].bytes));
}

TEST_CASE("a call's bookkeeping counts against the budget") {
  Engine small({.device = "cpu", .host_memory_limit = 8 << 20});
  const auto pipeline = small.create_pipeline(chain("cpu", std::vector<Link>(100, {"reshape", {{"shape", 1}}})));
  CHECK(!run(small, pipeline, {Batch(10, Array::file({1}))}).error);
  CHECK(run(small, pipeline, {Batch(1000, Array::file({1}))}).error.value().code == code::kTooLarge);
}

DEVICE_TEST("at the budget calls wait their turn, and one that can never fit is refused") {
  constexpr size_t kBudget = 24 << 20;
  Engine small({.device = device,
                .host_memory_limit = kBudget,
                .gpu_memory_limit = 96 << 20,
                .threads = 2,
                .memory_wait = std::chrono::minutes(1)});
  const auto pipeline = small.create_pipeline(chain(device, {{"resize", {{"size", 1000}}}}));
  const Array image = Array::noise(DType::kUInt8, {8, 8, 3}, 1);
  const std::vector<Batch> fits = {Batch(5, image)};
  std::vector<std::future<Result>> calls;
  for (int call = 0; call < 4; ++call) calls.push_back(start(small, pipeline, fits));
  for (auto& call : calls) CHECK(!call.get().error);
  CHECK(run(small, pipeline, {Batch(9, image)}).error.value().code == code::kTooLarge);
  for (const PoolStats& pool : small.memory().pools) CHECK(pool.peak_bytes <= pool.limit_bytes);
}

}  // namespace
}  // namespace headrace::test
