#pragma once

#include "core/memory/budget.h"
#include "core/memory/pool.h"
#include "gpu/handles.h"

namespace headrace {

// Large blocks that are kept whole for the next launch. CUDA's own pool joins and splits them, and with sizes that
// differ from batch to batch it then keeps mapping memory anew, which stops every lane for a millisecond or two.
class WholeBlocks {
 public:
  static constexpr size_t kLeastBytes = 1 << 20;

  // A block that the stream may use at once, or null. In that case it frees smaller ones, whose place a new one takes.
  void* reuse(size_t bytes, size_t most_spare, cudaStream_t stream);
  // Notes a new block of `capacity`, of which `bytes` are in use.
  void adopt(void* data, size_t bytes, size_t capacity);
  // False if the caller must free the block.
  bool keep(const Block& block, size_t most_spare) noexcept;
  // Waits until the idle blocks' last work is done, and frees them.
  void free_idle() noexcept;
  // In idle blocks, and at the ends of the others.
  size_t spare() const { return spare_; }

 private:
  struct Entry {
    void* data;
    size_t capacity;
    // Follows the last work on it, which was on `stream`.
    OwnedEvent released;
    cudaStream_t stream = nullptr;
    bool is_idle = false;
  };

  std::mutex mutex_;
  // By rising capacity.
  std::vector<Entry> entries_;
  std::atomic<size_t> spare_{0};
};

// A budget and a ledger over CUDA's stream-ordered pool.
class DevicePool : public Pool {
 public:
  explicit DevicePool(int gpu) : Pool(PoolKind::kDevice), gpu_(gpu) {}

  ~DevicePool() override { whole_.free_idle(); }

  int gpu() const { return gpu_; }
  void set_limit(size_t bytes) { budget_.set_limit(bytes); }
  size_t trim(Clock::duration idle) override;
  PoolStats stats() const override;

  // Counts memory that is allocated elsewhere against the budget, or throws as `allocate` does.
  void set_aside(size_t bytes);
  void put_back(size_t bytes) noexcept { budget_.give_back(bytes); }

 private:
  size_t limit() const override { return budget_.limit(); }
  Block take(size_t bytes, const Account& account, CudaStream stream) override;
  void give_back(const Block& block) noexcept override;

  // Returns whether the pool may hold another owner's bytes.
  bool note_use(const std::shared_ptr<const Owner>& owner);
  size_t most_spare() const;
  void* allocate_anew(size_t bytes, cudaStream_t stream);
  size_t reserved(cudaMemPoolAttr which = cudaMemPoolAttrReservedMemCurrent) const;

  const int gpu_;
  Budget budget_{0};
  // The part of the budget in use that is not set aside.
  std::atomic<size_t> in_blocks_{0};

  mutable std::mutex mutex_;
  OwnedMemPool pool_;
  WholeBlocks whole_;
  // The owners since the pool was last empty; ended ones leave only `holds_strangers_bytes_` behind.
  std::vector<std::shared_ptr<const Owner>> users_;
  bool holds_strangers_bytes_ = false;
  Clock::time_point window_start_ = Clock::now();
  size_t window_peak_ = 0;
};

}  // namespace headrace
