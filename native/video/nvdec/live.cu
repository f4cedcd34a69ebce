#include "gpu/device_pool.h"
#include "video/nvdec/convert_gpu.h"
#include "video/nvdec/decoder_pool.h"
#include "video/nvdec/live.h"

namespace headrace::video::nvdec {
namespace {

// The engine's fault, as against the client's.
struct Refusal {};

// The driver makes one decoder at a time, so the others had better wait here than among the running streams' calls.
std::mutex one_at_a_time;

void require(bool holds) {
  if (!holds) throw Refusal();
}

// Each picture is converted before the next is decoded, since a live stream has no next to work ahead on.
class LiveSession : public LiveDecoder {
 public:
  LiveSession(Codec codec, const Card& card, const Source& source, Client& client)
      : codec_(codec), card_(card), source_(source), client_(client) {}

  ~LiveSession() override {
    if (parser_) cuvid().DestroyVideoParser(parser_);
    converter_.reset();
    cudaStreamSynchronize(stream_.get());
    device_pool().put_back(surface_bytes_);
    give_up_decoder();
  }

  bool send(std::span<const uint8_t> picture, int64_t number) override {
    number_ = number;
    if (!parser_) make_parser();
    const unsigned long flags = picture.empty() ? CUVID_PKT_ENDOFSTREAM : CUVID_PKT_ENDOFPICTURE;
    CUVIDSOURCEDATAPACKET packet = {flags, picture.size(), picture.data(), 0};
    const bool parsed = !refused_ && cuvid().ParseVideoData(parser_, &packet) == CUDA_SUCCESS;
    // A new parser has the next picture described, and so refuses one that only begins a gradual refresh.
    if (picture.empty() && parser_) cuvid().DestroyVideoParser(std::exchange(parser_, nullptr));
    if (fault_) std::rethrow_exception(fault_);
    return parsed && !refused_ && decoder_;
  }

 private:
  void make_parser() {
    CUVIDPARSERPARAMS settings = {};
    settings.CodecType = codec_for(codec_);
    settings.ulMaxNumDecodeSurfaces = 1;
    settings.pUserData = this;
    settings.pfnSequenceCallback = guarded<CUVIDEOFORMAT, &LiveSession::on_sequence>;
    settings.pfnDecodePicture = guarded<CUVIDPICPARAMS, &LiveSession::on_coded>;
    settings.pfnDisplayPicture = guarded<CUVIDPARSERDISPINFO, &LiveSession::on_decoded>;
    refused_ = cuvid().CreateVideoParser(&parser_, &settings) != CUDA_SUCCESS;
  }

  // An exception cannot pass through the parser, which takes 0 for a failure.
  template <class Given, int (LiveSession::*Handle)(Given&)>
  static int guarded(void* opaque, Given* given) {
    auto& self = *static_cast<LiveSession*>(opaque);
    try {
      return self.refused_ || !given ? 0 : (self.*Handle)(*given);
    } catch (const Refusal&) {
    } catch (...) {
      self.fault_ = std::current_exception();
    }
    self.refused_ = true;
    return 0;
  }

  DevicePool& device_pool() const { return static_cast<DevicePool&>(*card_.pool); }

  // Colours come from libavcodec, which also heeds the container, so both devices convert alike.
  int on_sequence(CUVIDEOFORMAT& format) {
    const std::optional<StreamInfo> info = client_.describe();
    const auto& area = format.display_area;
    require(format.chroma_format == cudaVideoChromaFormat_420 && format.progressive_sequence);
    require(info && area.right - area.left == info->width && area.bottom - area.top == info->height);
    try {
      const std::lock_guard lock(one_at_a_time);
      if (!decoder_ || !decoder_->is_sized_for(format)) {
        give_up_decoder();
        decoder_ = idle_decoders(card_.index).take(format);
      }
      set_aside_surfaces();
    } catch (const Error&) {
      throw Refusal();
    }
    left_ = area.left;
    top_ = area.top;
    converter_.reset();
    FrameTable table;
    table.info = *info;
    job_.emplace(std::move(table), client_.plan(*info, true));
    job_->card = card_;
    job_->source.account = source_.account;
    source_.patiently([&] { converter_.emplace(*job_, stream_.get()); });
    return static_cast<int>(decoder_->settings().ulNumDecodeSurfaces);
  }

