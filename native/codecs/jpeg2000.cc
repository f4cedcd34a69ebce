#include <openjpeg.h>

#include <algorithm>
#include <cstring>

#include "codecs/aside.h"
#include "codecs/optional_library.h"
#include "core/convert.h"

namespace headrace {
namespace {

struct OpenJpegLibrary : SharedLibrary {
  static constexpr const char* kName = "libopenjp2.so.7";

  OpenJpegLibrary() : SharedLibrary(kName) {}

  HR_FUNCTION(opj_create_decompress);
  HR_FUNCTION(opj_decode);
  HR_FUNCTION(opj_decoder_set_strict_mode);
  HR_FUNCTION(opj_destroy_codec);
  HR_FUNCTION(opj_get_decoded_tile);
  HR_FUNCTION(opj_image_destroy);
  HR_FUNCTION(opj_read_header);
  HR_FUNCTION(opj_set_decode_area);
  HR_FUNCTION(opj_set_default_decoder_parameters);
  HR_FUNCTION(opj_set_error_handler);
  HR_FUNCTION(opj_setup_decoder);
  HR_FUNCTION(opj_stream_create);
  HR_FUNCTION(opj_stream_destroy);
  HR_FUNCTION(opj_stream_set_read_function);
  HR_FUNCTION(opj_stream_set_seek_function);
  HR_FUNCTION(opj_stream_set_skip_function);
  HR_FUNCTION(opj_stream_set_user_data);
  HR_FUNCTION(opj_stream_set_user_data_length);
};

const OpenJpegLibrary& openjpeg() { return loaded<OpenJpegLibrary>("JPEG 2000"); }

// About a tenth of a second.
constexpr int64_t kPixelsInABand = 512 << 10;

[[noreturn]] void fail_damaged(std::string_view reason) {
  fail(code::kCorruptImage, "the JPEG 2000 is damaged or truncated: ", reason);
}

// The boxes and the main header. OpenJPEG allocates for every tile as it reads these, so they are judged before it
// runs.
struct Header {
  // As JP2 numbers them.
  enum Space : uint32_t { kCmyk = 12, kYcc = 18 };

  // One axis of the reference grid.
  struct Axis {
    int64_t start, end, tile_start, tile_size;

    int64_t tiles() const { return ceil_div(end - tile_start, tile_size); }
    int64_t tile_of(int64_t pixel) const { return (start + pixel - tile_start) / tile_size; }
  };

  explicit Header(Bytes file) {
    has_text_at(file, 0, "\xff\x4f") ? void(stream = file) : read_boxes(file, true);
    if (stream.size() < 45 || !has_text_at(stream, 0, "\xff\x4f\xff\x51")) fail_damaged("it has no codestream");
    const auto field = [&](int index) -> int64_t { return big_endian(stream, 8 + 4 * index, 4); };
    across = {field(2), field(0), field(6), field(4)};
    down = {field(3), field(1), field(7), field(5)};
    components = static_cast<int>(big_endian(stream, 40, 2));
    const int bits = (stream[42] & 0x7f) + 1;
    if (components < 1 || components > 4 || bits > 16) {
      fail(code::kUnsupportedImage, "the JPEG 2000 has ", components, " components of ", bits,
           " bits; only up to 4 of up to 16 are decoded");
    }
    for (const Axis& axis : {across, down}) {
      if (axis.tile_size == 0 || axis.tile_start > axis.start || axis.end > INT32_MAX)
        fail_damaged("its grid is wrong");
    }
    if (components != 4 && space == kCmyk) space = 0;
    if (components != 1 || bits > 8) palette.reset();
    info = sized_info(ImageFormat::kJpeg2000, across.end - across.start, down.end - down.start,
                      palette          ? palette_channels
                      : space == kCmyk ? 3
                                       : components);
    info.sample_bytes = bits > 8 ? 2 : 1;
    info.has_palette = palette.has_value();
    if (across.tiles() * down.tiles() > UINT16_MAX) fail_damaged("it has too many tiles");
    read_block_sizes();
  }

