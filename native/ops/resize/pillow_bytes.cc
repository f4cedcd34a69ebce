#include <cstring>

#include "ops/resize/pillow.h"
#include "ops/resize/pillow_filter.h"

#ifndef HEADRACE_SPLIT_WEIGHTS
#define HEADRACE_SPLIT_WEIGHTS
namespace headrace {

// Each position's window along one axis. Vectors multiply 16-bit numbers, so a weight is split into a high and a low
// part. For each pair of taps, both high parts come first. PyTorch's weights fit the high part, which halves the work.
class SplitWeights {
 public:
  static constexpr int kLowBits = 11;

  SplitWeights(const ResampleTask& task, int axis, const CpuContext& cpu)
      : taps(task.axes[axis].taps),
        pairs(ceil_div(taps, 2)),
        positions(task.count[axis]),
        low_bits(task.axes[axis].like_torch ? kPillowBits - task.axes[axis].torch_bits : kLowBits),
        is_split(!task.axes[axis].like_torch),
        memory_(cpu.scratch(int64_t{positions} * (1 + 2 * pairs) * sizeof(int32_t))) {
    for (int32_t index = 0; index < positions; ++index) {
      firsts()[index] = task.first(axis, index);
      weigh_like_pillow(task.axes[axis], task.begin[axis] + index, 2 * pairs, [&](int32_t tap, double weight) {
        const int32_t fixed = pillow_fixed(task.axes[axis], weight);
        parts(index)[place(tap)] = static_cast<int16_t>(fixed >> low_bits);
        parts(index)[place(tap) + 2] = static_cast<int16_t>(fixed & ((1 << low_bits) - 1));
      });
    }
  }

  int32_t* firsts() const { return memory_.as<int32_t>(); }
  int16_t* parts(int64_t index) const { return memory_.as<int16_t>() + 2 * positions + index * 4 * pairs; }

  // The scalar version of either pass: one element, from inputs `stride` apart.
  uint8_t blend(int32_t index, const uint8_t* window, int64_t stride) const {
    int32_t sum = kPillowHalf;
    for (int32_t tap = 0; tap < taps; ++tap) {
      const int16_t* high = parts(index) + place(tap);
      sum += (high[0] * (1 << low_bits) + high[2]) * window[tap * stride];
    }
    return pillow_byte(sum);
  }

  const int32_t taps;
  const int32_t pairs;
  const int32_t positions;
  const int32_t low_bits;
  const bool is_split;

 private:
  static int32_t place(int32_t tap) { return 2 * tap - tap % 2; }

  const Buffer memory_;
};

// The most that a vector reads past a window's end, and writes past a row's.
inline constexpr int kPillowSlack = 16;

}  // namespace headrace
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/pillow_bytes.cc"
// The code below takes one or two 128-bit blocks at a time, so wider x86 targets would add nothing.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3 | HWY_AVX3 | HWY_AVX3_DL)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

int64_t pillow_across(const SplitWeights&, const uint8_t*, int64_t, int32_t, int64_t, uint8_t*, int64_t) { return 0; }
int64_t pillow_down(const SplitWeights&, int32_t, const uint8_t*, int64_t, int64_t, uint8_t*) { return 0; }

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kBlocks = HWY_TARGET == HWY_AVX2 ? 2 : 1;
using Bytes = hn::FixedTag<uint8_t, 16 * kBlocks>;
using Shorts = hn::Repartition<int16_t, Bytes>;
using Wide = hn::Repartition<int32_t, Bytes>;
using HalfBytes = hn::Half<Bytes>;

struct SplitSum {
  hn::Vec<Wide> high, low;

  static HWY_INLINE SplitSum start(int /*low_bits*/) { return {hn::Zero(Wide()), hn::Set(Wide(), kPillowHalf)}; }

