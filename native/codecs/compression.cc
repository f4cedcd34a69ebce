#include "codecs/compression.h"

#include <snappy-c.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <climits>
#include <memory>

#include "core/error.h"

namespace headrace {
namespace {

bool from_snappy(std::span<const std::byte> from, std::span<std::byte> to) {
  size_t length = to.size();
  return snappy_uncompress(reinterpret_cast<const char*>(from.data()), from.size(), reinterpret_cast<char*>(to.data()),
                           &length) == SNAPPY_OK &&
         length == to.size();
}

bool from_zstd(std::span<const std::byte> from, std::span<std::byte> to) {
  return ZSTD_decompress(to.data(), to.size(), from.data(), from.size()) == to.size();
}

bool from_gzip(std::span<const std::byte> from, std::span<std::byte> to) {
  constexpr int kGzipOrZlibHeader = MAX_WBITS + 32;
  if (from.size() > UINT_MAX || to.size() > UINT_MAX) return false;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOrZlibHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, inflateEnd);
  Bytef nowhere = 0;
  stream.next_in = reinterpret_cast<const Bytef*>(from.data());
  stream.avail_in = static_cast<uInt>(from.size());
  stream.next_out = to.empty() ? &nowhere : reinterpret_cast<Bytef*>(to.data());
  stream.avail_out = static_cast<uInt>(to.size());
  // Gzip data may be several members, one after another.
  while (inflate(&stream, Z_FINISH) == Z_STREAM_END) {
    if (stream.avail_out == 0) return true;
    inflateReset(&stream);
  }
  return false;
}

}  // namespace

void decompress(std::string_view codec, std::span<const std::byte> from, std::span<std::byte> to) {
  const auto decoder = codec == "snappy" ? from_snappy : codec == "zstd" ? from_zstd : from_gzip;
  if (!decoder(from, to)) fail(code::kCorruptFile, "the ", codec, " data does not give its ", to.size(), " bytes");
}

}  // namespace headrace