  void read_boxes(Bytes rest, bool outermost) {
    while (rest.size() >= 16 || (rest.size() >= 8 && big_endian(rest, 0, 4) != 1)) {
      const bool is_large = big_endian(rest, 0, 4) == 1;
      const size_t head = is_large ? 16 : 8, named = big_endian(rest, is_large ? 12 : 0, 4);
      const size_t size = named < head ? rest.size() : std::min(named, rest.size());
      const Bytes body = rest.subspan(head, size - head);
      if (has_text_at(rest, 4, "jp2c")) return void(stream = body);
      if (has_text_at(rest, 4, "jp2h") && outermost) read_boxes(body, false);
      if (has_text_at(rest, 4, "colr") && body.size() >= 7 && body[0] == 1 && !space) space = big_endian(body, 3, 4);
      if (has_text_at(rest, 4, "pclr") && body.size() >= 3) read_palette(body);
      rest = rest.subspan(size);
    }
  }

  void read_palette(Bytes body) {
    const size_t entries = big_endian(body, 0, 2), columns = body[2];
    if (body.size() < 3 + columns + entries * columns) fail_damaged("its palette is cut short");
    if (entries > 256 || (columns != 1 && columns != 3 && columns != 4) ||
        std::ranges::any_of(body.subspan(3, columns), [](uint8_t depth) { return depth != 7; }))
      fail(code::kUnsupportedImage, "the JPEG 2000's palette is not of up to 256 colours of 8 bits");
    palette = black_palette();
    palette_channels = space == kCmyk ? 3 : static_cast<int32_t>(columns);
    for (size_t entry = 0; entry < entries; ++entry) {
      const Bytes stored = body.subspan(3 + columns + entry * columns, columns);
      for (int channel = 0; channel < std::max(3, palette_channels); ++channel) {
        const int value = stored[channel % columns];
        (*palette)[entry][channel] = space == kCmyk ? ((255 - value) * (255 - stored.back()) + 127) / 255 : value;
      }
    }
  }

  // Of the default coding style, and of each component's. Small precincts make small blocks.
  void read_block_sizes() {
    constexpr uint32_t kStyle = 0xff52, kComponentStyle = 0xff53, kFirstTile = 0xff90;
    for (Bytes rest = stream.subspan(2); rest.size() >= 4 && big_endian(rest, 0, 2) != kFirstTile;) {
      const uint32_t marker = big_endian(rest, 0, 2);
      const Bytes segment = rest.first(std::min<size_t>(rest.size(), 2 + big_endian(rest, 2, 2)));
      const size_t at = marker == kStyle ? 10 : 7;
      if ((marker == kStyle || marker == kComponentStyle) && segment.size() >= at + 4) {
        int wide = segment[at] + 2, high = segment[at + 1] + 2;
        // Most samples are at the last resolution.
        if (segment.size() > at + 4)
          wide = std::min(wide, (segment.back() & 15) - 1), high = std::min(high, (segment.back() >> 4) - 1);
        block_bits = std::clamp(wide + high, 0, block_bits);
      }
      rest = rest.subspan(segment.size());
    }
  }

  bool is_one_tile() const { return across.tiles() * down.tiles() == 1; }

  // What OpenJPEG takes from malloc: each tile's parameters, one tile's blocks, the samples at work, and the bytes.
  size_t working_bytes(int64_t band_pixels) const {
    const int64_t tile_pixels =
        std::min<int64_t>(across.tile_size, info.width) * std::min<int64_t>(down.tile_size, info.height);
    const int64_t samples = components * (is_one_tile() ? band_pixels : tile_pixels);
    return across.tiles() * down.tiles() * (9000 + 1100 * components) + (components * tile_pixels >> block_bits) * 600 +
           16 * samples + 2 * stream.size() + (2 << 20);
  }

