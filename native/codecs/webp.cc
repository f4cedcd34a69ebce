#include <webp/decode.h>

#include <memory>

#include "codecs/exif.h"
#include "codecs/formats.h"
#include "codecs/webp_groups.h"
#include "codecs/webp_planes.h"

namespace headrace {
namespace {

constexpr int kLossless = 2;
constexpr size_t kRiffHeader = 12, kChunkHeader = 8, kCanvasHeader = 10, kFrameHeader = 16, kLosslessHeader = 5;
// libwebp's tables for five prefix codes, with the largest colour cache.
constexpr size_t kBytesInAGroup = 21 << 10;

// The only picture of a WebP, or the first. libwebp gets that alone, so no fault of the other chunks can stop it.
struct Webp {
  explicit Webp(Bytes file) {
    read_chunks(file.subspan(kRiffHeader), true);
    const VP8StatusCode status =
        picture.empty() ? VP8_STATUS_NOT_ENOUGH_DATA : WebPGetFeatures(picture.data(), picture.size(), &features);
    if (status != VP8_STATUS_OK) fail(code::kCorruptImage, "the WebP is damaged or truncated before its first pixel");
    frame.width = features.width;
    frame.height = features.height;
    if (!canvas) canvas = frame;
    if (frame.right() > canvas->width || frame.bottom() > canvas->height) {
      fail(code::kCorruptImage, "the WebP's picture reaches outside its canvas");
    }
    info = sized_info(ImageFormat::kWebp, canvas->width, canvas->height, alpha || features.has_alpha ? 4 : 3);
    info.orientation = orientation_in(exif, xmp);
  }

  void read_chunks(Bytes rest, bool outermost) {
    const uint8_t* alpha_chunk = nullptr;
    while (rest.size() >= kChunkHeader) {
      const size_t length = little_endian(rest, 4, 4);
      const Bytes body = rest.subspan(kChunkHeader, std::min(length, rest.size() - kChunkHeader));
      const auto is = [&](std::string_view name) { return has_text_at(rest, 0, name); };
      const auto number = [&](size_t at) { return static_cast<int32_t>(little_endian(body, at, 3)); };
      if (is("EXIF")) exif = body;
      if (is("XMP ")) xmp = body;
      if (picture.empty()) {
        if (is("VP8X") && body.size() >= kCanvasHeader) {
          alpha = body[0] & 0x10;
          canvas = Rect{0, 0, number(4) + 1, number(7) + 1};
        } else if (is("ANMF") && outermost && body.size() >= kFrameHeader) {
          frame = {2 * number(0), 2 * number(3)};
          read_chunks(body.subspan(kFrameHeader), false);
        } else if (is("ALPH")) {
          alpha_chunk = rest.data();
          // Its first byte says whether the plane is compressed.
          lossless_stream = !body.empty() && body[0] % 4 == 1 ? body.subspan(1) : Bytes{};
        } else if (is("VP8 ") || is("VP8L")) {
          picture = {alpha_chunk ? alpha_chunk : rest.data(), body.data() + body.size()};
          cut = body.size() < length;
          if (is("VP8L")) lossless_stream = body.subspan(std::min(body.size(), kLosslessHeader));
          // A simple file has no more chunks, whatever bytes trail it.
          if (!canvas) return;
        }
      }
      rest = rest.subspan(std::min(rest.size(), kChunkHeader + length + length % 2));
    }
  }

  bool fills_canvas() const { return frame.width == info.width && frame.height == info.height; }
  bool is_yuv_alone() const { return features.format != kLossless && !features.has_alpha; }

