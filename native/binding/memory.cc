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

void export_memory(Napi::Object exports) {
  export_function<memory>(exports, "memory");
  export_function<engine_health>(exports, "health");
  export_function<trim>(exports, "trim");
}

}  // namespace headrace::binding
