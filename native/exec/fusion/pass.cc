#include "exec/fusion/pass.h"

namespace headrace::fusion {
namespace {

bool reaches_outside(const Remap& remap, int axis, const Shape& input) {
  const auto [source, start, step] = remap.axes[axis];
  const int64_t end = start + step * (remap.output.shape[axis] - 1);
  return remap.output.shape[axis] > 0 && (std::min(start, end) < 0 || std::max(start, end) >= input[source]);
}

// Where an axis of the input ends up, or -1 if it is cut, dropped, extended or reversed on the way.
int intact_axis(const Remap& remap, int source, const Shape& input) {
  int axis = 0;
  while (remap.axes[axis].source != source) ++axis;
  if (axis >= remap.output.shape.rank()) return -1;
  const AxisMap& map = remap.axes[axis];
  return map.start == 0 && map.step == 1 && remap.output.shape[axis] == input[source] ? axis : -1;
}

}  // namespace

bool RemapPass::can_tabulate(int64_t channels) const {
  // A fill can go through the table only if it was laid down among the input's own values.
  const bool fill_is_a_byte = stages_.empty() || remap_.looks_up_fill;
  return input_.dtype == DType::kUInt8 && channels <= kMostChannels && (!padded_ || fill_is_a_byte);
}

bool RemapPass::uncovers_cropped_positions(const Remap& next) const {
  const Shape& shape = remap_.output.shape;
  for (int axis = 0; axis < next.output.shape.rank(); ++axis) {
    const int between = next.axes[axis].source;
    if (reaches_outside(next, axis, shape) && shape[between] != input_.shape[remap_.axes[between].source]) return true;
  }
  return false;
}

bool RemapPass::add_remap(const Member& member, Remap next) {
  const Shape& shape = remap_.output.shape;
  bool next_pads = false;
  for (int axis = 0; axis < next.output.shape.rank(); ++axis) next_pads |= reaches_outside(next, axis, shape);
  if (next_pads && (padded_ || uncovers_cropped_positions(next))) return false;

  const bool varies = next.normalization.size() > 1 || (next_pads && next.fill.size() > 1);
  int channel_axis = varies ? next.channel_axis : -1;
  if (remap_.channel_axis >= 0) {
    channel_axis = intact_axis(next, remap_.channel_axis, shape);
    if (channel_axis < 0 || (varies && channel_axis != next.channel_axis)) return false;
  }

  const bool changes = next.output.dtype != remap_.output.dtype || !next.normalization.empty();
  const bool tabulates = needs_table() || (changes && (padded_ || !stages_.empty()));
  const int64_t next_channels = channel_axis < 0 ? 1 : next.output.shape[channel_axis];
  if (tabulates && (changes ? !can_tabulate(next_channels) : next_channels > kMostChannels)) return false;

  if (changes) stages_.push_back({&member, next.output.dtype, next.normalization});
  if (!changes) next.normalization = std::move(remap_.normalization);
  if (!next_pads) next.fill = std::move(remap_.fill);
  next.looks_up_fill = remap_.looks_up_fill || (padded_ && changes);
  next.channel_axis = channel_axis;
  remap_ = compose(remap_, next);
  padded_ |= next_pads;
  return true;
}

bool RemapPass::add_pointwise(const Member& member, const TensorType& result) {
  if (result.shape != remap_.output.shape) return false;
  int channel_axis = remap_.channel_axis;
  for (const auto& constant : member.constants) {
    if (!constant) continue;
    const Shape& shape = constant->type.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) continue;
      const int along = axis + result.shape.rank() - shape.rank();
      if (channel_axis >= 0 && channel_axis != along) return false;
      channel_axis = along;
    }
  }
  if (!can_tabulate(channel_axis < 0 ? 1 : result.shape[channel_axis])) return false;

  stages_.push_back({&member, result.dtype});
  remap_.output = result;
  remap_.channel_axis = channel_axis;
  remap_.looks_up_fill = padded_;
  return true;
}

}  // namespace headrace::fusion