  ImageInfo info;
  Bytes picture;
  // Of the picture, or of a lossy one's alpha.
  Bytes lossless_stream;
  bool cut = false;
  WebPBitstreamFeatures features = {};
  Rect frame;
  std::optional<Rect> canvas;
  bool alpha = false;
  Bytes exif, xmp;
};

// The part of the picture to decode for a region of the canvas, in the picture's coordinates. It may be empty.
// Upsampling treats the crop's edge as the picture's, so the crop keeps a chroma sample beyond the region on each side.
Rect crop_for(const Rect& frame, const Rect& region) {
  const auto span = [](int32_t first, int32_t last, int32_t extent) {
    const int32_t low = clamp_to(first - 1, 0, extent) / 2 * 2, high = clamp_to(last + 1, low, extent);
    return std::pair{low, high - low};
  };
  const auto [x, width] = span(region.x - frame.x, region.right() - frame.x, frame.width);
  const auto [y, height] = span(region.y - frame.y, region.bottom() - frame.y, frame.height);
  return {x, y, width, height};
}

WebPDecoderConfig config_for(const Webp& webp, const Rect& crop) {
  WebPDecoderConfig config;
  WebPInitDecoderConfig(&config);
  config.output.is_external_memory = 1;
  config.options.use_cropping = crop.width < webp.frame.width || crop.height < webp.frame.height;
  config.options.crop_left = crop.x;
  config.options.crop_top = crop.y;
  config.options.crop_width = crop.width;
  config.options.crop_height = crop.height;
  return config;
}

// Returns how many of the crop's rows the file had.
int32_t decode_picture(const Webp& webp, const Rect& crop, WebPDecoderConfig& config) {
  int rows = crop.height;
  // libwebp can be stopped only by running out of input, so a large picture gets its bytes in pieces.
  constexpr int64_t kMostPixelsAtOnce = 2 << 20, kPixelsInAPiece = 128 << 10;
  const int64_t pixels = int64_t{webp.frame.width} * webp.frame.height, bytes = std::ssize(webp.picture);
  VP8StatusCode status = VP8_STATUS_SUSPENDED;
  if (webp.cut || pixels > kMostPixelsAtOnce) {
    const std::unique_ptr<WebPIDecoder, void (*)(WebPIDecoder*)> decoder(WebPIDecode(nullptr, 0, &config), WebPIDelete);
    if (!decoder) throw std::bad_alloc();
    const int64_t piece = pixels > kMostPixelsAtOnce ? ceil_div(bytes * kPixelsInAPiece, pixels) : bytes;
    for (int64_t given = 0; given < bytes && status == VP8_STATUS_SUSPENDED;) {
      yield_point();
      given = std::min(bytes, given + piece);
      status = WebPIUpdate(decoder.get(), webp.picture.data(), static_cast<size_t>(given));
    }
    if (webp.cut && !WebPIDecGetRGB(decoder.get(), &rows, nullptr, nullptr, nullptr)) rows = 0;
  } else {
    status = WebPDecode(webp.picture.data(), webp.picture.size(), &config);
  }
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != VP8_STATUS_OK && !(webp.cut && status == VP8_STATUS_SUSPENDED)) {
    fail(code::kCorruptImage, "the WebP's pixels are damaged");
  }
  if (status == VP8_STATUS_OK && (config.output.width != crop.width || config.output.height != crop.height)) {
    fail(code::kCorruptImage, "the WebP's chunks contradict each other");
  }
  return std::min(rows, crop.height);
}

// `to` has its region in the picture's coordinates.
int32_t decode_colours(const Webp& webp, const DecodeTarget& to) {
  WebPDecoderConfig config = config_for(webp, to.region);
  config.output.colorspace = to.channels == 4 ? MODE_RGBA : MODE_RGB;
  config.output.u.RGBA = {to.pixels, static_cast<int>(to.pitch()), static_cast<size_t>(to.bytes())};
  return decode_picture(webp, to.region, config);
}

}  // namespace

ImageInfo read_webp_info(Bytes file) { return Webp(file).info; }

std::optional<WebpPlanes> decode_webp_planes(Bytes file, const ImageInfo& info, const DecodeTarget& target,
                                             const std::function<uint8_t*(size_t)>& take) {
  const Webp webp(file);
  check_unchanged(info, webp.info);
  if (webp.cut || !webp.is_yuv_alone() || !webp.fills_canvas() || target.channels != 3) return std::nullopt;
  WebpPlanes planes{crop_for(webp.frame, target.region), nullptr, target};
  WebPDecoderConfig config = config_for(webp, planes.crop);
  config.output.colorspace = MODE_YUV;
  WebPYUVABuffer& out = config.output.u.YUVA;
  out.y_size = planes.luma_bytes();
  out.u_size = out.v_size = planes.chroma_bytes();
  out.y_stride = planes.crop.width;
  out.u_stride = out.v_stride = planes.chroma_width();
  planes.samples = out.y = take(out.y_size + 2 * out.u_size);
  out.u = out.y + out.y_size;
  out.v = out.u + out.u_size;
  decode_picture(webp, planes.crop, config);
  return planes;
}

void decode_webp(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  const Webp webp(file);
  check_unchanged(info, webp.info);
  if (webp.cut && !info.may_be_truncated) throw Truncated("WebP");
  const Rect& frame = webp.frame;
  // libwebp keeps a lossless picture whole, with its transforms. A lossy one's alpha is such a picture, and then a
  // plane.
  const size_t bytes_a_pixel = webp.is_yuv_alone() ? 0 : webp.features.format == kLossless ? 5 : 6;
  const size_t groups =
      webp.lossless_stream.empty() ? 0 : count_code_groups(webp.lossless_stream, frame.width, frame.height);
  const Buffer own_memory = cpu.stand_in(bytes_a_pixel * frame.width * frame.height + groups * kBytesInAGroup);

  if (!webp.fills_canvas()) cpu.clear(target.pixels, target.bytes());
  // Where the rows of a cut file end must not depend on the region.
  DecodeTarget part{crop_for(frame, webp.cut ? frame : target.region), target.channels == 4 ? 4 : 3, target.pixels};
  if (part.bytes() == 0) return;
  if (webp.fills_canvas() && !webp.cut && part.channels == target.channels && part.bytes() == target.bytes()) {
    decode_colours(webp, part);
    return;
  }
  const Buffer pixels = cpu.scratch(part.bytes());
  part.pixels = pixels.as<uint8_t>();
  const int32_t rows = decode_colours(webp, part);
  for (int32_t y = 0; y < rows; ++y) {
    const Run run{frame.x + part.region.x, frame.y + part.region.y + y, part.region.width};
    put_pixels(target, run, part.pixels + y * part.pitch(), part.channels);
  }
}

}  // namespace headrace
