#pragma once

#include "core/memory/budget.h"
#include "core/memory/pool.h"
#include "gpu/handles.h"

namespace headrace {

// A budget and a ledger over CUDA's stream-ordered pool.
class DevicePool : public Pool {
 public:
  explicit DevicePool(int gpu) : Pool(PoolKind::kDevice), gpu_(gpu) {}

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
  size_t reserved(cudaMemPoolAttr which = cudaMemPoolAttrReservedMemCurrent) const;

  const int gpu_;
  Budget budget_{0};
  // The part of the budget in use that is not set aside.
  std::atomic<size_t> in_blocks_{0};

  mutable std::mutex mutex_;
  OwnedMemPool pool_;
  // The owners since the pool was last empty; ended ones leave only `holds_strangers_bytes_` behind.
  std::vector<std::shared_ptr<const Owner>> users_;
  bool holds_strangers_bytes_ = false;
  Clock::time_point window_start_ = Clock::now();
  size_t window_peak_ = 0;
};

}  // namespace headrace
