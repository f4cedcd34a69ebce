#include <algorithm>

#include "core/platform.h"
#include "video/nvdec/decoder_pool.h"

namespace headrace::video::nvdec {
namespace {

// Beyond what the stream needs, so that the engine works ahead of the picture that is being converted.
constexpr unsigned kSpareSurfaces = 4;
// Neighbouring files often differ a little in size.
constexpr unsigned kSizeStep = 128;

unsigned surfaces_for(const CUVIDEOFORMAT& format) { return format.min_num_decode_surfaces + kSpareSurfaces; }

CUVIDDECODECAPS capabilities(cudaVideoCodec codec, unsigned extra_bits) {
  CUVIDDECODECAPS caps = {};
  caps.eCodecType = codec;
  caps.eChromaFormat = cudaVideoChromaFormat_420;
  caps.nBitDepthMinus8 = extra_bits;
  if (!cuvid().complete() || cuvid().GetDecoderCaps(&caps) != CUDA_SUCCESS) caps.bIsSupported = 0;
  return caps;
}

bool holds(const CUVIDDECODECAPS& caps, unsigned width, unsigned height) {
  return caps.bIsSupported && width >= caps.nMinWidth && height >= caps.nMinHeight && width <= caps.nMaxWidth &&
         height <= caps.nMaxHeight && (width / 16) * (height / 16) <= caps.nMaxMBCount;
}

// The whole coded picture comes out unscaled, and the conversion reads the part that is shown.
template <class Settings>
void set_size(Settings& settings, const CUVIDEOFORMAT& format) {
  settings.ulWidth = settings.ulTargetWidth = format.coded_width;
  settings.ulHeight = settings.ulTargetHeight = format.coded_height;
  settings.display_area.right = static_cast<short>(format.coded_width);
  settings.display_area.bottom = static_cast<short>(format.coded_height);
}

}  // namespace

Decoder::Decoder(const CUVIDEOFORMAT& format, unsigned largest_width, unsigned largest_height) {
  set_size(settings_, format);
  settings_.CodecType = format.codec;
  settings_.ChromaFormat = format.chroma_format;
  settings_.bitDepthMinus8 = format.bit_depth_luma_minus8;
  settings_.OutputFormat = format.bit_depth_luma_minus8 ? cudaVideoSurfaceFormat_P016 : cudaVideoSurfaceFormat_NV12;
  settings_.DeinterlaceMode = cudaVideoDeinterlaceMode_Weave;
  settings_.ulCreationFlags = cudaVideoCreate_PreferCUVID;
  settings_.ulNumDecodeSurfaces = surfaces_for(format);
  settings_.ulNumOutputSurfaces = kMappedPictures;
  settings_.ulMaxWidth = largest_width;
  settings_.ulMaxHeight = largest_height;
  CUVIDDECODECREATEINFO given = settings_;
  expect(cuvid().CreateDecoder(&handle_, &given), "making a decoder");
}

Decoder::~Decoder() { cuvid().DestroyDecoder(handle_); }

bool Decoder::is_of_kind(const CUVIDEOFORMAT& format) const {
  return format.codec == settings_.CodecType && format.bit_depth_luma_minus8 == settings_.bitDepthMinus8;
}

bool Decoder::can_take(const CUVIDEOFORMAT& format) const {
  return is_of_kind(format) && surfaces_for(format) <= settings_.ulNumDecodeSurfaces &&
         format.coded_width <= settings_.ulMaxWidth && format.coded_height <= settings_.ulMaxHeight;
}

bool Decoder::is_sized_for(const CUVIDEOFORMAT& format) const {
  return can_take(format) && format.coded_width == settings_.ulWidth && format.coded_height == settings_.ulHeight;
}

void Decoder::resize_for(const CUVIDEOFORMAT& format) {
  CUVIDRECONFIGUREDECODERINFO change = {};
  set_size(change, format);
  change.ulNumDecodeSurfaces = static_cast<unsigned>(settings_.ulNumDecodeSurfaces);
  expect(cuvid().ReconfigureDecoder(handle_, &change), "changing a decoder's size");
  set_size(settings_, format);
}

Surface Decoder::surface_at(unsigned long long address, int64_t pitch, int64_t left, int64_t top) const {
  const bool wide = settings_.bitDepthMinus8 > 0;
  const auto* corner = reinterpret_cast<const std::byte*>(address) + left * (wide ? 2 : 1);
  return {corner + top * pitch, corner + (static_cast<int64_t>(settings_.ulTargetHeight) + top / 2) * pitch, pitch,
          wide};
}

std::unique_ptr<Decoder> DecoderPool::take(const CUVIDEOFORMAT& format) {
  expect(format.chroma_format == cudaVideoChromaFormat_420 && format.progressive_sequence, "not progressive 4:2:0");
  expect(format.coded_width % 2 == 0 && format.coded_height % 2 == 0, "an odd size");
  std::unique_ptr<Decoder> decoder;
  {
    std::lock_guard lock(mutex_);
    for (const auto fits : {&Decoder::is_sized_for, &Decoder::can_take, &Decoder::is_of_kind}) {
      const auto found =
          std::find_if(idle_.begin(), idle_.end(), [&](const auto& idle) { return (*idle.*fits)(format); });
      if (found == idle_.end()) continue;
      decoder = std::move(*found);
      idle_.erase(found);
      break;
    }
  }
  if (decoder && decoder->is_sized_for(format)) return decoder;

  const CUVIDDECODECAPS caps = capabilities(format.codec, format.bit_depth_luma_minus8);
  if (!holds(caps, format.coded_width, format.coded_height)) {
    if (decoder) put_back(std::move(decoder));
    expect(false, "a codec or size that this card lacks");
  }
  if (decoder && decoder->can_take(format)) {
    decoder->resize_for(format);
    return decoder;
  }
  // One that was too small makes way for one that takes what both did, so the pool soon stops changing.
  CUVIDEOFORMAT roomy = format;
  unsigned width = round_up(format.coded_width, kSizeStep), height = round_up(format.coded_height, kSizeStep);
  if (decoder) {
    const CUVIDDECODECREATEINFO& old = decoder->settings();
    width = std::max<unsigned>(width, old.ulMaxWidth);
    height = std::max<unsigned>(height, old.ulMaxHeight);
    roomy.min_num_decode_surfaces =
        std::max<unsigned>(format.min_num_decode_surfaces, old.ulNumDecodeSurfaces - kSpareSurfaces);
    decoder.reset();
  }
  if (!holds(caps, width, height)) width = format.coded_width, height = format.coded_height;
  return std::make_unique<Decoder>(roomy, width, height);
}

void DecoderPool::put_back(std::unique_ptr<Decoder> decoder) {
  decoder->idle_since = Clock::now();
  std::unique_ptr<Decoder> oldest;
  std::lock_guard lock(mutex_);
  idle_.push_front(std::move(decoder));
  if (idle_.size() <= most_idle_) return;
  oldest = std::move(idle_.back());
  idle_.pop_back();
}

std::list<std::unique_ptr<Decoder>> DecoderPool::take_unused(Clock::duration idle) {
  std::list<std::unique_ptr<Decoder>> unused;
  std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  const auto first =
      std::find_if(idle_.begin(), idle_.end(), [&](const auto& each) { return now - each->idle_since >= idle; });
  unused.splice(unused.end(), idle_, first, idle_.end());
  return unused;
}

cudaVideoCodec codec_for(Codec codec) {
  switch (codec) {
    case Codec::kH264:
      return cudaVideoCodec_H264;
    case Codec::kHevc:
      return cudaVideoCodec_HEVC;
    case Codec::kVp9:
      return cudaVideoCodec_VP9;
    default:
      return cudaVideoCodec_AV1;
  }
}

int count_engines() {
  const CUVIDDECODECAPS caps = capabilities(cudaVideoCodec_H264, 0);
  return caps.bIsSupported ? std::max<int>(1, caps.nNumNVDECs) : 0;
}

}  // namespace headrace::video::nvdec
