#include "codecs/compression.h"

#include <zlib.h>

#include "codecs/crc32c.h"
#include "test/harness.h"

namespace headrace {
namespace {

TEST_CASE("CRC-32C gives the standard's check value, by instruction and by table") {
  const std::string digits = "123456789, and enough more to fill several words";
  const auto bytes = std::as_bytes(std::span(digits));
  CHECK(crc32c(bytes.first(9)) == 0xe3069283);
  for (size_t start = 0; start <= bytes.size(); ++start) {
    CHECK(crc32c(bytes.subspan(start)) == crc32c_by_table(bytes.subspan(start)));
  }
}

TEST_CASE("decompressing fills the target exactly, or fails") {
  const std::vector<std::byte> plain(1000, std::byte{7});
  std::vector<std::byte> packed(100);
  uLongf length = packed.size();
  REQUIRE(compress(reinterpret_cast<Bytef*>(packed.data()), &length, reinterpret_cast<const Bytef*>(plain.data()),
                   plain.size()) == Z_OK);
  packed.resize(length);
  std::vector<std::byte> target(plain.size());
  decompress("gzip", packed, target);
  CHECK((target == plain));
  for (size_t size : {0, 999, 1001}) {
    target.resize(size);
    for (const char* codec : {"gzip", "snappy", "zstd"}) CHECK_THROWS_AS(decompress(codec, packed, target), Error);
  }
}

}  // namespace
}  // namespace headrace
