#include "ops/remap/remap_operator.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type.", {.required = true});

class Cast : public RemapOperator {
 public:
  explicit Cast(const Args& args) : RemapOperator(args.get(kDType)) {}
  bool may_change_values() const override { return true; }

  Remap describe(const Planning& sample) const override {
    return Remap::identity({*dtype_, sample.input().shape, sample.input().layout});
  }
};

const Registration kRegistration({
    .name = "cast",
    .doc = "Converts each element. To an integer it rounds half away from zero and saturates, with NaN as 0; to a "
           "floating type it rounds to nearest, ties to even; to bool, all but 0 is true.",
    .args = {&kDType},
    .computes_regions = true,
    .create = create<Cast>,
});

}  // namespace
}  // namespace headrace
