#pragma once

#include "exec/cards.h"
#include "exec/sweeper.h"

namespace headrace {

struct EngineOptions {
  // "auto", "cpu" or "gpu".
  std::string device = "auto";
  // Host and pinned memory together.
  size_t host_memory_limit = size_t{4} << 30;
  // For each GPU; 0 for nine tenths of it.
  size_t gpu_memory_limit = 0;
  int threads = 1;
  ShareLimits shares = {};
  Limits limits = {};
  // How long a call waits for room in a full pool.
  Clock::duration memory_wait = std::chrono::seconds(3);
};

struct MappingRequest {
  size_t bytes;
  bool on_gpu;
  std::string purpose;
};

struct GpuUsage {
  int index;
  size_t used_bytes;
  size_t total_bytes;
};

struct MemoryReport {
  std::vector<PoolStats> pools;
  std::vector<BlockGroup> owners;
  std::vector<BlockGroup> orphans;
  std::vector<GpuUsage> gpus;
  int64_t iterations;
  int64_t active_calls;
};

// Owns the threads, pools and GPUs. Safe to call from any thread. Pipelines, buffers and mappings must not outlive it.
class Engine {
 public:
  explicit Engine(const EngineOptions& options);
  ~Engine();

  // Takes everything but `threads` and `memory_wait`; pipelines keep the limits that they were made with.
  void configure(const EngineOptions& options);

  Machine machine() const { return cards_.machine(); }
  std::vector<GpuInfo> gpus() const;

  std::shared_ptr<Pipeline> create_pipeline(const Graph& graph);
  // Starts CUDA where the pipeline will run, so that its first call does not wait for that.
  void build(const Pipeline& pipeline);
  // Never throws: a fault is an answer.
  void submit(std::shared_ptr<Pipeline> pipeline, Request request);

  // Charges a buffer to a caller, which must give it back before it ends.
  void lend(Buffer& buffer, std::shared_ptr<const Caller> caller, std::string purpose);
  // Never waits. A request with a `lease` does.
  Buffer allocate(const Pipeline& pipeline, const LeaseRequest& lease);
  Shares& shares() { return shares_; }
  // Frees a buffer. If its pipeline is gone, the pages follow soon, from another thread.
  void take_back(Buffer buffer);

  // Slow. One on a GPU fixes the caller's card; one on the host is pinned, if it can be, where the pipeline uses a GPU.
  // It serves later versions of the pipeline too, and must go when the caller ends.
  std::shared_ptr<Mapping> make_mapping(const Pipeline& pipeline, const std::shared_ptr<Caller>& caller,
                                        const MappingRequest& request);

  // For work that readers do outside a plan.
  Pool& host_pool() { return host_; }
  Pool& pinned_pool() { return pinned_; }
  AccountRef account_for(const Pipeline& pipeline, std::shared_ptr<const Caller> caller, std::string purpose) {
    return ledger_.open(pipeline.owner, {"", "", std::move(purpose)}, std::move(caller));
  }
  int threads() const { return threads_.widest(); }
  // The card that this caller's calls go to, or null if the engine uses none.
  Gpu* gpu_for(const Pipeline& pipeline, Caller& caller);

  // These two may take tens of milliseconds.
  size_t trim(Clock::duration idle);
  MemoryReport memory(double orphan_after_seconds = 1);

 private:
  Scheduler::Setup scheduler_setup(int lanes, LaunchSize size, const EngineOptions& options, Scheduler* cpu);
  Limits limits();
  Scheduler& scheduler_for(const Call& call);
  void finish(std::unique_ptr<Call> call);
  std::vector<Pool*> pools();

  Ledger ledger_;
  Shares shares_;
  Budget host_budget_;
  HostPool host_{host_budget_, {}};
  HostPool pinned_{host_budget_, Cards::pinning()};
  HostMappings host_mappings_{host_budget_};
  ThreadPool threads_;
  std::atomic<uint64_t> next_seed_;
  std::atomic<int64_t> iterations_{0};
  std::atomic<int64_t> active_calls_{0};

  Scheduler cpu_;
  Cards cards_;

  // Guards the two below it.
  std::mutex mutex_;
  Limits limits_;
  // Unpinning and unmapping are too slow for whichever thread drops a pipeline last, so the sweeper does them.
  std::vector<std::unique_ptr<Pipeline>> dropped_;

  std::mutex sweep_mutex_;
  Sweeper sweeper_;
};

}  // namespace headrace
