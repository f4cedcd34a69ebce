#include <bitset>
#include <deque>
#include <set>

#include "core/task_threads.h"
#include "gpu/handles.h"
#include "gpu/on_gpu.h"
#include "video/ffmpeg/bitstream.h"
#include "video/nvdec/convert_gpu.h"
#include "video/nvdec/decoder_pool.h"
#include "video/nvdec/nvdec.h"

namespace headrace::video::nvdec {
namespace {

// A decoder keeps to one engine, and leaves it idle while it demuxes, starts and drains.
constexpr int kDecodersForAnEngine = 2;
// Pictures that are queued on the engine before the first is waited for.
constexpr unsigned kPicturesAhead = 3;

struct CardDecoders {
  explicit CardDecoders(size_t count) : threads({"headrace-nvdec", count}), pool(2 * count) {}

  TaskThreads threads;
  DecoderPool pool;
};

// Never destroyed: CUDA shuts down in an order of its own at exit.
struct Cards {
  std::mutex mutex;
  std::map<int, CardDecoders> by_index;

  static Cards& all() {
    static Cards& cards = *new Cards;
    return cards;
  }
};

CardDecoders& decoders_of(int card) {
  Cards& cards = Cards::all();
  std::lock_guard lock(cards.mutex);
  int engines = 0;
  if (!cards.by_index.contains(card)) on_gpu(card, [&] { engines = count_engines(); });
  return cards.by_index.try_emplace(card, kDecodersForAnEngine * engines + 1).first->second;
}

// A decoder thread's, for its life. Blocks of the device pool are freed on the stream, so it is never destroyed.
struct Queue {
  cudaStream_t stream = make_stream().release();
  OwnedEvent converted[kMappedPictures];

  Queue() {
    for (OwnedEvent& event : converted) event = make_sleeping_event();
  }
};

// One run through a parser of its own and a decoder of the pool.
class Session {
 public:
  Session(Job& job, const Run& run, DecoderPool& pool, Queue& queue)
      : job_(job), run_(run), pool_(pool), queue_(queue), converter_(job, queue.stream) {
    CUVIDPARSERPARAMS settings = {};
    settings.CodecType = codec_for(job.table.info.codec);
    settings.ulMaxNumDecodeSurfaces = 1;
    settings.ulMaxDisplayDelay = kPicturesAhead;
    settings.pUserData = this;
    settings.pfnSequenceCallback = guarded<CUVIDEOFORMAT, &Session::on_sequence>;
    settings.pfnDecodePicture = guarded<CUVIDPICPARAMS, &Session::on_coded>;
    settings.pfnDisplayPicture = guarded<CUVIDPARSERDISPINFO, &Session::on_decoded>;
    expect(cuvid().CreateVideoParser(&parser_, &settings), "making a parser");
  }

  // A decoder that has met a fault is not used again.
  ~Session() {
    cuvid().DestroyVideoParser(parser_);
    if (mapped_.empty()) return;
    cudaStreamSynchronize(queue_.stream);
    for (unsigned long long picture : mapped_) cuvid().UnmapVideoFrame64(decoder_->handle(), picture);
  }

  // Whether every wanted frame has arrived.
  bool decode() {
    ffmpeg::read_bitstream(job_, run_, [&](std::span<const uint8_t> bytes, int32_t rank) {
      unshown_.insert(rank);
      if (job_.table.info.codec == Codec::kH264) uncoded_.push_back(rank);
      parse({0, bytes.size(), bytes.data(), 0});
    });
    parse({CUVID_PKT_ENDOFSTREAM, 0, nullptr, 0});
    while (!mapped_.empty()) unmap_oldest();
    if (decoder_) pool_.put_back(std::move(decoder_));
    // A picture that the parser dropped would have shifted the ranks of those after it.
    return delivered_ == run_.wanted.size() && unshown_.empty();
  }

 private:
  // An exception cannot pass through the parser, which takes 0 for a failure.
  template <class Given, int (Session::*Handle)(Given&)>
  static int guarded(void* opaque, Given* given) {
    auto& self = *static_cast<Session*>(opaque);
    try {
      return self.failed_ || !given ? 0 : (self.*Handle)(*given);
    } catch (...) {
      self.failed_ = true;
      return 0;
    }
  }

  void parse(CUVIDSOURCEDATAPACKET packet) {
    expect(cuvid().ParseVideoData(parser_, &packet) == CUDA_SUCCESS && !failed_, "parsing");
  }

  int on_sequence(CUVIDEOFORMAT& format) {
    const auto& area = format.display_area;
    const StreamInfo& info = job_.table.info;
    expect(area.right - area.left == info.width && area.bottom - area.top == info.height, "a change of size");
    if (!decoder_) decoder_ = pool_.take(format);
    expect(decoder_->is_sized_for(format), "a change of format");
    left_ = area.left;
    top_ = area.top;
    return static_cast<int>(decoder_->settings().ulNumDecodeSurfaces);
  }

