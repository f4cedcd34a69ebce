#include "ops/axes.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

// As many as DALI takes.
constexpr int kMostInputs = 999;
// Keeps sums of extents from overflow, even in an empty tensor, whose extents no size limit bounds.
constexpr int64_t kLargestExtent = int64_t{1} << 53;

const ArgOptions<int64_t> kAnyAxis = {.fallback = 0, .minimum = -kMaxRank, .maximum = kMaxRank - 1};
const Arg<int64_t> kAxis("axis", "The axis to join along, with -1 as the last.", kAnyAxis);
const Arg<std::string> kAxisName("axis_name", "The axis to join along, as a letter of the layout.");
const Arg<int64_t> kNewAxis("axis", "Where the new axis is in the output, with -1 as the last.", kAnyAxis);
const Arg<std::string> kNewAxisName("axis_name", "The new axis's letter. Without one the layout is lost.");

// The first input's type, with the first layout that any input has.
TensorType shared_type(const Planning& sample) {
  TensorType type = sample.input();
  for (int index = 1; index < sample.input_count(); ++index) {
    const Tensor& input = sample.input(index);
    if (input.dtype != type.dtype) {
      fail(code::kInvalidSample, "input 0 is ", name_of(type.dtype), ", but input ", index, " is ",
           name_of(input.dtype), "; cast one");
    }
    if (type.layout.empty() && input.rank() == type.shape.rank()) type.layout = input.layout;
  }
  return type;
}

void check_shapes(const Planning& sample, AxisSet may_differ) {
  for (int index = 1; index < sample.input_count(); ++index) {
    const Shape &first = sample.input().shape, &other = sample.input(index).shape;
    if (collapsed(first, may_differ) == collapsed(other, may_differ)) continue;
    fail(code::kInvalidSample, "input 0 has shape ", first, ", but input ", index, " has ", other,
         may_differ.any() ? "; only the joined axis may differ" : "; give them one shape, or use cat");
  }
}

// The plan is the output's axis along which the inputs follow one another.
class Join : public TaskOperator<int> {
  void run(std::span<const Work<int>> batch, Device& device) const final {
    std::vector<RowCopy> tasks;
    for (const Work<int>& work : batch) {
      const Tensor& output = work.output();
      const int64_t rows = output.shape.volume(0, work.plan);
      std::byte* to = output.data;
      for (int index = 0; index < work.input_count(); ++index) {
        const int64_t bytes = work.input(index).held_bytes() / rows;
        if (bytes == 0) continue;
        tasks.push_back(
            RowCopy::of(device, work.input(index).data, to, {rows, bytes, bytes, output.held_bytes() / rows}));
        to += bytes;
      }
    }
    copy_rows(tasks, device);
  }
};

class Cat : public Join {
 public:
  explicit Cat(const Args& args) : letter_(one_letter(args, kAxisName)) { args.exclusive(kAxis, {&kAxisName}); }

 private:
  int plan(const Planning& sample) const override {
    TensorType output = shared_type(sample);
    const int axis = letter_.empty() ? axis_among(output.shape.rank(), kAxis, sample.args.get(kAxis))
                                     : axis_lettered(output.layout, kAxisName, letter_[0]);
    check_shapes(sample, AxisSet().set(axis));
    for (int index = 1; index < sample.input_count(); ++index) {
      const int64_t more = sample.input(index).shape[axis];
      if (more > kLargestExtent - output.shape[axis]) fail(code::kInvalidSample, "the joined extent is over 2^53");
      output.shape[axis] += more;
    }
    sample.set_output(output);
    return axis;
  }

  const std::string letter_;
};

class Stack : public Join {
 public:
  explicit Stack(const Args& args) : letter_(one_letter(args, kNewAxisName)) {}

 private:
  int plan(const Planning& sample) const override {
    const TensorType each = shared_type(sample);
    check_shapes(sample, {});
    const int axis = axis_among(each.shape.rank() + 1, kNewAxis, sample.args.get(kNewAxis));
    sample.set_output(with_axis(each, axis, sample.input_count(), letter_));
    return axis;
  }

  const std::string letter_;
};

const Registration kCat({
    .name = "cat",
    .doc = "Concatenates inputs of the same type along an existing axis. Their other axes must have equal sizes.",
    .max_inputs = kMostInputs,
    .args = {&kAxis, &kAxisName},
    .create = create<Cat>,
});

const Registration kStack({
    .name = "stack",
    .doc = "Stacks inputs of the same type and shape along a new axis.",
    .max_inputs = kMostInputs,
    .args = {&kNewAxis, &kNewAxisName},
    .create = create<Stack>,
});

}  // namespace
}  // namespace headrace::tensors
