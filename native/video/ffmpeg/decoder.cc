#include "video/ffmpeg/decoder.h"

#include <algorithm>

namespace headrace::video::ffmpeg {
namespace {

// The widest vectors, and what they may read past the last row.
constexpr int kRowAlignment = 64;
constexpr size_t kSlackBytes = 256;
// dav1d allocates its own pictures: eight for reference, and those being decoded, given grain and shown.
constexpr int64_t kOwnPictures = 11;
// A container may understate the size of such a codec's pictures, which are then charged only as they come out.
constexpr int64_t kMostUndeclaredPixels = 4096 * 2304;

struct HeldPicture {
  Buffer planes;
  Buffer vectors;
};

// Each decoder is code that a file can reach, so only those in use for datasets are offered.
bool is_offered(AVCodecID id) {
  constexpr std::array kOthers = {
      AV_CODEC_ID_CINEPAK,    AV_CODEC_ID_DNXHD,      AV_CODEC_ID_DVVIDEO,   AV_CODEC_ID_FFV1,      AV_CODEC_ID_FFVHUFF,
      AV_CODEC_ID_FLV1,       AV_CODEC_ID_GIF,        AV_CODEC_ID_H263,      AV_CODEC_ID_HUFFYUV,   AV_CODEC_ID_MJPEG,
      AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MSMPEG4V2, AV_CODEC_ID_MSMPEG4V3, AV_CODEC_ID_PNG,
      AV_CODEC_ID_PRORES,     AV_CODEC_ID_QTRLE,      AV_CODEC_ID_RAWVIDEO,  AV_CODEC_ID_THEORA,    AV_CODEC_ID_UTVIDEO,
      AV_CODEC_ID_V210,       AV_CODEC_ID_VC1,        AV_CODEC_ID_VP6F,      AV_CODEC_ID_VP8,       AV_CODEC_ID_WMV1,
      AV_CODEC_ID_WMV2,       AV_CODEC_ID_WMV3};
  return codec_of(id) != Codec::kOther || std::ranges::count(kOthers, id) > 0;
}

void check_pixels(int64_t width, int64_t height, const Source& source) {
  if (width * height <= source.max_pixels) return;
  fail(code::kTooManyPixels, "has frames of ", width, "x", height, " pixels, over HEADRACE_MAX_PIXELS, which is ",
       source.max_pixels);
}

}  // namespace

Codec codec_of(AVCodecID id) {
  switch (id) {
    case AV_CODEC_ID_H264:
      return Codec::kH264;
    case AV_CODEC_ID_HEVC:
      return Codec::kHevc;
    case AV_CODEC_ID_VP9:
      return Codec::kVp9;
    case AV_CODEC_ID_AV1:
      return Codec::kAv1;
    case AV_CODEC_ID_MPEG4:
      return Codec::kMpeg4;
    default:
      return Codec::kOther;
  }
}

const AVCodec& codec_for(const AVCodecParameters& parameters, const Source& source) {
  const AVCodec* kind = is_offered(parameters.codec_id) ? av().avcodec_find_decoder(parameters.codec_id) : nullptr;
  if (!kind) {
    fail(code::kUnsupportedFile, "is coded as ", av().avcodec_get_name(parameters.codec_id),
         "; convert it to H.264, HEVC, VP9 or AV1");
  }
  check_pixels(parameters.width, parameters.height, source);
  return *kind;
}

Decoder::Decoder(const AVCodecParameters& parameters, const Source& source)
    : source_(source), frame_(own(av().av_frame_alloc())) {
  const AVCodec* kind = &codec_for(parameters, source);
  codec_ = own(av().avcodec_alloc_context3(kind));
  if (av().avcodec_parameters_to_context(codec_.get(), &parameters) < 0) throw std::bad_alloc();
  codec_->thread_count = 1;
  // It would otherwise leave out a crop on the left, to keep its rows aligned.
  codec_->flags |= AV_CODEC_FLAG_UNALIGNED;
  // Its own check is of a padded size, and has no words; it is there for codecs that allocate by themselves.
  codec_->max_pixels = std::min<int64_t>(INT_MAX, 2 * source.max_pixels + (1 << 16));
  codec_->opaque = this;
  const int64_t declared = int64_t{parameters.width} * parameters.height;
  if (kind->capabilities & AV_CODEC_CAP_DR1) {
    codec_->get_buffer2 = allocate;
  } else {
    codec_->max_pixels = std::min(codec_->max_pixels, std::max(2 * declared, kMostUndeclaredPixels));
    cover_state(declared, declared * 3 / 2);
  }
  if (const int status = av().avcodec_open2(codec_.get(), kind, nullptr); status < 0) {
    fail(code::kCorruptFile, "is damaged: its decoder does not start (", reason(status), ")");
  }
}

void Decoder::neglect_pixels() { codec_->skip_loop_filter = codec_->skip_idct = AVDISCARD_ALL; }

void Decoder::skip_unreferenced(bool skip) { codec_->skip_frame = skip ? AVDISCARD_NONREF : AVDISCARD_DEFAULT; }

void Decoder::restart() { av().avcodec_flush_buffers(codec_.get()); }

bool Decoder::send(const AVPacket* packet, const Receive& receive) {
  const bool taken = av().avcodec_send_packet(codec_.get(), packet) >= 0;
  int status = 0;
  while (!fault_ && (status = av().avcodec_receive_frame(codec_.get(), frame_.get())) >= 0) {
    check_pixels(frame_->width, frame_->height, source_);
    if (codec_->get_buffer2 != allocate && frame_->buf[0])
      cover_state(int64_t{frame_->width} * frame_->height, static_cast<int64_t>(frame_->buf[0]->size));
    receive(*frame_);
  }
  if (fault_) throw *fault_;
  return taken && (status == AVERROR(EAGAIN) || status == AVERROR_EOF);
}

// A codec asks for a picture's memory once it has read the headers, and gives up if it gets none.
void Decoder::announce(const AVPacket& packet, const Receive& receive) {
  announce_ = &receive;
  av().avcodec_send_packet(codec_.get(), &packet);
  announce_ = nullptr;
  if (fault_) throw *fault_;
}

// A codec keeps tables for each block of the picture that it is decoding.
void Decoder::cover_state(int64_t pixels, int64_t picture_bytes) {
  const auto bytes = static_cast<size_t>(pixels + kOwnPictures * picture_bytes);
  if (bytes <= state_.size()) return;
  state_.reset();
  state_ = source_.stand_in(bytes);
}

int Decoder::allocate(AVCodecContext* codec, AVFrame* frame, int) {
  auto& self = *static_cast<Decoder*>(codec->opaque);
  try {
    check_pixels(codec->width, codec->height, self.source_);
    if (self.announce_) {
      AVFrame shown = *frame;
      shown.width = codec->width;
      shown.height = codec->height;
      (*self.announce_)(shown);
      return AVERROR_EXIT;
    }
    self.source_.patiently([&] { self.lay_out(*frame); });
    return 0;
  } catch (...) {
    self.fault_ = current_error();
    return AVERROR(ENOMEM);
  }
}

void Decoder::lay_out(AVFrame& frame) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  int width = frame.width, height = frame.height, alignments[AV_NUM_DATA_POINTERS];
  av().avcodec_align_dimensions2(codec_.get(), &width, &height, alignments);
  // Subsampled rows must be aligned too. Rows that lie a large power of two apart would evict each other from the
  // cache.
  const AVPixFmtDescriptor* layout = av().av_pix_fmt_desc_get(format);
  const int step = kRowAlignment << (layout ? layout->log2_chroma_w : 0);
  int padded = round_up(width, step);
  if (padded % 1024 == 0) padded += step;
  const bool fits = av().av_image_fill_linesizes(frame.linesize, format, padded) >= 0;
  const int bytes = fits ? av().av_image_fill_pointers(frame.data, format, height, nullptr, frame.linesize) : -1;
  if (bytes < 0) fail(code::kCorruptFile, "is damaged: it has a picture of ", frame.width, "x", frame.height);

  const int64_t pixels = int64_t{width} * height;
  cover_state(pixels, 0);
  // The codec keeps each picture's motion vectors for as long as the picture. HEVC's are the largest.
  Buffer vectors = source_.pool->stand_in(static_cast<size_t>(pixels * 3 / 4), source_.account);
  auto held = std::make_unique<HeldPicture>(HeldPicture{
      source_.pool->allocate(static_cast<size_t>(bytes) + kSlackBytes, source_.account), std::move(vectors)});
  const Buffer* buffer = &held->planes;
  av().av_image_fill_pointers(frame.data, format, height, buffer->as<uint8_t>(), frame.linesize);
  const auto give_back = [](void* own, uint8_t*) {
    std::unique_ptr<HeldPicture>(static_cast<HeldPicture*>(own)).reset();
  };
  frame.buf[0] = av().av_buffer_create(buffer->as<uint8_t>(), buffer->size(), give_back, held.get(), 0);
  if (!frame.buf[0]) throw std::bad_alloc();
  std::ignore = held.release();
}

}  // namespace headrace::video::ffmpeg
