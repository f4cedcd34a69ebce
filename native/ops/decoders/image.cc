#include "core/convert.h"
#include "ops/compat.h"
#include "ops/decoders/image_decoder.h"
#include "ops/remap/crop_window.h"
#include "ops/remap/slice_window.h"

namespace headrace {
namespace {

const Arg<int64_t> kReduceTo(
    "reduce_to",
    "Decodes a JPEG at 1/2, 1/4 or 1/8 scale where that leaves its shorter side at least this long. It changes the "
    "size and the pixels, and runs on the CPU whatever the device.",
    {.minimum = 1});

class WholeImage : public ImageDecoder {
 public:
  explicit WholeImage(const Args& args) : ImageDecoder(args) {
    if (args.has(kReduceTo) && follows_pillow(args.get(kCompat))) {
      fail_argument(kReduceTo, "changes the pixels from Pillow's; leave it out, or give this node `compat` dali");
    }
  }

 private:
  ImageInfo scaled(const Planning& sample, const ImageInfo& info) const override {
    return sample.args.has(kReduceTo) ? reduced(info, sample.args.get(kReduceTo)) : info;
  }
};

const Registration kImage(ImageDecoder::complete({
    .name = "decoders.image",
    .doc = "Decodes JPEG, PNG, WebP, TIFF, BMP and GIF files to upright HWC images; of several frames or pages, the "
           "first. A colour JPEG's grey is the luma that it stores, unless `compat` asks for Pillow's.",
    .args = {&kReduceTo},
    .create = create<WholeImage>,
}));

Rect rect_within(const Box& window, int32_t width, int32_t height) {
  if (window.origin[0] < 0 || window.origin[1] < 0 || window.end(0) > height || window.end(1) > width) {
    fail(code::kInvalidSample, "the window of ", window.extent[1], " by ", window.extent[0], " at x ", window.origin[1],
         ", y ", window.origin[0], " reaches outside the image of ", width, " by ", height,
         "; to pad or trim it, decode the image and then use `crop` or `slice`");
  }
  const auto narrow = [](int64_t value) { return static_cast<int32_t>(value); };
  return {narrow(window.origin[1]), narrow(window.origin[0]), narrow(window.extent[1]), narrow(window.extent[0])};
}

class ImageCrop : public ImageDecoder {
 public:
  explicit ImageCrop(const Args& args) : ImageDecoder(args) { check_crop_window_args(args); }

 private:
  Rect window(const Planning& sample, int32_t width, int32_t height) const override {
    return rect_within(crop_window(sample.args, {height, width}, "HW"), width, height);
  }
};

const Registration kImageCrop(ImageDecoder::complete({
    .name = "decoders.image_crop",
    .doc = "As `decoders.image`, but only the window of the upright image that `crop` would cut.",
    .args = with_crop_window_args({}),
    .create = create<ImageCrop>,
}));

class ImageSlice : public ImageDecoder {
 public:
  explicit ImageSlice(const Args& args) : ImageDecoder(args) { check_slice_window_args(args); }

 private:
  Rect window(const Planning& sample, int32_t width, int32_t height) const override {
    const Box slice = slice_window(sample, {height, width, 3}, "HWC");
    if (slice.origin[2] != 0 || slice.extent[2] != 3) {
      fail(code::kInvalidSample, "it cannot slice channels; decode the image and then use `slice`");
    }
    return rect_within(slice, width, height);
  }
};

const Registration kImageSlice(ImageDecoder::complete({
    .name = "decoders.image_slice",
    .doc = "As `decoders.image`, but only the rows and columns of the upright image that `slice` would cut.",
    .max_inputs = 3,
    .args = with_slice_window_args({}),
    .create = create<ImageSlice>,
}));

const Arg<DType> kShapeType("dtype", "The output's element type. Sizes beyond its range saturate.",
                            {.fallback = DType::kInt64});

class PeekImageShape : public OperatorOf<Shape> {
 public:
  explicit PeekImageShape(const Args& args) : dtype_(args.get(kShapeType)) {}

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int) const override { return dtype_; }

 private:
  Shape plan(const Planning& sample) const override {
    const ImageInfo info = image_info_of(sample);
    const Orientation upright(info);
    sample.set_output({dtype_, {3}, ""});
    return {upright.height(), upright.width(), info.channels};
  }

  void write(const Shape& shape, std::byte* to) const {
    for (int axis = 0; axis < shape.rank(); ++axis) store_as(to, dtype_, axis, shape[axis]);
  }

  void run_cpu(const Work<Shape>& work, CpuContext&) const override { write(work.plan, work.output().data); }

  void run_gpu(std::span<const Work<Shape>> batch, GpuContext& gpu) const override {
    std::vector<Copy> copies;
    for (const auto& work : batch) {
      const auto bytes = static_cast<size_t>(work.output().held_bytes());
      std::byte* staged = gpu.staging(bytes);
      write(work.plan, staged);
      copies.push_back({work.output().data, staged, bytes});
    }
    gpu.copy(copies);
  }

  const DType dtype_;
};

const Registration kPeekImageShape({
    .name = "peek_image_shape",
    .doc = "Reads from a file's header the `[height, width, channels]` that `decoders.image` gives with `any_data`. "
           "Unlike DALI's, it is the upright image's, transparency counts as a channel, and CMYK as three.",
    .args = {&kShapeType, &kAdjustOrientation},
    .refused = {"image_type", "type"},
    .reads_input_to_plan = true,
    .create = create<PeekImageShape>,
});

}  // namespace
}  // namespace headrace
