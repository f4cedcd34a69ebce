#include "ops/layouts.h"
#include "ops/remap/cropping.h"
#include "ops/remap/slice_window.h"

namespace headrace {
namespace {

const Arg<OutOfBounds> kPolicy(
    "out_of_bounds_policy",
    "What happens if the slice reaches outside the input: the sample fails, the input is padded, or the slice shrinks.",
    {.fallback = OutOfBounds::kError});
const Arg<Floats> kFillValues("fill_values", "The padding: one value, or one for each output channel.",
                              {.fallback = Floats{0}});
const Arg<DType> kDType("dtype", "The output's element type, by default the input's.");

class Slice : public RemapOperator {
 public:
  explicit Slice(const Args& args)
      : RemapOperator(args.given(kDType)), policy_(args.get(kPolicy)), fill_(args.get(kFillValues)) {
    check_slice_window_args(args);
  }

  bool may_change_values() const override { return dtype_.has_value(); }

  Remap describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Box window = slice_window(sample, input.shape, input.layout);
    Remap remap = Remap::identity(input);
    for (int axis = 0; axis < input.rank(); ++axis) {
      const auto kept = [&](int64_t position) {
        const int64_t inside = std::clamp<int64_t>(position, 0, input.shape[axis]);
        if (inside != position && policy_ == OutOfBounds::kError) {
          fail(code::kInvalidSample, "the slice of ", window.extent, " at ", window.origin,
               " reaches outside the sample ", input.shape, "; set `out_of_bounds_policy` to `pad` or `trim_to_shape`");
        }
        return policy_ == OutOfBounds::kPad ? position : inside;
      };
      const int64_t first = kept(window.origin[axis]);
      remap.window(axis, first, kept(window.end(axis)) - first);
    }
    if (dtype_) convert_as_window(remap, *dtype_);
    remap.channel_axis = axis_of(input.layout, 'C');
    if (policy_ == OutOfBounds::kPad) fill_channels(remap, kFillValues, fill_);
    return remap;
  }

 private:
  const OutOfBounds policy_;
  const Floats fill_;
};

const Registration kRegistration({
    .name = "slice",
    .doc = "Slices a region out of any tensor. Give the region in the arguments, or as an anchor and a shape in the "
           "second and third inputs. The start and end each round half away from zero. `dtype` converts as in `crop`.",
    .max_inputs = 3,
    .args = with_slice_window_args({&kPolicy, &kFillValues, &kDType}),
    .ignored = {"image_type"},
    .refused = {"output_dtype"},
    .computes_regions = true,
    .first_argument_input = 1,
    .create = create<Slice>,
});

}  // namespace
}  // namespace headrace
