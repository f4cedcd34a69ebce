#pragma once

#include "exec/plan.h"

namespace headrace {

class CpuStage;

struct PipelineStats {
  int64_t calls = 0;
  int64_t samples = 0;
  int64_t failed_samples = 0;
  int64_t launches = 0;
  int64_t queued_calls = 0;
  int64_t queued_bytes = 0;
  double busy_seconds = 0;
  double idle_seconds = 0;
  double wait_seconds = 0;
  double plan_seconds = 0;
  std::vector<double> step_seconds;
};

// A planned graph, immutable but for its counters. Calls keep it alive; when the last lets go, its memory goes back.
class Pipeline {
 public:
  Pipeline(const Graph& graph, Plan planned, const Limits& limits, Ledger& ledger);

  const std::shared_ptr<Owner> owner;
  const Plan plan;
  // The GPU steps that have one, by their indexes.
  const std::vector<std::pair<size_t, const CpuStage*>> cpu_stages;
  const AccountRef output_account;
  // For the video decoders of its readers.
  const AccountRef decoder_account;
  const Limits limits;
  const int batch_size;
  const int threads;
  const bool skips_bad_samples;
  const bool narrows_regions;

  // Stands in the budget for the plan's `table_bytes`.
  Buffer tables;

  // Set to drop calls that are under way.
  std::atomic<bool> cancelled{false};

  // Calls `change(stats)` under the lock, after booking the time since the last change as busy or idle.
  template <class Change>
  void count(Change&& change) {
    std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    (stats_.queued_calls > 0 ? stats_.busy_seconds : stats_.idle_seconds) += seconds_between(counted_at_, now);
    counted_at_ = now;
    change(stats_);
  }

  PipelineStats stats();

 private:
  std::mutex mutex_;
  PipelineStats stats_;
  Clock::time_point counted_at_ = Clock::now();
};

}  // namespace headrace
