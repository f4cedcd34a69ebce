#include "core/memory/host_pool.h"

#include <sanitizer/asan_interface.h>

#include <bit>

namespace headrace {
namespace {

constexpr size_t kLargestSmallBlock = 512 << 10;

size_t footprint(size_t bytes) { return round_up(bytes, Pool::kAlignment); }

// Up to a quarter more than asked, so that batches of slightly different sizes reuse one chunk. But what is spare must
// not keep a large sample's next block out of the budget.
size_t roomy_size(size_t bytes, size_t budget) {
  return round_up(bytes, std::max(Pages::kHugeSize, std::bit_floor(std::min(bytes / 4, budget / 64))));
}

// A block of 2.6 MB alone would fill 4 MiB. So a pipeline that holds many gets chunks that several of them share.
size_t shared_size(size_t bytes, size_t held_by_owner, size_t budget) {
  constexpr size_t kLargest = 16 << 20;
  const size_t size = std::bit_floor(std::min({held_by_owner / 4, budget / 64, kLargest}));
  return bytes > kLargestSmallBlock && size >= 3 * bytes && size > Pages::kHugeSize ? size : 0;
}

// A modest block that stays would keep such a chunk from the next large one, and from the system.
bool dwarfs(size_t chunk, size_t bytes) { return chunk > size_t{32} << 20 && chunk / 16 > bytes; }

// The last of the budget is kept for pipelines that hold little, so that a small call need not wait for large ones. But
// work that needs most of the budget could then wait in vain, and a small budget has no chunks to spare.
bool leaves_reserve(const Budget& budget, size_t held_by_owner, size_t bytes) {
  constexpr size_t kPartsOfBudget = 32, kLeastReserve = 8 << 20;
  const size_t reserve = budget.limit() / kPartsOfBudget, after = held_by_owner + bytes;
  return reserve < kLeastReserve || after <= reserve / 2 || after > budget.limit() / 2 ||
         budget.used() + bytes + reserve <= budget.limit();
}

void add_gap(std::map<size_t, size_t>& gaps, size_t offset, size_t length) {
  const auto join_with_next = [&](auto left) {
    const auto right = std::next(left);
    if (right == gaps.end() || left->first + left->second != right->first) return;
    left->second += right->second;
    gaps.erase(right);
  };
  const auto gap = gaps.emplace(offset, length).first;
  join_with_next(gap);
  if (gap != gaps.begin()) join_with_next(std::prev(gap));
}

}  // namespace

HostPool::HostPool(Budget& budget, Pinning pinning)
    : Pool(pinning.pin ? PoolKind::kPinned : PoolKind::kHost), budget_(budget), pinning_(pinning) {}

Block HostPool::take(size_t bytes, const Account& account, CudaStream) {
  {
    std::lock_guard lock(mutex_);
    if (const Block block = take_cached(bytes, account.owner->id); block.data) return block;
  }
  size_t held = 0;
  const auto may_grow = [&] {
    std::lock_guard lock(mutex_);
    held = 0;
    if (const auto owned = chunks_by_owner_.find(account.owner->id); owned != chunks_by_owner_.end()) {
      for (const Chunk& chunk : owned->second) held += chunk.pages.size();
    }
    return leaves_reserve(budget_, held, bytes);
  };
  if (!may_grow()) {
    budget_.make_room();
    if (!may_grow()) fail_full(bytes);
  }
  size_t size = shared_size(bytes, held, budget_.limit());
  if (size == 0 || !leaves_reserve(budget_, held, size) || !budget_.try_take(size)) size = reserve_chunk(bytes);
  // Pinning takes milliseconds, so the chunk is made outside the lock.
  std::unique_lock lock(mutex_, std::defer_lock);
  try {
    std::list<Chunk> fresh;
    const auto map = [&] {
      fresh.clear();
      return fresh.emplace_back(size, pinning_, account.owner, bytes <= kLargestSmallBlock).pages.data();
    };
    // The system may have less than the budget, and what the pools cache could be the difference.
    if (!map()) {
      budget_.make_room();
      if (!map()) fail_full(bytes);
    }
    lock.lock();
    std::list<Chunk>& chunks = chunks_by_owner_[account.owner->id];
    chunks.splice(chunks.end(), fresh);
  } catch (...) {
    budget_.give_back(size);
    throw;
  }
  held_ += size;
  peak_ = std::max(peak_, held_);
  return take_cached(bytes, account.owner->id);
}

size_t HostPool::reserve_chunk(size_t bytes) {
  if (const size_t roomy = roomy_size(bytes, budget_.limit()); budget_.try_take(roomy)) return roomy;
  budget_.make_room();
  const size_t tight = round_up(bytes, Pages::kSize);
  if (!budget_.try_take(tight)) fail_full(bytes);
  return tight;
}

Block HostPool::take_cached(size_t bytes, uint64_t owner) {
  const auto owned = chunks_by_owner_.find(owner);
  if (owned == chunks_by_owner_.end()) return {};
  const size_t needed = footprint(bytes);
  Chunk* best = nullptr;
  std::map<size_t, size_t>::iterator gap;
  for (Chunk& chunk : owned->second) {
    if (chunk.for_small_blocks != (bytes <= kLargestSmallBlock) || dwarfs(chunk.pages.size(), bytes)) continue;
    for (auto candidate = chunk.free.begin(); candidate != chunk.free.end(); ++candidate) {
      if (candidate->second < needed || (best && candidate->second >= gap->second)) continue;
      best = &chunk;
      gap = candidate;
    }
  }
  if (!best) return {};

  // Cutting from the gap's end leaves its key in place.
  gap->second -= needed;
  std::byte* data = best->pages.data() + gap->first + gap->second;
  if (gap->second == 0) best->free.erase(gap);
  best->live += needed;
  live_ += needed;
  ASAN_UNPOISON_MEMORY_REGION(data, bytes);
  return {data, bytes, best};
}

void HostPool::give_back(const Block& block) noexcept {
  const size_t length = footprint(block.size);
  ASAN_POISON_MEMORY_REGION(block.data, length);
  Chunk& chunk = *static_cast<Chunk*>(block.home);
  std::lock_guard lock(mutex_);
  try {
    add_gap(chunk.free, static_cast<size_t>(block.data - chunk.pages.data()), length);
  } catch (const std::bad_alloc&) {
    // The gap is then unused until its chunk goes back to the system.
  }
  live_ -= length;
  chunk.live -= length;
  if (chunk.live == 0) chunk.emptied_at = Clock::now();
}

size_t HostPool::trim(Clock::duration idle) {
  std::lock_guard trimming(trim_mutex_);
  std::list<Chunk> unused;
  size_t bytes = 0;
  {
    std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    for (auto& [owner, chunks] : chunks_by_owner_) {
      for (auto next = chunks.begin(); next != chunks.end();) {
        const auto chunk = next++;
        if (chunk->live > 0 || (now - chunk->emptied_at < idle && !chunk->owner->ended())) continue;
        bytes += chunk->pages.size();
        unused.splice(unused.end(), chunks, chunk);
      }
    }
    std::erase_if(chunks_by_owner_, [](const auto& entry) { return entry.second.empty(); });
    held_ -= bytes;
  }
  unused.clear();
  budget_.give_back(bytes);
  return bytes;
}

std::span<const std::byte> HostPool::chunk_around(const Owner& owner, const std::byte* data) const {
  std::lock_guard lock(mutex_);
  const auto owned = chunks_by_owner_.find(owner.id);
  if (owned == chunks_by_owner_.end()) return {};
  for (const Chunk& chunk : owned->second) {
    const std::span<const std::byte> pages(chunk.pages.data(), chunk.pages.size());
    if (lies_in(pages, data)) return pages;
  }
  return {};
}

PoolStats HostPool::stats() const {
  std::lock_guard lock(mutex_);
  return {kind(), -1, live_, held_ - live_, peak_, budget_.limit()};
}

}  // namespace headrace
