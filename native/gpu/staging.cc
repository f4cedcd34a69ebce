#include "gpu/staging.h"

#include <algorithm>
#include <cstring>

namespace headrace {
namespace {

// While the GPU fetches one wave, the next is staged.
constexpr size_t kWaveBytes = 4 << 20;

std::vector<Copy> split(std::span<const Copy> copies, size_t largest) {
  std::vector<Copy> pieces;
  for (const Copy& copy : copies) {
    for (size_t at = 0; at < copy.bytes; at += largest) {
      pieces.push_back({copy.to + at, copy.from + at, std::min(largest, copy.bytes - at)});
    }
  }
  return pieces;
}

}  // namespace

void copy_on_host(std::span<const Copy> copies, const CpuContext& cpu) {
  const std::vector<Copy> pieces = split(copies, 128 << 10);
  if (pieces.empty()) return;
  int64_t total = 0;
  for (const Copy& piece : pieces) total += static_cast<int64_t>(piece.bytes);
  const auto count = static_cast<int64_t>(pieces.size());
  cpu.for_ranges(count, 2 * total / count, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index)
      std::memcpy(pieces[index].to, pieces[index].from, pieces[index].bytes);
  });
}

void stage_and_upload(std::span<const Copy> copies, GpuContext& gpu) {
  const std::vector<Copy> pieces = split(copies, kWaveBytes);
  size_t room = 0;
  for (const Copy& piece : pieces) room += piece.bytes + 16;
  if (room == 0) return;
  std::byte* next = gpu.staging(room);

  std::vector<Copy> to_pinned, to_device;
  size_t wave = 0;
  for (const Copy& piece : pieces) {
    // With the destination's alignment, wide loads work, and neighbours there stay neighbours here.
    next += (reinterpret_cast<uintptr_t>(piece.to) - reinterpret_cast<uintptr_t>(next)) % 16;
    to_pinned.push_back({next, piece.from, piece.bytes});
    to_device.push_back({piece.to, next, piece.bytes});
    next += piece.bytes;
    if ((wave += piece.bytes) < kWaveBytes && &piece != &pieces.back()) continue;
    copy_on_host(to_pinned, gpu.cpu());
    gpu.copy(to_device);
    to_pinned.clear();
    to_device.clear();
    wave = 0;
  }
}

}  // namespace headrace
