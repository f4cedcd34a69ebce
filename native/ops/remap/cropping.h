#pragma once

#include "ops/remap/remap_operator.h"

namespace headrace {

enum class OutOfBounds { kError, kPad, kTrim };

template <>
struct EnumWords<OutOfBounds> {
  static std::span<const EnumWord> words();
};

// Gives the output another type, as DALI's `crop` and `slice` do.
void convert_as_window(Remap& remap, DType dtype);

// Sets the fill to `values`, one or one for each channel, once the output's type and channels are settled.
void fill_channels(Remap& remap, const ArgSpec& arg, const Floats& values);

// What `crop` and `crop_mirror_normalize` share: a window, and what to do where it reaches outside.
class Cropping : public RemapOperator {
 public:
  // The window's arguments, `out_of_bounds_policy`, `fill_values`, and a schema's own.
  static std::vector<const ArgSpec*> with_args(std::vector<const ArgSpec*> own);

 protected:
  Cropping(const Args& args, std::optional<DType> dtype);

  // The window, with the input's type and order of axes.
  Remap cropped(const Planning& sample) const;

  // Call it once the output's type and channels are settled.
  void set_fill(Remap& remap) const;

  // torchvision and transformers pad with black before they normalize, so their fill is normalized too.
  bool pads_with_black() const { return pads_with_black_; }

 private:
  const OutOfBounds policy_;
  const Floats fill_;
  const bool pads_with_black_;
};

}  // namespace headrace
