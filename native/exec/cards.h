#pragma once

#include "exec/card_choice.h"
#include "exec/scheduler.h"

namespace headrace {

// The process's GPUs, each with a scheduler from its first use on. Safe on any thread.
class Cards {
 public:
  // For each card's scheduler, but for its `gpu`.
  explicit Cards(Scheduler::Setup setup) : setup_(std::move(setup)) {}

  // In a build without CUDA it refuses all memory.
  static Pinning pinning();

  // `device` and `memory_limit` are as in EngineOptions. Throws `no_gpu`, and then changes nothing.
  void configure(const std::string& device, size_t memory_limit);
  Machine machine() const;
  // Also those that a later `configure` has put out of use, since they may still hold memory.
  std::vector<Gpu*> all() const;

  // As CardChoice's. There must be a card.
  Gpu& choose(int named, Caller& caller);
  Gpu& fix(int named, Caller& caller);

  Scheduler& scheduler_of(Gpu& gpu);
  // Finishes the calls under way. Nothing else may use the schedulers by then.
  void stop();

 private:
  const Scheduler::Setup setup_;

  mutable std::mutex mutex_;
  bool switched_off_ = false;
  // Nothing until they have been looked for.
  std::optional<std::string> why_none_;
  std::vector<std::unique_ptr<Gpu>> gpus_;
  std::vector<std::unique_ptr<Scheduler>> schedulers_;
  CardChoice choice_;
};

}  // namespace headrace
