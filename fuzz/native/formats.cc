// The BMP decoder, and our code around the libraries of the other formats.
#include "decoding.h"

namespace headrace {

void check(const Choices& choices, const std::vector<uint8_t>& file) {
  ImageInfo info;
  if (!succeeds([&] { info = read_image_info(file); })) return;
  if (info.format == ImageFormat::kJpeg || int64_t{info.width} * info.height > kMostPixels) return;
  require(info.orientation >= 1 && info.orientation <= 8, "the orientation is out of range");
  info.may_be_truncated = choices.least_side % 2;

  const int32_t channels = choices.grey % 2 ? info.channels : 3,
                sample_bytes = choices.grey & 2 ? info.sample_bytes : 1;
  Pixels whole({0, 0, info.width, info.height}, channels, sample_bytes),
      part(region_of(choices, info), channels, sample_bytes);
  // Unlike the whole's, so that a pixel left unwritten shows.
  std::ranges::fill(part.bytes, 0xa5);
  const bool has_part = part.decode(file, info);
  if (whole.decode(file, info)) require(has_part && part.is_part_of(whole), "a region differs from the whole image");
}

}  // namespace headrace
