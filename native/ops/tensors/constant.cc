#include "ops/axes.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

const Arg<Floats> kFData("fdata", "The elements in row-major order, or one value that fills the tensor.");
const Arg<Ints> kIData("idata", "Integer elements, in place of `fdata`.");
const Arg<Ints> kShape("shape", "The shape, or `[]` for a scalar. The default is one axis.", {.minimum = 0});
const Arg<DType> kDType("dtype", "The element type. The default is float32 for `fdata` and int32 for `idata`.");
const Arg<std::string> kLayout("layout", "The layout, with one letter for each axis.");

Floats numbers_of(const Args& args) {
  const Ints whole = args.get(kIData);
  return args.has(kFData) ? args.get(kFData) : Floats(whole.begin(), whole.end());
}

class ConstantTensor : public TaskOperator<std::nullptr_t> {
 public:
  explicit ConstantTensor(const Args& args)
      : TaskOperator(args.given(kDType).value_or(args.has(kFData) ? DType::kFloat32 : DType::kInt32)),
        bytes_(stored_as(*dtype_, numbers_of(args))),
        layout_(args.get(kLayout)) {
    args.exclusive(kFData, {&kIData});
    if (!args.has(kFData) && !args.has(kIData)) fail_argument(kFData, "or `idata` is required");
    const int64_t count = std::ssize(bytes_) / size_of(*dtype_);
    shape_ = Shape::of(args.given(kShape).value_or(Ints{count}));
    if (count != 1 && count != shape_.volume()) {
      fail_argument(kShape, "is ", shape_, ", but there are ", count,
                    " values; give one for each element, or one for all");
    }
    check_layout(kLayout, layout_, shape_.rank());
  }

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output({*dtype_, shape_, layout_});
    return nullptr;
  }

  void run(std::span<const Work<std::nullptr_t>> batch, Device& device) const override {
    fill_outputs(batch, bytes_, device);
  }

  const std::vector<std::byte> bytes_;
  const Layout layout_;
  Shape shape_;
};

const Registration kRegistration({
    .name = "constant",
    .doc = "Returns the same tensor for every sample. Values are converted as in `cast`, and DALI may round a float16 "
           "tie the other way.",
    .min_inputs = 0,
    .max_inputs = 0,
    .args = {&kFData, &kIData, &kShape, &kDType, &kLayout},
    .create = create<ConstantTensor>,
});

}  // namespace
}  // namespace headrace::tensors
