#include "video/frame_table.h"

#include <algorithm>
#include <cstring>

namespace headrace::video {
namespace {

struct Trailer {
  StreamInfo info;
  size_t packets;
  size_t frames;
};

template <class T>
std::byte* put(const std::vector<T>& items, std::byte* to) {
  return std::ranges::copy(std::as_bytes(std::span(items)), to).out;
}

template <class T>
const std::byte* take(const std::byte* from, size_t count, std::vector<T>& items) {
  items.resize(count);
  std::copy_n(from, count * sizeof(T), reinterpret_cast<std::byte*>(items.data()));
  return from + count * sizeof(T);
}

}  // namespace

size_t FrameTable::packed_size() const {
  return frames.size() * (sizeof(double) + sizeof(FrameInfo)) + packets.size() * sizeof(PacketInfo) + sizeof(Trailer);
}

void FrameTable::pack(std::byte* to) const {
  const Trailer trailer{info, packets.size(), frames.size()};
  std::memcpy(put(packets, put(frames, put(seconds, to))), &trailer, sizeof trailer);
}

FrameTable FrameTable::unpack(std::span<const std::byte> packed) {
  Trailer trailer;
  std::memcpy(&trailer, packed.last(sizeof trailer).data(), sizeof trailer);
  FrameTable table;
  table.info = trailer.info;
  take(take(take(packed.data(), trailer.frames, table.seconds), trailer.frames, table.frames), trailer.packets,
       table.packets);
  return table;
}

}  // namespace headrace::video
