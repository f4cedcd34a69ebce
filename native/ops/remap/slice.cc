#include "ops/layouts.h"
#include "ops/remap/cropping.h"
#include "ops/remap/slice_window.h"

namespace headrace {
namespace {

const Arg<OutOfBounds> kPolicy("out_of_bounds_policy",
                               "Where the slice reaches outside the sample: fail it, pad it, or shrink the slice.",
                               {.fallback = OutOfBounds::kError});
const Arg<Floats> kFillValues("fill_values", "What the `pad` policy writes: one value, or one for each output channel.",
                              {.fallback = Floats{0}});
const Arg<DType> kDType("dtype", "The output's element type; the input's unless given.");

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
    .doc = "Cuts a box out of any tensor. Arguments place it, or else an anchor and a shape as the second and third "
           "inputs. Its start and end are each rounded, half away from zero. `dtype` converts as in `crop`.",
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
