#include <deque>

#include "test/harness.h"

namespace headrace::test {
namespace {

// A sample's first byte says what the gate does with it.
enum Order : uint8_t { kPass, kHold, kFail };

// Holds lanes, so that a test decides what waits in the queues, with no clock involved.
class Gate {
 public:
  void hold() {
    std::unique_lock lock(mutex_);
    const int ticket = arrived_++;
    changed_.notify_all();
    changed_.wait(lock, [&] { return ticket < released_; });
  }

  // Fails the test rather than hang it.
  void wait_for_arrivals(int count) {
    std::unique_lock lock(mutex_);
    CHECK(changed_.wait_for(lock, std::chrono::seconds(60), [&] { return arrived_ >= count; }));
  }

  void release_first(int count) {
    std::lock_guard lock(mutex_);
    released_ = count;
    changed_.notify_all();
  }

  void reset() {
    std::lock_guard lock(mutex_);
    arrived_ = released_ = 0;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
  int released_ = 0;
};

Gate gate;

// It reads its input on the host on either device, and gives its second byte.
class GateOperator : public OperatorOf<uint8_t> {
  uint8_t plan(const Planning& sample) const override {
    sample.set_output({DType::kUInt8, {1}, ""});
    return sample.input().bytes()[1];
  }

  static void obey(const Work<uint8_t>& work, std::byte* result) {
    const auto order = static_cast<Order>(work.input().bytes()[0]);
    if (order == kHold) gate.hold();
    if (order == kFail) *work.failure = Error(code::kInvalidSample, "it was told to fail");
    *result = std::byte{work.plan};
  }

  void run_cpu(const Work<uint8_t>& work, CpuContext&) const override { obey(work, work.output().data); }

  void run_gpu(std::span<const Work<uint8_t>> batch, GpuContext& gpu) const override {
    for (const auto& work : batch) {
      std::byte* result = gpu.staging(1);
      obey(work, result);
      const Copy copy{work.output().data, result, 1};
      gpu.copy({&copy, 1});
    }
  }
};

const Registration kGate({
    .name = "testing.gate",
    .doc = "Passes, holds or fails a sample, as its first byte says.",
    .reads_input_to_plan = true,
    .create = create<GateOperator>,
});

// An engine with every lane held, until the test frees one. Answers then come in the scheduler's own order.
class HeldEngine {
 public:
  explicit HeldEngine(const std::string& device)
      : engine_({.device = device, .threads = kLanes}), graph_(chain(device, {{"testing.gate"}})) {
    gate.reset();
    // A GPU gives no pipeline all its lanes.
    const std::shared_ptr<Pipeline> holders[] = {pipeline(), pipeline()};
    for (int lane = 1; lane <= kLanes; ++lane) {
      holding_.push_back(call(holders[lane % 2], kHold, 0));
      gate.wait_for_arrivals(lane);
    }
  }

  ~HeldEngine() {
    free_all_lanes();
    for (auto& result : holding_) result.wait();
  }

  std::shared_ptr<Pipeline> pipeline() { return engine_.create_pipeline(graph_); }

  std::future<Result> call(const std::shared_ptr<Pipeline>& on, Order order, int value,
                           std::shared_ptr<Caller> caller = nullptr) {
    inputs_.push_back({Batch{Array::file({order, static_cast<uint8_t>(value)})}});
    return start(engine_, on, inputs_.back(), 0, std::move(caller));
  }

  void free_a_lane() { gate.release_first(1); }
  void wait_until_it_is_held_again() { gate.wait_for_arrivals(kLanes + 1); }
  void free_all_lanes() { gate.release_first(std::numeric_limits<int>::max()); }

 private:
  // As many as a GPU has.
  static constexpr int kLanes = 7;

  std::deque<std::vector<Batch>> inputs_;
  Engine engine_;
  Graph graph_;
  std::vector<std::future<Result>> holding_;
};

double value_of(std::future<Result>& call) { return call.get().outputs.at(0).at(0).at(int64_t{0}); }

DEVICE_TEST("samples of concurrent callers share launches") {
  HeldEngine held(device);
  const auto pipeline = held.pipeline();
  std::vector<std::future<Result>> calls;
  for (int call = 0; call < 40; ++call) calls.push_back(held.call(pipeline, kPass, call));
  held.free_a_lane();
  for (int call = 0; call < 40; ++call) CHECK(value_of(calls[call]) == call);
  // The CPU plans only a sample for each lane ahead.
  CHECK(pipeline->stats().launches <= (device == "gpu" ? 1 : 10));
}

DEVICE_TEST("a lone call is launched without waiting for company") {
  HeldEngine held(device);
  const auto pipeline = held.pipeline();
  held.free_a_lane();
  for (int call = 1; call <= 3; ++call) {
    auto lone = held.call(pipeline, kPass, call);
    CHECK(value_of(lone) == call);
    CHECK(pipeline->stats().launches == call);
  }
}

DEVICE_TEST("a flooded pipeline does not starve another") {
  HeldEngine held(device);
  const auto flooded = held.pipeline(), quiet = held.pipeline();
  // So long that even a pause of the whole process, booked to the quiet pipeline, would not let it all go first.
  constexpr int kFlood = 20000;
  const auto caller = std::make_shared<Caller>();
  std::vector<std::future<Result>> flood;
  for (int call = 0; call < kFlood; ++call) flood.push_back(held.call(flooded, kPass, 0, caller));
  auto single = held.call(quiet, kHold, 7);
  // The one free lane stops at the quiet pipeline's sample, which leaves the flood as it was at that moment.
  held.free_a_lane();
  held.wait_until_it_is_held_again();
  CHECK(flooded->stats().calls < kFlood);
  caller->end();
  held.free_all_lanes();
  CHECK(value_of(single) == 7);
  for (auto& call : flood) call.wait();
}

DEVICE_TEST("one caller's bad sample or departure leaves the others of its launch alone") {
  HeldEngine held(device);
  const auto pipeline = held.pipeline();
  const auto leaving = std::make_shared<Caller>();
  auto first = held.call(pipeline, kHold, 1), bad = held.call(pipeline, kFail, 2);
  auto left = held.call(pipeline, kPass, 3, leaving), last = held.call(pipeline, kPass, 4);
  held.free_a_lane();
  held.wait_until_it_is_held_again();
  leaving->end();
  held.free_all_lanes();
  CHECK(value_of(first) == 1);
  CHECK(contains(bad.get().error.value().what(), "it was told to fail"));
  CHECK(left.get().error.value().code == code::kCancelled);
  CHECK(value_of(last) == 4);
  CHECK(pipeline->stats().launches == 1);
}

}  // namespace
}  // namespace headrace::test
