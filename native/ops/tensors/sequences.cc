#include "ops/axes.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

constexpr int kMostExtracted = 64;

const Arg<bool> kReplace("replace", "Replaces the first letter of a layout that does not start with F.",
                         {.fallback = false});
const Arg<Ints> kElementMap("element_map", "The index of the frame for each output, for up to 64 outputs.",
                            {.required = true, .minimum = 0});
const Arg<Ints> kNewOrder("new_order",
                          "The index of the input frame for each output frame. Frames can repeat or be left out.",
                          {.required = true, .per_sample = true, .minimum = 0});

void require_frames(const TensorType& input) {
  if (input.shape.rank() > 0 && (input.layout.empty() || input.layout[0] == 'F')) return;
  fail(code::kInvalidSample, "its first axis must be the frames, but it got shape ", input.shape,
       input.layout.empty() ? "" : " with layout " + input.layout);
}

class PerFrame : public ViewOperator {
  TensorType describe(const Planning& sample) const override {
    TensorType output = sample.input();
    if (sample.args.get(kReplace) && !output.layout.empty()) output.layout[0] = 'F';
    require_frames(output);
    if (output.layout.empty()) output.layout.assign(output.shape.rank(), '*')[0] = 'F';
    return output;
  }
};

// Copies the frames that the plan lists: each to an output of its own, or all to the first.
class PickFrames : public TaskOperator<Ints> {
 public:
  explicit PickFrames(const Args& args) : extracts_(args.has(kElementMap)) {
    if (!args.varies(kNewOrder)) frames_in(args);
  }

  void widen(const TensorType& output, Box& held) const override { held = Box::whole(output.shape); }

 private:
  const Arg<Ints>& listing() const { return extracts_ ? kElementMap : kNewOrder; }

  Ints frames_in(const Args& args) const {
    Ints frames = args.get(listing());
    if (frames.empty()) fail_argument(listing(), "needs at least one frame");
    if (extracts_ && frames.size() > kMostExtracted)
      fail_argument(kElementMap, "names at most ", kMostExtracted, " frames; `sequence_rearrange` takes more");
    return frames;
  }

  Ints plan(const Planning& sample) const override {
    TensorType type = sample.input();
    require_frames(type);
    Ints frames = frames_in(sample.args);
    if (const int64_t last = std::ranges::max(frames); last >= type.shape[0])
      fail_argument(listing(), "names frame ", last, ", but the sample has only ", type.shape[0]);
    type.shape[0] = std::ssize(frames);
    if (!extracts_) sample.set_output(type);
    const TensorType frame = without_axes(type, 1), unused = {type.dtype, {0}, ""};
    for (int output = 0; extracts_ && output < kMostExtracted; ++output)
      sample.set_output(output < std::ssize(frames) ? frame : unused, output);
    return frames;
  }

  Box needs(const Work<Ints>& work, int) const override {
    Box box = Box::whole(work.input().shape);
    box.set_range(0, std::ranges::min(work.plan), std::ranges::max(work.plan) + 1);
    return box;
  }

  void run(std::span<const Work<Ints>> batch, Device& device) const override {
    std::vector<RowCopy> copies;
    for (const Work<Ints>& work : batch) {
      const Tensor& input = work.input();
      const int64_t bytes = input.shape.volume(1, input.rank()) * size_of(input.dtype);
      for (int at = 0; at < std::ssize(work.plan); ++at) {
        const Tensor& output = work.output(extracts_ ? at : 0);
        if (output.held.empty()) continue;
        const std::byte* from = input.data + (work.plan[at] - input.held.origin[0]) * bytes;
        copies.push_back(RowCopy::of(device, from, output.data + (extracts_ ? 0 : at * bytes), {1, bytes, 0, 0}));
      }
    }
    copy_rows(copies, device);
  }

  const bool extracts_;
};

const Registration kRegistrations[] = {
    Registration({
        .name = "per_frame",
        .doc = "Marks the input's first axis as frames, without copying. An argument that takes the result has [a "
               "value for each frame](video.md#arguments-for-each-frame).",
        .args = {&kReplace},
        .create = create<PerFrame>,
    }),
    Registration({
        .name = "element_extract",
        .doc = "Returns selected frames of a sequence as separate outputs, without the frame axis. The result equals "
               "DALI's.",
        .outputs = kMostExtracted,
        .args = {&kElementMap},
        .computes_regions = true,
        .create = create<PickFrames>,
    }),
    Registration({
        .name = "sequence_rearrange",
        .doc = "Puts the frames of a sequence in another order. The result equals DALI's.",
        .args = {&kNewOrder},
        .create = create<PickFrames>,
    }),
};

}  // namespace
}  // namespace headrace::tensors
