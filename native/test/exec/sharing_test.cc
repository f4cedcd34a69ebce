#include <sys/resource.h>

#include <latch>

#include "core/health.h"
#include "core/task_threads.h"
#include "ops/schema.h"
#include "test/images.h"

namespace headrace::test {
namespace {

std::atomic<int> endless_begun;

int niceness_of(pid_t thread) { return getpriority(PRIO_PROCESS, thread); }

// Gives its thread's niceness: at once for an input of 0, and otherwise as soon as that differs from the process's.
class Niceness : public OperatorOf<std::nullptr_t> {
 public:
  explicit Niceness(const Args&) {}

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output({DType::kInt8, {1}, ""});
    return nullptr;
  }

  void run_cpu(const Work<std::nullptr_t>& work, CpuContext&) const override {
    while (work.input().bytes()[0] && niceness_of(gettid()) == niceness_of(getpid())) yield_point();
    *work.output().data = static_cast<std::byte>(niceness_of(gettid()));
  }

  void run_gpu(std::span<const Work<std::nullptr_t>>, GpuContext&) const override {}
};

const Registration kNiceness({.name = "test.niceness", .doc = "Tells.", .args = {}, .create = create<Niceness>});

// It knows nothing of cancelling or of giving way, and only loops as any operator does.
class Endless : public OperatorOf<std::nullptr_t> {
 public:
  explicit Endless(const Args&) {}

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output({DType::kUInt8, {1}, ""});
    return nullptr;
  }

  void run_cpu(const Work<std::nullptr_t>&, CpuContext& cpu) const override {
    ++endless_begun;
    cpu.for_ranges(int64_t{1} << 40, 1 << 20,
                   [](int64_t first, int64_t last) { usleep(static_cast<useconds_t>(200 * (last - first))); });
  }

  void run_gpu(std::span<const Work<std::nullptr_t>>, GpuContext&) const override {}
};

const Registration kEndless({.name = "test.endless", .doc = "Never ends.", .args = {}, .create = create<Endless>});

const std::vector<Batch> kOneByte = {{Array::file({1})}};

struct EndlessCall {
  EndlessCall(Engine& on, const Graph& graph = chain("cpu", {{"test.endless"}})) : pipeline(on.create_pipeline(graph)) {
    const int before = endless_begun;
    result = start(on, pipeline, kOneByte, 0, caller);
    while (endless_begun == before) usleep(200);
  }

  std::string_view code_after_leaving() {
    caller->end();
    return result.get().error.value().code;
  }

  std::shared_ptr<Pipeline> pipeline;
  std::shared_ptr<Caller> caller = std::make_shared<Caller>();
  std::future<Result> result;
};

TEST_CASE("an operator stops within a sample when its caller leaves, or its pipeline goes") {
  Builder early("cpu");
  const ValueRef input = early.input();
  early.output(early.add("gaussian_blur", {input}, {{"sigma", early.add("test.endless", {input})}}));
  for (const int threads : {1, 3}) {
    Engine on({.device = "cpu", .threads = threads});
    CHECK(EndlessCall(on).code_after_leaving() == code::kCancelled);
    CHECK(EndlessCall(on, early.graph).code_after_leaving() == code::kCancelled);
    EndlessCall call(on);
    call.pipeline->cancelled = true;
    CHECK(call.result.get().error.value().code == code::kPipelineClosed);
    CHECK(live_bytes(on) == 0);
  }
}

TEST_CASE("costly calls share a lane with each other and with small calls, and count as progress") {
  Engine on({.device = "cpu", .threads = 1});
  const auto began = Clock::now();
  EndlessCall first(on), second(on), third(on);
  const auto small = on.create_pipeline(chain("cpu", {{"cast", {{"dtype", "int32"}}}}));
  for (int call = 0; call < 20; ++call) CHECK(run(on, small, kOneByte).outputs.at(0)[0].values() == Floats{1});
  while (health::longest_step_seconds() > seconds_since(began) / 4) usleep(1000);
  for (EndlessCall* call : {&second, &first, &third}) CHECK(call->code_after_leaving() == code::kCancelled);
}

