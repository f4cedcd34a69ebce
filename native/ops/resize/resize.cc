#include "ops/compat.h"
#include "ops/remap/crop_window.h"
#include "ops/resize/resampling_operator.h"

namespace headrace {
namespace {

const Arg<int64_t> kMirror("mirror", "A bit mask of flips: 1 for horizontal, 2 for vertical, and 4 for depth.",
                           {.fallback = 0, .per_sample = true});

class Resize : public ResamplingOperator {
 public:
  explicit Resize(const Args& args) : ResamplingOperator(args) { check_resize_arguments(args); }

 private:
  ResizePlan plan(const Planning& sample) const override {
    TensorType output = output_for(sample);
    const Resampling resampling = plan_resize(sample.args, sample.input(), output);
    sample.set_output(std::move(output));
    return {{resampling}};
  }
};

class ResizeCropMirror : public Resize {
 public:
  explicit ResizeCropMirror(const Args& args) : Resize(args) { check_crop_window_args(args); }

 private:
  ResizePlan plan(const Planning& sample) const override {
    TensorType resized = output_for(sample);
    const Resampling whole = plan_resize(sample.args, sample.input(), resized);
    const Box window = crop_window(sample.args, resized.shape, resized.layout);
    const int64_t mirror = sample.args.get(kMirror);

    // Both ways to the result: filters that give only the window, and a pass that can also pad.
    Resampling windowed = whole;
    Remap placing = Remap::identity(resized);
    for (int axis = 3 - whole.spatial_rank; axis < 3; ++axis) {
      const int at = whole.tensor_axis(axis);
      if (window.extent[at] > kLargestResized) {
        fail(code::kTooLarge, "the window ", window.extent, " is too large; make `crop` smaller");
      }
      windowed.axes[axis].skip(window.origin[at]);
      placing.window(at, window.origin[at], window.extent[at]);
      if ((mirror >> (2 - axis) & 1) == 0) continue;
      windowed.axes[axis].reverse(window.extent[at]);
      placing.reverse(at);
    }
    sample.set_output(placing.output);
    if (sample.args.get(kCompat) == Compat::kDali || !pads(placing, resized.shape)) return {{windowed}};
    return {.parts = {whole}, .resized = resized, .placing = placing};
  }
};

const Registration kResize(ResamplingOperator::complete({
    .name = "resize",
    .doc = "Resizes images, sequences and volumes. Sizes round to nearest, and edge pixels are repeated at the border. "
           "uint8 images are filtered in fixed point, within 1 level of the exact result. Other inputs are filtered in "
           "float32 and rounded once. `nearest` copies values of any type exactly. With `compat`, sizes and pixels "
           "[match that library's](images.md#matching-another-librarys-pixels).",
    .args = resize_arguments(),
    .ignored = {"image_type", "minibatch_size", "temp_buffer_hint"},
    .create = create<Resize>,
}));

const Registration kResizeCropMirror(ResamplingOperator::complete({
    .name = "resize_crop_mirror",
    .doc = "Applies `resize`, `crop` and `flip` in one pass. If the window is larger than the resized image, edge "
           "pixels are repeated, or zeros are used if `compat` is not `dali`. Unlike in DALI, `mirror` refers to the "
           "same axes in every layout.",
    .args =
        [] {
          std::vector<const ArgSpec*> all = with_crop_window_args(resize_arguments());
          all.push_back(&kMirror);
          return all;
        }(),
    .ignored = {"minibatch_size", "temp_buffer_hint"},
    .create = create<ResizeCropMirror>,
}));

}  // namespace
}  // namespace headrace
