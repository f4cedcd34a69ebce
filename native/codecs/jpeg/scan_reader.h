#pragma once

#include "codecs/jpeg/mcu_reader.h"
#include "codecs/jpeg/parallel/image.h"

namespace headrace::jpeg {

// Reads a plain scan's coefficients an MCU at a time, on one CPU thread. Half of libjpeg-turbo's time goes to this
// step; unstuffing first and taking up to two symbols with one table load make it over twice as fast.
class ScanReader final : public McuReader {
 public:
  ScanReader(const Image& image, const CpuContext& cpu);

  bool read_mcu(Block* const* blocks) override;

  // The bits of a symbol that `shortcuts_` goes by.
  static constexpr int kShortcutBits = 10;

  // What a window of that many bits holds: an AC symbol, and the next if it lies wholly within the window too.
  struct Pair {
    // The first value is the stream's top 64 bits, shifted down by this, plus `bias`.
    uint8_t shift;
    // Of both symbols.
    uint8_t bits;
    // How far along the zigzag the first value and the second lie, and where the block goes on: past its end if it has
    // ended. Without a second value, `reach` is `step`.
    uint8_t step, reach, advance;
    int8_t second;
    int16_t bias;
  };

 private:
  bool start_segment();

  const Image& image_;
  uint16_t shortcuts_[kCodes][1 << kShortcutBits];
  Pair pairs_[kCodes - 2][1 << kShortcutBits];
  Bytes rest_;
  // The current segment, unstuffed.
  const Buffer stream_;
  size_t stream_bits_ = 0;
  size_t position_ = 0;
  uint32_t segments_started_ = 0;
  uint32_t mcus_left_ = 0;
  int16_t predictions_[3] = {};
};

}  // namespace headrace::jpeg