TEST_CASE("a small call runs at the process's priority though every lane is busy, and a long turn loses that" *
          doctest::skip(niceness_of(getpid()) == 19)) {
  Engine on({.device = "cpu", .threads = 1});
  const auto pipeline = on.create_pipeline(chain("cpu", {{"test.niceness"}}));
  const auto niceness = [&](uint8_t lasts) {
    return run(on, pipeline, {{Array::file({lasts})}}).outputs.at(0)[0].values()[0];
  };
  CHECK(niceness(1) > niceness_of(getpid()));
  EndlessCall costly(on);
  // Until the costly call has left the one quick thread, a lane takes the small ones.
  while (niceness(0) != niceness_of(getpid())) usleep(1000);
  CHECK(costly.code_after_leaving() == code::kCancelled);
}

TEST_CASE("the last of the budget is kept for pipelines that hold little") {
  constexpr size_t kBudget = 256 << 20;
  Engine on({.device = "cpu", .host_memory_limit = kBudget});
  std::vector<std::shared_ptr<Pipeline>> pipelines;
  std::vector<Buffer> held;
  const auto take = [&](size_t bytes) {
    held.push_back(on.allocate(*pipelines.emplace_back(on.create_pipeline(chain("cpu", {}))), {Share::kAhead, bytes}));
  };
  for (int quarter = 0; quarter < 3; ++quarter) take(kBudget / 4);
  CHECK_THROWS(take(kBudget / 4));
  take(kBudget / 4 - kBudget / 32);
  CHECK_NOTHROW(take(kBudget / 128));
}

TEST_CASE("task threads take owners in turn, and keep spare ones for an owner that has none") {
  std::latch may_end(1);
  std::vector<int> order;
  {
    TaskThreads one({.name = "test", .most = 1});
    one.post(1, [&] { may_end.wait(); });
    for (int task : {10, 11, 12, 20, 21, 30}) one.post(task / 10, [&order, task] { order.push_back(task); });
    may_end.count_down();
  }
  std::erase(order, 10);
  CHECK((order == std::vector{20, 30, 11, 21, 12} || order == std::vector{20, 30, 21, 11, 12}));

  std::latch other_ran(1);
  std::atomic<int> begun = 0;
  TaskThreads two({.name = "test", .most = 2, .spare = 1});
  for (int task = 0; task < 5; ++task) two.post(1, [&] { ++begun, other_ran.wait(); });
  while (begun < 2) usleep(200);
  two.post(2, [&] { CHECK(begun == 2), other_ran.count_down(); });
  other_ran.wait();
}

constexpr size_t kSmallBudget = 32 << 20;

// Any wait for memory would outlast the test.
EngineOptions never_giving_up() {
  return {.device = "cpu", .host_memory_limit = kSmallBudget, .threads = 2, .memory_wait = std::chrono::hours(1)};
}

void check_second_fails_alone(Graph graph, const Batch& samples) {
  Engine on(never_giving_up());
  graph.skip_bad_samples = true;
  const Result result = run(on, on.create_pipeline(graph), {samples});
  REQUIRE_MESSAGE(!result.error, std::string(result.error->what()));
  CHECK(result.outputs[0].size() == samples.size() - 1);
  REQUIRE(result.failures.size() == 1);
  CHECK(result.failures[0].index == 1);
  CHECK(result.failures[0].code == code::kTooLarge);
  CHECK(contains(result.failures[0].detail, "HEADRACE_HOST_MEMORY_LIMIT"));
  CHECK(live_bytes(on) == 0);
}

Array black(int64_t side, int64_t channels) {
  return {{DType::kUInt8, {side, side, channels}, "HWC"}, std::vector<std::byte>(side * side * channels)};
}

TEST_CASE("a sample whose blocks can never fit the budget together fails alone") {
  // 12 MB of pixels, and 32 MB of libjpeg's coefficients.
  const Array huge = Array::file(encode_jpeg(black(2000, 4), {.across = 1, .down = 1, .progressive = true}));
  const Array usual = Array::file(encode_jpeg(picture(16, 16, 3, 1)));
  check_second_fails_alone(chain("cpu", {{"decoders.image"}, {"resize", {{"size", 8}}}}), {usual, huge, usual});

  Builder early("cpu");
  const ValueRef brightest = early.add("reductions.max", {early.add("decoders.image", {early.input()})});
  early.output(early.add("random.normal", {}, {{"mean", brightest}}));
  check_second_fails_alone(early.graph, {usual, huge, usual});

  const Batch images = {black(4, 1), black(2100, 1), black(4, 1)};
  const Link to_floats{"cast", {{"dtype", "float32"}}}, blur{"gaussian_blur", {{"sigma", 1}}};
  check_second_fails_alone(chain("cpu", {to_floats, blur, {"reductions.max"}}, "HWC"), images);
  check_second_fails_alone(chain("cpu", {{"cast", {{"dtype", "float64"}}}}, "HWC"), images);
}