  ImageInfo info;
  Bytes stream;
  Axis across, down;
  int components = 0;
  int block_bits = 12;
  uint32_t space = 0;
  std::optional<Palette> palette;
  int32_t palette_channels = 0;
};

class Decoder {
 public:
  Decoder(const Header& header, bool may_be_truncated)
      : header_(header),
        stream_(openjpeg().opj_stream_create(64 << 10, OPJ_TRUE), openjpeg().opj_stream_destroy),
        codec_(openjpeg().opj_create_decompress(OPJ_CODEC_J2K), openjpeg().opj_destroy_codec) {
    if (!stream_ || !codec_) throw std::bad_alloc();
    const OpenJpegLibrary& library = openjpeg();
    library.opj_stream_set_user_data(stream_.get(), this, nullptr);
    library.opj_stream_set_user_data_length(stream_.get(), header.stream.size());
    library.opj_stream_set_read_function(stream_.get(), on_read);
    library.opj_stream_set_seek_function(stream_.get(), on_seek);
    library.opj_stream_set_skip_function(stream_.get(), [](OPJ_OFF_T count, void* self) -> OPJ_OFF_T {
      return on_seek(static_cast<Decoder*>(self)->position_ + count, self) ? count : -1;
    });
    library.opj_set_error_handler(codec_.get(), on_error, this);
    opj_dparameters_t parameters;
    library.opj_set_default_decoder_parameters(&parameters);
    check(library.opj_setup_decoder(codec_.get(), &parameters));
    library.opj_decoder_set_strict_mode(codec_.get(), !may_be_truncated);
    opj_image_t* image = nullptr;
    const bool has_header = library.opj_read_header(stream_.get(), codec_.get(), &image);
    image_.reset(image);
    check(has_header && image->numcomps == static_cast<uint32_t>(header.components));
    for (const opj_image_comp_t& component : components()) {
      if (component.prec > 16) fail(code::kUnsupportedImage, "the JPEG 2000 has a component of over 16 bits");
      coarsest_ = std::max<int64_t>({coarsest_, component.dx, component.dy});
    }
    // A bare codestream names no colour space, but only chroma is ever subsampled.
    is_ycc_ = header.components >= 3 &&
              (header.space == Header::kYcc || (header.space == 0 && image->comps[1].dx > image->comps[0].dx));
  }
  Decoder(const Decoder&) = delete;

  // Only the tiles under the region, or the region of the only tile, a band at a time.
  void decode(const DecodeTarget& target, int64_t band_rows, uint8_t* row) {
    const Rect& region = target.region;
    const Header::Axis &across = header_.across, &down = header_.down;
    if (header_.is_one_tile()) {
      for (int64_t top = region.y; top < region.bottom(); top += band_rows) {
        yield_point();
        // A subsampled component's sample may begin before the area.
        const auto first = [&](const Header::Axis& axis, int64_t pixel) {
          return static_cast<int32_t>(axis.start + std::max<int64_t>(0, pixel - coarsest_ + 1));
        };
        const int64_t bottom = std::min<int64_t>(top + band_rows, region.bottom());
        check(openjpeg().opj_set_decode_area(codec_.get(), image_.get(), first(across, region.x), first(down, top),
                                             across.start + region.right(), down.start + bottom) &&
              openjpeg().opj_decode(codec_.get(), stream_.get(), image_.get()));
        put(target, top, row);
      }
      return;
    }
    for (int64_t y = down.tile_of(region.y); y <= down.tile_of(region.bottom() - 1); ++y) {
      for (int64_t x = across.tile_of(region.x); x <= across.tile_of(region.right() - 1); ++x) {
        yield_point();
        check(openjpeg().opj_get_decoded_tile(codec_.get(), stream_.get(), image_.get(), y * across.tiles() + x));
        put(target, region.y, row);
      }
    }
  }

 private:
  std::span<const opj_image_comp_t> components() const { return {image_->comps, image_->numcomps}; }

  // Writes what was just decoded, from row `top` on.
  void put(const DecodeTarget& target, int64_t top, uint8_t* row) {
    for (const opj_image_comp_t& component : components()) check(component.data && component.w > 0 && component.h > 0);
    const Rect& region = target.region;
    const int64_t left = std::max<int64_t>(region.x, image_->x0 - header_.across.start);
    const int64_t right = std::min<int64_t>(region.right(), image_->x1 - header_.across.start);
    const int64_t bottom = std::min<int64_t>(region.bottom(), image_->y1 - header_.down.start);
    for (int64_t y = std::max(top, image_->y0 - header_.down.start); y < bottom && left < right; ++y) {
      const Run run{static_cast<int32_t>(left), static_cast<int32_t>(y), static_cast<int32_t>(right - left)};
      target.sample_bytes == 1 ? interleave(run, row) : interleave(run, reinterpret_cast<uint16_t*>(row));
      header_.palette ? put_indexes(target, run, row, *header_.palette)
                      : put_pixels(target, run, row, header_.info.channels);
    }
  }

