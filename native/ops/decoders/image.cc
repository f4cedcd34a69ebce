#include "ops/compat.h"
#include "ops/decoders/image_decoder.h"
#include "ops/remap/crop_window.h"
#include "ops/remap/slice_window.h"
#include "ops/resize/random_window.h"

namespace headrace {
namespace {

const Arg<int64_t> kReduceTo("reduce_to",
                             "Decodes a JPEG at 1/2, 1/4 or 1/8 scale, as long as its shorter side keeps at least this "
                             "many pixels. This changes the size and the pixels, and always runs on the CPU.",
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
    .doc = "Decodes JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, HEIC, JPEG 2000, PNM and TGA files to upright HWC images. "
           "If a file has several frames or pages, it decodes the first. Grey output from a colour JPEG is the stored "
           "luma, unless `compat` selects Pillow's conversion.",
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
    .doc = "Decodes only the window that `crop` would take from the result of `decoders.image`.",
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
    .doc = "Decodes only the rows and columns that `slice` would take from the result of `decoders.image`.",
    .max_inputs = 3,
    .args = with_slice_window_args({}),
    .create = create<ImageSlice>,
}));

class ImageRandomCrop : public ImageDecoder {
 public:
  explicit ImageRandomCrop(const Args& args) : ImageDecoder(args), window_(args) {}

 private:
  Rect window(const Planning& sample, int32_t width, int32_t height) const override {
    return window_.draw(sample.random, width, height);
  }

  const RandomWindow window_;
};

const Registration kImageRandomCrop(ImageDecoder::complete({
    .name = "decoders.image_random_crop",
    .doc = "Decodes only a window of random area, aspect ratio and position from the result of `decoders.image`. The "
           "window's sides round to nearest.",
    .args = RandomWindow::with_args({}),
    .create = create<ImageRandomCrop>,
}));

}  // namespace
}  // namespace headrace
