#include "exec/engine.h"

#include <random>

#include "video/decode.h"

namespace headrace {
namespace {

// Enough streams that uploads, kernels and downloads each have work while other lanes plan, and one to spare.
constexpr int kLanesPerGpu = 7;
constexpr LaunchSize kGpuLaunch = {.samples = 128, .working_bytes = 1 << 30, .transfer_bytes = 32 << 20};
// A CPU lane takes a sample through all steps while it is in cache; only tiny ones go together.
constexpr LaunchSize kCpuLaunch = {.samples = 64, .working_bytes = 64 << 10, .transfer_bytes = 64 << 10};

}  // namespace

Engine::Engine(const EngineOptions& options)
    : host_budget_(0, [this] { host_.trim({}), pinned_.trim({}); }),
      threads_(std::max(1, options.threads) - 1),
      next_seed_(mix(std::random_device{}(), std::random_device{}())),
      cpu_(scheduler_setup(threads_.widest(), kCpuLaunch, options, nullptr)),
      cards_(scheduler_setup(kLanesPerGpu, kGpuLaunch, options, &cpu_)),
      sweeper_([this] { trim(Clock::duration::max()); }) {
  configure(options);
}

Engine::~Engine() {
  // Video decoders are freed on the lanes' streams, so they go before those do.
  trim({});
  sweeper_.stop();
  cards_.stop();
  cpu_.stop();
}

Scheduler::Setup Engine::scheduler_setup(int lanes, LaunchSize size, const EngineOptions& options, Scheduler* cpu) {
  const auto on_end = [this](std::unique_ptr<Call> call) { finish(std::move(call)); };
  return {lanes, size, host_, pinned_, threads_, nullptr, cpu, options.memory_wait, on_end};
}

void Engine::configure(const EngineOptions& options) {
  cards_.configure(options.device, options.gpu_memory_limit);
  host_budget_.set_limit(options.host_memory_limit);
  shares_.set_limits(options.shares);
  std::lock_guard lock(mutex_);
  limits_ = options.limits;
}

Limits Engine::limits() {
  std::lock_guard lock(mutex_);
  return limits_;
}

std::vector<GpuInfo> Engine::gpus() const {
  std::vector<GpuInfo> infos;
  if (machine().gpus == 0) return infos;
  for (const Gpu* gpu : cards_.all()) infos.push_back(gpu->info());
  return infos;
}

std::shared_ptr<Pipeline> Engine::create_pipeline(const Graph& graph) {
  Plan plan = make_plan(graph, machine());
  // Most pipelines have next to none, and a block would cost each of them a chunk.
  constexpr size_t kNegligible = 128 << 10;
  const size_t table_bytes = plan.table_bytes > kNegligible ? plan.table_bytes : 0;
  const auto drop = [this](Pipeline* dropped) {
    std::lock_guard lock(mutex_);
    dropped_.emplace_back(dropped);
    sweeper_.ask();
  };
  // Made outside the lock, which `drop` takes if anything from here on throws.
  const std::shared_ptr<Pipeline> pipeline(new Pipeline(graph, std::move(plan), limits(), ledger_), drop);
  pipeline->tables = host_.stand_in(table_bytes, ledger_.open(pipeline->owner, {"", "", "tables"}));
  return pipeline;
}

void Engine::build(const Pipeline& pipeline) {
  if (!pipeline.plan.uses_gpu) return;
  Gpu& gpu = *cards_.all()[std::max(0, pipeline.plan.gpu)];
  gpu.use();
  cards_.scheduler_of(gpu);
}

void Engine::submit(std::shared_ptr<Pipeline> pipeline, Request request) {
  auto call = std::make_unique<Call>();
  call->pipeline = std::move(pipeline);
  call->request = std::move(request);
  call->shares = &shares_;
  if (const auto& lease = call->request.lease) {
    call->claim = shares_.wait_for({lease->share, call->pipeline->owner, call->request.caller, lease->bytes});
    call->short_of_memory_since = call->submitted_at;
    return cpu_.submit(std::move(call));
  }
  call->seed = call->request.seed ? *call->request.seed : next_seed_++;
  find_pinned_inputs(*call, pinned_);
  for (const auto& batch : call->request.inputs) {
    for (const InputSample& sample : batch) call->input_bytes += bytes_in(sample.shape, sample.dtype);
  }
  ++active_calls_;
  call->pipeline->count([&](PipelineStats& stats) {
    ++stats.queued_calls;
    stats.queued_bytes += call->input_bytes;
  });

  Scheduler* scheduler = nullptr;
  try {
    add_samples(*call);
    scheduler = &scheduler_for(*call);
  } catch (...) {
    call->error = current_error();
    return finish(std::move(call));
  }
  scheduler->submit(std::move(call));
}

Scheduler& Engine::scheduler_for(const Call& call) {
  const Plan& plan = call.pipeline->plan;
  // Only a GPU's lanes can upload a CPU plan's outputs.
  if (!plan.uses_gpu && !call.delivers_to_gpu()) return cpu_;
  // A plan that names a card but never uses it is no reason to refuse.
  const int named = plan.uses_gpu ? plan.gpu : -1;
  return cards_.scheduler_of(cards_.choose(named, *call.request.caller));
}

void Engine::finish(std::unique_ptr<Call> call) {
  Answer answer = answer_for(*call);
  const bool ran = !call->request.lease;
  if (ran) {
    call->pipeline->count([&](PipelineStats& stats) {
      --stats.queued_calls;
      stats.queued_bytes -= call->input_bytes;
      ++stats.calls;
      stats.samples += static_cast<int64_t>(call->samples.size());
      stats.failed_samples += static_cast<int64_t>(answer.failures.size());
    });
  }
  // By the time the caller hears, the call holds nothing.
  const auto deliver = std::move(call->request.answer);
  call.reset();
  iterations_ += ran;
  active_calls_ -= ran;
  deliver(std::move(answer));
}

void Engine::lend(Buffer& buffer, std::shared_ptr<const Caller> caller, std::string purpose) {
  buffer.recharge(ledger_.open(buffer.account()->owner, {"", "", std::move(purpose)}, std::move(caller)));
}

Buffer Engine::allocate(const Pipeline& pipeline, const LeaseRequest& lease) {
  return block_for(lease, pipeline, host_, pinned_);
}

void Engine::take_back(Buffer buffer) {
  const auto owner = buffer.account() ? buffer.account()->owner : nullptr;
  buffer.reset();
  if (owner && owner->ended()) sweeper_.ask();
}

std::shared_ptr<Mapping> Engine::make_mapping(const Pipeline& pipeline, const std::shared_ptr<Caller>& caller,
                                              const MappingRequest& request) {
  // An owner of its own, since it outlasts a replaced pipeline.
  AccountRef account = ledger_.open(std::make_shared<Owner>(pipeline.owner->name), {"", "", request.purpose}, caller);
  const Plan& plan = pipeline.plan;
  if (request.on_gpu || plan.uses_gpu) {
    const Machine here = machine();
    if (here.gpus == 0) fail(code::kNoGpu, "slots in CUDA memory need a GPU, but ", here.why_no_gpu);
    if (request.on_gpu) return make_device_mapping(cards_.fix(plan.gpu, *caller), request.bytes, std::move(account));
    cards_.choose(plan.gpu, *caller).use();
  }
  const auto slot = std::make_shared<std::pair<Shares::Claim, std::shared_ptr<Mapping>>>();
  // What can never fit is refused as that, below.
  if (request.bytes <= host_budget_.limit())
    slot->first = shares_.take({Share::kSlots, account->owner, caller, request.bytes});
  slot->second = host_mappings_.make(request.bytes, plan.uses_gpu ? Cards::pinning() : Pinning{}, std::move(account));
  return {slot, slot->second.get()};
}

Gpu* Engine::gpu_for(const Pipeline& pipeline, Caller& caller) {
  return machine().gpus == 0 ? nullptr : &cards_.choose(pipeline.plan.gpu, caller);
}

std::vector<Pool*> Engine::pools() {
  std::vector<Pool*> all = {&host_};
  const std::vector<Gpu*> cards = cards_.all();
  if (!cards.empty()) all.push_back(&pinned_);
  for (Gpu* gpu : cards) all.push_back(&gpu->pool());
  return all;
}

size_t Engine::trim(Clock::duration idle) {
  std::lock_guard sweeping(sweep_mutex_);
  std::vector<std::unique_ptr<Pipeline>> dropped;
  {
    std::lock_guard lock(mutex_);
    dropped.swap(dropped_);
  }
  for (auto& pipeline : dropped) {
    const auto owner = pipeline->owner;
    pipeline.reset();
    owner->end();
  }
  video::trim_decoders(idle);
  size_t bytes = 0;
  for (Pool* pool : pools()) bytes += pool->trim(idle);
  return bytes;
}

MemoryReport Engine::memory(double orphan_after_seconds) {
  trim(Clock::duration::max());
  MemoryReport report{{}, ledger_.groups(), ledger_.groups(orphan_after_seconds), {}, iterations_, active_calls_};
  for (const Pool* pool : pools()) {
    PoolStats& stats = report.pools.emplace_back(pool->stats());
    if (stats.kind != PoolKind::kDevice) stats.live_bytes += host_mappings_.live_bytes(stats.kind);
    stats.peak_bytes = std::max(stats.peak_bytes, stats.live_bytes + stats.cached_bytes);
  }
  for (Gpu* gpu : cards_.all()) {
    if (const auto used = gpu->used_bytes()) report.gpus.push_back({gpu->info().index, *used, gpu->info().total_bytes});
  }
  return report;
}

}  // namespace headrace
