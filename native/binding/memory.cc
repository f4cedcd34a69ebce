#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <map>
#include <vector>

#include "binding/background.h"
#include "binding/exports.h"
#include "core/health.h"
#include "core/memory/high_water.h"

namespace headrace::binding {
namespace {

void detach(Napi::Value value) {
  // A buffer that cannot be detached, such as Node's shared pool, is left to the collector.
  napi_detach_arraybuffer(value.Env(), value);
}

// V8 counts a view's bytes as its own, and would collect garbage at each 64 MiB of leases, in vain. So they are taken
// off that count while the view is attached. Only on Node 20: a later V8 aborts if the count falls below zero, as it
// would when a thread ends with a view.
void adjust_collector_count(Napi::Env env, int64_t bytes) {
  if (Napi::VersionManagement::GetNodeVersion(env)->major > 20) return;
  Napi::MemoryManagement::AdjustExternalMemory(env, bytes);
}

Napi::Value view_of(Napi::Env env, const Buffer& buffer, size_t bytes) {
  if (bytes == 0) return Napi::ArrayBuffer::New(env, 0);
  // No finalizer: it would come too late.
  const auto view = Napi::ArrayBuffer::New(env, buffer.data(), bytes);
  adjust_collector_count(env, -static_cast<int64_t>(bytes));
  return view;
}

void drop_view(const Napi::Object lease) {
  auto view = lease.Get("bytes").As<Napi::ArrayBuffer>();
  adjust_collector_count(view.Env(), static_cast<int64_t>(view.ByteLength()));
  detach(view);
}

Napi::Value offer_lease(const Napi::CallbackInfo& info) {
  drop_view(info[0].As<Napi::Object>());
  return info.Env().Undefined();
}

Share share_of(Napi::Value name) {
  const auto found = std::ranges::find(kShareNames, string_of(name));
  if (found == kShareNames.end()) fail(code::kInternal, "there is no such share");
  return static_cast<Share>(found - kShareNames.begin());
}

LeaseRequest lease_request_of(const Napi::Object given) {
  return {share_of(given["share"]), count_of(given["bytes"]), given["mayPin"].ToBoolean(),
          given["completes"].ToBoolean(), given["standsIn"].ToBoolean()};
}

Napi::Value allocate_lease(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  const LeaseRequest lease = lease_request_of(given);
  const auto pipeline = process().pipeline(int_of(info[0]));
  const auto caller = process().caller(int_of(info[1]));
  Engine& engine = process().engine;
  const Shares::Want want{lease.share, pipeline->owner, caller, lease.bytes, lease.completes};
  Shares::Claim claim = given["overShare"].ToBoolean() ? engine.shares().take_anyway(want) : engine.shares().take(want);
  return lease_to_js(info.Env(), engine.allocate(*pipeline, lease), lease.bytes, caller, string_of(given["purpose"]),
                     std::move(claim));
}

Napi::Value wait_for_lease(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  auto pipeline = process().pipeline(int_of(info[0]));
  const auto convert = [caller = process().caller(int_of(info[1])), bytes = count_of(given["bytes"]),
                        purpose = string_of(given["purpose"])](Napi::Env env, Answer answer) {
    check_answer(env, answer);
    return lease_to_js(env, std::move(answer.data), bytes, caller, purpose, std::move(answer.claim));
  };
  Request request;
  request.caller = process().caller(int_of(given["cancelWith"]));
  request.lease = lease_request_of(given);
  request.patience = duration_of(given["patienceMs"]);
  const Napi::Promise::Deferred deferred(info.Env());
  request.answer = [convert, post = Mailbox::of(info.Env()).expect(deferred, given, request.caller)](Answer answer) {
    post(outcome_of(std::move(answer), convert));
  };
  process().engine.submit(std::move(pipeline), std::move(request));
  return deferred.Promise();
}

Napi::Value release_lease(const Napi::CallbackInfo& info) {
  const auto given = info[0].As<Napi::Object>();
  if (const auto lease = process().leases.remove_own(int_of(given["id"]))) {
    drop_view(given);
    process().engine.take_back(std::move(lease->buffer));
  }
  return info.Env().Undefined();
}

Napi::Value claim_lease(const Napi::CallbackInfo& info) {
  const auto lease = process().leases.claim(int_of(info[0]));
  if (!lease) fail(code::kCancelled, "the lease was released");
  const size_t bytes = std::min(lease->buffer.size(), count_of(info[1]));
  return Record(info.Env()).set("id", info[0]).set("bytes", view_of(info.Env(), lease->buffer, bytes)).done();
}

Napi::Value bytes_in_share(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().engine.shares().bytes_in(share_of(info[0])));
}

Napi::Value was_refused(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().engine.shares().was_refused(share_of(info[0]), *duration_of(info[1])));
}

Napi::Value is_short_of_memory(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().engine.shares().is_short());
}

Napi::Value discard(const Napi::CallbackInfo& info) {
  detach(info[0]);
  return info.Env().Undefined();
}

Record group_record(Napi::Env env, const BlockGroup& group) {
  return Record(env)
      .set("pipeline", group.pipeline)
      .set("node", group.label.node)
      .set("operator", group.label.op)
      .set("purpose", group.label.purpose)
      .set("kind", kPoolKindNames[static_cast<size_t>(group.kind)])
      .set("blocks", group.blocks)
      .set("bytes", group.bytes);
}

// By the pool's kind and GPU.
using PoolMarks = std::map<std::pair<PoolKind, int>, int64_t>;

