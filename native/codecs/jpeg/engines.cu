#include "codecs/jpeg/engines.h"

#ifdef HEADRACE_NVJPEG_HEADER

#include <unordered_map>

#include HEADRACE_NVJPEG_HEADER

#include "codecs/jpeg/header.h"
#include "core/shared_library.h"
#include "gpu/handles.h"

namespace headrace::jpeg {
namespace {

struct Library : SharedLibrary {
  Library() : SharedLibrary(text("libnvjpeg.so.", NVJPEG_VER_MAJOR).c_str()) {}

#define HR_NVJPEG(name) decltype(&nvjpeg##name) name = find<decltype(nvjpeg##name)>("nvjpeg" #name)
  HR_NVJPEG(CreateExV2);
  HR_NVJPEG(Destroy);
  HR_NVJPEG(JpegStateCreate);
  HR_NVJPEG(JpegStateDestroy);
  HR_NVJPEG(JpegStreamCreate);
  HR_NVJPEG(JpegStreamDestroy);
  HR_NVJPEG(JpegStreamParseHeader);
  HR_NVJPEG(DecodeBatchedSupported);
  HR_NVJPEG(DecodeBatchedInitialize);
  HR_NVJPEG(DecodeBatched);
#undef HR_NVJPEG
};

const Library& nvjpeg() {
  static const Library library;
  return library;
}

// Serves nvJPEG's allocations from a pool, so that they are in the budget and the ledger.
class Allocator {
 public:
  Allocator(Pool& pool, AccountRef account, CudaStream stream)
      : pool_(pool), account_(std::move(account)), stream_(stream) {}

  static int allocate(void* context, void** pointer, size_t bytes, cudaStream_t) {
    auto& self = *static_cast<Allocator*>(context);
    try {
      Buffer buffer = self.pool_.allocate(std::max<size_t>(1, bytes), self.account_, self.stream_);
      // The engines run outside any stream's order.
      check(cudaStreamSynchronize(self.stream_), "allocating for nvJPEG");
      *pointer = buffer.data();
      std::lock_guard lock(self.mutex_);
      self.blocks_.emplace(*pointer, std::move(buffer));
      return 0;
    } catch (...) {
      return 1;
    }
  }

  static int free(void* context, void* pointer, size_t, cudaStream_t last_user) {
    auto& self = *static_cast<Allocator*>(context);
    cudaStreamSynchronize(last_user);
    std::lock_guard lock(self.mutex_);
    self.blocks_.erase(pointer);
    return 0;
  }

 private:
  Pool& pool_;
  const AccountRef account_;
  const CudaStream stream_;
  std::mutex mutex_;
  std::unordered_map<void*, Buffer> blocks_;
};

class NvjpegSession : public Engines::Session {
 public:
  explicit NvjpegSession(GpuContext& context)
      : device_(context.device_pool(), context.cpu().account, stream_.get()),
        pinned_(context.pinned_pool(), context.cpu().account, stream_.get()) {
    gpu = context.index();
    ready_ =
        nvjpeg().complete() &&
        !nvjpeg().CreateExV2(NVJPEG_BACKEND_HARDWARE, &device_calls_, &pinned_calls_, NVJPEG_FLAGS_DEFAULT, &handle_) &&
        !nvjpeg().JpegStateCreate(handle_, &state_) && !nvjpeg().JpegStreamCreate(handle_, &parsed_);
  }

  ~NvjpegSession() override {
    cudaSetDevice(gpu);
    if (parsed_) nvjpeg().JpegStreamDestroy(parsed_);
    if (state_) nvjpeg().JpegStateDestroy(state_);
    if (handle_) nvjpeg().Destroy(handle_);
  }

  bool ready() const { return ready_; }

  bool takes(const GpuJob& job) const {
    // The engines accept grey files too, and get their pixels wrong.
    if (job.target.channels != 3 || job.target.bytes() != int64_t{3} * job.info.width * job.info.height) return false;
    const std::optional<Header> header = plain_header(job.file, job.info);
    if (!header || !header->ycbcr || !find_end_of_scan(job.file, *header)) return false;
    int refused = 1;
    return !nvjpeg().JpegStreamParseHeader(handle_, job.file.data(), job.file.size(), parsed_) &&
           !nvjpeg().DecodeBatchedSupported(handle_, parsed_, &refused) && !refused;
  }

  // Returns false after a fault, when the session should not be used again.
  bool decode(std::span<GpuJob> jobs) {
    std::vector<GpuJob*> taken;
    std::vector<const unsigned char*> files;
    std::vector<size_t> sizes;
    // nvcc 13.0 crashes on a vector of this unnamed struct.
    const auto images = std::make_unique<nvjpegImage_t[]>(jobs.size());
    for (GpuJob& job : jobs) {
      if (!takes(job)) continue;
      taken.push_back(&job);
      files.push_back(job.file.data());
      sizes.push_back(job.file.size());
      images[taken.size() - 1] = {{job.target.pixels}, {static_cast<size_t>(job.target.pitch())}};
    }
    if (taken.empty()) return true;
    const bool queued =
        !nvjpeg().DecodeBatchedInitialize(handle_, state_, static_cast<int>(taken.size()), 1, NVJPEG_OUTPUT_RGBI) &&
        !nvjpeg().DecodeBatched(handle_, state_, files.data(), sizes.data(), images.get(), stream_.get());
    check(cudaEventRecord(decoded_.get(), stream_.get()), "decoding with nvJPEG");
    check(cudaEventSynchronize(decoded_.get()), "decoding with nvJPEG");
    for (GpuJob* job : taken) job->done = queued;
    return queued;
  }

 private:
  const OwnedStream stream_ = make_stream();
  const OwnedEvent decoded_ = make_sleeping_event();
  Allocator device_;
  Allocator pinned_;
  nvjpegDevAllocatorV2_t device_calls_ = {Allocator::allocate, Allocator::free, &device_};
  nvjpegPinnedAllocatorV2_t pinned_calls_ = {Allocator::allocate, Allocator::free, &pinned_};
  nvjpegHandle_t handle_ = nullptr;
  nvjpegJpegState_t state_ = nullptr;
  nvjpegJpegStream_t parsed_ = nullptr;
  bool ready_ = false;
};

}  // namespace

void Engines::decode(std::span<GpuJob> jobs, GpuContext& gpu) {
  std::unique_ptr<Session> held;
  {
    std::lock_guard lock(mutex_);
    if (std::count(gpus_without_engines_.begin(), gpus_without_engines_.end(), gpu.index())) return;
    const auto found =
        std::find_if(idle_.rbegin(), idle_.rend(), [&](auto& session) { return session->gpu == gpu.index(); });
    if (found != idle_.rend()) held = std::move(*found);
    std::erase(idle_, nullptr);
  }
  if (!held) held = std::make_unique<NvjpegSession>(gpu);
  auto& session = static_cast<NvjpegSession&>(*held);
  if (!session.ready()) {
    std::lock_guard lock(mutex_);
    gpus_without_engines_.push_back(gpu.index());
    return;
  }

  // The targets exist only once the lane's stream has got this far.
  gpu.synchronize();
  if (!session.decode(jobs)) return;
  session.used_at = Clock::now();
  std::lock_guard lock(mutex_);
  idle_.push_back(std::move(held));
}

}  // namespace headrace::jpeg

#else

// Built without nvJPEG's header: every job is left for another decoder.
void headrace::jpeg::Engines::decode(std::span<GpuJob>, GpuContext&) {}

#endif
