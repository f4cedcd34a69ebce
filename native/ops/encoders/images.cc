#include "codecs/jpeg/encoder.h"
#include "codecs/png/encoder.h"
#include "ops/encoders/encoder.h"
#include "ops/input_checks.h"
#include "ops/layouts.h"
#include "ops/schema.h"

namespace headrace {

enum class Subsampling { k420, k422, k444 };

template <>
struct EnumWords<Subsampling> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "yuv420"}, {1, "yuv422"}, {2, "yuv444"}};
    return all;
  }
};

namespace {

const Arg<int64_t> kQuality("quality", "The quality, on libjpeg's scale.",
                            {.fallback = 95, .per_sample = true, .minimum = 1, .maximum = 100});
const Arg<Subsampling> kSubsampling("subsampling", "The chroma subsampling: 4:2:0, 4:2:2 or none.",
                                    {.fallback = Subsampling::k420});
const Arg<int64_t> kCompression("compression", "zlib's level. A higher one is slower, and gives a smaller file.",
                                {.fallback = 6, .minimum = 0, .maximum = 9});

template <class Options>
struct FilePlan {
  Raster image;
  Options options;
  int64_t most_bytes;
};

template <class Options>
class ImageEncoder : public OperatorOf<FilePlan<Options>>, public Encoder {
 public:
  ImageEncoder() : OperatorOf<FilePlan<Options>>(DType::kUInt8) {}

 protected:
  static Raster raster_of(const Tensor& input, int64_t longest_side) {
    resolve_layout(input, {"HWC", "HW"});
    const int64_t height = input.shape[0], width = input.shape[1], channels = input.rank() > 2 ? input.shape[2] : 1;
    if (std::min({height, width, channels}) < 1 || std::max(height, width) > longest_side || channels > 4) {
      fail(code::kInvalidSample, "it takes 1 to ", longest_side, " pixels a side, with the channels last, but got ",
           input.shape);
    }
    return {height, width, static_cast<int>(channels), static_cast<int>(size_of(input.dtype))};
  }

  virtual FilePlan<Options> plan_file(const Planning& sample) const = 0;
  virtual size_t write(const Raster& image, const Options& options, std::span<std::byte> into,
                       const CpuContext& cpu) const = 0;

 private:
  FilePlan<Options> plan(const Planning& sample) const final {
    const FilePlan<Options> file = plan_file(sample);
    sample.set_output({DType::kUInt8, {file.most_bytes}, ""});
    return file;
  }

  void run_cpu(const Work<FilePlan<Options>>& work, CpuContext& cpu) const final {
    Raster image = work.plan.image;
    image.data = work.input().data;
    shorten(work,
            write(image, work.plan.options, {work.output().data, static_cast<size_t>(work.plan.most_bytes)}, cpu));
  }

  void run_gpu(std::span<const Work<FilePlan<Options>>>, GpuContext&) const final {
    fail(code::kInternal, "an encoder was placed on a GPU");
  }
};

class JpegEncoder : public ImageEncoder<jpeg::Encoding> {
  FilePlan<jpeg::Encoding> plan_file(const Planning& sample) const override {
    require_dtype(sample.input().dtype, DType::kUInt8);
    const Raster image = raster_of(sample.input(), jpeg::kLongestSide);
    if (image.channels % 2 == 0)
      fail(code::kInvalidSample, "it takes grey or RGB, but got ", image.channels, " channels; PNG can hold alpha");
    const Subsampling subsampling = sample.args.get(kSubsampling);
    const jpeg::Encoding encoding{static_cast<int>(sample.args.get(kQuality)), subsampling == Subsampling::k444 ? 1 : 2,
                                  subsampling == Subsampling::k420 ? 2 : 1};
    return {image, encoding, jpeg::most_file_bytes(image, encoding)};
  }

  size_t write(const Raster& image, const jpeg::Encoding& encoding, std::span<std::byte> into,
               const CpuContext& cpu) const override {
    const Buffer library = cpu.stand_in(static_cast<size_t>(jpeg::encoding_bytes(image)));
    return jpeg::encode(image, encoding, into);
  }
};

// The options are the level of compression.
class PngEncoder : public ImageEncoder<int> {
  FilePlan<int> plan_file(const Planning& sample) const override {
    if (sample.input().dtype != DType::kUInt16) require_dtype(sample.input().dtype, DType::kUInt8);
    const Raster image = raster_of(sample.input(), kLongestPngSide);
    return {image, static_cast<int>(sample.args.get(kCompression)), most_png_bytes(image)};
  }

  size_t write(const Raster& image, const int& level, std::span<std::byte> into, const CpuContext& cpu) const override {
    const Buffer library = cpu.stand_in(static_cast<size_t>(png_encoding_bytes(image)));
    return encode_png(image, level, into);
  }
};

const Registration kJpeg({
    .name = "encoders.jpeg",
    .doc = "Encodes a grey or RGB uint8 image, with channels last, as a baseline JPEG file. It uses libjpeg-turbo, as "
           "Pillow does, and always runs on the CPU. The result is the file's bytes. It can only be a pipeline output, "
           "which should be `ragged`.",
    .args = {&kQuality, &kSubsampling},
    .create = create<JpegEncoder>,
});

const Registration kPng({
    .name = "encoders.png",
    .doc = "Encodes a uint8 or uint16 image, with channels last, as a lossless PNG file. The image can be grey or RGB, "
           "with or without alpha. It always runs on the CPU. The result is the file's bytes. It can only be a "
           "pipeline output, which should be `ragged`.",
    .args = {&kCompression},
    .create = create<PngEncoder>,
});

}  // namespace
}  // namespace headrace
