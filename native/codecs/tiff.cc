#include "codecs/aside.h"
#include "codecs/exif.h"
#include "codecs/tiff_file.h"
#include "core/convert.h"

namespace headrace {
namespace {

constexpr int kMostSamples = 16;
// A small image may have a tile of 2,048 by 2,048 with alpha.
constexpr int kSpareTileBytes = 16 << 20;
constexpr int64_t kMostBytesAtOnce = 4 << 20;

std::optional<DType> type_of_numbers(int format, int bits) {
  constexpr std::tuple<int, int, DType> kTypes[] = {
      {SAMPLEFORMAT_INT, 8, DType::kInt8},        {SAMPLEFORMAT_INT, 16, DType::kInt16},
      {SAMPLEFORMAT_INT, 32, DType::kInt32},      {SAMPLEFORMAT_UINT, 32, DType::kUInt32},
      {SAMPLEFORMAT_IEEEFP, 16, DType::kFloat16}, {SAMPLEFORMAT_IEEEFP, 32, DType::kFloat32},
      {SAMPLEFORMAT_IEEEFP, 64, DType::kFloat64}};
  for (const auto& [its_format, its_bits, type] : kTypes) {
    if (format == its_format && bits == its_bits) return type;
  }
  return std::nullopt;
}

class Tiff {
 public:
  Tiff(Bytes file, int64_t spare)
      : file_(file, spare),
        compression_(file_.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)),
        bits_(file_.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        samples_(file_.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        model_(file_.field<uint16_t>(TIFFTAG_PHOTOMETRIC, samples_ >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISWHITE)),
        planar_(samples_ > 1 && file_.field<uint16_t>(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE) {
    check_compression_and_model();
    read_alpha(file);
    info =
        sized_info(ImageFormat::kTiff, file_.field<uint32_t>(TIFFTAG_IMAGEWIDTH, 0),
                   file_.field<uint32_t>(TIFFTAG_IMAGELENGTH, 0), (model_ <= PHOTOMETRIC_MINISBLACK ? 1 : 3) + alpha_);
    uint32_t size = 0;
    const uint8_t* xmp = nullptr;
    TIFFGetField(file_, TIFFTAG_XMLPACKET, &size, &xmp);
    info.orientation = file_.field<uint16_t>(TIFFTAG_ORIENTATION, orientation_in({}, {xmp, size}));
    info.has_palette = model_ == PHOTOMETRIC_PALETTE;
    info.has_numbers = stored_type_.has_value();
    if (info.has_numbers) info.channels = samples_;
    info.sample_bytes = bits_ > 8 ? 2 : 1;
    read_blocks();
  }

  void decode(const DecodeTarget& target, bool may_be_truncated, const CpuContext& cpu) {
    const uint32_t blocks = TIFFIsTiled(file_) ? TIFFNumberOfTiles(file_) : TIFFNumberOfStrips(file_);
    bool whole = true;
    for (uint32_t block = 0; whole && block < blocks; ++block) whole = file_.holds(block);
    if (!whole && !may_be_truncated) throw Truncated("TIFF");
    const Buffer own_memory = cpu.stand_in(bytes_of_libtiff(blocks));
    model_ == PHOTOMETRIC_YCBCR ? decode_ycbcr(target, whole, cpu) : decode_blocks(target, cpu);
  }

  // Whether libtiff would decode a large strip or tile in one call.
  bool has_slow_blocks() const {
    return block_bytes() > kMostBytesAtOnce && (model_ == PHOTOMETRIC_YCBCR || !has_rows());
  }

  ImageInfo info;

 private:
  int64_t block_pitch() const { return ceil_div<int64_t>(block_width_ * (planar_ ? 1 : samples_) * bits_, 8); }
  // Of one plane.
  int64_t block_bytes() const { return block_pitch() * block_height_; }

  // Whether libtiff can decode a block a row at a time.
  bool has_rows() const {
    return !TIFFIsTiled(file_) && TIFFScanlineSize(file_) == block_pitch() &&
           !is_compressed_as({COMPRESSION_JBIG, COMPRESSION_OJPEG, COMPRESSION_WEBP, COMPRESSION_PIXARLOG});
  }

  bool is_compressed_as(std::initializer_list<int> kinds) const { return std::ranges::count(kinds, compression_) > 0; }

  // What libtiff takes from malloc: the tags, the blocks' places, and a codec's state.
  size_t bytes_of_libtiff(uint32_t blocks) const {
    const int64_t block = ceil_div<int64_t>(block_width_ * samples_ * bits_, 8) * block_height_;
    int64_t bytes = static_cast<int64_t>(file_.tag_bytes()) + int64_t{16} * blocks;
    // It copies a block to reverse its bits, or to convert it.
    if (file_.field<uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB) bytes += block;
    if (model_ == PHOTOMETRIC_YCBCR) bytes += block;
    if (is_compressed_as({COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4})) {
      bytes += 16 * block_width_;
    } else if (!is_compressed_as({COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_PACKBITS, COMPRESSION_DEFLATE,
                                  COMPRESSION_ADOBE_DEFLATE})) {
      // A window for Zstandard and LZMA. The others may keep a block's pixels and coefficients.
      bytes += is_compressed_as({COMPRESSION_ZSTD, COMPRESSION_LZMA}) ? block : 3 * block;
    }
    return static_cast<size_t>(bytes);
  }

  void check_compression_and_model() {
    if (!TIFFIsCODECConfigured(compression_)) {
      fail(code::kUnsupportedImage, "libtiff lacks the TIFF's compression, ", compression_, "; save it with Deflate");
    }
    if (model_ == PHOTOMETRIC_YCBCR && samples_ == 1) model_ = PHOTOMETRIC_MINISBLACK;
    if (model_ == PHOTOMETRIC_YCBCR && compression_ == COMPRESSION_JPEG && !planar_) {
      TIFFSetField(file_, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      model_ = PHOTOMETRIC_RGB;
    }
    colours_ = model_ == PHOTOMETRIC_SEPARATED ? 4 : model_ == PHOTOMETRIC_RGB || model_ == PHOTOMETRIC_YCBCR ? 3 : 1;
    const uint16_t format = file_.field<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    const int most_bits = model_ == PHOTOMETRIC_PALETTE || model_ == PHOTOMETRIC_YCBCR ? 8 : 16;
    const bool has_levels =
        bits_ > 0 && bits_ <= most_bits && (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID);
    if (model_ <= PHOTOMETRIC_RGB) stored_type_ = type_of_numbers(format, bits_);
    if (model_ > PHOTOMETRIC_YCBCR || model_ == PHOTOMETRIC_MASK || samples_ < colours_ || samples_ > kMostSamples ||
        (!has_levels && !stored_type_)) {
      fail(code::kUnsupportedImage, "the TIFF has BitsPerSample ", bits_, ", SamplesPerPixel ", samples_,
           ", SampleFormat ", format, " and Photometric ", model_,
           "; save it as grey or RGB, in integers of 8, 16 or 32 bits or in floats");
    }
    if (model_ == PHOTOMETRIC_PALETTE && !TIFFGetField(file_, TIFFTAG_COLORMAP, &map_[0], &map_[1], &map_[2])) {
      fail(code::kCorruptImage, "the TIFF has no palette");
    }
  }

  void read_alpha(Bytes file) {
    uint16_t count = 0;
    const uint16_t* kinds = nullptr;
    TIFFGetField(file_, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    const int kind = count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
    // Programs that leave the tag out mean alpha, but libtiff fills it in as unspecified.
    const bool untagged = !TIFFIsBigTIFF(file_) && !exif_value(file, TIFFTAG_EXTRASAMPLES);
    alpha_ = samples_ > colours_ && model_ != PHOTOMETRIC_YCBCR && (kind != EXTRASAMPLE_UNSPECIFIED || untagged);
    premultiplied_ = alpha_ && kind == EXTRASAMPLE_ASSOCALPHA;
  }

  void read_blocks() {
    block_width_ = info.width;
    block_height_ = std::min<int64_t>(info.height, file_.field<uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX));
    if (TIFFIsTiled(file_)) {
      block_width_ = file_.field<uint32_t>(TIFFTAG_TILEWIDTH, 0);
      block_height_ = file_.field<uint32_t>(TIFFTAG_TILELENGTH, 0);
    }
    // Tiles are decoded whole, so they must not get round the limit on pixels.
    const double most_pixels = 4.0 * info.width * info.height + kSpareTileBytes / (samples_ * info.sample_bytes);
    if (block_width_ == 0 || block_height_ == 0 ||
        1.0 * round_up<int64_t>(info.width, block_width_) * round_up<int64_t>(info.height, block_height_) >
            most_pixels) {
      fail(code::kUnsupportedImage, "the TIFF has tiles of ", block_width_, " by ", block_height_, " for ", info.width,
           " by ", info.height, " pixels; save it with smaller tiles");
    }
  }

  // Only the strips or tiles under the region.
  void decode_blocks(const DecodeTarget& target, const CpuContext& cpu) {
    const int planes = !planar_ ? 1 : stored_type_ ? samples_ : colours_ + alpha_;
    const int64_t pitch = block_pitch(), plane_bytes = block_bytes();
    const Buffer block = cpu.scratch(plane_bytes * planes),
                 row = cpu.scratch(size_t{8} * (stored_type_ ? samples_ : 1) * target.region.width);
    const bool is_plain = bits_ == 8 * target.sample_bytes && !planar_ && samples_ == info.channels &&
                          !premultiplied_ && (model_ == PHOTOMETRIC_MINISBLACK || model_ == PHOTOMETRIC_RGB);
    const Rect& region = target.region;
    for (int64_t top = region.y - region.y % block_height_; top < region.bottom(); top += block_height_) {
      const int64_t rows = std::min(block_height_, info.height - top);
      for (int64_t left = region.x - region.x % block_width_; left < region.right(); left += block_width_) {
        if (!read_block(left, top, planes, block.as<uint8_t>(), pitch, rows, cpu)) continue;
        const int64_t first = std::max<int64_t>(left, region.x),
                      last = std::min<int64_t>(left + block_width_, region.right());
        for (int64_t y = std::max<int64_t>(top, region.y); y < std::min<int64_t>(top + rows, region.bottom()); ++y) {
          const Run run{static_cast<int32_t>(first), static_cast<int32_t>(y), static_cast<int32_t>(last - first)};
          const uint8_t* in = block.as<uint8_t>() + (y - top) * pitch;
          if (stored_type_) {
            unpack_numbers(in, plane_bytes, first - left, last - left, row.as<double>());
            put_numbers(target, info, run, row.as<double>());
            continue;
          }
          if (target.takes_indexes && info.has_palette) {
            for (int64_t x = first; x < last; ++x)
              row.as<uint8_t>()[x - first] = packed_sample(in, (x - left) * (planar_ ? 1 : samples_), bits_);
            put_pixels(target, run, row.data(), 1);
            continue;
          }
          if (is_plain) {
            put_pixels(target, run, in + (first - left) * samples_ * target.sample_bytes, samples_);
            continue;
          }
          target.sample_bytes == 1 ? unpack(in, plane_bytes, first - left, last - left, row.as<uint8_t>())
                                   : unpack(in, plane_bytes, first - left, last - left, row.as<uint16_t>());
          put_pixels(target, run, row.data(), info.channels);
        }
      }
    }
  }

  // False where the file ends before it.
  bool read_block(uint32_t left, uint32_t top, int planes, uint8_t* into, int64_t pitch, int64_t rows,
                  const CpuContext& cpu) {
    const bool tiled = TIFFIsTiled(file_);
    const int64_t plane_bytes = pitch * block_height_;
    // Rows are slower than a whole strip, but leave room for yield points.
    const bool by_rows = plane_bytes > kMostBytesAtOnce && has_rows();
    // Some of libtiff's decoders leave what a short block lacks unwritten.
    cpu.clear(into, plane_bytes * planes);
    for (int plane = 0; plane < planes; ++plane, into += plane_bytes) {
      const uint32_t block = tiled ? TIFFComputeTile(file_, left, top, 0, plane) : TIFFComputeStrip(file_, top, plane);
      if (!file_.holds(block)) return false;
      for (int64_t row = 0; by_rows && row < rows; ++row) {
        yield_point();
        if (TIFFReadScanline(file_, into + row * pitch, top + row, plane) < 0) file_.fail_damaged();
      }
      const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
      if (!by_rows && read(file_, block, into, plane_bytes) < rows * pitch) file_.fail_damaged();
    }
    return true;
  }

  void unpack_numbers(const uint8_t* row, int64_t plane_bytes, int64_t first, int64_t last, double* out) const {
    for (int64_t x = first; x < last; ++x) {
      for (int sample = 0; sample < samples_; ++sample) {
        *out++ = planar_ ? load_as<double>(row + sample * plane_bytes, *stored_type_, x)
                         : load_as<double>(row, *stored_type_, x * samples_ + sample);
      }
    }
  }

  template <class Sample>
  void unpack(const uint8_t* row, int64_t plane_bytes, int64_t first, int64_t last, Sample* out) const {
    constexpr uint32_t kFull = std::numeric_limits<Sample>::max();
    const uint32_t most = (1u << bits_) - 1;
    const auto scaled = [&](uint32_t value) {
      return bits_ > 8 ? value * 65535 / most >> (16 - 8 * sizeof(Sample)) : value * 255 / most;
    };
    for (int64_t x = first; x < last; ++x) {
      const auto stored = [&](int sample) -> uint32_t {
        const uint8_t* plane = planar_ ? row + sample * plane_bytes : row;
        const int64_t index = planar_ ? x : x * samples_ + sample;
        return bits_ == 16 ? reinterpret_cast<const uint16_t*>(plane)[index] : packed_sample(plane, index, bits_);
      };
      const uint32_t alpha = alpha_ ? scaled(stored(colours_)) : kFull;
      for (int channel = 0; channel < info.channels - alpha_; ++channel) {
        uint32_t value = model_ == PHOTOMETRIC_PALETTE ? map_[channel][stored(0)] >> 8 : scaled(stored(channel));
        if (premultiplied_) value = alpha ? std::min(kFull, value * kFull / alpha) : 0;
        if (model_ == PHOTOMETRIC_MINISWHITE) value = kFull - value;
        if (model_ == PHOTOMETRIC_SEPARATED)
          value = ((kFull - value) * (kFull - scaled(stored(3))) + kFull / 2) / kFull;
        *out++ = static_cast<Sample>(value);
      }
      if (alpha_) *out++ = static_cast<Sample>(alpha);
    }
  }

  // libtiff knows its subsampling and coefficients.
  void decode_ycbcr(const DecodeTarget& target, bool stop_on_error, const CpuContext& cpu) {
    TIFFRGBAImage image;
    char complaint[1024] = "";
    if (!TIFFRGBAImageOK(file_, complaint) || !TIFFRGBAImageBegin(&image, file_, stop_on_error, complaint))
      fail(code::kCorruptImage, "the TIFF is damaged or truncated: ", complaint);
    const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> ending(&image, TIFFRGBAImageEnd);
    image.req_orientation = image.orientation;
    const int64_t pitch = int64_t{4} * info.width;
    const int64_t band = std::min<int64_t>(info.height, round_up(ceil_div(kMostBytesAtOnce, pitch), block_height_));
    const Buffer pixels = cpu.scratch(pitch * band);
    for (int64_t top = 0; top < info.height; top += band) {
      const auto rows = static_cast<int32_t>(std::min(band, info.height - top));
      cpu.clear(pixels.data(), pitch * rows);
      image.row_offset = static_cast<int>(top);
      if (!TIFFRGBAImageGet(&image, pixels.as<uint32_t>(), info.width, rows)) file_.fail_damaged();
      for (int32_t y = 0; y < rows; ++y)
        put_pixels(target, {0, image.row_offset + y, info.width}, pixels.data() + y * pitch, 4);
    }
  }

  TiffFile file_;
  const uint16_t compression_;
  const int bits_;
  const int samples_;
  int model_;
  const bool planar_;
  // Where the samples are numbers, and not levels.
  std::optional<DType> stored_type_;
  // The samples that come before alpha.
  int colours_;
  bool alpha_;
  bool premultiplied_;
  const uint16_t* map_[3] = {};
  // Of a strip or a tile.
  int64_t block_width_;
  int64_t block_height_;
};

}  // namespace

ImageInfo read_tiff_info(Bytes file) { return Tiff(file, 0).info; }

void decode_tiff(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  const auto open = [info](Bytes own) {
    auto tiff = std::make_unique<Tiff>(own, int64_t{8} * info.width * info.height);
    check_unchanged(info, tiff->info);
    tiff->info.number_type = info.number_type;
    tiff->info.clips_numbers = info.clips_numbers;
    return tiff;
  };
  if (const auto tiff = open(file); !tiff->has_slow_blocks()) return tiff->decode(target, info.may_be_truncated, cpu);
  const auto decode = [open, info](Bytes own, const DecodeTarget& to, const CpuContext& context) {
    open(own)->decode(to, info.may_be_truncated, context);
  };
  decode_aside(file, decode, target, cpu);
}

}  // namespace headrace
