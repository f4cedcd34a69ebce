#include "ops/remap/cropping.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type, by default the input's.");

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
    .doc = "Crops a window from an image, a sequence or a volume. `dtype` converts as in `cast`, except that floats "
           "are truncated when they become uint8.",
    .args = Cropping::with_args({&kDType}),
    .ignored = {"image_type"},
    .refused = {"output_dtype"},
    .computes_regions = true,
    .create = create<Crop>,
});

}  // namespace
}  // namespace headrace
