#include "codecs/image.h"

#include "codecs/jpeg/cpu_decoder.h"
#include "codecs/jpeg/header.h"
#include "codecs/png.h"

namespace headrace {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void fail_unknown_format(Bytes file) {
  if (file.empty()) fail(code::kUnsupportedImage, "the file is empty");
  struct Signature {
    size_t at;
    std::string_view bytes;
    const char* name;
  };
  constexpr Signature kOthers[] = {{0, "GIF8", "GIF"},      {8, "WEBP", "WebP"},    {0, "BM", "BMP"},
                                   {0, "II*\0"sv, "TIFF"},  {0, "MM\0*"sv, "TIFF"}, {4, "ftyp", "HEIF, AVIF or MP4"},
                                   {0, "<", "HTML or XML"}, {0, "{", "JSON"}};
  for (const Signature& other : kOthers) {
    if (has_text_at(file, other.at, other.bytes))
      fail(code::kUnsupportedImage, "the file looks like ", other.name, "; send JPEG or PNG");
  }
  fail(code::kUnsupportedImage, "these ", file.size(), " bytes are neither JPEG nor PNG");
}

}  // namespace

ImageInfo read_image_info(Bytes file) {
  if (has_text_at(file, 0, "\xff\xd8")) return jpeg::read_header(file).info();
  if (has_text_at(file, 0, "\x89PNG\r\n\x1a\n")) return read_png_info(file);
  fail_unknown_format(file);
}

ImageInfo reduced(ImageInfo info, int64_t least_side) {
  while (info.format == ImageFormat::kJpeg && info.reduction < 8 &&
         ceil_div(std::min(info.width, info.height), 2) >= least_side) {
    info.width = ceil_div(info.width, 2);
    info.height = ceil_div(info.height, 2);
    info.reduction *= 2;
  }
  return info;
}

int32_t channels_to_decode(const ImageInfo& info, int32_t wanted) {
  // A JPEG stores its grey, so colour need not be decoded to get it.
  if (info.format == ImageFormat::kJpeg) return wanted;
  return wanted == 1 && info.channels >= 3 ? 3 : wanted;
}

void decode_image(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  info.format == ImageFormat::kJpeg ? jpeg::decode_on_cpu(file, info, target, cpu)
                                    : decode_png(file, info, target, cpu);
}

}  // namespace headrace
