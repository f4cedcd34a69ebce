#include "ops/decoders/video_output.h"
#include "test/harness.h"
#include "video/convert_cpu.h"
#include "video/decode.h"

namespace headrace::video {
namespace {

struct Bench {
  Bench() {
    source.pool = &test::engine().host_pool();
    source.account = ledger.open(std::make_shared<Owner>("video"), {});
    source.deadline_seconds = 10;
  }

  Ledger ledger;
  Source source;
};

std::string_view fault_of_scan(const Source& source) {
  try {
    scan(source, true);
  } catch (const Error& error) {
    return error.code;
  }
  return "";
}

TEST_CASE("a scan ends at its deadline, and when it is cancelled") {
  Bench bench;
  const std::string header(
      "\0\0\0\x08"
      "free",
      8);
  bench.source.memory = std::as_bytes(std::span(header));
  CHECK((fault_of_scan(bench.source) == code::kCorruptFile));
  bench.source.deadline_seconds = -1;
  CHECK((fault_of_scan(bench.source) == code::kDeadlineExceeded));
  bench.source.cancelled = [] { return true; };
  CHECK((fault_of_scan(bench.source) == code::kCancelled));
}

TEST_CASE("a picture of odd size is turned and flipped as it is converted") {
  Bench bench;
  const std::vector<uint8_t> luma = {1, 2, 3, 4, 5, 6}, chroma = {10, 20};
  const Picture picture{{2, 3, {1, 1}, 8, 3}, {luma.data(), chroma.data(), chroma.data()}, {3, 2, 2}};
  FrameTable table;
  table.info = {.width = 3, .height = 2, .transposed = true, .flip_y = true};
  const Conversion conversion = plan_conversion(table, Args({}), false);
  std::vector<uint8_t> pixels(conversion.frame_bytes());
  CpuConverter(conversion, picture, bench.source).convert(picture, std::as_writable_bytes(std::span(pixels)).data());
  CHECK((pixels == std::vector<uint8_t>{4, 10, 10, 1, 10, 10, 5, 10, 10, 2, 10, 10, 6, 20, 20, 3, 20, 20}));
}

}  // namespace
}  // namespace headrace::video
