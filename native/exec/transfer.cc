#include "exec/transfer.h"

#include <cstring>

namespace headrace {
namespace {

constexpr int64_t kShortestRun = 512;
// While the GPU fetches one wave, the next is staged.
constexpr size_t kWaveBytes = 4 << 20;

// The outermost axis that `box` spans contiguously within `extent`.
int run_axis(const Shape& box, const Shape& extent) {
  int axis = box.rank() - 1;
  while (axis > 0 && box[axis] == extent[axis]) --axis;
  return axis;
}

void list_runs(const Tensor& from, const Tensor& to, const Box& box, std::vector<Copy>& copies) {
  if (box.empty()) return;
  const int element = size_of(from.dtype);
  const int axis = std::max({0, run_axis(box.extent, from.held.extent), run_axis(box.extent, to.held.extent)});
  const auto bytes = static_cast<size_t>(box.extent.volume(axis, from.rank()) * element);
  Shape at = box.origin;
  for (int64_t run = box.extent.volume(0, axis); run > 0; --run) {
    copies.push_back({to.data + to.offset_of(at) * element, from.data + from.offset_of(at) * element, bytes});
    for (int outer = axis - 1; outer >= 0 && ++at[outer] == box.end(outer); --outer) at[outer] = box.origin[outer];
  }
}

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

Box widen_for_transfer(const TensorType& tensor, Box box) {
  if (box.empty()) return box;
  for (int axis = tensor.shape.rank() - 1; axis > 0; --axis) {
    if (box.extent.volume(axis, tensor.shape.rank()) * size_of(tensor.dtype) >= kShortestRun) break;
    box.set_range(axis, 0, tensor.shape[axis]);
  }
  return box;
}

void list_copies(const Tensor& from, const Tensor& to, const std::optional<Slices>& slices, std::vector<Copy>& copies) {
  if (!slices || to.held.extent.volume(slices->axis + 1, to.rank()) * size_of(to.dtype) < kShortestRun) {
    return list_runs(from, to, to.held, copies);
  }
  Box box = to.held;
  for (const auto& [first, last] : slices->ranges) {
    box.set_range(slices->axis, first, last);
    list_runs(from, to, box, copies);
  }
}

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
