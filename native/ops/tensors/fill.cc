#include "ops/remap/remap_operator.h"
#include "ops/tensors/axes.h"
#include "ops/tensors/placing.h"

namespace headrace::tensors {
namespace {

const Arg<Floats> kFData("fdata", "The elements in row-major order, or one for all.");
const Arg<Ints> kIData("idata", "Whole numbers, in place of `fdata`.");
const Arg<Ints> kShape("shape", "The shape, or `[]` for a scalar. Unless given, there is one axis.", {.minimum = 0});
const Arg<DType> kConstantDType("dtype", "Unless given, float32 for `fdata` and int32 for `idata`.");
const Arg<std::string> kLayout("layout", "A letter for each axis.");

const Arg<DType> kExtentDType("dtype", "The output's element type.", {.fallback = DType::kInt64});
const Arg<DType> kOldExtentDType("type", "An older name for `dtype`.");

const Arg<int64_t> kClasses("num_classes", "The new axis's extent.", {.fallback = 0, .minimum = 0});
const Arg<int64_t> kAxis("axis",
                         "Where the new axis is in the output, with -1 as the last. Unless it is given, a batch whose "
                         "samples each have one element counts as scalars.",
                         {.fallback = -1, .minimum = -1, .maximum = kMaxRank - 1});
const Arg<std::string> kAxisName("axis_name", "The new axis's letter. Without one the layout is lost.");
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});
const Arg<double> kOnValue("on_value", "The value at a label's class.", {.fallback = 1});
const Arg<double> kOffValue("off_value", "The value at every other class.", {.fallback = 0});

template <class Numbers>
std::vector<std::byte> stored_as(DType dtype, const Numbers& numbers) {
  std::vector<std::byte> bytes((numbers.end() - numbers.begin()) * size_of(dtype));
  int64_t index = 0;
  for (auto number : numbers) store_as(bytes.data(), dtype, index++, number);
  return bytes;
}

// An operator whose arguments settle its element type.
template <class Plan>
class Filler : public TaskOperator<Plan> {
 protected:
  explicit Filler(DType dtype) : dtype_(dtype) {}

  static void fill(std::span<const Work<Plan>> batch, const std::vector<std::byte>& pattern, Device& device) {
    const std::byte* from = within_reach(device, pattern.data(), pattern.size());
    std::vector<RowCopy> tasks;
    for (const Work<Plan>& work : batch)
      tasks.push_back(RowCopy::repeating(device, from, std::ssize(pattern), work.output()));
    device.run(tasks, RowCopy::kCost);
  }

  const DType dtype_;

 private:
  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int) const final { return dtype_; }
};

class ConstantTensor : public Filler<std::nullptr_t> {
 public:
  explicit ConstantTensor(const Args& args)
      : Filler(args.given(kConstantDType).value_or(args.has(kFData) ? DType::kFloat32 : DType::kInt32)),
        bytes_(args.has(kFData) ? stored_as(dtype_, args.get(kFData)) : stored_as(dtype_, args.get(kIData))),
        layout_(args.get(kLayout)) {
    args.exclusive(kFData, {&kIData});
    if (!args.has(kFData) && !args.has(kIData)) fail_argument(kFData, "or `idata` is required");
    const int64_t count = std::ssize(bytes_) / size_of(dtype_);
    for (int64_t extent : args.given(kShape).value_or(Ints{count})) shape_.push_back(extent);
    if (count != 1 && count != shape_.volume()) {
      fail_argument(kShape, "is ", shape_, ", but there are ", count,
                    " values; give one for each element, or one for all");
    }
    if (!layout_.empty() && std::ssize(layout_) != shape_.rank()) {
      fail_argument(kLayout, "names ", layout_.size(), " axes, but the shape is ", shape_);
    }
  }

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output({dtype_, shape_, layout_});
    return nullptr;
  }

  void run(std::span<const Work<std::nullptr_t>> batch, Device& device) const override { fill(batch, bytes_, device); }

  const std::vector<std::byte> bytes_;
  const Layout layout_;
  Shape shape_;
};

class Shapes : public Filler<std::nullptr_t> {
 public:
  explicit Shapes(const Args& args) : Filler(args.given(kOldExtentDType).value_or(args.get(kExtentDType))) {
    args.exclusive(kOldExtentDType, {&kExtentDType});
  }

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output({dtype_, {sample.input().rank()}, ""});
    return nullptr;
  }

  // None of the input's elements are read.
  Box needs(const Work<std::nullptr_t>& work, int) const override {
    return Box::whole(Shape::filled(work.input().rank(), 0));
  }

  void run(std::span<const Work<std::nullptr_t>> batch, Device& device) const override {
    Ints extents;
    for (const auto& work : batch) extents.insert(extents.end(), work.input().shape.begin(), work.input().shape.end());
    const std::byte* from = device.share(stored_as(dtype_, extents));
    std::vector<RowCopy> tasks;
    for (const auto& work : batch) {
      tasks.push_back(RowCopy::repeating(device, from, work.output().held_bytes(), work.output()));
      from += work.output().held_bytes();
    }
    device.run(tasks, 1);
  }
};

// The plan is the output's axis of classes.
class OneHot : public Filler<int> {
 public:
  explicit OneHot(const Args& args)
      : Filler(args.get(kDType)),
        letter_(one_letter(args, kAxisName)),
        on_value_(fill_for(dtype_, args.get(kOnValue))),
        off_bytes_(stored_as(dtype_, Floats{fill_for(dtype_, args.get(kOffValue))})) {}

 private:
  int plan(const Planning& sample) const override {
    TensorType labels{dtype_, sample.input().shape, sample.input().layout};
    if (!sample.args.has(kAxis) && labels.shape.volume() == 1 && sample.batch_extents.volume() == 1)
      labels = {dtype_, {}, ""};
    const int axis = axis_among(labels.shape.rank() + 1, kAxis, sample.args.get(kAxis));
    sample.set_output(with_axis(labels, axis, sample.args.get(kClasses), letter_));
    return axis;
  }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    fill(batch, off_bytes_, device);
    std::vector<ClassMarking> tasks;
    for (const Work<int>& work : batch) {
      const Tensor &labels = work.input(), &output = work.output();
      tasks.push_back({labels.data, output.data, labels.dtype, dtype_, labels.shape.volume(), output.shape[work.plan],
                       output.strides()[work.plan], on_value_});
    }
    device.run(tasks, 64);
  }

  const std::string letter_;
  const double on_value_;
  const std::vector<std::byte> off_bytes_;
};

const Registration kConstant({
    .name = "constant",
    .doc = "Gives every sample the same tensor. Values are converted as by `cast`; DALI may round a float16 tie the "
           "other way.",
    .min_inputs = 0,
    .max_inputs = 0,
    .args = {&kFData, &kIData, &kShape, &kConstantDType, &kLayout},
    .create = create<ConstantTensor>,
});

const Registration kShapes({
    .name = "shapes",
    .doc = "The input's extents, as a list. Where it feeds an argument, its input is computed whole and on the CPU.",
    .args = {&kExtentDType, &kOldExtentDType},
    .create = create<Shapes>,
});

const Registration kOneHot({
    .name = "one_hot",
    .doc = "Turns each label into an axis of classes. A label outside them gets only `off_value`. Labels lose their "
           "fractions, and so do both values for an integer `dtype`.",
    .args = {&kClasses, &kAxis, &kAxisName, &kDType, &kOnValue, &kOffValue},
    .looks_across_batch = true,
    .create = create<OneHot>,
});

}  // namespace
}  // namespace headrace::tensors
