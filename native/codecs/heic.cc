#include <libheif/heif.h>

#include <algorithm>

#include "codecs/aside.h"
#include "codecs/optional_library.h"

namespace headrace {
namespace {

struct HeifLibrary : SharedLibrary {
  static constexpr const char* kName = "libheif.so.1";

  HeifLibrary() : SharedLibrary(kName) {
    if (complete()) heif_init(nullptr);
  }

  HR_FUNCTION(heif_context_alloc);
  HR_FUNCTION(heif_context_free);
  HR_FUNCTION(heif_context_get_primary_image_handle);
  HR_FUNCTION(heif_context_read_from_memory_without_copy);
  HR_FUNCTION(heif_context_set_max_decoding_threads);
  HR_FUNCTION(heif_context_set_maximum_image_size_limit);
  HR_FUNCTION(heif_decode_image);
  HR_FUNCTION(heif_image_get_bits_per_pixel_range);
  HR_FUNCTION(heif_image_get_height);
  HR_FUNCTION(heif_image_get_plane);
  HR_FUNCTION(heif_image_get_width);
  HR_FUNCTION(heif_image_handle_get_height);
  HR_FUNCTION(heif_image_handle_get_luma_bits_per_pixel);
  HR_FUNCTION(heif_image_handle_get_width);
  HR_FUNCTION(heif_image_handle_has_alpha_channel);
  HR_FUNCTION(heif_image_handle_release);
  HR_FUNCTION(heif_image_release);
  HR_FUNCTION(heif_init);
};

const HeifLibrary& libheif() { return loaded<HeifLibrary>("HEIC"); }

// The start of an HEVC sequence parameter set. What lies beyond its end is zero.
class SequenceParameters {
 public:
  explicit SequenceParameters(Bytes unit) {
    for (size_t at = 0; at < std::min<size_t>(unit.size(), 160); ++at) {
      if (at < 2 || big_endian(unit, at - 2, 3) != 3) bytes_.push_back(unit[at]);
    }
  }

  int64_t pixels() && {
    constexpr int kProfileBits = 88, kLevelBits = 8;
    at_ = 20;
    const uint64_t layers = bits(3);
    at_ += 1 + kProfileBits + kLevelBits;
    size_t layer_bits = 0;
    for (uint64_t layer = 0; layers > 0 && layer < 8; ++layer) {
      const uint64_t present = bits(2);
      if (layer < layers) layer_bits += (present >> 1) * kProfileBits + (present & 1) * kLevelBits;
    }
    at_ += layer_bits;
    golomb();
    if (golomb() == 3) ++at_;
    const int64_t width = golomb();
    return width * golomb();
  }

 private:
  uint64_t bits(int count) {
    uint64_t value = 0;
    for (; count > 0; --count, ++at_)
      value = value << 1 | (at_ / 8 < bytes_.size() && bytes_[at_ / 8] >> (7 - at_ % 8) & 1);
    return value;
  }

  int64_t golomb() {
    int zeros = 0;
    while (zeros < 20 && !bits(1)) ++zeros;
    return static_cast<int64_t>((uint64_t{1} << zeros) - 1 + bits(zeros));
  }

  std::vector<uint8_t> bytes_;
  size_t at_ = 0;
};

// libheif's decoder allocates what the codec's own parameters say, whatever size the container gives the image.
int64_t largest_coded_picture(Bytes file) {
  constexpr size_t kBeforeArrays = 26;
  constexpr uint8_t kSequenceParameters = 33;
  const std::string_view letters(reinterpret_cast<const char*>(file.data()), file.size());
  int64_t largest = 0;
  for (size_t at = 0; (at = letters.find("hvcC\1", at)) != letters.npos && (at += kBeforeArrays) < file.size();) {
    for (int arrays = file[at++]; arrays > 0 && at + 3 <= file.size(); --arrays) {
      at += 3;
      for (uint32_t units = big_endian(file, at - 2, 2); units > 0 && at + 3 <= file.size(); --units) {
        const Bytes unit = file.subspan(at + 2);
        if ((unit[0] >> 1 & 63) == kSequenceParameters) largest = std::max(largest, SequenceParameters(unit).pixels());
        at += 2 + big_endian(file, at, 2);
      }
    }
  }
  return largest;
}

// libheif crops, turns and mirrors the image, as the format demands, so it has no orientation left.
class Heic {
 public:
  explicit Heic(Bytes file) : context_(libheif().heif_context_alloc(), libheif().heif_context_free) {
    if (!context_) throw std::bad_alloc();
    check(libheif().heif_context_read_from_memory_without_copy(context_.get(), file.data(), file.size(), nullptr));
    heif_image_handle* primary = nullptr;
    check(libheif().heif_context_get_primary_image_handle(context_.get(), &primary));
    handle_.reset(primary);
    info = sized_info(ImageFormat::kHeic, libheif().heif_image_handle_get_width(primary),
                      libheif().heif_image_handle_get_height(primary),
                      libheif().heif_image_handle_has_alpha_channel(primary) ? 4 : 3);
    info.sample_bytes = libheif().heif_image_handle_get_luma_bits_per_pixel(primary) > 8 ? 2 : 1;
  }

