#include "ops/camera/debayer.h"

#include "ops/frame_args.h"
#include "ops/layouts.h"

namespace headrace {

template <>
struct EnumWords<camera::Demosaic> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {
        {0, "bilinear_ocv"}, {1, "edgeaware_ocv"}, {2, "gray_ocv"}, {3, "default_npp", {"bilinear_npp"}}};
    return words;
  }
};

namespace camera {
namespace {

const Arg<Ints> kBluePosition("blue_position",
                              "The row and column of blue in the 2×2 tile that starts at the second row and column, as "
                              "OpenCV names patterns. A sequence may have one for each frame.",
                              {.required = true, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<Demosaic> kAlgorithm("algorithm",
                               "The interpolation: OpenCV's bilinear, edge-aware or grey, or NPP's, which interpolates "
                               "green in the direction where the pixel's own colour changes least.",
                               {.fallback = Demosaic::kBilinear});

// One job, or one for each frame.
using Jobs = std::vector<Debayering>;

class Debayer : public TaskOperator<Jobs> {
  Jobs plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    if (input.dtype != DType::kUInt8 && input.dtype != DType::kUInt16)
      fail(code::kInvalidSample, "it takes uint8 or uint16, but got ", name_of(input.dtype));
    const Layout layout = resolve_layout(input, {"HW", "HWC", "FHW", "FHWC"});
    const int axis = axis_of(layout, 'H');
    const int64_t frames = input.shape.volume(0, axis), height = input.shape[axis], width = input.shape[axis + 1];
    if (height % 2 != 0 || width % 2 != 0 || input.shape.volume(axis + 2, input.rank()) != 1)
      fail(code::kInvalidSample, "it takes one channel with even sides, but got ", layout, input.shape);

    const Demosaic method = sample.args.get(kAlgorithm);
    const int64_t channels = method == Demosaic::kGray ? 1 : 3;
    sample.set_output(axis == 0 ? TensorType{input.dtype, {height, width, channels}, "HWC"}
                                : TensorType{input.dtype, {frames, height, width, channels}, "FHWC"});
    const FrameArgs args(sample.args, sample.output(), {&kBluePosition});
    const int margin = method != Demosaic::kNpp && height > 2 && width > 2;
    Jobs jobs;
    for (int64_t frame = 0; frame < args.count(); ++frame) {
      const Ints blue = args.get(kBluePosition, frame);
      if (blue.size() != 2) fail_argument(kBluePosition, "takes a row and a column, not ", blue.size(), " numbers");
      jobs.push_back({input.shape.volume(0, axis + 1) / args.count(), width - 2 * margin, height, nullptr, nullptr,
                      method, margin, blue[0] == 0, blue[1] == 0, input.dtype == DType::kUInt16});
    }
    return jobs;
  }

  void run(std::span<const Work<Jobs>> batch, Device& device) const override {
    Jobs jobs;
    for (const Work<Jobs>& work : batch) {
      for (int64_t frame = 0, frames = std::ssize(work.plan); frame < frames; ++frame) {
        Debayering& job = jobs.emplace_back(work.plan[frame]);
        job.in = part_of(work.input(), frame, frames).data, job.out = part_of(work.output(), frame, frames).data;
      }
    }
    run_rows(jobs, device, 16);
  }
};

const Registration kRegistration({
    .name = "experimental.debayer",
    .doc = "Demosaics a uint8 or uint16 Bayer image or sequence to RGB. The OpenCV algorithms equal DALI's, except "
           "that grey is within 1 level. `default_npp`, which DALI has only on the GPU, is tested against NumPy "
           "instead. `vng_ocv` is not implemented.",
    .args = {&kBluePosition, &kAlgorithm},
    .create = create<Debayer>,
});

}  // namespace
}  // namespace camera
}  // namespace headrace
