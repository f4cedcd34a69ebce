#include "ops/decoders/image_decoder.h"

namespace headrace {
namespace {

const Arg<int64_t> kReduceTo(
    "reduce_to",
    "Decodes a JPEG at 1/2, 1/4 or 1/8 scale where that leaves its shorter side at least this long. It changes the "
    "size and the pixels, and runs on the CPU whatever the device.",
    {.minimum = 1});

class WholeImage : public ImageDecoder {
 public:
  using ImageDecoder::ImageDecoder;

 private:
  ImageInfo scaled(const Planning& sample, const ImageInfo& info) const override {
    return sample.args.has(kReduceTo) ? reduced(info, sample.args.get(kReduceTo)) : info;
  }
};

const Registration kRegistration(ImageDecoder::complete({
    .name = "decoders.image",
    .doc = "Decodes JPEG and PNG files to upright uint8 HWC images. 16-bit values are scaled to 8 bits, rounding to "
           "nearest.",
    .args = {&kReduceTo},
    .create = create<WholeImage>,
}));

}  // namespace
}  // namespace headrace
