#include "test/harness.h"

namespace headrace::test {
namespace {

TEST_CASE("every float16 survives a round trip, and ties round to even") {
  int wrong = 0;
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const float value = to_float(Half{bits}),
                next = bits == 0x7bff ? 65536.f : to_float(Half{static_cast<uint16_t>(bits + 1)});
    wrong += to_half(value).bits != bits || to_half(-value).bits != (bits | 0x8000) ||
             to_half((value + next) / 2).bits != bits + bits % 2;
  }
  CHECK(wrong == 0);
  CHECK(to_float(Half{0x3c00}) == 1);
  CHECK(std::isinf(to_float(to_half(1e9f))));
  CHECK(std::isnan(to_float(to_half(NAN))));
}

TEST_CASE("conversion rounds half away from zero and saturates") {
  CHECK(convert<int8_t>(-2.5f) == -3);
  CHECK(convert<uint8_t>(0.49999997f) == 0);
  CHECK(convert<uint8_t>(-7) == 0);
  CHECK(convert<int32_t>(3e9f) == INT32_MAX);
  CHECK(convert<int64_t>(UINT64_MAX) == INT64_MAX);
  CHECK(convert<int16_t>(NAN) == 0);
}

TEST_CASE("the generator is Philox4x32-10") { CHECK(Random{0, 0}.bits(0) == 0xe169c58d6627e8d5); }

TEST_CASE("a thread pool runs each index once, nests, and passes on an exception") {
  ThreadPool pool(3);
  std::vector<std::atomic<int>> visits(400);
  pool.for_each(20, 4,
                [&](int64_t outer) { pool.for_each(20, 4, [&](int64_t inner) { ++visits[20 * outer + inner]; }); });
  CHECK(std::count(visits.begin(), visits.end(), 1) == 400);
  CHECK_THROWS_AS(pool.for_each(50, 4, [](int64_t index) { index == 30 ? fail(code::kInternal, "planted") : void(); }),
                  Error);
}

}  // namespace
}  // namespace headrace::test
