#include "ops/tensors/one_hot.h"

#include "ops/axes.h"
#include "ops/remap/remap_operator.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

const Arg<int64_t> kClasses("num_classes", "The number of classes, which is the size of the new axis.",
                            {.fallback = 0, .minimum = 0});
const Arg<int64_t> kAxis("axis",
                         "The position of the new axis, with -1 as the last. If it is not set and every sample has one "
                         "element, the samples are treated as scalars.",
                         {.fallback = -1, .minimum = -1, .maximum = kMaxRank - 1});
const Arg<std::string> kAxisName("axis_name", "The new axis's letter. Without one the layout is lost.");
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});
const Arg<double> kOnValue("on_value", "The value at a label's class.", {.fallback = 1});
const Arg<double> kOffValue("off_value", "The value at every other class.", {.fallback = 0});

// The plan is the output's axis of classes.
class OneHot : public TaskOperator<int> {
 public:
  explicit OneHot(const Args& args)
      : TaskOperator(args.get(kDType)),
        letter_(one_letter(args, kAxisName)),
        on_value_(fill_for(*dtype_, args.get(kOnValue))),
        off_bytes_(stored_as(*dtype_, Floats{fill_for(*dtype_, args.get(kOffValue))})) {}

 private:
  int plan(const Planning& sample) const override {
    TensorType labels{*dtype_, sample.input().shape, sample.input().layout};
    if (!sample.args.has(kAxis) && labels.shape.volume() == 1 && sample.batch_extents.volume() == 1)
      labels = {*dtype_, {}, ""};
    const int axis = axis_among(labels.shape.rank() + 1, kAxis, sample.args.get(kAxis));
    sample.set_output(with_axis(labels, axis, sample.args.get(kClasses), letter_));
    return axis;
  }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    fill_outputs(batch, off_bytes_, device);
    std::vector<ClassMarking> tasks;
    for (const Work<int>& work : batch) {
      const Tensor &labels = work.input(), &output = work.output();
      tasks.push_back({labels.data, output.data, labels.dtype, *dtype_, labels.shape.volume(), output.shape[work.plan],
                       output.strides()[work.plan], on_value_});
    }
    device.run(tasks, 64);
  }

  const std::string letter_;
  const double on_value_;
  const std::vector<std::byte> off_bytes_;
};

const Registration kRegistration({
    .name = "one_hot",
    .doc = "One-hot encodes labels along a new axis. A label that is out of range gives only `off_value`. Fractional "
           "labels are truncated, and so are `on_value` and `off_value` for an integer `dtype`.",
    .args = {&kClasses, &kAxis, &kAxisName, &kDType, &kOnValue, &kOffValue},
    .looks_across_batch = true,
    .create = create<OneHot>,
});

}  // namespace
}  // namespace headrace::tensors
