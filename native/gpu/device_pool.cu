#include <algorithm>
#include <bit>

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

void* WholeBlocks::reuse(size_t bytes, size_t most_spare, cudaStream_t stream) {
  constexpr size_t kMostTimesLarger = 4;
  const auto is_ready = [&](const Entry& entry) {
    if (!entry.is_idle) return false;
    if (entry.stream == stream || cudaEventQuery(entry.released.get()) == cudaSuccess) return true;
    cudaGetLastError();
    return false;
  };
  std::lock_guard lock(mutex_);
  auto at = std::ranges::lower_bound(entries_, bytes, {}, &Entry::capacity);
  for (auto fit = at; fit != entries_.end() && fit->capacity <= kMostTimesLarger * bytes; ++fit) {
    if (!is_ready(*fit)) continue;
    fit->is_idle = false;
    spare_ -= bytes;
    return fit->data;
  }
  // Sizes that have gone out of use make way, the largest below this one first.
  for (size_t freed = 0; at != entries_.begin() && (freed == 0 || spare_ > most_spare / 2);) {
    if (!is_ready(*--at) || (2 * at->capacity < bytes && spare_ <= most_spare / 2)) continue;
    cudaFreeAsync(at->data, stream);
    freed += at->capacity, spare_ -= at->capacity;
    at = entries_.erase(at);
  }
  return nullptr;
}

void WholeBlocks::adopt(void* data, size_t bytes, size_t capacity) {
  Entry entry{data, capacity, make_sleeping_event()};
  std::lock_guard lock(mutex_);
  entries_.insert(std::ranges::lower_bound(entries_, capacity, {}, &Entry::capacity), std::move(entry));
  spare_ += capacity - bytes;
}

bool WholeBlocks::keep(const Block& block, size_t most_spare) noexcept {
  if (block.size < kLeastBytes) return false;
  std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(entries_, static_cast<void*>(block.data), &Entry::data);
  if (entry == entries_.end()) return false;
  entry->stream = static_cast<cudaStream_t>(block.home);
  entry->is_idle =
      spare_ + block.size <= most_spare && cudaEventRecord(entry->released.get(), entry->stream) == cudaSuccess;
  if (entry->is_idle) return spare_ += block.size, true;
  spare_ -= entry->capacity - block.size;
  entries_.erase(entry);
  return false;
}

void WholeBlocks::free_idle() noexcept {
  std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) {
    if (!entry.is_idle) return false;
    cudaEventSynchronize(entry.released.get());
    cudaFree(entry.data);
    spare_ -= entry.capacity;
    return true;
  });
}

// Nothing is spare once the budget gets tight.
size_t DevicePool::most_spare() const {
  constexpr size_t kPartsOfBudget = 16;
  return budget_.used() > limit() / 2 ? 0 : limit() / kPartsOfBudget;
}

void* DevicePool::allocate_anew(size_t bytes, cudaStream_t stream) {
  if (most_spare() == 0) whole_.free_idle();
  // An eighth to a quarter more, so that the block also fits a slightly larger batch.
  const size_t eighth = std::bit_floor(bytes) / 8;
  const bool stays_whole = bytes >= WholeBlocks::kLeastBytes && whole_.spare() + bytes <= most_spare();
  size_t capacity = stays_whole ? round_up(bytes + eighth, eighth) : bytes;
  void* data = nullptr;
  if (cudaMallocFromPoolAsync(&data, capacity, pool_.get(), stream) != cudaSuccess) {
    cudaGetLastError();
    whole_.free_idle();
    check(cudaMemPoolTrimTo(pool_.get(), 0), "trimming a memory pool");
    check(cudaMallocFromPoolAsync(&data, capacity = bytes, pool_.get(), stream), "allocating device memory");
  }
  try {
    // Gaps between live blocks count against the card too.
    if (reserved() > limit()) {
      whole_.free_idle();
      check(cudaMemPoolTrimTo(pool_.get(), limit()), "trimming a memory pool");
    }
    if (stays_whole) whole_.adopt(data, bytes, capacity);
  } catch (...) {
    cudaFreeAsync(data, stream);
    throw;
  }
  return data;
}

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
    if (bytes >= WholeBlocks::kLeastBytes) data = whole_.reuse(bytes, most_spare(), stream);
    if (!data) data = allocate_anew(bytes, stream);
    // Asked after allocating, since another pipeline may have come and gone meanwhile.
    if (note_use(account.owner)) check(cudaMemsetAsync(data, 0, bytes, stream), "clearing device memory");
  } catch (...) {
    give_back({static_cast<std::byte*>(data), bytes, stream});
    throw;
  }
  return {static_cast<std::byte*>(data), bytes, stream};
}

void DevicePool::give_back(const Block& block) noexcept {
  if (block.data && !whole_.keep(block, most_spare())) cudaFreeAsync(block.data, static_cast<cudaStream_t>(block.home));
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
    whole_.free_idle();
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
