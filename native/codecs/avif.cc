#include <avif/avif.h>

#include <bit>

#include "codecs/aside.h"
#include "codecs/optional_library.h"

namespace headrace {
namespace {

struct AvifLibrary : SharedLibrary {
  static constexpr const char* kName = AVIF_VERSION_MAJOR == 0 ? "libavif.so.15" : "libavif.so.16";

  AvifLibrary() : SharedLibrary(kName) {}

  HR_FUNCTION(avifDecoderCreate);
  HR_FUNCTION(avifDecoderDestroy);
  HR_FUNCTION(avifDecoderNextImage);
  HR_FUNCTION(avifDecoderParse);
  HR_FUNCTION(avifDecoderSetIOMemory);
  HR_FUNCTION(avifImageYUVToRGB);
  HR_FUNCTION(avifResultToString);
  HR_FUNCTION(avifRGBImageSetDefaults);
};

const AvifLibrary& libavif() { return loaded<AvifLibrary>("AVIF"); }

// A grid's cells may reach beyond a small image.
constexpr int64_t kSparePixels = 1 << 19;

// As an EXIF orientation. The file's own EXIF block does not count in this format.
int32_t orientation_of(const avifImage& image) {
  // By quarter turns to the left, and then no mirror, one that swaps top and bottom, or one that swaps the sides.
  constexpr int32_t kOrientations[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};
  // The mirror's one field has had two names.
  const int mirror = image.transformFlags & AVIF_TRANSFORM_IMIR ? 1 + (std::bit_cast<uint8_t>(image.imir) & 1) : 0;
  return kOrientations[image.transformFlags & AVIF_TRANSFORM_IROT ? image.irot.angle & 3 : 0][mirror];
}

class Avif {
 public:
  explicit Avif(Bytes file) : decoder_(libavif().avifDecoderCreate(), libavif().avifDecoderDestroy) {
    if (!decoder_) throw std::bad_alloc();
    decoder_->ignoreExif = decoder_->ignoreXMP = AVIF_TRUE;
    // Many encoders have broken rules that do not bear on the pixels.
    decoder_->strictFlags = AVIF_STRICT_DISABLED;
    check(libavif().avifDecoderSetIOMemory(decoder_.get(), file.data(), file.size()));
    check(libavif().avifDecoderParse(decoder_.get()));
    const avifImage& image = *decoder_->image;
    info = sized_info(ImageFormat::kAvif, image.width, image.height,
                      (image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400 ? 1 : 3) + (decoder_->alphaPresent ? 1 : 0));
    info.orientation = orientation_of(image);
    info.sample_bytes = image.depth > 8 ? 2 : 1;
  }

  WholeImage decode(int32_t sample_bytes) {
    // The frame inside may be larger than the header says, and than the budget was charged for.
    decoder_->imageSizeLimit = static_cast<uint32_t>(
        std::min<int64_t>(decoder_->imageSizeLimit, int64_t{info.width} * info.height + kSparePixels));
    check(libavif().avifDecoderNextImage(decoder_.get()));
    const avifImage& image = *decoder_->image;
    check_unchanged(info, {info.format, static_cast<int32_t>(image.width), static_cast<int32_t>(image.height),
                           info.channels, 1, 1, info.sample_bytes});
    const int32_t channels = decoder_->alphaPresent ? 4 : 3;
    avifRGBImage colours;
    libavif().avifRGBImageSetDefaults(&colours, &image);
    colours.depth = 8 * sample_bytes;
    colours.format = channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    colours.rowBytes = image.width * channels * sample_bytes;
    const std::shared_ptr<uint8_t[]> pixels(new uint8_t[size_t{colours.rowBytes} * image.height]);
    colours.pixels = pixels.get();
    check(libavif().avifImageYUVToRGB(&image, &colours));
    return {pixels.get(), colours.rowBytes, channels, pixels};
  }

  ImageInfo info;

 private:
  static void check(avifResult result) {
    if (result == AVIF_RESULT_OK) return;
    const bool is_unsupported = result == AVIF_RESULT_NO_CODEC_AVAILABLE || result == AVIF_RESULT_NOT_IMPLEMENTED ||
                                result == AVIF_RESULT_UNSUPPORTED_DEPTH || result == AVIF_RESULT_REFORMAT_FAILED;
    fail(is_unsupported ? code::kUnsupportedImage : code::kCorruptImage, "the AVIF ",
         is_unsupported ? "cannot be decoded: " : "is damaged or truncated: ", libavif().avifResultToString(result));
  }

  std::unique_ptr<avifDecoder, void (*)(avifDecoder*)> decoder_;
};

}  // namespace

ImageInfo read_avif_info(Bytes file) { return Avif(file).info; }

void decode_avif(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  const int64_t pixels = int64_t{info.width} * info.height;
  // Four planes, twice for film grain or a grid; the decoder's tables; and the colours.
  const int64_t bytes_a_pixel = 8 * info.sample_bytes + 2 + 4 * target.sample_bytes;
  const auto decode = [info, sample_bytes = target.sample_bytes](Bytes own) {
    Avif avif(own);
    check_unchanged(info, avif.info);
    return avif.decode(sample_bytes);
  };
  decode_whole(file, pixels, (pixels + kSparePixels) * bytes_a_pixel, decode, target, cpu);
}

}  // namespace headrace