  static HWY_INLINE hn::Vec<Wide> products(hn::Vec<Shorts> pairs, const int16_t* factors) {
    int32_t word;
    std::memcpy(&word, factors, sizeof word);
    auto odd = hn::Zero(Wide());
    const auto even = hn::ReorderWidenMulAccumulate(Wide(), pairs, hn::BitCast(Shorts(), hn::Set(Wide(), word)),
                                                    hn::Zero(Wide()), odd);
    return hn::RearrangeToOddPlusEven(even, odd);
  }

  // Neighbouring lanes hold one element's values at a pair of taps.
  HWY_INLINE void add(hn::Vec<Shorts> pairs, const int16_t* parts) {
    high = hn::Add(high, products(pairs, parts));
    low = hn::Add(low, products(pairs, parts + 2));
  }

  HWY_INLINE hn::Vec<Wide> whole() const {
    return hn::ShiftRight<kPillowBits>(hn::Add(hn::ShiftLeft<SplitWeights::kLowBits>(high), low));
  }
};

// For weights that have no low part.
struct ShortSum {
  hn::Vec<Wide> sum;
  int bits;

  static HWY_INLINE ShortSum start(int low_bits) {
    return {hn::Set(Wide(), kPillowHalf >> low_bits), kPillowBits - low_bits};
  }
  HWY_INLINE void add(hn::Vec<Shorts> pairs, const int16_t* parts) {
    sum = hn::Add(sum, SplitSum::products(pairs, parts));
  }
  HWY_INLINE hn::Vec<Wide> whole() const { return hn::ShiftRightSame(sum, bits); }
};

// Block by block, four bytes of `first` and then four of `second`.
template <class Sum>
HWY_INLINE hn::Vec<HalfBytes> bytes_of(const Sum& first, const Sum& second) {
  return hn::DemoteTo(HalfBytes(), hn::ReorderDemote2To(Shorts(), first.whole(), second.whole()));
}

HWY_INLINE hn::Vec<Bytes> load_blocks(const uint8_t* first, [[maybe_unused]] int64_t apart) {
#if HWY_TARGET == HWY_AVX2
  return hn::Combine(Bytes(), hn::LoadU(HalfBytes(), first + apart), hn::LoadU(HalfBytes(), first));
#else
  return hn::LoadU(Bytes(), first);
#endif
}

// Block by block, eight bytes of `left` and then eight of `right`.
HWY_INLINE void store_blocks(hn::Vec<HalfBytes> left, hn::Vec<HalfBytes> right, uint8_t* target) {
#if HWY_TARGET == HWY_AVX2
  hn::StoreU(hn::ConcatLowerLower(HalfBytes(), right, left), HalfBytes(), target);
  hn::StoreU(hn::ConcatUpperUpper(HalfBytes(), right, left), HalfBytes(), target + 16);
#else
  hn::StoreU(hn::Combine(Bytes(), right, left), Bytes(), target);
#endif
}

// Spreads pixels `first` and `first + 1` of a block into pairs of 16-bit lanes, a pair for each channel.
HWY_INLINE hn::Vec<Bytes> pairing(int32_t channels, int32_t first) {
  alignas(16) uint8_t picks[16];
  for (int32_t at = 0; at < 16; ++at) {
    picks[at] = at % 2 ? 0x80 : static_cast<uint8_t>((first + at / 2 % 2) * channels + at / 4);
  }
  return hn::LoadDup128(Bytes(), picks);
}

// Closes the gaps between the two pixels, of four bytes each, that each half of a block holds.
HWY_INLINE hn::Vec<HalfBytes> packing(int32_t channels) {
  alignas(16) uint8_t picks[16];
  for (int32_t at = 0; at < 16; ++at) {
    const int32_t within = at % 8 % (2 * channels);
    picks[at] = static_cast<uint8_t>(at / 8 * 8 + within / channels * 4 + within % channels);
  }
  return hn::Load(HalfBytes(), picks);
}

