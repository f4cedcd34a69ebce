#pragma once

#include "codecs/jpeg/parallel/image.h"

namespace headrace::jpeg {

inline constexpr uint32_t kStripBytes = 16;

HR_HD uint32_t bits_set(uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

// One thread's bytes of the scan, with the byte before them and the byte after.
struct Strip {
  // Outside the scan it reads as zeros. `first` is a multiple of kStripBytes.
  HR_HD Strip(const Image& image, uint32_t first) {
    const auto byte_at = [&](uint32_t at) -> uint32_t { return at < image.scan_bytes ? image.scan[at] : 0; };
    after = byte_at(first + kStripBytes);
    // The scan has any alignment, so its bytes come from the words that hold them, if those lie within it.
    if (first > 0 && first + kStripBytes + 4 <= image.scan_bytes) {
      const uint32_t skew = reinterpret_cast<uintptr_t>(image.scan) % 4;
      const auto* holding = reinterpret_cast<const uint32_t*>(image.scan + first - skew);
      HR_UNROLL_ON_GPU
      for (int at = 0; at < 4; ++at)
        words[at] = static_cast<uint32_t>((uint64_t{holding[at + 1]} << 32 | holding[at]) >> 8 * skew);
    } else {
      HR_UNROLL_ON_GPU
      for (uint32_t at = 0; at < kStripBytes; ++at) words[at / 4] |= byte_at(first + at) << at % 4 * 8;
    }
    uint32_t ones = 0, zeros = uint32_t{after == 0} << kStripBytes;
    HR_UNROLL_ON_GPU
    for (int at = 0; at < 4; ++at) ones |= full_bytes(words[at]) << 4 * at, zeros |= full_bytes(~words[at]) << 4 * at;
    dropped = (ones << 1 | (byte_at(first - 1) == 0xff)) & 0xffff;
    has_marker = (ones & ~dropped & ~(zeros >> 1)) != 0;
  }

  // A bit for each of the word's bytes that is 0xff.
  HR_HD static uint32_t full_bytes(uint32_t word) {
    return (((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080) * 0x00204081 >> 28;
  }

  HR_HD uint32_t byte(uint32_t at) const { return at < kStripBytes ? words[at / 4] >> at % 4 * 8 & 255 : after; }

  // Calls on_byte(value) and on_restart(number) in order. Returns the marker that ends the scan here, or 0.
  template <class OnByte, class OnRestart>
  HR_HD uint32_t read(OnByte&& on_byte, OnRestart&& on_restart) const {
    uint32_t ending = 0;
    HR_UNROLL_ON_GPU
    for (uint32_t at = 0; at < kStripBytes; ++at) {
      const uint32_t next = byte(at + 1);
      if (ending || dropped >> at & 1) continue;
      if (byte(at) != 0xff || next == 0) {
        on_byte(static_cast<uint8_t>(byte(at)));
      } else if ((next & 0xf8) == 0xd0) {
        on_restart(next & 7);
      } else {
        ending = next;
      }
    }
    return ending;
  }

  HR_HD ChunkTally tally() const {
    if (!has_marker) return {kStripBytes - bits_set(dropped), 0, 0};
    uint32_t kept = 0, restarts = 0;
    const uint32_t ending = read([&](uint8_t) { ++kept; }, [&](uint32_t) { ++restarts; });
    return {kept, static_cast<uint16_t>(restarts), ending != 0};
  }

  // Writes the kept bytes to `out` and notes the segments that end here. `kept` and `restarts` count all before it.
  HR_HD void unstuff(Image& image, uint32_t kept, uint32_t restarts, uint8_t* out) const {
    if (!has_marker) {
      HR_UNROLL_ON_GPU
      for (uint32_t at = 0; at < kStripBytes; ++at) {
        if (!(dropped >> at & 1)) *out++ = static_cast<uint8_t>(byte(at));
      }
      return;
    }
    constexpr uint32_t kEndOfImage = 0xd9;
    const auto on_byte = [&](uint8_t byte) { *out++ = byte, ++kept; };
    const auto on_restart = [&](uint32_t number) {
      if (number != restarts % 8) image.doubtful = 1;
      if (restarts < image.segments) image.segment_ends[restarts] = kept * 8;
      ++restarts;
    };
    if (read(on_byte, on_restart) != kEndOfImage || restarts + 1 != image.segments) return;
    image.segment_ends[restarts] = kept * 8;
    // One more than the stream fills, so that some piece always meets its end.
    image.pieces = kept * 8 / kPieceBits + 1;
  }

  uint32_t words[kStripBytes / 4] = {};
  uint32_t after;
  // A bit for each byte that follows 0xff.
  uint32_t dropped;
  bool has_marker;
};

}  // namespace headrace::jpeg