  // Making a decoder holds up all streams on the card, so a source that reconnects had better find one. One that has
  // met a fault is not used again.
  void give_up_decoder() {
    if (decoder_ && !refused_ && !has_met_damage_) idle_decoders(card_.index).put_back(std::move(decoder_));
    decoder_.reset();
    has_met_damage_ = false;
  }

  void note_damage(int64_t number) {
    has_met_damage_ = true;
    client_.damaged(number);
  }

  // The driver holds them for as long as the stream lasts, so they count against the card's budget.
  void set_aside_surfaces() {
    const CUVIDDECODECREATEINFO& settings = decoder_->settings();
    const size_t bytes = (settings.ulNumDecodeSurfaces + settings.ulNumOutputSurfaces) * settings.ulMaxWidth *
                         settings.ulMaxHeight * (settings.bitDepthMinus8 ? 4 : 2);
    device_pool().put_back(std::exchange(surface_bytes_, 0));
    device_pool().set_aside(bytes);
    surface_bytes_ = bytes;
  }

  int on_coded(CUVIDPICPARAMS& picture) {
    require(decoder_ != nullptr);
    numbers_[picture.CurrPicIdx] = number_;
    if (cuvid().DecodePicture(decoder_->handle(), &picture) != CUDA_SUCCESS) note_damage(number_);
    return 1;
  }

  // VP9 and AV1 show each picture with the packet that says so, which may not be the one that coded it.
  int on_decoded(CUVIDPARSERDISPINFO& picture) {
    require(decoder_ != nullptr);
    const int64_t number = codec_ == Codec::kVp9 || codec_ == Codec::kAv1 ? number_ : numbers_[picture.picture_index];
    CUVIDPROCPARAMS processing = {};
    processing.progressive_frame = 1;
    processing.output_stream = stream_.get();
    unsigned long long address = 0;
    unsigned pitch = 0;
    CUVIDGETDECODESTATUS status = {};
    require(cuvid().MapVideoFrame64(decoder_->handle(), picture.picture_index, &address, &pitch, &processing) ==
            CUDA_SUCCESS);
    const auto unmap = [&](void*) { cuvid().UnmapVideoFrame64(decoder_->handle(), address); };
    const std::unique_ptr<void, decltype(unmap)> mapped(this, unmap);
    cuvid().GetDecodeStatus(decoder_->handle(), picture.picture_index, &status);
    if (status.decodeStatus == cuvidDecodeStatus_Error || status.decodeStatus == cuvidDecodeStatus_Error_Concealed)
      note_damage(number);
    Target target{0, client_.place(number)};
    Target* const targets[] = {&target};
    if (target.to) converter_->convert(decoder_->surface_at(address, pitch, left_, top_), targets);
    check(cudaEventRecord(converted_.get(), stream_.get()), "converting a picture");
    check(cudaEventSynchronize(converted_.get()), "converting a picture");
    if (target.to) client_.placed();
    return 1;
  }

  const Codec codec_;
  const Card card_;
  const Source& source_;
  Client& client_;
  const OwnedStream stream_ = make_stream();
  const OwnedEvent converted_ = make_sleeping_event();
  std::unique_ptr<Decoder> decoder_;
  size_t surface_bytes_ = 0;
  std::optional<Job> job_;
  std::optional<GpuConverter> converter_;
  CUvideoparser parser_ = nullptr;
  int64_t left_ = 0;
  int64_t top_ = 0;
  int64_t number_ = 0;
  // By the decoder's surface.
  std::map<int, int64_t> numbers_;
  bool refused_ = false;
  bool has_met_damage_ = false;
  std::exception_ptr fault_;
};

}  // namespace

std::unique_ptr<LiveDecoder> open_live(Codec codec, const Card& card, const Source& source,
                                       LiveDecoder::Client& client) {
  if (codec == Codec::kOther || codec == Codec::kMpeg4 || !cuvid().complete()) return nullptr;
  use_gpu(card.index);
  return std::make_unique<LiveSession>(codec, card, source, client);
}

}  // namespace headrace::video::nvdec
