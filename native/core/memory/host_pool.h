#pragma once

#include <list>
#include <map>
#include <span>
#include <unordered_map>

#include "core/memory/budget.h"
#include "core/memory/pages.h"
#include "core/memory/pool.h"

namespace headrace {

// Host or pinned memory: best fit within chunks of pages. A chunk serves one owner and then goes back to the
// kernel, which is how a pipeline never meets another's bytes, with no clearing on the hot path.
class HostPool : public Pool {
 public:
  HostPool(Budget& budget, Pinning pinning);

  size_t trim(Clock::duration idle) override;
  PoolStats stats() const override;

  // The pages around `data`, if they are this owner's; otherwise empty.
  std::span<const std::byte> chunk_around(const Owner& owner, const std::byte* data) const;

 private:
  struct Chunk {
    Chunk(size_t size, Pinning pinning, std::shared_ptr<const Owner> of, bool small)
        : pages(size, pinning), owner(std::move(of)), for_small_blocks(small), free{{0, size}} {}

    Pages pages;
    std::shared_ptr<const Owner> owner;
    // Small blocks keep to their own chunks, or one of them could hold a gigabyte in place.
    bool for_small_blocks;
    // Offset to length.
    std::map<size_t, size_t> free;
    size_t live = 0;
    Clock::time_point emptied_at = Clock::now();
  };

  size_t limit() const override { return budget_.limit(); }
  Block take(size_t bytes, const Account& account, CudaStream) override;
  void give_back(const Block& block) noexcept override;

  Block take_cached(size_t bytes, uint64_t owner);
  size_t reserve_chunk(size_t bytes);

  Budget& budget_;
  const Pinning pinning_;

  // Held through a whole trim, so that a caller who finds nothing left to trim knows the memory is back.
  std::mutex trim_mutex_;
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, std::list<Chunk>> chunks_by_owner_;
  size_t live_ = 0;
  size_t held_ = 0;
  size_t peak_ = 0;
};

}  // namespace headrace
