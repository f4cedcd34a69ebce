#pragma once

#include "exec/fusion/member.h"

namespace headrace::fusion {

// What one member does to one sample's values.
struct ValueStage {
  const Member* member;
  DType result;
  // For a remap.
  std::vector<Normalization> normalization = {};
};

// Neighbouring members that one sample gets through in one run of the remap kernel.
class RemapPass {
 public:
  explicit RemapPass(const TensorType& input) : input_(input), remap_(Remap::identity(input)) {}

  // These return false, and change nothing, where the pass could not give exactly what the member would.
  // A new pass takes any remap.
  bool add_remap(const Member& member, Remap next);
  bool add_pointwise(const Member& member, const TensorType& result);

  // Complete but for its table.
  const Remap& remap() const { return remap_; }
  std::span<const ValueStage> stages() const { return stages_; }
  bool needs_table() const {
    return remap_.looks_up_fill || stages_.size() > 1 || (stages_.size() == 1 && !stages_[0].member->remap);
  }
  int64_t channels() const { return remap_.channel_axis < 0 ? 1 : remap_.output.shape[remap_.channel_axis]; }

 private:
  bool can_tabulate(int64_t channels) const;
  bool uncovers_cropped_positions(const Remap& next) const;

  TensorType input_;
  // Its `channel_axis` is set only once something varies along it.
  Remap remap_;
  std::vector<ValueStage> stages_;
  bool padded_ = false;
};

}  // namespace headrace::fusion
