#include "ops/remap/walk.h"

#include <bit>

#include "core/convert.h"

namespace headrace {
namespace {

using Axis = WalkAxis<int64_t>;

ValueChange change_of(const RemapJob& job) {
  if (job.remap.table) return ValueChange::kLookUp;
  if (!job.remap.normalization.empty()) return ValueChange::kNormalize;
  return job.input.dtype == job.output.dtype ? ValueChange::kNone : ValueChange::kConvert;
}

bool varies_by_channel(const Remap& remap) {
  return remap.fill.size() > 1 || remap.normalization.size() > 1 || (remap.table && remap.table->channels > 1);
}

template <class T>
T entry_for(const std::vector<T>& entries, int64_t channel) {
  return entries.empty() ? T{} : entries[entries.size() == 1 ? 0 : channel];
}

uint64_t bits_of(double value, DType dtype) {
  static_assert(std::endian::native == std::endian::little);
  return visit_dtype(dtype, [&](auto zero) {
    const auto element = convert<decltype(zero)>(value);
    uint64_t bits = 0;
    memcpy(&bits, &element, sizeof element);
    return bits;
  });
}

uint64_t fill_bits(const Remap& remap, int64_t channel) {
  const double fill = entry_for(remap.fill, channel);
  if (!remap.looks_up_fill) return bits_of(fill, remap.output.dtype);
  const int size = size_of(remap.output.dtype);
  const int64_t entry = (remap.table->channels > 1 ? channel : 0) * ChannelTable::kEntries + convert<uint8_t>(fill);
  uint64_t bits = 0;
  memcpy(&bits, remap.table->entries.data() + entry * size, static_cast<size_t>(size));
  return bits;
}

// Adds an inner axis, as a part of the one before it where stepping through both is one even stride.
void append(std::vector<Axis>& axes, const Axis& inner) {
  if (inner.extent == 1) return;
  const bool plain = inner.first == 0 && inner.last == inner.extent && inner.channel_stride == 0;
  if (plain && !axes.empty()) {
    Axis& outer = axes.back();
    if (outer.channel_stride == 0 && outer.in_stride == inner.in_stride * inner.extent) {
      const int64_t times = inner.extent;
      outer = {outer.extent * times, outer.first * times, outer.last * times, inner.in_stride, inner.out_stride, 0};
      return;
    }
  }
  axes.push_back(inner);
}

}  // namespace

Walk::Walk(const RemapJob& job)
    : in(job.input.data),
      out(job.output.data),
      in_dtype(job.input.dtype),
      out_dtype(job.output.dtype),
      change(change_of(job)) {
  const Remap& remap = job.remap;
  const Box& held = job.output.held;
  const int channel_axis = varies_by_channel(remap) ? remap.channel_axis : -1;
  const Box region = source_region(remap, job.input.shape, held);
  const bool reads = !region.empty();
  const Shape in_strides = job.input.strides(), out_strides = job.output.strides();

  Shape corner = region.origin;
  for (int index = 0; index < held.extent.rank(); ++index) {
    const auto [source, start, step] = remap.axes[index];
    Axis axis{held.extent[index], 0, 0, 0, out_strides[index], index == channel_axis};
    if (reads) {
      if (step < 0) corner[source] = region.end(source) - 1;
      axis.first = (corner[source] - start) / step - held.origin[index];
      axis.last = axis.first + (region.extent[source] - 1) / std::abs(step) + 1;
      axis.in_stride = in_strides[source] * step;
    }
    append(axes, axis);
  }
  if (axes.empty()) axes.push_back({.last = reads});
  if (reads) in += job.input.offset_of(corner) * size_of(in_dtype);

  const int64_t first_channel = channel_axis < 0 ? 0 : held.origin[channel_axis];
  const int64_t last_channel = channel_axis < 0 ? 1 : held.end(channel_axis);
  for (int64_t channel = first_channel; channel < last_channel; ++channel) {
    channels.push_back({fill_bits(remap, channel), entry_for(remap.normalization, channel)});
  }
  if (remap.table && remap.table->channels > 1) {
    table_stride = ChannelTable::kEntries;
    table_offset = static_cast<size_t>(first_channel * table_stride * size_of(out_dtype));
  }
}

}  // namespace headrace
