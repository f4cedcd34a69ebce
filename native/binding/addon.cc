#include "binding/exports.h"
#include "core/simd.h"

namespace headrace::binding {
namespace {

ShareLimits share_limits_of(const Napi::Object given) {
  ShareLimits limits{.modest_part = number_of(given["modestPart"])};
  const auto shares = given.Get("shares").As<Napi::Object>();
  std::ranges::transform(kShareNames, limits.bytes.begin(), [&](const char* name) { return int_of(shares[name]); });
  return limits;
}

Napi::Value start(const Napi::CallbackInfo& info) {
  const auto given = info[0].As<Napi::Object>();
  start_process({
      .device = string_of(given["device"]),
      .host_memory_limit = count_of(given["hostMemoryLimit"]),
      .gpu_memory_limit = count_of(given["gpuMemoryLimit"]),
      .threads = static_cast<int>(int_of(given["threads"])),
      .shares = share_limits_of(given),
      .limits = {int_of(given["maxPixels"]), int_of(given["maxOutputBytes"]), number_of(given["videoDeadlineSeconds"])},
  });

  const Napi::Env env = info.Env();
  const Engine& engine = process().engine;
  Record result(env);
  result.set("cuda", kHasCuda).set("simd", simd_name());
  result.set("gpus", map_to_js(env, engine.gpus(), [&](const GpuInfo& gpu) {
               return Record(env)
                   .set("index", gpu.index)
                   .set("name", gpu.name)
                   .set("uuid", gpu.uuid)
                   .set("totalBytes", gpu.total_bytes)
                   .done();
             }));
  if (const Machine machine = engine.machine(); machine.gpus == 0) result.set("noGpuReason", machine.why_no_gpu);
  return result.done();
}

Napi::Object initialize(Napi::Env, Napi::Object exports) {
  export_function<start>(exports, "start");
  export_sockets(exports);
  export_operators(exports);
  export_pipelines(exports);
  export_runs(exports);
  export_leases(exports);
  export_memory(exports);
  export_mappings(exports);
  export_storage(exports);
  export_folders(exports);
  export_json(exports);
  export_video(exports);
  export_live(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(headrace, initialize)

}  // namespace headrace::binding
