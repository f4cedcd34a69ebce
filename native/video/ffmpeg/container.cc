#include "video/ffmpeg/container.h"

#include <algorithm>
#include <array>
#include <bit>

namespace headrace::video::ffmpeg {
namespace {

constexpr std::array<std::string_view, 11> kFirstBoxes = {"ftyp", "moov", "mdat", "free", "wide", "skip",
                                                          "pnot", "styp", "moof", "sidx", "uuid"};
// Plain, with a timestamp as on Blu-ray, and with error correction.
constexpr std::array<size_t, 3> kTransportPacketBytes = {188, 192, 204};
constexpr size_t kTransportPacketsToCheck = 5;

// It may have been cut at any byte.
bool is_transport_stream(std::string_view head) {
  for (size_t period : kTransportPacketBytes) {
    for (size_t first = 0; first < period; ++first) {
      size_t found = 0;
      while (found < kTransportPacketsToCheck && first + found * period < head.size() &&
             head[first + found * period] == 'G')
        ++found;
      if (found == kTransportPacketsToCheck) return true;
    }
  }
  return false;
}

// Where the content of the EBML element at `offset` ends, or 0 if it does not say. Its ID has four bytes.
int64_t element_end(SourceReader& reader, int64_t offset) {
  std::array<uint8_t, 8> size{};
  reader.read(offset + 4, std::as_writable_bytes(std::span(size)));
  if (size[0] == 0) return 0;
  const int length = std::countl_zero(size[0]) + 1;
  const uint64_t unknown = (uint64_t{1} << 7 * length) - 1;
  uint64_t bytes = 0;
  for (int at = 0; at < length; ++at) bytes = (bytes << 8 | size[at]) & unknown;
  return bytes == unknown ? 0 : offset + 4 + length + static_cast<int64_t>(bytes);
}

}  // namespace

const char* container_of(SourceReader& reader) {
  // What a short file lacks stays zero.
  std::array<char, 1280> bytes{};
  reader.read(0, std::as_writable_bytes(std::span(bytes)));
  const std::string_view head(bytes.data(), bytes.size());
  if (std::ranges::count(kFirstBoxes, head.substr(4, 4)) > 0) return "mov";
  if (head.starts_with("\x1a\x45\xdf\xa3")) return "matroska";
  if (head.starts_with("RIFF") && head.substr(8, 3) == "AVI") return "avi";
  return is_transport_stream(head) ? "mpegts" : nullptr;
}

// A header is followed by one segment, which holds the rest.
int64_t declared_matroska_size(SourceReader& reader) { return element_end(reader, element_end(reader, 0)); }

}  // namespace headrace::video::ffmpeg
