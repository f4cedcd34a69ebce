#include "ops/decoders/image_decoder.h"

namespace headrace {
namespace {

const Registration kRegistration(ImageDecoder::complete({
    .name = "decoders.image",
    .doc = "Decodes JPEG and PNG files to upright uint8 HWC images. 16-bit values are scaled to 8 bits, rounding to "
           "nearest.",
    .create = create<ImageDecoder>,
}));

}  // namespace
}  // namespace headrace
