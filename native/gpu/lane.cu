#include <cstring>

#include "core/health.h"
#include "gpu/copy.h"
#include "gpu/handles.h"
#include "gpu/lane.h"

namespace headrace {
namespace {

// Memory that lasts one launch. Small pieces share a block, to spare the pool.
class Arena {
 public:
  std::byte* take(size_t bytes, Pool& pool, const AccountRef& account, CudaStream stream) {
    bytes = round_up(bytes, Pool::kAlignment);
    if (bytes > kShared / 2) return blocks_.emplace_back(pool.allocate(bytes, account, stream)).data();
    if (bytes > left_) {
      next_ = blocks_.emplace_back(pool.allocate(kShared, account, stream)).data();
      left_ = kShared;
    }
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  void clear() {
    blocks_.clear();
    left_ = 0;
  }

 private:
  static constexpr size_t kShared = 64 << 10;

  std::vector<Buffer> blocks_;
  std::byte* next_ = nullptr;
  size_t left_ = 0;
};

class CudaLane : public GpuLane {
 public:
  CudaLane(Gpu& gpu, Pool& pinned) : gpu_(gpu), pinned_(pinned) {}

  int index() const override { return gpu_.info().index; }
  CudaStream stream() const override { return stream_.get(); }
  int multiprocessors() const override { return gpu_.info().multiprocessors; }
  CpuContext& cpu() override { return *cpu_; }
  Pool& device_pool() override { return gpu_.pool(); }
  Pool& pinned_pool() override { return pinned_; }

  std::byte* staging(size_t bytes) override { return staged_.take(bytes, pinned_, cpu_->account, nullptr); }
  void copy(std::span<const Copy> copies) override { queue_copies(*this, copies); }

  void synchronize() override {
    // Waking from a sleep takes some 100 microseconds, which only a lone short launch notices.
    const auto spin_until = Clock::now() + std::chrono::microseconds(spin_ ? 1500 : 0);
    while (Clock::now() < spin_until) {
      const cudaError_t status = cudaStreamQuery(stream());
      if (status != cudaErrorNotReady) return check(status, "running a launch");
    }
    check(cudaEventRecord(drained_.get(), stream()), "running a launch");
    check(cudaEventSynchronize(drained_.get()), "running a launch");
  }

  void begin(CpuContext& cpu, bool spin) override {
    cpu_ = &cpu;
    spin_ = spin;
    marked_ = 0;
    end_step();
  }

  void end_step() override {
    if (marked_ == marks_.size()) marks_.push_back(make_event(cudaEventDefault));
    check(cudaEventRecord(marks_[marked_++].get(), stream()), "timing a step");
  }

  std::vector<double> finish() override {
    uploaded_.clear();
    synchronize();
    staged_.clear();
    std::vector<double> seconds;
    for (size_t mark = 1; mark < marked_; ++mark) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, marks_[mark - 1].get(), marks_[mark].get()), "timing a step");
      seconds.push_back(milliseconds / 1e3);
    }
    return seconds;
  }

  void abandon() noexcept override {
    uploaded_.clear();
    // A fault that is reported a second time has spoilt the context, which lasts as long as the process.
    if (cudaStreamSynchronize(stream()) != cudaSuccess) {
      const cudaError_t again = cudaStreamSynchronize(stream());
      if (again != cudaSuccess) health::note_fatal_error(std::string("CUDA has failed: ") + cudaGetErrorString(again));
    }
    staged_.clear();
  }

 private:
  const void* upload_bytes(const void* data, size_t bytes) override {
    if (bytes == 0) return nullptr;
    const Copy upload{uploaded_.take(bytes, device_pool(), cpu_->account, stream()),
                      static_cast<std::byte*>(std::memcpy(staging(bytes), data, bytes)), bytes};
    copy({&upload, 1});
    return upload.to;
  }

  Gpu& gpu_;
  Pool& pinned_;
  const OwnedStream stream_ = make_stream();
  const OwnedEvent drained_ = make_sleeping_event();
  std::vector<OwnedEvent> marks_;
  size_t marked_ = 0;

  CpuContext* cpu_ = nullptr;
  bool spin_ = false;
  Arena staged_;
  Arena uploaded_;
};

}  // namespace

std::unique_ptr<GpuLane> make_lane(Gpu& gpu, Pool& pinned) { return std::make_unique<CudaLane>(gpu, pinned); }

}  // namespace headrace
