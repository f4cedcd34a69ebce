// The header parser, the CPU's scan reader and the GPU decoder's stages, against libjpeg-turbo and each other.
#include <cstring>

#include "choices.h"
#include "codecs/jpeg/header.h"
#include "require.h"
#include "test/codecs/parallel_jpeg_on_host.h"
#include "test/images.h"

namespace headrace {
namespace {

constexpr int64_t kMostPixels = 1 << 15;

// A heap block each, so that ASan sees overruns.
struct HeapPool : Pool {
  HeapPool() : Pool(PoolKind::kHost) {}
  size_t trim(Clock::duration) override { return 0; }
  PoolStats stats() const override { return {kind()}; }
  size_t limit() const override { return 16 << 20; }
  Block take(size_t bytes, const Account&, CudaStream) override { return {new std::byte[bytes], bytes}; }
  void give_back(const Block& block) noexcept override { delete[] block.data; }
};

HeapPool pool;
Ledger ledger;
ThreadPool threads(0);
const CpuContext cpu{pool, threads, ledger.open(std::make_shared<Owner>("fuzz"), {})};

// Whether `work` got through. Only an error that is the file's fault may stop it.
bool succeeds(auto work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    require(error.code == code::kCorruptImage || error.code == code::kUnsupportedImage, error.what());
    return false;
  }
}

struct Pixels {
  Pixels(Rect region, int32_t channels)
      : bytes(size_t{1} * region.width * region.height * channels), target{region, channels, bytes.data()} {}

  bool decode(Bytes file, const ImageInfo& info) {
    return succeeds([&] { decode_image(file, info, target, cpu); });
  }

  bool is_part_of(const Pixels& whole) const {
    for (int32_t y = 0; y < target.region.height; ++y) {
      const uint8_t* row =
          &whole.bytes[(target.region.y + y) * whole.target.pitch() + target.region.x * target.channels];
      if (std::memcmp(row, &bytes[y * target.pitch()], target.pitch()) != 0) return false;
    }
    return true;
  }

  std::vector<uint8_t> bytes;
  DecodeTarget target;
};

Rect region_of(const Choices& choices, const ImageInfo& info) {
  const int32_t x = choices.left % info.width, y = choices.top % info.height;
  return {x, y, info.width - x - choices.right % (info.width - x),
          info.height - y - choices.bottom % (info.height - y)};
}

void check(const Choices& choices, const std::vector<uint8_t>& file) {
  ImageInfo info;
  if (!succeeds([&] { info = read_image_info(file); })) return;
  if (info.format != ImageFormat::kJpeg || int64_t{info.width} * info.height > kMostPixels) return;
  if (choices.least_side) info = reduced(info, choices.least_side);

  const int32_t channels = choices.grey % 2 ? 1 : 3;
  const Rect region = region_of(choices, info);
  Pixels whole({0, 0, info.width, info.height}, channels), part(region, channels), parallel(region, channels);
  const bool has_part = part.decode(file, info);
  if (test::decode_in_parallel_stages(file, info, parallel.target)) {
    require(has_part && parallel.bytes == part.bytes, "the parallel decoder differs from the CPU's");
  }
  if (!whole.decode(file, info)) return;
  require(has_part && part.is_part_of(whole), "a region differs from the whole image");
  // The plain decode neither scales nor converts CMYK.
  if (info.reduction > 1 || jpeg::read_header(file).component_count == 4) return;
  require(std::memcmp(test::decode_jpeg(file, channels).bytes.data(), whole.bytes.data(), whole.bytes.size()) == 0,
          "the CPU's decoder differs from libjpeg-turbo");
}

}  // namespace
}  // namespace headrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Choices choices;
  if (size < sizeof choices) return 0;
  std::memcpy(&choices, data, sizeof choices);
  headrace::check(choices, {data + sizeof choices, data + size});
  return 0;
}
