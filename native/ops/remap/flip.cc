#include "ops/layouts.h"
#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

const Arg<int64_t> kHorizontal("horizontal", "Flips horizontally if it is not 0.", {.fallback = 1, .per_sample = true});
const Arg<int64_t> kVertical("vertical", "Flips vertically if it is not 0.", {.fallback = 0, .per_sample = true});
const Arg<int64_t> kDepthwise("depthwise", "Flips a volume front to back if it is not 0.",
                              {.fallback = 0, .per_sample = true});

class Flip : public RemapOperator {
 public:
  Remap describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Layout layout = resolve_layout(input, {"HWC", "CHW", "FHWC", "FCHW", "DHWC", "CDHW", "FDHWC", "FCDHW"});
    Remap remap = Remap::identity({input.dtype, input.shape, layout});
    for (const auto& [letter, arg] : {std::pair{'W', &kHorizontal}, {'H', &kVertical}, {'D', &kDepthwise}}) {
      const int axis = axis_of(layout, letter);
      if (axis >= 0 && sample.args.get(*arg) != 0) remap.reverse(axis);
    }
    return remap;
  }
};

const Registration kRegistration({
    .name = "flip",
    .doc = "Flips an image, each frame of a sequence, or a volume. By default it flips horizontally.",
    .args = {&kHorizontal, &kVertical, &kDepthwise},
    .computes_regions = true,
    .create = create<Flip>,
});

}  // namespace
}  // namespace headrace
