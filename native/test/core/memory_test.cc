#include <cstring>

#include "test/harness.h"

namespace headrace::test {
namespace {

constexpr size_t kMiB = 1 << 20;

struct Pools {
  Ledger ledger;
  Budget budget{32 * kMiB, [this] { pool.trim({}); }};
  HostPool pool{budget, {}};
  std::shared_ptr<Owner> owner = std::make_shared<Owner>("first");
  AccountRef account = ledger.open(owner, {"node", "resize", "work"});

  size_t held() const { return pool.stats().live_bytes + pool.stats().cached_bytes; }

  std::string_view refusal(size_t bytes) {
    try {
      pool.allocate(bytes, account);
      return "";
    } catch (const Error& error) {
      return error.code;
    }
  }
};

TEST_CASE_FIXTURE(Pools, "blocks never overlap, and their gaps join up again") {
  std::vector<Buffer> blocks(24);
  for (uint64_t turn = 0; turn < 3000; ++turn) {
    const size_t slot = mix(turn, 0) % blocks.size();
    Buffer& block = blocks[slot];
    if (block.data()) REQUIRE((block.as<uint8_t>()[0] == slot && block.as<uint8_t>()[block.size() - 1] == slot));
    block = pool.allocate(1 + mix(turn, 1) % (64 << 10), account);
    REQUIRE(reinterpret_cast<uintptr_t>(block.data()) % Pool::kAlignment == 0);
    std::memset(block.data(), static_cast<int>(slot), block.size());
  }
  blocks.clear();
  for (int quarter = 0; quarter < 4; ++quarter) blocks.push_back(pool.allocate(kMiB / 2, account));
  CHECK(held() == 2 * kMiB);
}

TEST_CASE_FIXTURE(Pools, "many blocks of an awkward size waste little") {
  budget.set_limit(4096 * kMiB);
  std::vector<Buffer> blocks;
  while (blocks.size() < 100) blocks.push_back(pool.allocate(2'200'000, account));
  CHECK(held() < pool.stats().live_bytes * 5 / 4);
  blocks.clear();
  pool.trim({});
  CHECK(budget.used() == 0);
}

TEST_CASE_FIXTURE(Pools, "a pool stays within its budget, making room before it refuses") {
  CHECK(refusal(33 * kMiB) == code::kTooLarge);
  Buffer large = pool.allocate(20 * kMiB, account);
  CHECK(refusal(20 * kMiB) == code::kOutOfMemory);
  large.reset();
  CHECK(refusal(31 * kMiB) == "");
  CHECK(pool.stats().peak_bytes <= 32 * kMiB);
}

TEST_CASE_FIXTURE(Pools, "trimming returns idle memory, and an ended owner's at once") {
  Buffer live = pool.allocate(100, account);
  pool.allocate(4 * kMiB, account);
  CHECK(pool.trim(std::chrono::hours(1)) == 0);
  CHECK(pool.trim({}) == 4 * kMiB);
  live.reset();
  owner->end();
  CHECK(pool.trim(std::chrono::hours(1)) == 2 * kMiB);
  CHECK(held() == 0);
  CHECK(budget.used() == 0);
}

TEST_CASE_FIXTURE(Pools, "the ledger names blocks that outlive their holder") {
  const auto caller = std::make_shared<Caller>();
  Buffer kept = pool.allocate(300, account), lent = pool.allocate(50, account);
  lent.recharge(ledger.open(owner, {"", "", "answer"}, caller));
  CHECK(ledger.groups().size() == 2);
  CHECK(ledger.groups(0).empty());

  caller->end();
  CHECK(ledger.groups(0).at(0).label.purpose == "answer");
  CHECK(ledger.groups(3600).empty());
  lent.reset();
  owner->end();
  const BlockGroup orphan = ledger.groups(0).at(0);
  CHECK(text(orphan.pipeline, ' ', orphan.label.op, ' ', orphan.bytes) == "first resize 300");
}

// Gives out its output's memory as it finds it.
class Peek : public OperatorOf<std::nullptr_t> {
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output(sample.input());
    return nullptr;
  }
  void run_cpu(const Work<std::nullptr_t>&, CpuContext&) const override {}
  void run_gpu(std::span<const Work<std::nullptr_t>>, GpuContext&) const override {}
};

const Registration kPeek({.name = "testing.peek", .doc = "", .create = [](const Args&) {
                            return std::make_unique<Peek>();
                          }});

DEVICE_TEST("a new pipeline never sees an old one's bytes") {
  for (bool old_one_lives : {true, false}) {
    for (int64_t size : {1000, 3'000'000}) {
      const Array secret = Array::file(std::vector<uint8_t>(size, 0x5a)),
                  blank = Array::file(std::vector<uint8_t>(size));
      auto old =
          engine().create_pipeline(chain(device, {{"cast", {{"dtype", "int8"}}}, {"cast", {{"dtype", "uint8"}}}}));
      for (int call = 0; call < 8; ++call) REQUIRE(!run(engine(), old, {{secret}}).error);
      if (!old_one_lives) old.reset(), engine().trim({});
      CHECK(max_difference(apply(device, {{"testing.peek"}}, blank), blank) == 0);
    }
  }
}

DEVICE_TEST("a pipeline's memory is gone with it") {
  const Array image = Array::noise(DType::kUInt8, {300, 400, 3}, 1);
  auto pipeline = engine().create_pipeline(chain(device, {{"resize", {{"size", 500}}}, {"rotate", {{"angle", 10}}}}));
  REQUIRE(!run(engine(), pipeline, {{image, image}}).error);
  CHECK(engine().memory().owners.empty());
  CHECK(cached_bytes(engine()) > 0);

  pipeline.reset();
  const MemoryReport report = engine().memory(0);
  CHECK(report.orphans.empty());
  for (const PoolStats& pool : report.pools) CHECK(pool.live_bytes + pool.cached_bytes == 0);
}

}  // namespace
}  // namespace headrace::test