Napi::Value pool_to_js(Napi::Env env, const PoolStats& pool, const PoolMarks& marks) {
  const auto mark = marks.find({pool.kind, pool.gpu});
  return Record(env)
      .set("kind", kPoolKindNames[static_cast<size_t>(pool.kind)])
      .set("gpu", pool.gpu < 0 ? std::nullopt : std::optional(pool.gpu))
      .set("liveBytes", pool.live_bytes)
      .set("mostLiveBytes", std::max<size_t>(pool.live_bytes, mark == marks.end() ? 0 : mark->second))
      .set("cachedBytes", pool.cached_bytes)
      .set("peakBytes", pool.peak_bytes)
      .set("limitBytes", pool.limit_bytes)
      .done();
}

// The fields of glibc's `mallinfo2`, and with 32 bits those of `mallinfo`.
template <class Count>
struct MallocInfo {
  Count arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

struct Heap {
  size_t used_bytes;
  size_t free_bytes;
};

// The prebuilt engine also runs on a glibc before 2.33, which has only the counts that wrap at 4 GiB.
Heap malloc_heap() {
  static const auto wide = reinterpret_cast<MallocInfo<size_t> (*)()>(dlsym(RTLD_DEFAULT, "mallinfo2"));
  static const auto narrow = reinterpret_cast<MallocInfo<uint32_t> (*)()>(dlsym(RTLD_DEFAULT, "mallinfo"));
  const auto heap_of = [](const auto& info) { return Heap{size_t{info.uordblks} + info.hblkhd, info.fordblks}; };
  return wide ? heap_of(wide()) : heap_of(narrow());
}

struct Reading {
  MemoryReport report;
  Heap heap;
  std::vector<std::pair<std::string, int64_t>> pipeline_marks;
  PoolMarks pool_marks;
};

Reading take_reading() {
  Reading reading{process().engine.memory(), malloc_heap(), {}, {}};
  const HighWater marks = take_high_water();
  reading.pipeline_marks.assign(marks.by_pipeline.begin(), marks.by_pipeline.end());
  for (const auto& [pool, bytes] : marks.by_pool) {
    const PoolStats stats = pool->stats();
    reading.pool_marks[{stats.kind, stats.gpu}] = bytes;
  }
  return reading;
}

Napi::Value reading_to_js(Napi::Env env, const Reading& reading) {
  const auto& [report, heap, pipeline_marks, pool_marks] = reading;
  const auto marked_pool_to_js = [&](const PoolStats& pool) { return pool_to_js(env, pool, reading.pool_marks); };
  const auto mark_to_js = [&](const std::pair<std::string, int64_t>& mark) {
    return Record(env).set("pipeline", mark.first).set("bytes", mark.second).done();
  };
  const auto owner_to_js = [&](const BlockGroup& group) { return group_record(env, group).done(); };
  const auto orphan_to_js = [&](const BlockGroup& group) {
    return group_record(env, group).set("ageSeconds", group.age_seconds).done();
  };
  const auto gpu_to_js = [&](const GpuUsage& gpu) {
    return Record(env)
        .set("index", gpu.index)
        .set("usedBytes", gpu.used_bytes)
        .set("totalBytes", gpu.total_bytes)
        .done();
  };
  return Record(env)
      .set("pools", map_to_js(env, report.pools, marked_pool_to_js))
      .set("highWater", map_to_js(env, pipeline_marks, mark_to_js))
      .set("owners", map_to_js(env, report.owners, owner_to_js))
      .set("orphans", map_to_js(env, report.orphans, orphan_to_js))
      .set("heap", Record(env).set("usedBytes", heap.used_bytes).set("freeBytes", heap.free_bytes).done())
      .set("gpus", map_to_js(env, report.gpus, gpu_to_js))
      .set("iterations", report.iterations)
      .set("activeCalls", report.active_calls)
      .done();
}

Napi::Value memory(const Napi::CallbackInfo& info) { return in_background(info.Env(), take_reading, reading_to_js); }

Napi::Value trim(const Napi::CallbackInfo& info) {
  const auto work = [idle = std::chrono::milliseconds(int_of(info[0]))] {
    const size_t bytes = process().engine.trim(idle);
    // malloc keeps the pages that lie free between its blocks, and they are in no budget.
    constexpr size_t kMostFreeBytes = 32 << 20;
    if (idle.count() == 0 || malloc_heap().free_bytes > kMostFreeBytes) malloc_trim(0);
    return bytes;
  };
  return in_background(info.Env(), work, to_js<size_t>);
}

Napi::Value engine_health(const Napi::CallbackInfo& info) {
  Record record(info.Env());
  if (const auto error = health::fatal_error()) record.set("fatalError", *error);
  return record.set("longestStepSeconds", health::longest_step_seconds()).done();
}

}  // namespace

Napi::Value lease_to_js(Napi::Env env, Buffer buffer, size_t bytes, std::shared_ptr<Caller> caller, std::string purpose,
                        Shares::Claim claim) {
  process().engine.lend(buffer, std::move(caller), std::move(purpose));
  const Napi::Value view = view_of(env, buffer, bytes);
  return Record(env)
      .set("id", process().leases.add(std::make_shared<Lease>(Lease{std::move(buffer), std::move(claim)})))
      .set("bytes", view)
      .done();
}

void export_memory(Napi::Object exports) {
  export_function<allocate_lease>(exports, "allocateLease");
  export_function<wait_for_lease>(exports, "waitForLease");
  export_function<bytes_in_share>(exports, "bytesInShare");
  export_function<was_refused>(exports, "wasRefused");
  export_function<is_short_of_memory>(exports, "isShortOfMemory");
  export_function<release_lease>(exports, "releaseLease");
  export_function<offer_lease>(exports, "offerLease");
  export_function<claim_lease>(exports, "claimLease");
  export_function<discard>(exports, "discard");
  export_function<memory>(exports, "memory");
  export_function<engine_health>(exports, "health");
  export_function<trim>(exports, "trim");
}

}  // namespace headrace::binding