TEST_CASE("samples that fit only one at a time all run, and a call that cannot hold its own is refused whole") {
  Engine on(never_giving_up());
  const std::vector<Link> links = {{"cast", {{"dtype", "float32"}}}, {"gaussian_blur", {{"window_size", 3}}}};
  Graph graph = chain("cpu", {links[0], links[1], {"reductions.max"}}, "HWC");
  graph.threads = 1;
  const Result each = run(on, on.create_pipeline(graph), {Batch(2, black(1400, 1))});
  CHECK((!each.error && each.outputs[0].size() == 2));

  graph = chain("cpu", links, "HWC");
  graph.skip_bad_samples = true;
  CHECK(run(on, on.create_pipeline(graph), {Batch(6, black(1000, 1))}).error.value().code == code::kTooLarge);
}

TEST_CASE("a reader's sample fails if it cannot fit beside what its reader holds, and waits if others hold as much") {
  Engine on({.device = "cpu", .host_memory_limit = kSmallBudget, .memory_wait = std::chrono::milliseconds(1)});
  const auto pipeline = on.create_pipeline(chain("cpu", {{"cast", {{"dtype", "float32"}}}, {"reductions.max"}}));
  const Array image = black(2100, 1);
  const auto holder = std::make_shared<Caller>(), other = std::make_shared<Caller>();
  const LeaseRequest half{Share::kAhead, kSmallBudget / 2};
  Buffer window = on.allocate(*pipeline, half);
  const Shares::Claim claim = on.shares().take({half.share, pipeline->owner, holder, half.bytes});
  const auto submit = [&](std::shared_ptr<Caller> reader, bool is_lean) {
    const auto ending = std::make_shared<std::promise<std::string>>();
    Request request{
        std::make_shared<Caller>(), {{{image.dtype, image.shape, image.bytes.data()}}}, 0, [ending](Answer answer) {
          if (!answer.failures.empty()) return ending->set_value(answer.failures[0].code);
          ending->set_value(answer.error ? std::string(answer.error->code) : "");
        }};
    request.patience = std::chrono::hours(1);
    request.reader = std::move(reader);
    request.reader_is_lean = is_lean;
    on.submit(pipeline, std::move(request));
    return ending->get_future();
  };
  CHECK(submit(holder, false).get() == kCrowded);
  CHECK(submit(holder, true).get() == code::kTooLarge);

  auto waiting = submit(other, true);
  CHECK(waiting.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout);
  window.reset();
  CHECK(waiting.get() == "");
}

TEST_CASE("what samples' plans keep of their arguments counts against the budget") {
  Engine on(never_giving_up());
  const auto pipeline = on.create_pipeline(chain("cpu", {{"random.uniform", {{"values", Floats(60'000, 1)}}}}));
  CHECK(!run(on, pipeline, {{black(4, 1)}}).error);
  CHECK(run(on, pipeline, {Batch(100, black(4, 1))}).error.value().code == code::kTooLarge);
}

TEST_CASE("a pipeline's tables count against the budget, and have a limit") {
  Engine on({.device = "cpu"});
  const Link lookup{"lookup_table", {{"keys", 65535}, {"values", 1}, {"dtype", "int64"}}};
  auto pipeline = on.create_pipeline(chain("cpu", std::vector(4, lookup)));
  CHECK(on.memory().owners.at(0).label.purpose == "tables");
  CHECK(live_bytes(on) >= 4 * 65536 * sizeof(int64_t));
  pipeline.reset();
  CHECK(live_bytes(on) == 0);
  CHECK(contains(complaint("cpu", std::vector(200, lookup), black(1, 1)), "over 64 MiB"));
}

}  // namespace
}  // namespace headrace::test