  WholeImage decode(int32_t sample_bytes, int64_t most_pixels) {
    libheif().heif_context_set_max_decoding_threads(context_.get(), 0);
    // A grid names its own size too.
    const int64_t longest_side = most_pixels / std::min(info.width, info.height) + 1;
    libheif().heif_context_set_maximum_image_size_limit(context_.get(), std::min<int64_t>(longest_side, 1 << 15));
    constexpr heif_chroma kLayouts[2][2] = {{heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
                                            {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
    heif_image* decoded = nullptr;
    check(libheif().heif_decode_image(handle_.get(), &decoded, heif_colorspace_RGB,
                                      kLayouts[sample_bytes - 1][info.channels - 3], nullptr));
    const std::shared_ptr<heif_image> image(decoded, libheif().heif_image_release);
    int pitch = 0;
    uint8_t* pixels = libheif().heif_image_get_plane(decoded, heif_channel_interleaved, &pitch);
    const int bits = libheif().heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved);
    if (!pixels || libheif().heif_image_get_width(decoded, heif_channel_interleaved) != info.width ||
        libheif().heif_image_get_height(decoded, heif_channel_interleaved) != info.height ||
        pitch < int64_t{info.width} * info.channels * sample_bytes || (sample_bytes == 2 && (bits < 8 || bits > 16))) {
      fail(code::kCorruptImage, "the HEIC is damaged: its picture is not as its header says");
    }
    for (int64_t y = 0; sample_bytes == 2 && y < info.height; ++y) {
      for (uint16_t& sample : std::span(reinterpret_cast<uint16_t*>(pixels + y * pitch), info.width * info.channels))
        sample = static_cast<uint16_t>(sample << (16 - bits) | sample >> (2 * bits - 16));
    }
    return {pixels, pitch, info.channels, image};
  }

  ImageInfo info;

 private:
  static void check(const heif_error& error) {
    if (error.code == heif_error_Ok) return;
    const bool is_unsupported =
        error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype;
    fail(is_unsupported ? code::kUnsupportedImage : code::kCorruptImage, "the HEIC ",
         is_unsupported ? "cannot be decoded: " : "is damaged or truncated: ", error.message);
  }

  std::unique_ptr<heif_context, void (*)(heif_context*)> context_;
  std::unique_ptr<const heif_image_handle, void (*)(const heif_image_handle*)> handle_{
      nullptr, libheif().heif_image_handle_release};
};

// libheif lets the standard library's exceptions through, where a damaged file names an absurd size.
auto guarded(auto work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(code::kCorruptImage, "the HEIC is damaged: ", error.what());
  }
}

}  // namespace

ImageInfo read_heic_info(Bytes file) {
  return guarded([&] { return Heic(file).info; });
}

void decode_heic(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  // A tile, or a picture before its crop, may be larger than a small image.
  constexpr int64_t kSparePixels = 1 << 20;
  const int64_t pixels = int64_t{info.width} * info.height, coded = largest_coded_picture(file);
  if (coded > 4 * pixels + kSparePixels)
    fail(code::kCorruptImage, "the HEIC holds a picture of ", coded, " pixels for an image of ", pixels);
  // The decoder's picture, its filter's copy and its tables; then planes, colours and a turned copy.
  const int64_t bytes = (8 * coded + 12 * std::max(pixels, coded)) * info.sample_bytes + 4 * kSparePixels;
  const auto decode = [info, sample_bytes = target.sample_bytes,
                       most = std::max(pixels, coded) + kSparePixels](Bytes own) {
    return guarded([&] {
      Heic heic(own);
      check_unchanged(info, heic.info);
      return heic.decode(sample_bytes, most);
    });
  };
  decode_whole(file, std::max(pixels, coded), bytes + 2 * file.size(), decode, target, cpu);
}

}  // namespace headrace
