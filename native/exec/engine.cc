#include "exec/engine.h"

#include <random>

#include "core/health.h"
#include "video/decode.h"

namespace headrace {
namespace {

constexpr std::string_view kUnhealthy = "unhealthy";

// Enough streams that uploads, kernels and downloads each have work while another lane plans.
constexpr int kLanesPerGpu = 4;
constexpr LaunchSize kGpuLaunch = {.samples = 64, .working_bytes = 512 << 20, .transfer_bytes = 32 << 20};
// A CPU lane takes a sample through all steps while it is in cache; only tiny ones go together.
constexpr LaunchSize kCpuLaunch = {.samples = 64, .working_bytes = 64 << 10, .transfer_bytes = 64 << 10};

Pinning pinning() {
  if constexpr (kHasCuda) return gpu_pinning();
  return {[](void*, size_t) { return false; }, nullptr};
}

FoundGpus look_for_gpus() {
  if constexpr (kHasCuda) return find_gpus();
  return {{}, "this build is CPU-only (it takes nvcc to build for a GPU)"};
}

size_t count_samples(const Pipeline& pipeline, const Request& request) {
  const auto& inputs = pipeline.plan.inputs;
  if (request.inputs.size() != inputs.size()) {
    fail(code::kInvalidInput, "the pipeline has ", inputs.size(), " inputs, but the call brings ",
         request.inputs.size());
  }
  if (inputs.empty()) return static_cast<size_t>(pipeline.batch_size);
  const size_t count = request.inputs[0].size();
  for (size_t input = 1; input < inputs.size(); ++input) {
    if (request.inputs[input].size() == count) continue;
    fail(code::kInvalidInput, "input `", inputs[0].name, "` has ", count, " samples but `", inputs[input].name,
         "` has ", request.inputs[input].size(), "; every input needs the same number");
  }
  if (count == 0) fail(code::kInvalidInput, "the call brings no samples");
  if (count > static_cast<size_t>(pipeline.batch_size)) {
    fail(code::kInvalidInput, "the call brings ", count, " samples, but `batch_size` is ", pipeline.batch_size,
         "; send fewer, or raise it");
  }
  return count;
}

Answer answer_for(Call& call) {
  Answer failed;
  if (call.pipeline->cancelled) {
    failed.error = Error(code::kPipelineClosed, "the pipeline was destroyed before this call finished");
  } else if (call.cancelled()) {
    failed.error = Error(code::kCancelled, "the caller left before this call finished");
  } else if (const auto fatal =
                 call.error && call.error->code == code::kInternal ? health::fatal_error() : std::nullopt) {
    failed.error = Error(kUnhealthy, text(*fatal, "; this server needs a restart, so try another replica"));
  } else if (call.error) {
    failed.error = call.error;
    const auto& destination = call.request.destination;
    if (destination && call.output_bytes > destination->size()) failed.needed_bytes = call.output_bytes;
  } else {
    try {
      return conclude(call);
    } catch (...) {
      failed.error = current_error();
    }
  }
  return failed;
}

}  // namespace

Engine::Engine(const EngineOptions& options)
    : host_(host_budget_, {}, [this] { make_room(); }),
      pinned_(host_budget_, pinning(), [this] { make_room(); }),
      host_regions_(host_budget_, [this] { make_room(); }),
      threads_(std::max(1, options.threads) - 1),
      next_seed_(mix(std::random_device{}(), std::random_device{}())) {
  configure(options);
  cpu_ = std::make_unique<Scheduler>(Scheduler::Setup{threads_.helpers() + 1, kCpuLaunch, host_, pinned_, threads_,
                                                      nullptr, options.memory_wait,
                                                      [this](auto call) { finish(std::move(call)); }});
  sweeper_ = std::thread([this] { sweep_when_asked(); });
}

Engine::~Engine() {
  cpu_.reset();
  // What operators keep on a GPU is freed on the lanes' streams, so it goes before they do.
  trim({});
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  sweep_asked_.notify_one();
  sweeper_.join();
  for (Card& card : cards_) card.scheduler.reset();
}

void Engine::make_room() {
  host_.trim({});
  pinned_.trim({});
}

void Engine::configure(const EngineOptions& options) {
  std::lock_guard lock(mutex_);
  if (options.device != "cpu" && !why_no_gpu_) {
    FoundGpus found = look_for_gpus();
    why_no_gpu_ = found.why_none;
    for (auto& gpu : found.gpus) cards_.push_back({std::move(gpu)});
  }
  if (options.device == "gpu" && cards_.empty()) fail(code::kNoGpu, "the device is set to `gpu`, but ", *why_no_gpu_);
  options_ = options;
  host_budget_.set_limit(options.host_memory_limit);
  for (Card& card : cards_) card.gpu->set_memory_limit(options.gpu_memory_limit);
}

Machine Engine::machine() const {
  std::lock_guard lock(mutex_);
  if (options_.device == "cpu") return {0, "the server's device is set to `cpu`"};
  return {static_cast<int>(cards_.size()), *why_no_gpu_};
}

std::vector<Gpu*> Engine::all_gpus() const {
  std::lock_guard lock(mutex_);
  std::vector<Gpu*> all;
  for (const Card& card : cards_) all.push_back(card.gpu.get());
  return all;
}

std::vector<GpuInfo> Engine::gpus() const {
  std::vector<GpuInfo> infos;
  if (machine().gpus == 0) return infos;
  for (const Gpu* gpu : all_gpus()) infos.push_back(gpu->info());
  return infos;
}

std::shared_ptr<Pipeline> Engine::create_pipeline(const Graph& graph) {
  Plan plan = make_plan(graph, machine());
  std::lock_guard lock(mutex_);
  const std::shared_ptr<Pipeline> pipeline(new Pipeline(graph, std::move(plan), options_.limits, ledger_),
                                           [this](Pipeline* dropped) {
                                             {
                                               std::lock_guard dropping(mutex_);
                                               dropped_.emplace_back(dropped);
                                             }
                                             ask_for_sweep();
                                           });
  std::erase_if(pipelines_, [](const auto& known) { return known.expired(); });
  pipelines_.push_back(pipeline);
  return pipeline;
}

void Engine::build(const Pipeline& pipeline) {
  if (!pipeline.plan.uses_gpu) return;
  const int card = std::max(0, pipeline.plan.gpu);
  all_gpus()[card]->use();
  std::lock_guard lock(mutex_);
  scheduler_of(cards_[card]);
}

// Neighbours mostly lie in one chunk, and a small sample is quicker to stage than to look up.
void Engine::find_pinned_inputs(Call& call) const {
  constexpr int64_t kLeastBytesToLookUp = 4096;
  if (!call.pipeline->plan.uses_gpu) return;
  const Region* source = call.request.source.get();
  std::span<const std::byte> pinned;
  if (source && source->kind() == PoolKind::kPinned) pinned = {source->data(), source->size()};
  for (auto& batch : call.request.inputs) {
    for (InputSample& sample : batch) {
      if (!source && !lies_in(pinned, sample.data) && bytes_in(sample.shape, sample.dtype) >= kLeastBytesToLookUp) {
        pinned = pinned_.chunk_around(*call.pipeline->owner, sample.data);
      }
      sample.pinned |= lies_in(pinned, sample.data);
    }
  }
}

void Engine::submit(std::shared_ptr<Pipeline> pipeline, Request request) {
  auto call = std::make_unique<Call>();
  call->pipeline = std::move(pipeline);
  call->request = std::move(request);
  call->seed = call->request.seed ? *call->request.seed : next_seed_++;
  find_pinned_inputs(*call);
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
    call->samples.resize(count_samples(*call->pipeline, call->request));
    for (size_t index = 0; index < call->samples.size(); ++index) {
      call->samples[index].call = call.get();
      call->samples[index].index = static_cast<int>(index);
    }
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
  if (!plan.uses_gpu && !call.delivers_to_gpu()) return *cpu_;
  std::lock_guard lock(mutex_);
  // A plan that names a card but never uses it is no reason to refuse.
  const int named = plan.uses_gpu ? plan.gpu : -1;
  return scheduler_of(cards_.at(card_choice_.choose(named, *call.request.caller, static_cast<int>(cards_.size()))));
}

Scheduler& Engine::scheduler_of(Card& card) {
  if (!card.scheduler) {
    card.scheduler = std::make_unique<Scheduler>(Scheduler::Setup{kLanesPerGpu, kGpuLaunch, host_, pinned_, threads_,
                                                                  card.gpu.get(), options_.memory_wait,
                                                                  [this](auto ended) { finish(std::move(ended)); }});
  }
  return *card.scheduler;
}

void Engine::finish(std::unique_ptr<Call> call) {
  Answer answer = answer_for(*call);
  call->pipeline->count([&](PipelineStats& stats) {
    --stats.queued_calls;
    stats.queued_bytes -= call->input_bytes;
    ++stats.calls;
    stats.failed_calls += answer.error.has_value();
    stats.samples += static_cast<int64_t>(call->samples.size());
    stats.failed_samples += static_cast<int64_t>(answer.failures.size());
  });
  // By the time the caller hears, the call holds nothing.
  const auto deliver = std::move(call->request.answer);
  call.reset();
  ++iterations_;
  --active_calls_;
  deliver(std::move(answer));
}

void Engine::lend(Buffer& buffer, std::shared_ptr<const Caller> caller, std::string purpose) {
  buffer.recharge(ledger_.open(buffer.account()->owner, {"", "", std::move(purpose)}, std::move(caller)));
}

Buffer Engine::allocate(const Pipeline& pipeline, size_t bytes, bool may_pin) {
  return (may_pin && pipeline.plan.uses_gpu ? pinned_ : host_).allocate(bytes, pipeline.output_account);
}

void Engine::take_back(Buffer buffer) {
  const auto owner = buffer.account() ? buffer.account()->owner : nullptr;
  buffer.reset();
  if (owner && owner->ended()) ask_for_sweep();
}

std::shared_ptr<Region> Engine::make_region(const Pipeline& pipeline, const std::shared_ptr<Caller>& caller,
                                            const RegionRequest& request) {
  // An owner of its own, since it outlasts a replaced pipeline.
  AccountRef account = ledger_.open(std::make_shared<Owner>(pipeline.owner->name), {"", "", request.purpose}, caller);
  const Plan& plan = pipeline.plan;
  if (!request.on_gpu && !plan.uses_gpu) return host_regions_.make(request.bytes, {}, std::move(account));

  const Machine here = machine();
  if (here.gpus == 0) fail(code::kNoGpu, "slots in CUDA memory need a GPU, but ", here.why_no_gpu);
  Gpu* gpu = nullptr;
  {
    std::lock_guard lock(mutex_);
    const int card = request.on_gpu ? card_choice_.fix(plan.gpu, *caller, here.gpus)
                                    : card_choice_.choose(plan.gpu, *caller, here.gpus);
    gpu = cards_.at(card).gpu.get();
  }
  if (request.on_gpu) return make_device_region(*gpu, request.bytes, std::move(account));
  gpu->use();
  return host_regions_.make(request.bytes, pinning(), std::move(account));
}

Gpu* Engine::gpu_for(const Pipeline& pipeline, Caller& caller) {
  const int cards = machine().gpus;
  std::lock_guard lock(mutex_);
  return cards == 0 ? nullptr : cards_.at(card_choice_.choose(pipeline.plan.gpu, caller, cards)).gpu.get();
}

std::vector<Pool*> Engine::pools() {
  std::vector<Pool*> all = {&host_};
  const std::vector<Gpu*> cards = all_gpus();
  if (!cards.empty()) all.push_back(&pinned_);
  for (Gpu* gpu : cards) all.push_back(&gpu->pool());
  return all;
}

size_t Engine::trim(Clock::duration idle) {
  std::lock_guard sweeping(sweep_mutex_);
  std::vector<std::unique_ptr<Pipeline>> dropped;
  std::vector<std::shared_ptr<Pipeline>> alive;
  {
    std::lock_guard lock(mutex_);
    dropped.swap(dropped_);
    for (const auto& known : pipelines_) alive.push_back(known.lock());
  }
  for (auto& pipeline : dropped) {
    const auto owner = pipeline->owner;
    pipeline.reset();
    owner->end();
  }
  for (const auto& pipeline : alive) {
    for (const Step& step : pipeline ? std::span(pipeline->plan.steps) : std::span<const Step>()) {
      if (step.op) step.op->trim(idle);
    }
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
    if (stats.kind != PoolKind::kDevice) stats.live_bytes += host_regions_.live_bytes(stats.kind);
    stats.peak_bytes = std::max(stats.peak_bytes, stats.live_bytes + stats.cached_bytes);
  }
  for (Gpu* gpu : all_gpus()) {
    if (const auto used = gpu->used_bytes()) report.gpus.push_back({gpu->info().index, *used, gpu->info().total_bytes});
  }
  return report;
}

void Engine::ask_for_sweep() {
  std::lock_guard lock(mutex_);
  sweep_due_ = true;
  sweep_asked_.notify_one();
}

void Engine::sweep_when_asked() {
  std::unique_lock lock(mutex_);
  while (true) {
    sweep_asked_.wait(lock, [&] { return sweep_due_ || stopping_; });
    if (stopping_) return;
    sweep_due_ = false;
    lock.unlock();
    trim(Clock::duration::max());
    lock.lock();
  }
}

}  // namespace headrace
