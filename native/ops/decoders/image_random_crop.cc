#include "ops/decoders/image_decoder.h"
#include "ops/resize/random_window.h"

namespace headrace {
namespace {

class ImageRandomCrop : public ImageDecoder {
 public:
  explicit ImageRandomCrop(const Args& args) : ImageDecoder(args), window_(args) {}

 private:
  Rect window(const Planning& sample, int32_t width, int32_t height) const override {
    return window_.draw(sample.random, width, height);
  }

  const RandomWindow window_;
};

const Registration kRegistration(ImageDecoder::complete({
    .name = "decoders.image_random_crop",
    .doc =
        "As `decoders.image`, but only a window of random area, proportions and position. Its sides round to nearest.",
    .args = RandomWindow::with_args({}),
    .create = create<ImageRandomCrop>,
}));

}  // namespace
}  // namespace headrace
