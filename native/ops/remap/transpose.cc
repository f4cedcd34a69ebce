#include "ops/axes.h"
#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

const Arg<Ints> kPerm("perm", "The input axis for each output axis. By default the axes are reversed.",
                      {.minimum = 0, .maximum = kMaxRank - 1});
const Arg<bool> kTransposeLayout("transpose_layout", "Whether the layout's letters move with their axes.",
                                 {.fallback = true});
const Arg<std::string> kOutputLayout("output_layout", "The output's layout. It overrides `transpose_layout`.");

class Transpose : public RemapOperator {
 public:
  explicit Transpose(const Args& args) : moves_letters_(args.get(kTransposeLayout)), layout_(args.get(kOutputLayout)) {
    const Ints perm = args.get(kPerm);
    for (int64_t axis = 0; axis < std::ssize(perm); ++axis) {
      if (std::count(perm.begin(), perm.end(), axis) != 1) {
        fail_argument(kPerm, "must hold each of 0 to ", perm.size() - 1, " once");
      }
    }
    order_ = Shape::of(perm);
    if (!perm.empty()) check_layout(kOutputLayout, layout_, order_.rank());
  }

  Remap describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    Shape order = order_;
    if (order.rank() == 0) {
      for (int axis = input.rank() - 1; axis >= 0; --axis) order.push_back(axis);
    }
    if (order.rank() != input.rank()) {
      fail_argument(kPerm, "names ", order.rank(), " axes, but the sample has shape ", input.shape);
    }
    check_layout(kOutputLayout, layout_, input.rank());
    Remap remap = Remap::identity(input);
    remap.permute(order);
    if (!moves_letters_) remap.output.layout = input.layout;
    if (!layout_.empty()) remap.output.layout = layout_;
    return remap;
  }

 private:
  const bool moves_letters_;
  const Layout layout_;
  Shape order_;
};

const Registration kRegistration({
    .name = "transpose",
    .doc = "Reorders the axes: `perm: [2, 0, 1]` turns HWC into CHW.",
    .args = {&kPerm, &kTransposeLayout, &kOutputLayout},
    .computes_regions = true,
    .create = create<Transpose>,
});

}  // namespace
}  // namespace headrace
