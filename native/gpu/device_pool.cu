#include <algorithm>

#include "gpu/device_pool.h"

namespace headrace {
namespace {

OwnedMemPool make_pool(int gpu) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, gpu};
  cudaMemPool_t pool;
  check(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
  OwnedMemPool owned(pool);
  uint64_t keep_all = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "setting up a memory pool");
  // Borrowing a block that another lane has yet to finish with would make the lanes take turns.
  int borrow = 0;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &borrow), "setting up a memory pool");
  return owned;
}

}  // namespace

bool DevicePool::note_use(const std::shared_ptr<const Owner>& owner) {
  std::lock_guard lock(mutex_);
  if (!pool_) pool_ = make_pool(gpu_);
  if (std::find(users_.begin(), users_.end(), owner) == users_.end()) users_.push_back(owner);
  holds_strangers_bytes_ |= users_.size() > 1;
  window_peak_ = std::max(window_peak_, in_blocks_.load());
  return holds_strangers_bytes_;
}

Block DevicePool::take(size_t bytes, const Account& account, CudaStream stream) {
  if (!budget_.try_take(bytes)) fail_full(bytes);
  in_blocks_ += bytes;
  void* data = nullptr;
  try {
    note_use(account.owner);
    if (cudaMallocFromPoolAsync(&data, bytes, pool_.get(), stream) != cudaSuccess) {
      cudaGetLastError();
      check(cudaMemPoolTrimTo(pool_.get(), 0), "trimming a memory pool");
      check(cudaMallocFromPoolAsync(&data, bytes, pool_.get(), stream), "allocating device memory");
    }
    // Gaps between live blocks count against the card too.
    if (reserved() > limit()) check(cudaMemPoolTrimTo(pool_.get(), limit()), "trimming a memory pool");
    // Asked after allocating, since another pipeline may have come and gone meanwhile.
    if (note_use(account.owner)) check(cudaMemsetAsync(data, 0, bytes, stream), "clearing device memory");
  } catch (...) {
    if (data) cudaFreeAsync(data, stream);
    in_blocks_ -= bytes;
    budget_.give_back(bytes);
    throw;
  }
  return {static_cast<std::byte*>(data), bytes, stream};
}

void DevicePool::give_back(const Block& block) noexcept {
  cudaFreeAsync(block.data, static_cast<cudaStream_t>(block.home));
  in_blocks_ -= block.size;
  budget_.give_back(block.size);
}

void DevicePool::set_aside(size_t bytes) {
  if (budget_.try_take(bytes)) return;
  fail(bytes > limit() ? code::kTooLarge : code::kOutOfMemory, "no room for a slot of ", bytes,
       " bytes within the GPU's budget of ", limit(),
       "; ask for fewer or smaller slots, or raise HEADRACE_GPU_MEMORY_LIMIT");
}

size_t DevicePool::trim(Clock::duration idle) {
  size_t keep = 0;
  {
    std::lock_guard lock(mutex_);
    if (!pool_) return 0;
    const bool owner_ended = std::erase_if(users_, [](const auto& owner) { return owner->ended(); }) > 0;
    holds_strangers_bytes_ |= owner_ended;
    if (!owner_ended && Clock::now() - window_start_ < idle) return 0;
    // Under steady use, keep room for the window's peak and the gaps that come with it.
    constexpr size_t kSlack = 64 << 20;
    if (!owner_ended && idle > Clock::duration::zero() && window_peak_ > 0) keep = 2 * window_peak_ + kSlack;
    window_start_ = Clock::now();
    window_peak_ = in_blocks_;
  }
  const size_t before = reserved();
  if (before > keep) {
    // The driver gives back only blocks whose freeing the host has seen complete.
    cudaSetDevice(gpu_);
    cudaDeviceSynchronize();
    cudaMemPoolTrimTo(pool_.get(), keep);
  }
  std::lock_guard lock(mutex_);
  const size_t after = reserved();
  if (after == 0 && in_blocks_ == 0) {
    users_.clear();
    holds_strangers_bytes_ = false;
  }
  return before - std::min(before, after);
}

size_t DevicePool::reserved(cudaMemPoolAttr which) const {
  uint64_t bytes = 0;
  if (pool_) cudaMemPoolGetAttribute(pool_.get(), which, &bytes);
  return bytes;
}

PoolStats DevicePool::stats() const {
  std::lock_guard lock(mutex_);
  const size_t pooled = in_blocks_, cached = std::max(pooled, reserved()) - pooled;
  return {kind(), gpu_, budget_.used(), cached, reserved(cudaMemPoolAttrReservedMemHigh), limit()};
}

}  // namespace headrace
