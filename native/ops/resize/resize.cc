#include "ops/compat.h"
#include "ops/remap/crop_window.h"
#include "ops/resize/resampling_operator.h"

namespace headrace {
namespace {

const Arg<int64_t> kMirror("mirror", "The sum of 1 to flip left and right, 2 for top and bottom, and 4 for depth.",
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
    .doc =
        "Resizes images, sequences and volumes, repeating the border outward. Extents round to nearest. uint8 images "
        "are filtered in fixed point, within 1 level of exact; all else in float32, rounded once at the end. "
        "`nearest` copies values exactly, in any type. With "
        "`compat`, sizes and pixels are [that library's](images.md#matching-another-librarys-pixels).",
    .args = resize_arguments(),
    .ignored = {"image_type", "minibatch_size", "temp_buffer_hint"},
    .create = create<Resize>,
}));

const Registration kResizeCropMirror(ResamplingOperator::complete({
    .name = "resize_crop_mirror",
    .doc = "Gives what `resize`, `crop` and `flip` give in turn. A window larger than the resized image reaches into "
           "the repeated border; with another `compat` than `dali`, it is padded with 0. Unlike DALI's, `mirror` means "
           "the same axes in every layout.",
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
