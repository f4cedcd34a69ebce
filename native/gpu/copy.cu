#include <algorithm>

#include "gpu/check.h"
#include "gpu/copy.h"

namespace headrace {
namespace {

// From here up, a copy engine's start-up (a few microseconds) is repaid.
constexpr size_t kWorthAnEngine = 192 << 10;
constexpr size_t kBytesPerBlock = 16 << 10;

// Aligned words on both sides, since every load or store may cross PCIe.
__device__ void copy_piece(const Copy piece) {
  const auto from = reinterpret_cast<uintptr_t>(piece.from), to = reinterpret_cast<uintptr_t>(piece.to);
  const unsigned bytes = static_cast<unsigned>(piece.bytes);
  unsigned head, body;
  if ((from - to) % 16 == 0) {
    head = min(bytes, static_cast<unsigned>(-to % 16));
    body = (bytes - head) / 16 * 16;
    const auto* source = reinterpret_cast<const uint4*>(from + head);
    auto* target = reinterpret_cast<uint4*>(to + head);
#pragma unroll 4
    for (unsigned word = threadIdx.x; word < body / 16; word += 256) target[word] = __ldg(source + word);
  } else {
    // A word's margin at each end keeps the straddling loads inside the source.
    head = min(bytes, static_cast<unsigned>(-to % 4) + 4);
    body = bytes - head < 4 ? 0 : (bytes - head - 4) / 4 * 4;
    const unsigned skew = (from + head) % 4;
    const auto* source = reinterpret_cast<const uint32_t*>(from + head - skew);
    auto* target = reinterpret_cast<uint32_t*>(to + head);
#pragma unroll 4
    for (unsigned word = threadIdx.x; word < body / 4; word += 256) {
      target[word] = __funnelshift_r(__ldg(source + word), __ldg(source + word + 1), 8 * skew);
    }
  }
  if (threadIdx.x < head) piece.to[threadIdx.x] = piece.from[threadIdx.x];
  if (const unsigned at = head + body + threadIdx.x; at < bytes) piece.to[at] = piece.from[at];
}

__global__ void __launch_bounds__(256) copy_kernel(const Copy* __restrict__ pieces) { copy_piece(pieces[blockIdx.x]); }

__global__ void __launch_bounds__(256) copy_one_kernel(const Copy whole) {
  const size_t at = blockIdx.x * kBytesPerBlock;
  copy_piece({whole.to + at, whole.from + at, min(kBytesPerBlock, whole.bytes - at)});
}

std::vector<Copy> merge_neighbours(std::span<const Copy> copies) {
  std::vector<Copy> merged;
  for (const Copy& copy : copies) {
    if (copy.bytes == 0) continue;
    Copy* last = merged.empty() ? nullptr : &merged.back();
    if (last && last->to + last->bytes == copy.to && last->from + last->bytes == copy.from) {
      last->bytes += copy.bytes;
    } else {
      merged.push_back(copy);
    }
  }
  return merged;
}

}  // namespace

void queue_copies(GpuContext& gpu, std::span<const Copy> copies) {
  const std::vector<Copy> merged = merge_neighbours(copies);
  // Even a lone small copy is a kernel. A stream that waits for a copy engine loses its turn on a card that it shares
  // with a trainer, and each change of turns costs both.
  if (merged.size() == 1 && merged[0].bytes < kWorthAnEngine) {
    copy_one_kernel<<<static_cast<unsigned>(ceil_div(merged[0].bytes, kBytesPerBlock)), 256, 0, gpu.stream()>>>(
        merged[0]);
    return check_launch("copying");
  }
  std::vector<Copy> pieces;
  for (const Copy& copy : merged) {
    if (merged.size() == 1 || copy.bytes >= kWorthAnEngine) {
      check(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, gpu.stream()), "copying");
      continue;
    }
    for (size_t at = 0; at < copy.bytes; at += kBytesPerBlock) {
      pieces.push_back({copy.to + at, copy.from + at, std::min(kBytesPerBlock, copy.bytes - at)});
    }
  }
  if (pieces.empty()) return;
  // Each entry is read once, so the kernel takes the list from the host and no upload is needed.
  auto* list = reinterpret_cast<Copy*>(gpu.staging(pieces.size() * sizeof(Copy)));
  std::copy(pieces.begin(), pieces.end(), list);
  copy_kernel<<<static_cast<unsigned>(pieces.size()), 256, 0, gpu.stream()>>>(list);
  check_launch("copying");
}

}  // namespace headrace
