#include "ops/camera/jpeg_distortion.h"

#include "ops/input_checks.h"
#include "ops/layouts.h"

namespace headrace::camera {
namespace {

const Arg<int64_t> kQuality("quality", "The JPEG quality, from 1 (worst) to 100. Other values are clamped.",
                            {.fallback = 50, .per_sample = true});

// The example tables of the JPEG standard, which are libjpeg's at a quality of 50.
constexpr uint8_t kLumaSteps[64] = {16, 11, 10, 16, 24,  40,  51,  61,  12, 12, 14, 19, 26,  58,  60,  55,
                                    14, 13, 16, 24, 40,  57,  69,  56,  14, 17, 22, 29, 51,  87,  80,  62,
                                    18, 22, 37, 56, 68,  109, 103, 77,  24, 35, 55, 64, 81,  104, 113, 92,
                                    49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98, 112, 100, 103, 99};
// All further steps of the chroma are 99.
constexpr uint8_t kChromaSteps[4][4] = {{17, 18, 24, 47}, {18, 21, 26, 66}, {24, 26, 56, 99}, {47, 66, 99, 99}};

Quantizing quantizing(const YccPlanes& planes, bool is_luma, int quality) {
  const int64_t height = planes.cells_down() << is_luma, count = planes.frames << !is_luma;
  Quantizing job = {count * ceil_div<int64_t>(height, 8),
                    ceil_div<int64_t>(is_luma ? planes.width : planes.cells_across(), 8),
                    is_luma ? planes.luma : planes.blue(),
                    height,
                    planes.chroma_pitch() << is_luma,
                    {},
                    {}};
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  for (int at = 0; at < 64; ++at) {
    const int usual = is_luma ? kLumaSteps[at] : at / 8 < 4 && at % 8 < 4 ? kChromaSteps[at / 8][at % 8] : 99;
    job.steps[at] = std::clamp((usual * percent + 50) / 100, 1, 255);
    job.shares[at] = 1 / static_cast<float>(8 * job.steps[at]);
  }
  return job;
}

// The plan is the quality.
class JpegDistortion : public TaskOperator<int> {
  int plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    require_dtype(input.dtype, DType::kUInt8);
    sample.set_output({input.dtype, input.shape, resolve_layout(input, {"HWC", "FHWC"})});
    if (input.shape[input.rank() - 1] != 3) fail(code::kInvalidSample, "it takes RGB, but got shape ", input.shape);
    return static_cast<int>(std::clamp<int64_t>(sample.args.get(kQuality), 1, 100));
  }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    std::vector<Subsampling> splits;
    std::vector<Quantizing> blocks;
    std::vector<Upsampling> joins;
    for (const Work<int>& work : batch) {
      const Shape& shape = work.input().shape;
      const int axis = shape.rank() - 3;
      YccPlanes planes = {nullptr, shape.volume(0, axis), shape[axis], shape[axis + 1]};
      planes.luma = device.scratch<uint8_t>(6 * planes.chroma_bytes());
      splits.push_back(
          {planes.frames * planes.cells_down(), planes.chroma_pitch(), work.input().as<uint8_t>(), planes});
      for (bool is_luma : {true, false}) blocks.push_back(quantizing(planes, is_luma, work.plan));
      joins.push_back({planes.frames * planes.height, planes.cells_across(), planes, work.output().as<uint8_t>()});
    }
    run_rows(splits, device, 32);
    run_rows(blocks, device, 512);
    run_rows(joins, device, 16);
  }
};

const Registration kRegistration({
    .name = "jpeg_compression_distortion",
    .doc = "Adds JPEG artifacts to uint8 RGB images or sequences, as if they were saved with 4:2:0 subsampling and "
           "decoded again. The result equals libjpeg-turbo's, and therefore that of DALI's CPU operator.",
    .args = {&kQuality},
    .create = create<JpegDistortion>,
});

}  // namespace
}  // namespace headrace::camera
