#include <sys/mman.h>
#include <tiffio.h>

#include <future>

#include "codecs/aside.h"
#include "codecs/jpeg/cpu_decoder.h"
#include "codecs/webp_groups.h"
#include "test/codecs/decoding.h"
#include "test/small_images.h"

namespace headrace::test {
namespace {

// Just over the sizes up to which a WebP, or a TIFF's strip, is decoded in one go.
constexpr int32_t kLargeWidth = 1600, kLargeHeight = 1400;

const Array& large_picture() {
  static const Array whole = [] {
    const Array tile = picture(70, 100, 3, 1);
    Array tiled{{DType::kUInt8, {kLargeHeight, kLargeWidth, 3}, "HWC"}, {}};
    for (int32_t run = 0; run < kLargeHeight * kLargeWidth / 100; ++run) {
      const auto row = tile.bytes.begin() + run / (kLargeWidth / 100) % 70 * 300;
      tiled.bytes.insert(tiled.bytes.end(), row, row + 300);
    }
    return tiled;
  }();
  return whole;
}

// As YCbCr, the picture's own bytes stand for those channels.
std::vector<uint8_t> large_tiff(int compression, int model, uint32_t rows_in_a_strip,
                                Array* as_libtiff_reads = nullptr) {
  const int descriptor = memfd_create("tiff", 0);
  const std::string path = text("/proc/self/fd/", descriptor);
  TIFF* tiff = TIFFOpen(path.c_str(), "w");
  for (const auto& [tag, value] : {std::pair{TIFFTAG_IMAGEWIDTH, kLargeWidth},
                                   {TIFFTAG_IMAGELENGTH, kLargeHeight},
                                   {TIFFTAG_BITSPERSAMPLE, 8},
                                   {TIFFTAG_SAMPLESPERPIXEL, 3},
                                   {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                                   {TIFFTAG_COMPRESSION, compression},
                                   {TIFFTAG_PHOTOMETRIC, model},
                                   {TIFFTAG_ROWSPERSTRIP, rows_in_a_strip}}) {
    TIFFSetField(tiff, tag, value);
  }
  if (model == PHOTOMETRIC_YCBCR) TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
  Array pixels = large_picture();
  for (int32_t y = 0; y < kLargeHeight; ++y) TIFFWriteScanline(tiff, &pixels.bytes[y * kLargeWidth * 3], y);
  TIFFClose(tiff);
  if (as_libtiff_reads) {
    std::vector<uint32_t> words(kLargeWidth * kLargeHeight);
    tiff = TIFFOpen(path.c_str(), "r");
    REQUIRE(TIFFReadRGBAImageOriented(tiff, kLargeWidth, kLargeHeight, words.data(), ORIENTATION_TOPLEFT, 1));
    TIFFClose(tiff);
    std::byte* next = pixels.bytes.data();
    for (const uint32_t word : words) std::memcpy(std::exchange(next, next + 3), &word, 3);
    *as_libtiff_reads = std::move(pixels);
  }
  std::vector<uint8_t> file(lseek(descriptor, 0, SEEK_END));
  REQUIRE(pread(descriptor, file.data(), file.size(), 0) == std::ssize(file));
  close(descriptor);
  return file;
}

// The last rows are the region, so that what comes before them is only passed over.
void check_stops_halfway(const std::vector<uint8_t>& file, const Array& whole) {
  for (const Rect& region : {Rect{0, 0, kLargeWidth, kLargeHeight}, Rect{8, kLargeHeight - 4, 16, 4}}) {
    int64_t points = 0, last_wanted = INT64_MAX;
    const Activity activity({.is_unwanted = [&] { return ++points > last_wanted; }});
    CHECK((decoded_region(file, region, 3).bytes == part_of(whole, region).bytes));
    CHECK(points >= 8);
    last_wanted = std::exchange(points, 0) / 2;
    CHECK_THROWS_WITH(decoded_region(file, region, 3), "is not needed any more");
    CHECK(live_bytes(engine()) == 0);
  }
}

TEST_CASE("a large image of any format has the right pixels, and its decoder can be stopped halfway") {
  const Array& source = large_picture();
  for (const JpegOptions& options : {JpegOptions{},
                                     {.progressive = true},
                                     {.across = 4, .down = 1},
                                     {.across = 4, .down = 1, .progressive = true}}) {
    const auto file = encode_jpeg(source, options);
    check_stops_halfway(file, decode_jpeg(file));
  }
  check_stops_halfway(encode_png(source, true), source);
  const auto webp = encode_webp(source);
  check_stops_halfway(webp, decode_webp_whole(webp));
  for (const int compression : {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS})
    check_stops_halfway(large_tiff(compression, PHOTOMETRIC_RGB, kLargeHeight), source);
  Array converted;
  const auto ycbcr = large_tiff(COMPRESSION_NONE, PHOTOMETRIC_YCBCR, 48, &converted);
  check_stops_halfway(ycbcr, converted);
}

TEST_CASE(
    "a decoder that runs aside lets its lane go in the middle of a library call, and stays charged until it ends") {
  std::promise<void> library_returns;
  std::atomic<bool> is_in_library = false, went_on = false;
  const auto decode = [&, returned = library_returns.get_future().share()](Bytes, const DecodeTarget&,
                                                                           const CpuContext& cpu) {
    const Buffer own_memory = cpu.stand_in(1 << 20);
    is_in_library = true;
    returned.wait();
    yield_point();
    went_on = true;
  };
  const Activity activity({.is_unwanted = [&] { return is_in_library.load(); }});
  CHECK_THROWS_WITH(
      region_by({0, 0, 8, 8}, 3, [&](const DecodeTarget& to) { decode_aside({}, decode, to, codec_context()); }),
      "is not needed any more");
  CHECK(live_bytes(engine()) >= 1 << 20);
  library_returns.set_value();
  while (live_bytes(engine()) > 0) std::this_thread::yield();
  CHECK(!went_on);
}

TEST_CASE("a TIFF's large strip that libtiff converts in one call has the right pixels") {
  Array converted;
  const auto file = large_tiff(COMPRESSION_NONE, PHOTOMETRIC_YCBCR, kLargeHeight, &converted);
  const Rect region{8, 700, 16, 40};
  CHECK((decoded_region(file, region, 3).bytes == part_of(converted, region).bytes));
  CHECK(live_bytes(engine()) == 0);
}

// A blank lossless WebP of 256 by 256, whose blocks of 4 by 4 use so many groups of codes.
std::string webp_with_groups(int groups) {
  std::string stream;
  size_t at = 0;
  const auto put = [&](int value, int bits) {
    for (int bit = 0; bit < bits; ++bit, ++at) {
      stream.resize(at / 8 + 1);
      stream.back() = static_cast<char>(stream.back() | (value >> bit & 1) << at % 8);
    }
  };
  const auto put_codes_of_zero = [&](int count) {
    while (count-- > 0) put(1, 4);
  };
  // The signature and the size. Then no transform, no cache, and an image of groups without a cache.
  put(0x2f, 8), put(255, 14), put(255, 14), put(0, 4), put(0, 2), put(1, 1), put(0, 3), put(0, 1);
  // For green and for red, 256 codes of 8 bits.
  for (int code = 0; code < 2; ++code)
    put(0, 1), put(8, 4), put(0, 18), put(0, 15), put(1, 3), put(1, 1), put(3, 3), put(254, 8);
  put_codes_of_zero(3);
  for (int block = 0; block < 64 * 64; ++block) {
    for (const int bit : {7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8}) put(block % groups >> bit, 1);
  }
  put_codes_of_zero(5 * groups);
  stream.resize(round_up<size_t>(stream.size() + 8, 2));
  return "RIFF" + fields(4, {12 + std::ssize(stream)}) + "WEBPVP8L" + fields(4, {std::ssize(stream)}) + stream;
}

TEST_CASE("a lossless WebP's Huffman tables count against the budget") {
  const auto groups_in = [](const auto& file, int32_t width, int32_t height) {
    constexpr size_t kHeaders = 25;
    return count_code_groups(Bytes(reinterpret_cast<const uint8_t*>(file.data()), file.size()).subspan(kHeaders), width,
                             height);
  };
  Engine on({.device = "cpu", .host_memory_limit = 32 << 20});
  const auto pipeline = on.create_pipeline(chain("cpu", {{"decoders.image"}}));
  for (const int groups : {1, 300, 4096}) {
    const std::string file = webp_with_groups(groups);
    CHECK(groups_in(file, 256, 256) == groups);
    const Result result = run(on, pipeline, {{Array::file({file.begin(), file.end()})}});
    CHECK((groups == 4096 ? result.failures.at(0).code == code::kTooLarge : !result.error));
  }

  // libwebp's own files have transforms before their groups. With few colours, that is a palette.
  for (const std::byte mask : {std::byte{0xff}, std::byte{0x80}}) {
    Array source = picture(120, 160, 3, 1);
    for (std::byte& sample : source.bytes) sample &= mask;
    uint8_t* bytes = nullptr;
    const size_t size = WebPEncodeLosslessRGB(reinterpret_cast<uint8_t*>(source.bytes.data()), 160, 120, 480, &bytes);
    const int64_t groups = groups_in(Bytes(bytes, size), 160, 120);
    CHECK((groups >= 1 && groups < 100));
    WebPFree(bytes);
  }
}

TEST_CASE("a TIFF whose tags all point to the same values is refused before libtiff copies them for each") {
  constexpr int kTags = 2000, kValueBytes = 100'000;
  std::string file = small_tiff();
  const std::string own_entries = file.substr(10, 9 * 12);
  const auto values_at = std::ssize(file), directory_at = values_at + kValueBytes;
  file += std::string(kValueBytes, 'x') + fields(2, {9 + kTags}) + own_entries;
  for (int tag = 0; tag < kTags; ++tag)
    file += fields(2, {60000 + tag, TIFF_BYTE}) + fields(4, {kValueBytes, values_at});
  (file += fields(4, {0})).replace(4, 4, fields(4, {directory_at}));
  CHECK(contains(complaint("cpu", {{"decoders.image"}}, Array::file({file.begin(), file.end()})), "tags overlap"));
}

TEST_CASE("the CPU decodes usual JPEGs with our entropy decoders, and leaves only unusual ones to libjpeg-turbo's") {
  const auto is_left_to_libjpeg = [](int channels, const JpegOptions& options) {
    const Array file = Array::file(encode_jpeg(picture(90, 120, channels, 1), options));
    const int64_t before = jpeg::files_left_to_libjpeg;
    apply("cpu", {{"decoders.image"}}, file);
    apply("cpu", {{"decoders.image"}, {"resize", {{"resize_shorter", 40}}}, {"crop", {{"crop", {16, 16}}}}}, file);
    return jpeg::files_left_to_libjpeg > before;
  };
  for (const bool progressive : {false, true}) {
    CAPTURE(progressive);
    for (const int across : {1, 2}) {
      for (const int down : {1, 2})
        CHECK(!is_left_to_libjpeg(3, {.across = across, .down = down, .progressive = progressive}));
    }
    CHECK(!is_left_to_libjpeg(1, {.progressive = progressive}));
    CHECK(!is_left_to_libjpeg(3,
                              {.progressive = progressive, .optimize = true, .restart_interval = 3, .orientation = 6}));
    CHECK(is_left_to_libjpeg(4, {.progressive = progressive}));
  }
}

}  // namespace
}  // namespace headrace::test
