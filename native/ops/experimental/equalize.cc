#include "ops/experimental/kernels.h"
#include "ops/input_checks.h"
#include "ops/layouts.h"

namespace headrace::experimental {
namespace {

void count_levels(const Planes& image, const CpuContext& cpu) {
  const int64_t step = image.channels;
  cpu.clear(image.counts, static_cast<size_t>(image.planes * step) * kLevels * sizeof(uint32_t));
  for (int64_t plane = 0; plane < image.planes; ++plane) {
    const uint8_t* in = image.in + plane * image.pixels * step;
    uint32_t* counts = image.counts + plane * step * kLevels;
    for (Slicer slice(0, image.pixels, 8 * step); slice.next();) {
      for (int64_t pixel = slice.first, last = slice.last; pixel < last; ++pixel) {
        for (int64_t channel = 0; channel < step; ++channel) ++counts[channel * kLevels + in[pixel * step + channel]];
      }
    }
  }
}

class Equalize : public TaskOperator<Planes> {
  Planes plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    require_dtype(input.dtype, DType::kUInt8);
    const int rows = axis_of(resolve_layout(input, {"HW", "HWC", "CHW", "FHW", "FHWC", "FCHW"}), 'H');
    const Shape& shape = input.shape;
    const int64_t pixels = shape.volume(rows, rows + 2);
    if (pixels > UINT32_MAX) fail(code::kInvalidSample, "it takes images of under 2^32 pixels, not shape ", shape);
    sample.set_output(input);
    return {nullptr, shape.volume(0, rows), pixels, shape.volume(rows + 2, shape.rank()), nullptr, nullptr};
  }

  void run(std::span<const Work<Planes>> batch, Device& device) const override {
    const int64_t pixels_an_index = device.is_gpu() ? 2 : 1024;
    std::vector<Planes> images;
    std::vector<Tabulating> tabulating;
    std::vector<LookingUp> looking_up;
    for (const Work<Planes>& work : batch) {
      Planes& image = images.emplace_back(work.plan);
      image.in = work.input().as<uint8_t>();
      image.counts = device.scratch<uint32_t>(image.planes * image.channels * kLevels);
      image.tables = device.scratch<uint8_t>(image.planes * image.channels * kLevels);
      tabulating.push_back({image});
      looking_up.push_back({image, work.output().as<uint8_t>(), pixels_an_index});
    }
    if (!device.is_gpu()) {
      count_levels(images[0], device.cpu());
    } else if constexpr (kHasCuda) {
      count_levels_on_gpu(images, device.gpu());
    }
    device.run(tabulating, 8 * kLevels);
    device.run(looking_up, 8 * pixels_an_index);
  }
};

const Registration kRegistration({
    .name = "experimental.equalize",
    .doc = "Equalizes the histogram of each channel of a uint8 image or frame. A constant channel is unchanged. The "
           "result equals DALI's and OpenCV's.",
    .create = create<Equalize>,
});

}  // namespace
}  // namespace headrace::experimental
