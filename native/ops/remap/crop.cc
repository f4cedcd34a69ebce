#include "ops/remap/cropping.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type; the input's unless given.");

class Crop : public Cropping {
 public:
  explicit Crop(const Args& args) : Cropping(args, args.given(kDType)) {}

  bool may_change_values() const override { return dtype_.has_value(); }

  Remap describe(const Planning& sample) const override {
    Remap remap = cropped(sample);
    if (dtype_) convert_as_window(remap, *dtype_);
    set_fill(remap);
    return remap;
  }
};

const Registration kRegistration({
    .name = "crop",
    .doc = "Cuts a window out of an image, a sequence or a volume. With `dtype` it rounds as `cast` does, except that "
           "a floating value becomes uint8 by dropping its fraction.",
    .args = Cropping::with_args({&kDType}),
    .ignored = {"image_type"},
    .refused = {"output_dtype"},
    .computes_regions = true,
    .create = create<Crop>,
});

}  // namespace
}  // namespace headrace
