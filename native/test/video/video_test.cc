#include <malloc.h>

#include <random>

#include "core/resampling/fixed_rows.h"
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

std::string mp4_box(const char* name, const std::vector<uint32_t>& words, const std::string& children = "") {
  const auto big = [](size_t number) {
    const uint32_t word = __builtin_bswap32(static_cast<uint32_t>(number));
    return std::string(reinterpret_cast<const char*>(&word), 4);
  };
  std::string box = big(8 + 4 * words.size() + children.size()) + name;
  for (const uint32_t word : words) box += big(word);
  return box + children;
}

TEST_CASE("an MP4's index is charged track by track, and a clip whose index can never fit is too large") {
  constexpr uint32_t kSamples = 200'000;
  constexpr size_t kBudget = 32 << 20;
  const std::string tables = mp4_box("stts", {0, 1, kSamples, 2}) + mp4_box("stsc", {0, 1, 1, kSamples, 1}) +
                             mp4_box("stsz", {0, 1, kSamples}) + mp4_box("stco", {0, 1, 0});
  std::string tracks;
  for (int track = 0; track < 100; ++track) tracks += mp4_box("trak", {}, mp4_box("stbl", {}, tables));
  const std::string file = mp4_box("moov", {}, tracks) + mp4_box("free", {0});

  Engine on({.device = "cpu", .host_memory_limit = kBudget});
  Bench bench;
  bench.source.pool = &on.host_pool();
  bench.source.memory = std::as_bytes(std::span(file));
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = heap_bytes();
  size_t most = before;
  bench.source.cancelled = [&] { return most = std::max(most, heap_bytes()), false; };
  CHECK((fault_of_scan(bench.source) == code::kTooLarge));
  CHECK(most - before < 2 * kBudget);

  const auto pipeline = on.create_pipeline(test::chain("cpu", {{"decoders.video"}}));
  const test::Result result = test::run(on, pipeline, {{test::Array::file({file.begin(), file.end()})}});
  CHECK((result.failures.at(0).code == code::kTooLarge));
}

TEST_CASE("the vector code resamples a plane and mixes its colours as the plain arithmetic does") {
  std::mt19937 random(1);
  for (int32_t taps = 1; taps <= 26; ++taps) {
    const int32_t pixels = 30 + taps, stride = padded_taps(taps);
    std::vector<int16_t> row(3 * pixels + taps + kRowSlack), weights(static_cast<size_t>(pixels) * stride);
    for (int16_t& value : row) value = carry(static_cast<int32_t>(random() % 256) << kWeightBits);
    std::vector<int32_t> firsts;
    std::vector<uint8_t> got(pixels), wanted;
    for (int32_t pixel = 0; pixel < pixels; ++pixel) {
      firsts.push_back(static_cast<int32_t>(random() % (3 * pixels)));
      int32_t sum = 0;
      for (int32_t tap = 0; tap < taps; ++tap) {
        const int32_t weight = (static_cast<int32_t>(random() % (2 << kWeightBits)) - (1 << kWeightBits) / 4) / taps;
        sum += (weights[pixel * stride + tap] = static_cast<int16_t>(weight)) * row[firsts.back() + tap];
      }
      wanted.push_back(settle(sum));
    }
    blend_columns(row.data(), firsts.data(), weights.data(), taps, 1, pixels, got.data());
    CHECK_MESSAGE(got == wanted, taps, " taps");
  }

  constexpr size_t kCount = 1003;
  std::vector<uint8_t> planes(3 * kCount), got(planes.size()), wanted(planes.size());
  std::ranges::generate(planes, [&] { return static_cast<uint8_t>(random()); });
  for (const Matrix matrix : {Matrix::kBt601, Matrix::kBt709, Matrix::kBt2020, Matrix::kSmpte240, Matrix::kGbr}) {
    for (const bool full_range : {false, true}) {
      const ColourTransform colour = ColourTransform::of({.matrix = matrix, .full_range = full_range}, true);
      for (size_t at = 0; at < wanted.size(); ++at)
        wanted[at] = colour.channel(at % 3, planes[at / 3], planes[kCount + at / 3], planes[2 * kCount + at / 3]);
      convert_row(colour, planes.data(), kCount, got.data());
      CHECK((got == wanted));
    }
  }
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
