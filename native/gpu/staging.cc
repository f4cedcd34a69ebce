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

size_t FileUploads::add(std::span<const std::byte> file, bool pinned) {
  constexpr uintptr_t kPageBytes = 4096;
  const auto start = reinterpret_cast<uintptr_t>(file.data());
  const uintptr_t end = runs_.empty() ? 0 : reinterpret_cast<uintptr_t>(runs_.back().from) + runs_.back().bytes;
  // Within one page, the bytes between two files are pinned together with them.
  const bool joins =
      pinned && end > 0 && runs_.back().pinned && start >= end && start / kPageBytes == (end - 1) / kPageBytes;
  const size_t offset = bytes_ + (joins ? start - end : (start - bytes_) % 16);
  if (!joins) runs_.push_back({file.data(), offset, 0, pinned});
  bytes_ = offset + file.size();
  runs_.back().bytes = bytes_ - runs_.back().offset;
  return offset;
}

void FileUploads::queue(std::byte* block, GpuContext& gpu) const {
  std::vector<Copy> pinned, pageable;
  for (const Run& run : runs_) (run.pinned ? pinned : pageable).push_back({block + run.offset, run.from, run.bytes});
  gpu.copy(pinned);
  stage_and_upload(pageable, gpu);
}

}  // namespace headrace
