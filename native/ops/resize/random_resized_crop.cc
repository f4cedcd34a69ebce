#include "ops/resize/random_window.h"
#include "ops/resize/resampling_operator.h"

namespace headrace {
namespace {

const Arg<Ints> kSize("size", "The output's `[height, width]`, or one number for both.",
                      {.required = true, .minimum = 1, .maximum = kLargestResized});

class RandomResizedCrop : public ResamplingOperator {
 public:
  explicit RandomResizedCrop(const Args& args)
      : ResamplingOperator(args), size_(height_and_width(args, kSize)), window_(args) {}

 private:
  ResizePlan plan(const Planning& sample) const override {
    const Shape& input = sample.input().shape;
    TensorType output = output_for(sample);
    Resampling resampling = find_spatial_axes(sample.args, sample.input(), output);
    if (resampling.spatial_rank != 2) fail(code::kInvalidSample, "it takes images, not layout ", output.layout);
    const int at = resampling.first_spatial_axis;
    const Rect rect = window_.draw(sample.random, static_cast<int32_t>(input[at + 1]), static_cast<int32_t>(input[at]));
    const AxisSpan spans[] = {{1. * rect.y, 1. * rect.bottom(), size_[0]}, {1. * rect.x, 1. * rect.right(), size_[1]}};
    choose_filters(sample.args, input, spans, Beyond::kCropped, resampling, output.shape);
    sample.set_output(std::move(output));
    return {{resampling}};
  }

  const std::array<int64_t, 2> size_;
  const RandomWindow window_;
};

const Registration kRegistration(ResamplingOperator::complete({
    .name = "random_resized_crop",
    .doc = "Crops a window of random area, aspect ratio and position, and resizes it to `size`. Windows have DALI's "
           "distribution. If `compat` is not `dali`, the window is cropped before it is resized, so the filter reads "
           "no pixels outside it.",
    .args = with_filter_arguments(RandomWindow::with_args({&kSize})),
    .ignored = {"minibatch_size", "temp_buffer_hint"},
    .create = create<RandomResizedCrop>,
}));

}  // namespace
}  // namespace headrace
