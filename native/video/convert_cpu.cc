#include "video/convert_cpu.h"

#include <algorithm>

#include "core/activity.h"
#include "core/resampling/fixed_rows.h"

namespace headrace::video {
namespace {

constexpr uint8_t kNoColour = 128;

HR_VECTOR_CLONES void narrow_row(const uint16_t* from, int32_t count, int extra_bits, uint8_t* __restrict to) {
  for (int32_t at = 0; at < count; ++at) to[at] = narrow(from[at], extra_bits);
}

}  // namespace

CpuConverter::CpuConverter(const Conversion& conversion, const PictureFormat& of, const Source& source)
    : format(of),
      conversion_(conversion),
      down_{PlaneAxis(conversion, 0, of.height, 0), PlaneAxis(conversion, 0, of.height, of.halvings[0])},
      across_{PlaneAxis(conversion, 1, of.width, 0), PlaneAxis(conversion, 1, of.width, of.halvings[1])},
      blended_(source.pool->allocate((of.width + kRowSlack) * sizeof(int16_t), source.account)),
      rows_(source.pool->allocate(size_t{6} * conversion.extents[1], source.account)) {
  if (of.bits > 8) narrowed_ = source.pool->allocate(size_t{3} * of.width * of.height, source.account);
  std::fill_n(rows_.as<uint8_t>(), rows_.size(), kNoColour);
}

void CpuConverter::convert(Picture picture, std::byte* to) {
  if (format.bits > 8) narrow_planes(picture);
  const int64_t count = conversion_.extents[1];
  uint8_t* const planes = rows_.as<uint8_t>();
  uint8_t* const pixels = planes + 3 * count;
  for (int32_t row = 0; row < conversion_.extents[0]; ++row) {
    if (row % 64 == 0) yield_point();
    for (int plane = 0; plane < format.planes; ++plane) resample_row(picture, plane, row, planes + plane * count);
    auto* first = reinterpret_cast<uint8_t*>(to) + int64_t{3} * row * conversion_.steps[0];
    const int64_t step = conversion_.steps[1];
    convert_row(conversion_.colour, planes, count, step == 1 ? first : pixels);
    for (int64_t at = 0; step != 1 && at < count; ++at) std::copy_n(pixels + 3 * at, 3, first + 3 * at * step);
  }
}

void CpuConverter::narrow_planes(Picture& picture) {
  uint8_t* next = narrowed_.as<uint8_t>();
  for (int plane = 0; plane < format.planes; ++plane) {
    const int32_t height = down_[plane > 0].extent, width = across_[plane > 0].extent;
    const uint8_t* from = std::exchange(picture.data[plane], next);
    const int64_t stride = std::exchange(picture.strides[plane], width);
    for (int32_t row = 0; row < height; ++row, next += width) {
      narrow_row(reinterpret_cast<const uint16_t*>(from + row * stride), width, format.bits - 8, next);
    }
  }
}

void CpuConverter::resample_row(const Picture& picture, int plane, int32_t row, uint8_t* to) {
  const PlaneAxis &down = down_[plane > 0], &across = across_[plane > 0];
  const uint8_t* from = picture.data[plane] + down.firsts[row] * picture.strides[plane];
  if (down.taps == 1 && across.taps == 1) {
    std::ranges::transform(across.firsts, to, [from](int32_t first) { return from[first]; });
    return;
  }
  int16_t* blended = blended_.as<int16_t>();
  blend_rows(from, picture.strides[plane], &down.weights[static_cast<size_t>(row) * down.stride], down.taps,
             across.extent, blended);
  blend_columns(blended, across.firsts.data(), across.weights.data(), across.taps, 1, conversion_.extents[1], to);
}

}  // namespace headrace::video
