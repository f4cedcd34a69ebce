#include "ops/axes.h"
#include "ops/experimental/correlate.h"
#include "ops/frame_args.h"

namespace headrace {
namespace {

enum class FilterMode { kSame, kValid };

}  // namespace

template <>
struct EnumWords<experimental::Border> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {
        {0, "reflect_101"}, {1, "reflect_1001"}, {2, "wrap"}, {3, "clamp"}, {4, "constant"}};
    return words;
  }
};

template <>
struct EnumWords<FilterMode> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "same"}, {1, "valid"}};
    return words;
  }
};

namespace experimental {

void correlate(const std::vector<Correlating>& jobs, Device& device) {
  const int64_t cost = 1 + jobs[0].taps[0] * jobs[0].taps[1] * jobs[0].taps[2];
  if constexpr (kHasCuda) {
    if (device.is_gpu()) return run_rows(correlate_images_on_gpu(jobs, device.gpu()), device, cost);
  }
  run_rows(jobs, device, cost);
}

namespace {

constexpr int64_t kMostTaps = 1 << 14;

const Arg<Ints> kAnchor("anchor",
                        "The position in the filter that lies over the output pixel, on each axis. -1 is the centre. A "
                        "sequence can have one for each frame.",
                        {.fallback = Ints{-1}, .per_sample = true, .minimum = -1});
const Arg<Border> kBorder("border",
                          "How the input is padded. `reflect_101` mirrors it, `reflect_1001` also repeats the edge "
                          "pixel, `wrap` tiles it, `clamp` extends the edge, and `constant` uses the third input or 0.",
                          {.fallback = Border::kReflect101});
const Arg<FilterMode> kMode("mode", "With `valid`, the output has only the places where the whole filter fits.",
                            {.fallback = FilterMode::kSame});
const Arg<DType> kDType("dtype", "The output's element type, by default the input's.");

// One job, or one for each frame.
using Jobs = std::vector<Correlating>;

class Filter : public TaskOperator<Jobs> {
 public:
  explicit Filter(const Args& args) : TaskOperator(args.given(kDType)) {}

 private:
  Jobs plan(const Planning& sample) const override {
    const Tensor &input = sample.input(), &filter = sample.input(1);
    const int per_frame = filter.layout.starts_with('F'), axes = filter.rank() - per_frame;
    const int64_t taps = filter.shape.volume(per_frame, filter.rank());
    if (axes < 2 || axes > 3 || taps == 0 || taps > kMostTaps) {
      fail(code::kInvalidSample, "the filter must have 2 or 3 axes and 1 to ", kMostTaps, " elements, not shape ",
           filter.shape);
    }
    const Layout layout = axes == 2 ? resolve_layout(input, {"HW", "HWC", "CHW", "FHW", "FHWC", "FCHW"})
                                    : resolve_layout(input, {"DHW", "DHWC", "CDHW", "FDHW", "FDHWC", "FCDHW"});
    if (per_frame && (layout[0] != 'F' || filter.shape[0] != input.shape[0]))
      fail(code::kInvalidSample, "the filter has ", filter.shape[0], " frames, but the input is ", layout, input.shape);
    if (sample.input_count() > 2 && sample.input(2).shape.volume() != 1)
      fail(code::kInvalidSample, "the third input must be one number, not shape ", sample.input(2).shape);

    const int first = axis_of(layout, 'W') + 1 - axes;
    const bool is_valid = sample.args.get(kMode) == FilterMode::kValid;
    TensorType output{dtype_for(sample), input.shape, input.layout};
    Correlating job = {};
    job.in_extents[0] = job.out_extents[0] = job.taps[0] = 1;
    for (int axis = 0; axis < axes; ++axis) {
      const int at = 3 - axes + axis;
      const int64_t size = job.taps[at] = filter.shape[per_frame + axis];
      int64_t& extent = output.shape[first + axis];
      if (is_valid && size > extent)
        fail(code::kInvalidSample, "the filter, ", filter.shape, ", does not fit into shape ", input.shape);
      job.in_extents[at] = extent;
      job.out_extents[at] = extent -= is_valid ? size - 1 : 0;
    }
    job.channels = input.shape.volume(first + axes, input.rank());
    const FrameArgs args(sample.args, {input.dtype, input.shape, layout}, {&kAnchor});
    job.rows = output.shape.volume(0, first + axes - 1) / args.count();
    job.width = job.out_extents[2] * job.channels;
    job.volumes_a_filter = input.shape.volume(per_frame, first);
    job.border = sample.args.get(kBorder);
    sample.set_output(output);

    Jobs jobs;
    for (int64_t frame = 0; frame < args.count(); ++frame) {
      const Ints anchors = one_for_each_axis(kAnchor, args.get(kAnchor, frame), axes);
      for (int axis = 0, at = 3 - axes; axis < axes && !is_valid; ++axis, ++at) {
        if (anchors[axis] >= job.taps[at]) fail_argument(kAnchor, "lies outside the filter, ", filter.shape);
        job.anchor[at] = anchors[axis] < 0 ? job.taps[at] / 2 : anchors[axis];
      }
      jobs.push_back(job);
    }
    return jobs;
  }

  void run(std::span<const Work<Jobs>> batch, Device& device) const override {
    Jobs jobs;
    for (const auto& work : batch) {
      const Tensor& filter = work.input(1);
      for (int64_t frame = 0, frames = std::ssize(work.plan); frame < frames; ++frame) {
        Correlating& job = jobs.emplace_back(work.plan[frame]);
        job.in = part_of(work.input(), frame, frames);
        job.weights = filter.layout.starts_with('F') ? part_of(filter, frame, frames) : FloatView::of(filter);
        job.out = part_of(work.output(), frame, frames);
        if (work.input_count() > 2) job.fill = FloatView::of(work.input(2));
      }
    }
    correlate(jobs, device);
  }
};

const Registration kRegistration({
    .name = "experimental.filter",
    .doc = "Correlates each channel of an image or volume with the 2D or 3D filter in the second input. A filter whose "
           "layout starts with F has a value for each frame. Sums are computed in float32, then rounded and clamped. "
           "It matches DALI to within 1e-5 of the largest value, or 1 level if that is more.",
    .min_inputs = 2,
    .max_inputs = 3,
    .args = {&kAnchor, &kBorder, &kMode, &kDType},
    .create = create<Filter>,
});

}  // namespace
}  // namespace experimental
}  // namespace headrace
