#include "ops/host_operator.h"
#include "ops/resize/geometry.h"
#include "ops/summary.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kInt64});
const Arg<DType> kOldDType("type", "An older name for `dtype`.");
const Arg<bool> kSpatial("_spatial", "Gives only the extents that `resize` changes, for its `save_attrs`.",
                         {.fallback = false});

// The plan is the first axis to give.
class Shapes : public TaskOperator<int>, public Summary {
 public:
  explicit Shapes(const Args& args) : TaskOperator(args.given(kOldDType).value_or(args.get(kDType))) {
    args.exclusive(kOldDType, {&kDType});
  }

  Reads reads() const override { return Reads::kShape; }

 private:
  int plan(const Planning& sample) const override {
    Resampling axes = {0, sample.input().rank()};
    if (TensorType resized; sample.args.get(kSpatial)) axes = find_spatial_axes(sample.args, sample.input(), resized);
    sample.set_output({*dtype_, {axes.spatial_rank}, ""});
    return axes.first_spatial_axis;
  }

  // None of the input's elements are read.
  Box needs(const Work<int>& work, int) const override { return Box::none(work.input().rank()); }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    Floats extents;
    for (const auto& work : batch) {
      const int64_t* first = work.input().shape.begin() + work.plan;
      extents.insert(extents.end(), first, first + work.output().shape[0]);
    }
    const std::byte* from = device.share(stored_as(*dtype_, extents));
    std::vector<RowCopy> tasks;
    for (const auto& work : batch) {
      tasks.push_back(RowCopy::repeating(device, from, work.output().held_bytes(), work.output()));
      from += work.output().held_bytes();
    }
    copy_rows(tasks, device);
  }
};

const Arg<std::string> kKey("key",
                            "The property: `layout`, or `source_info` for the sample's [key](datasets.md#streams) from "
                            "the first reader. A sample that is sent in a request has an empty key.",
                            {.required = true});

// Where there are readers, the server puts a source in the place of a node that asks for `source_info`.
class GetProperty : public PlannedOperator, public Summary {
 public:
  explicit GetProperty(const Args& args) : PlannedOperator(DType::kUInt8), gives_layout_(args.get(kKey) == "layout") {
    if (!gives_layout_ && args.get(kKey) != "source_info") fail_argument(kKey, "must be `layout` or `source_info`");
  }

  Reads reads() const override { return Reads::kShape; }

 private:
  PlannedOutputs plan(const Planning& sample) const override {
    const Layout letters = gives_layout_ ? sample.input().layout : "";
    const auto* bytes = reinterpret_cast<const uint8_t*>(letters.data());
    PlannedOutputs results;
    results.add(sample, {DType::kUInt8, {std::ssize(letters)}, ""}, Floats(bytes, bytes + letters.size()));
    return results;
  }

  Box needs(const Work<PlannedOutputs>& work, int) const override { return Box::none(work.input().rank()); }

  const bool gives_layout_;
};

const Registration kProperty({
    .name = "get_property",
    .doc = "Returns a property of the input as text in a uint8 tensor, without reading the input's data.",
    .args = {&kKey},
    .create = create<GetProperty>,
});

const Registration kRegistration({
    .name = "shapes",
    .doc = "Returns the input's shape. It does not read the data, so it is free to compute an argument from it.",
    .args = {&kDType, &kOldDType, &kSpatial},
    .create = create<Shapes>,
});

}  // namespace
}  // namespace headrace::tensors
