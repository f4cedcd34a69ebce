#include "ops/remap/planes.h"

namespace headrace {
namespace {

using Axis = WalkAxis<int64_t>;
using RowKernel = void (*)(const std::byte* in, std::byte* out, int64_t between_planes, int64_t pixels);

// The pixels in a unit of work for a thread.
constexpr int64_t kPiece = 16384;

template <int kChannels>
HR_VECTOR_CLONES void split_row(const std::byte* in, std::byte* out, int64_t between_planes, int64_t pixels) {
#pragma GCC ivdep
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < kChannels; ++channel)
      out[channel * between_planes + pixel] = in[pixel * kChannels + channel];
  }
}

template <int kChannels>
HR_VECTOR_CLONES void merge_row(const std::byte* in, std::byte* out, int64_t between_planes, int64_t pixels) {
#pragma GCC ivdep
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < kChannels; ++channel)
      out[pixel * kChannels + channel] = in[channel * between_planes + pixel];
  }
}

// Runs the kernel along axis `row`, at every position of the axes other than it and `channel`.
void for_each_row(const Walk& walk, const Axis& row, const Axis& channel, RowKernel kernel, int64_t between_planes,
                  const CpuContext& cpu) {
  const int64_t pieces = ceil_div(row.extent, kPiece);
  std::vector<Axis> loops = {{pieces, 0, pieces, row.in_stride * kPiece, row.out_stride * kPiece, 0}};
  int64_t count = pieces;
  for (auto axis = walk.axes.rbegin(); axis != walk.axes.rend(); ++axis) {
    if (&*axis != &row && &*axis != &channel) count *= loops.emplace_back(*axis).extent;
  }
  cpu.for_ranges(count, 2 * channel.extent * std::min(row.extent, kPiece), [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      int64_t in = 0, out = 0, rest = index;
      for (const Axis& loop : loops) {
        in += rest % loop.extent * loop.in_stride;
        out += rest % loop.extent * loop.out_stride;
        rest /= loop.extent;
      }
      kernel(walk.in + in, walk.out + out, between_planes, std::min(kPiece, row.extent - index % pieces * kPiece));
    }
  });
}

}  // namespace

bool transpose_pixels(const Walk& walk, const CpuContext& cpu) {
  if (walk.change != ValueChange::kNone || size_of(walk.out_dtype) != 1) return false;
  if (std::ranges::any_of(walk.axes, &Axis::pads)) return false;
  const Axis& inner = walk.axes.back();
  for (const Axis& outer : std::span(walk.axes).first(walk.axes.size() - 1)) {
    if (outer.in_stride != 1) continue;
    if (inner.in_stride == outer.extent && (outer.extent == 3 || outer.extent == 4)) {
      for_each_row(walk, inner, outer, outer.extent == 3 ? split_row<3> : split_row<4>, outer.out_stride, cpu);
      return true;
    }
    if (outer.out_stride == inner.extent && (inner.extent == 3 || inner.extent == 4)) {
      for_each_row(walk, outer, inner, inner.extent == 3 ? merge_row<3> : merge_row<4>, inner.in_stride, cpu);
      return true;
    }
  }
  return false;
}

}  // namespace headrace