  // Samples are shifted to the top of their type, as in Pillow.
  template <class Sample>
  void interleave(Run run, Sample* out) const {
    constexpr int kBits = 8 * sizeof(Sample);
    const int count = header_.components;
    for (int index = 0; index < count; ++index) {
      const opj_image_comp_t& from = components()[index];
      const auto place = [](int64_t at, uint32_t step, int64_t first, int64_t extent) {
        return std::clamp<int64_t>((step == 1 ? at : at / step) - first, 0, extent - 1);
      };
      const int32_t* samples = from.data + place(header_.down.start + run.y, from.dy, from.y0, from.h) * from.w;
      const uint32_t offset = from.sgnd ? 1u << (from.prec - 1) : 0, shift = header_.palette ? 8 : 16 - from.prec;
      for (int64_t x = 0; x < run.length; ++x) {
        const uint32_t sample = samples[place(header_.across.start + run.x + x, from.dx, from.x0, from.w)] + offset;
        out[x * count + index] = static_cast<Sample>(sample << shift >> (16 - kBits));
      }
    }
    constexpr uint32_t kFull = std::numeric_limits<Sample>::max();
    for (int64_t x = 0; is_ycc_ && x < run.length; ++x) {
      Sample* pixel = out + x * count;
      const float luma = pixel[0], blue = pixel[1] - (kFull + 1) / 2.f, red = pixel[2] - (kFull + 1) / 2.f;
      pixel[0] = convert<Sample>(luma + 1.402f * red);
      pixel[1] = convert<Sample>(luma - 0.344136f * blue - 0.714136f * red);
      pixel[2] = convert<Sample>(luma + 1.772f * blue);
    }
    for (int64_t x = 0; header_.space == Header::kCmyk && x < run.length; ++x) {
      const uint32_t white = kFull - out[4 * x + 3];
      for (int channel = 0; channel < 3; ++channel)
        out[3 * x + channel] = static_cast<Sample>(((kFull - out[4 * x + channel]) * white + kFull / 2) / kFull);
    }
  }

  void check(bool worked) const {
    if (!worked) fail_damaged(reason_.empty() ? "its pixels cannot be read" : reason_);
  }

  static void on_error(const char* message, void* self) {
    std::string& reason = static_cast<Decoder*>(self)->reason_;
    if (reason.empty()) reason.assign(message, std::strcspn(message, "\n"));
  }

  static OPJ_SIZE_T on_read(void* into, OPJ_SIZE_T wanted, void* opaque) {
    Decoder& self = *static_cast<Decoder*>(opaque);
    const Bytes rest = self.header_.stream.subspan(self.position_);
    const size_t count = std::min(wanted, rest.size());
    std::copy_n(rest.data(), count, static_cast<uint8_t*>(into));
    self.position_ += static_cast<int64_t>(count);
    return count > 0 ? count : static_cast<OPJ_SIZE_T>(-1);
  }

  static OPJ_BOOL on_seek(OPJ_OFF_T to, void* opaque) {
    Decoder& self = *static_cast<Decoder*>(opaque);
    if (to < 0 || to > std::ssize(self.header_.stream)) return OPJ_FALSE;
    self.position_ = to;
    return OPJ_TRUE;
  }

  const Header& header_;
  int64_t position_ = 0;
  int64_t coarsest_ = 1;
  bool is_ycc_ = false;
  std::string reason_;
  std::unique_ptr<opj_stream_t, void (*)(opj_stream_t*)> stream_;
  std::unique_ptr<opj_codec_t, void (*)(opj_codec_t*)> codec_;
  std::unique_ptr<opj_image_t, void (*)(opj_image_t*)> image_{nullptr, openjpeg().opj_image_destroy};
};

void decode_here(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  const Header header(file);
  check_unchanged(info, header.info);
  // OpenJPEG reads all the packets' headers for each band, so a huge image has larger ones.
  constexpr int64_t kMostBands = 128, kRowsInTwoBlocks = 128;
  const Rect& region = target.region;
  const int64_t band_rows =
      round_up(std::max(ceil_div<int64_t>(kPixelsInABand, region.width), region.height / kMostBands), kRowsInTwoBlocks);
  const int64_t rows_at_work = std::min<int64_t>(info.height, band_rows + 2 * kRowsInTwoBlocks);
  const Buffer own_memory = cpu.stand_in(header.working_bytes(rows_at_work * info.width));
  const Buffer row = cpu.scratch(size_t{8} * region.width);
  Decoder(header, info.may_be_truncated).decode(target, band_rows, row.as<uint8_t>());
}

}  // namespace

ImageInfo read_jpeg2000_info(Bytes file) { return Header(file).info; }

void decode_jpeg2000(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  if (!is_slow_to_decode(file, int64_t{info.width} * info.height)) return decode_here(file, info, target, cpu);
  const auto decode = [info](Bytes own, const DecodeTarget& to, const CpuContext& context) {
    decode_here(own, info, to, context);
  };
  decode_aside(file, decode, target, cpu);
}

}  // namespace headrace