// A block holds a window of one row. Several rows share each weight, and two pixels each store. It returns how many
// rows it did.
template <class Sum>
int64_t blend_across(const SplitWeights& table, const uint8_t* source, int64_t stride, int32_t channels, int64_t rows,
                     uint8_t* target, int64_t pitch) {
  const auto near = pairing(channels, 0), far = pairing(channels, 2);
  const auto packed = packing(channels);
  const int32_t pairs = table.pairs, positions = table.positions;
  const int32_t* firsts = table.firsts();
  const int16_t* const all_parts = table.parts(0);
  const Sum nothing = Sum::start(table.low_bits);
  const auto add = [](Sum& sum, hn::Vec<Bytes> window, hn::Vec<Bytes> picks, const int16_t* parts)
                       HWY_ATTR { sum.add(hn::BitCast(Shorts(), hn::TableLookupBytesOr0(window, picks)), parts); };
  const auto store = [&](const Sum& left, const Sum& right, uint8_t* out) HWY_ATTR {
    uint8_t pixels[8 * kBlocks];
    hn::StoreU(hn::TableLookupBytes(bytes_of(left, right), packed), HalfBytes(), pixels);
    for (int block = 0; block < kBlocks; ++block) std::memcpy(out + 2 * block * pitch, pixels + 8 * block, 8);
  };
  int64_t row = 0;
  for (; row + 2 * kBlocks <= rows; row += 2 * kBlocks) {
    const uint8_t* line = source + row * stride;
    uint8_t* out = target + row * pitch;
    for (int64_t pixel = 0; pixel < positions; pixel += 2, out += 2 * channels) {
      const int64_t next = std::min<int64_t>(pixel + 1, positions - 1);
      const uint8_t *left = line + int64_t{firsts[pixel]} * channels, *right = line + int64_t{firsts[next]} * channels;
      const int16_t *left_parts = all_parts + pixel * 4 * pairs, *right_parts = all_parts + next * 4 * pairs;
      Sum even_left = nothing, odd_left = nothing, even_right = nothing, odd_right = nothing;
      for (int32_t rest = pairs;; rest -= 2) {
        const auto upper_left = load_blocks(left, 2 * stride), lower_left = load_blocks(left + stride, 2 * stride);
        const auto upper_right = load_blocks(right, 2 * stride), lower_right = load_blocks(right + stride, 2 * stride);
        const auto add_pair = [&](hn::Vec<Bytes> picks) HWY_ATTR {
          add(even_left, upper_left, picks, left_parts), add(odd_left, lower_left, picks, left_parts);
          add(even_right, upper_right, picks, right_parts), add(odd_right, lower_right, picks, right_parts);
          left_parts += 4, right_parts += 4;
        };
        add_pair(near);
        if (rest == 1) break;
        add_pair(far);
        if (rest == 2) break;
        left += 4 * channels, right += 4 * channels;
      }
      store(even_left, even_right, out);
      store(odd_left, odd_right, out + pitch);
    }
  }
  return row;
}

// Output row `index`. It returns how many elements it did.
template <class Sum>
int64_t blend_down(const SplitWeights& table, int32_t index, const uint8_t* window, int64_t pitch, int64_t length,
                   uint8_t* target) {
  constexpr int64_t kLanes = 16 * kBlocks;
  if (length < kLanes) return 0;
  const int32_t taps = table.taps;
  const int16_t* parts = table.parts(index);
  const Sum nothing = Sum::start(table.low_bits);
  const auto zero = hn::Zero(Bytes());
  for (int64_t next = 0; next < length; next += kLanes) {
    const int64_t at = std::min(next, length - kLanes);
    // Each has a quarter of every block.
    Sum first = nothing, second = nothing, third = nothing, fourth = nothing;
    for (int32_t tap = 0; tap < taps; tap += 2) {
      const auto upper = hn::LoadU(Bytes(), window + tap * pitch + at);
      const auto lower = hn::LoadU(Bytes(), window + std::min(tap + 1, taps - 1) * pitch + at);
      const auto left = hn::InterleaveLower(Bytes(), upper, lower), right = hn::InterleaveUpper(Bytes(), upper, lower);
      first.add(hn::BitCast(Shorts(), hn::InterleaveLower(Bytes(), left, zero)), parts + 2 * tap);
      second.add(hn::BitCast(Shorts(), hn::InterleaveUpper(Bytes(), left, zero)), parts + 2 * tap);
      third.add(hn::BitCast(Shorts(), hn::InterleaveLower(Bytes(), right, zero)), parts + 2 * tap);
      fourth.add(hn::BitCast(Shorts(), hn::InterleaveUpper(Bytes(), right, zero)), parts + 2 * tap);
    }
    store_blocks(bytes_of(first, second), bytes_of(third, fourth), target + at);
  }
  return length;
}

