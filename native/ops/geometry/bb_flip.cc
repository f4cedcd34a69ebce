#include "ops/geometry/point_mapping.h"

namespace headrace {
namespace {

const Arg<int64_t> kHorizontal("horizontal", "Mirrors left and right, unless 0.", {.fallback = 1, .per_sample = true});
const Arg<int64_t> kVertical("vertical", "Mirrors top and bottom, unless 0.", {.fallback = 0, .per_sample = true});
const Arg<bool> kLtrb("ltrb", "A box is left, top, right and bottom, rather than x, y, width and height.",
                      {.fallback = false});

class BoxFlip : public PointMapping {
 public:
  explicit BoxFlip(const Args& args) : by_corners_(args.get(kLtrb)) {}

 private:
  Maps plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const bool whole_boxes = input.rank() > 1 ? input.shape[input.rank() - 1] == 4 : input.shape.volume() % 4 == 0;
    if (!is_floating(input.dtype) || !(whole_boxes || input.shape.volume() == 0)) {
      fail(code::kInvalidSample, "it takes four floating numbers for each box, but got ", name_of(input.dtype),
           " of shape ", input.shape);
    }
    sample.set_output(input);
    Affine map = Affine::identity(4);
    for (int low = 0; low < 2; ++low) {
      if (!sample.args.get(low == 0 ? kHorizontal : kVertical)) continue;
      const int high = low + 2;
      map.at[low][low] = by_corners_ ? 0 : -1;
      map.at[low][high] = -1;
      map.shift(low) = 1;
      if (!by_corners_) continue;
      map.at[high][high] = 0;
      map.at[high][low] = -1;
      map.shift(high) = 1;
    }
    return {map};
  }

  const bool by_corners_;
};

const Registration kRegistration({
    .name = "bb_flip",
    .doc = "Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image. Within 1e-6 of DALI.",
    .args = {&kHorizontal, &kVertical, &kLtrb},
    .create = create<BoxFlip>,
});

}  // namespace
}  // namespace headrace
