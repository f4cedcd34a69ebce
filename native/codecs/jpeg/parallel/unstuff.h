#pragma once

#include "codecs/jpeg/parallel/image.h"

namespace headrace::jpeg {

inline constexpr uint32_t kStripBytes = 16;

// One thread's bytes of the scan, with the byte before them and the byte after.
struct Strip {
  // Outside the scan it reads as zeros.
  HR_HD static uint8_t byte_at(const Image& image, int64_t at) {
    return at >= 0 && at < image.scan_bytes ? image.scan[at] : 0;
  }

  // Calls on_byte(value) and on_restart(number) in order. Returns the marker that ends the scan here, or 0.
  template <class OnByte, class OnRestart>
  HR_HD uint32_t read(OnByte&& on_byte, OnRestart&& on_restart) const {
    uint32_t ending = 0;
    HR_UNROLL_ON_GPU
    for (uint32_t index = 1; index <= kStripBytes; ++index) {
      const uint32_t byte = bytes[index], next = bytes[index + 1];
      if (ending || bytes[index - 1] == 0xff) continue;
      if (byte != 0xff || next == 0) {
        on_byte(static_cast<uint8_t>(byte));
      } else if ((next & 0xf8) == 0xd0) {
        on_restart(next & 7);
      } else {
        ending = next;
      }
    }
    return ending;
  }

  HR_HD ChunkTally tally() const {
    uint32_t kept = 0, restarts = 0;
    const uint32_t ending = read([&](uint8_t) { ++kept; }, [&](uint32_t) { ++restarts; });
    return {kept, static_cast<uint16_t>(restarts), ending != 0};
  }

  // Writes the kept bytes to `out` and notes the segments that end here. `kept` and `restarts` count all before it.
  HR_HD void unstuff(Image& image, uint32_t kept, uint32_t restarts, uint8_t* out) const {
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

  uint8_t bytes[kStripBytes + 2];
};

}  // namespace headrace::jpeg