int64_t pillow_across(const SplitWeights& table, const uint8_t* source, int64_t stride, int32_t channels, int64_t rows,
                      uint8_t* target, int64_t pitch) {
  const auto blend = table.is_split ? blend_across<SplitSum> : blend_across<ShortSum>;
  return blend(table, source, stride, channels, rows, target, pitch);
}

int64_t pillow_down(const SplitWeights& table, int32_t index, const uint8_t* window, int64_t pitch, int64_t length,
                    uint8_t* target) {
  return (table.is_split ? blend_down<SplitSum> : blend_down<ShortSum>)(table, index, window, pitch, length, target);
}

#endif

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {

HWY_EXPORT(pillow_across);
HWY_EXPORT(pillow_down);

void resample_pillow_bytes(const ResampleTask& task, CpuContext& cpu) {
  const SplitWeights down(task, 1, cpu), across(task, 2, cpu);
  const int32_t channels = task.channels;
  const int64_t rows = task.source_count[1], stride = task.stride[1];
  const int64_t length = task.target_row_length(), pitch = length + kPillowSlack;
  // Vectors read on into the following rows, which the last ones lack.
  const int64_t followed = rows - ceil_div<int64_t>(kPillowSlack, stride);
  const Buffer scratch = cpu.scratch(rows * pitch);
  uint8_t* between = scratch.as<uint8_t>();

  for (int64_t plane = 0; plane < task.planes.count(); ++plane) {
    const auto* source = reinterpret_cast<const uint8_t*>(task.source) + task.planes.of(plane);
    // Threads share out groups of four rows, so that only the last leaves any to the scalar loop.
    cpu.for_ranges(ceil_div<int64_t>(rows, 4), 4 * length * across.taps, [&](int64_t first, int64_t last) {
      int64_t row = 4 * first;
      const int64_t end = std::min(rows, 4 * last);
      row += HWY_DYNAMIC_DISPATCH(pillow_across)(across, source + row * stride, stride, channels,
                                                 std::min(end, followed) - row, between + row * pitch, pitch);
      for (; row < end; ++row) {
        for (int32_t pixel = 0; pixel < across.positions; ++pixel) {
          const uint8_t* window = source + row * stride + int64_t{across.firsts()[pixel]} * channels;
          uint8_t* target = between + row * pitch + int64_t{pixel} * channels;
          for (int32_t at = 0; at < channels; ++at) target[at] = across.blend(pixel, window + at, channels);
        }
      }
    });
    cpu.for_ranges(down.positions, length * down.taps, [&](int64_t first, int64_t last) {
      for (auto row = static_cast<int32_t>(first); row < last; ++row) {
        const uint8_t* window = between + down.firsts()[row] * pitch;
        uint8_t* target = reinterpret_cast<uint8_t*>(task.target) + (plane * down.positions + row) * length;
        int64_t at = HWY_DYNAMIC_DISPATCH(pillow_down)(down, row, window, pitch, length, target);
        for (; at < length; ++at) target[at] = down.blend(row, window + at, pitch);
      }
    });
  }
}

}  // namespace headrace
#endif