  // As on the CPU, an H.264 picture is passed over if nothing wants it or refers to it. In HEVC a higher temporal layer
  // may refer to a picture that is not marked, and a packet of VP9 or AV1 may hold hidden pictures too.
  bool next_is_needed(const CUVIDPICPARAMS& picture) {
    if (job_.table.info.codec != Codec::kH264) return true;
    expect(!uncoded_.empty(), "more pictures than packets");
    const int32_t rank = uncoded_.front();
    uncoded_.pop_front();
    return picture.ref_pic_flag || run_.wanted.contains(rank);
  }

  int on_coded(CUVIDPICPARAMS& picture) {
    const bool is_needed = next_is_needed(picture);
    passed_over_.set(picture.CurrPicIdx, !is_needed);
    if (!is_needed) return 1;
    expect(decoder_ && cuvid().DecodePicture(decoder_->handle(), &picture) == CUDA_SUCCESS, "decoding");
    ++job_.decoded_on_gpu;
    return 1;
  }

  // Pictures that are not wanted are mapped too, since only then is their status known.
  int on_decoded(CUVIDPARSERDISPINFO& picture) {
    expect(!unshown_.empty(), "more pictures than packets");
    const int32_t rank = unshown_.extract(unshown_.begin()).value();
    if (passed_over_.test(picture.picture_index)) return 1;
    if (mapped_.size() == kMappedPictures) unmap_oldest();
    CUVIDPROCPARAMS processing = {};
    processing.progressive_frame = 1;
    processing.output_stream = queue_.stream;
    unsigned long long address = 0;
    unsigned pitch = 0;
    expect(decoder_ && cuvid().MapVideoFrame64(decoder_->handle(), picture.picture_index, &address, &pitch,
                                               &processing) == CUDA_SUCCESS,
           "mapping");
    mapped_.push_back(address);
    CUVIDGETDECODESTATUS status = {};
    cuvid().GetDecodeStatus(decoder_->handle(), picture.picture_index, &status);
    expect(status.decodeStatus != cuvidDecodeStatus_Error && status.decodeStatus != cuvidDecodeStatus_Error_Concealed,
           "damage");

    const auto found = run_.wanted.find(rank);
    if (found != run_.wanted.end()) {
      ++delivered_;
      converter_.convert(decoder_->surface_at(address, pitch, left_, top_), found->second);
    }
    check(cudaEventRecord(queue_.converted[(unmapped_ + mapped_.size() - 1) % kMappedPictures].get(), queue_.stream),
          "converting a picture");
    return 1;
  }

  void unmap_oldest() {
    check(cudaEventSynchronize(queue_.converted[unmapped_++ % kMappedPictures].get()), "converting a picture");
    const unsigned long long oldest = mapped_.front();
    mapped_.pop_front();
    expect(cuvid().UnmapVideoFrame64(decoder_->handle(), oldest), "unmapping");
  }

  Job& job_;
  const Run& run_;
  DecoderPool& pool_;
  Queue& queue_;
  GpuConverter converter_;
  CUvideoparser parser_ = nullptr;
  std::unique_ptr<Decoder> decoder_;
  int64_t left_ = 0;
  int64_t top_ = 0;
  std::deque<unsigned long long> mapped_;
  size_t unmapped_ = 0;
  // Pictures come in the order of their ranks. The parser's own timestamps go astray with VP9.
  std::set<int32_t> unshown_;
  // The ranks of the H.264 packets that the parser holds, in the order of decoding.
  std::deque<int32_t> uncoded_;
  // By the decoder's surface.
  std::bitset<64> passed_over_;
  size_t delivered_ = 0;
  bool failed_ = false;
};

}  // namespace

DecoderPool& idle_decoders(int card) { return decoders_of(card).pool; }

void post(int card, uint64_t owner, std::function<void()> task) {
  decoders_of(card).threads.post(owner, std::move(task));
}

void decode(Job& job, Run& run) noexcept {
  try {
    expect(cuvid().complete(), "no library");
    use_gpu(job.card->index);
    thread_local Queue queue;
    if (Session(job, run, idle_decoders(job.card->index), queue).decode()) run.wanted.clear();
  } catch (...) {
    // The run is still wanted, so the CPU takes it.
  }
}

void trim(Clock::duration idle) {
  Cards& cards = Cards::all();
  std::unique_lock lock(cards.mutex);
  for (auto& entry : cards.by_index) {
    auto unused = entry.second.pool.take_unused(idle);
    lock.unlock();
    if (!unused.empty()) on_gpu(entry.first, [&] { unused.clear(); });
    lock.lock();
  }
}

}  // namespace headrace::video::nvdec
