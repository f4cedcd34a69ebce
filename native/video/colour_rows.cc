#include "video/convert_cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/colour_rows.cc"
// The code below relies on vectors made of 128-bit blocks, as on x86 and NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::video::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void colour_row(const ColourTransform colour, const uint8_t* planes, int64_t count, uint8_t* to) {
  int64_t at = 0;
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  const hn::ScalableTag<int16_t> shorts;
  const hn::Repartition<int32_t, decltype(shorts)> wide;
  const hn::Rebind<uint8_t, decltype(shorts)> bytes;
  const auto weigh = [&](auto pairs, int32_t first, int32_t second) HWY_ATTR {
    const auto factors = hn::BitCast(shorts, hn::Set(wide, second << 16 | (first & 0xffff)));
    auto rest = hn::Zero(wide);
    const auto products = hn::ReorderWidenMulAccumulate(wide, pairs, factors, hn::Zero(wide), rest);
    return hn::RearrangeToOddPlusEven(products, rest);
  };
  for (const auto lanes = static_cast<int64_t>(hn::Lanes(shorts)); at + lanes <= count; at += lanes) {
    const auto y = hn::PromoteTo(shorts, hn::LoadU(bytes, planes + at));
    const auto u = hn::PromoteTo(shorts, hn::LoadU(bytes, planes + count + at));
    const auto v = hn::PromoteTo(shorts, hn::LoadU(bytes, planes + 2 * count + at));
    // Blue's weight for U does not fit 16 bits, so each of two pairs has half of it.
    const auto channel = [&](const int32_t* row) HWY_ATTR {
      const auto mix = [&](auto yu, auto uv) HWY_ATTR {
        const auto sum = hn::Add(weigh(yu, row[0], row[1] / 2), weigh(uv, row[1] - row[1] / 2, row[2]));
        return hn::ShiftRight<ColourTransform::kBits>(hn::Add(sum, hn::Set(wide, row[3])));
      };
      const auto low = mix(hn::InterleaveLower(shorts, y, u), hn::InterleaveLower(shorts, u, v));
      const auto high = mix(hn::InterleaveUpper(shorts, y, u), hn::InterleaveUpper(shorts, u, v));
      return hn::DemoteTo(bytes, hn::ReorderDemote2To(shorts, low, high));
    };
    hn::StoreInterleaved3(channel(colour.rows[0]), channel(colour.rows[1]), channel(colour.rows[2]), bytes,
                          to + 3 * at);
  }
#endif
  for (; at < count; ++at) {
    for (int channel = 0; channel < 3; ++channel)
      to[3 * at + channel] = colour.channel(channel, planes[at], planes[count + at], planes[2 * count + at]);
  }
}

}  // namespace headrace::video::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::video {

HWY_EXPORT(colour_row);

void convert_row(const ColourTransform& colour, const uint8_t* planes, int64_t count, uint8_t* to) {
  HWY_DYNAMIC_DISPATCH(colour_row)(colour, planes, count, to);
}

}  // namespace headrace::video
#endif
