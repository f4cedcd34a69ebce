#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binding/background.h"
#include "binding/exports.h"
#include "exec/shared_memory/client_region.h"

namespace headrace::binding {
namespace {

using Regions = std::vector<std::shared_ptr<Region>>;

Napi::Value region_to_js(Napi::Env env, const std::shared_ptr<Region>& region, const Caller& caller) {
  Record record(env);
  const std::string& key = region->key();
  if (region->on_gpu()) {
    record.set("handle", Napi::Buffer<char>::Copy(env, key.data(), key.size()));
    record.set("gpuUuid", process().engine.gpus().at(caller.gpu).uuid);
  } else {
    record.set("name", key).set("pinned", region->kind() == PoolKind::kPinned);
    record.set("bytes", Napi::ArrayBuffer::New(env, region->data(), region->size()));
  }
  return record.set("byteLength", region->size()).set("id", process().regions.add(region)).done();
}

Napi::Value open_regions(const Napi::CallbackInfo& info) {
  std::vector<RegionRequest> requests;
  each_item(info[2], [&](Napi::Value item) {
    const auto given = item.As<Napi::Object>();
    requests.push_back({count_of(given["byteLength"]), given["onGpu"].ToBoolean(), string_of(given["purpose"])});
  });
  const auto caller = process().caller(int_of(info[1]));
  const auto make = [handle = int_of(info[0]), caller, requests] {
    const auto pipeline = process().pipeline(handle);
    Regions regions;
    for (const RegionRequest& request : requests) {
      regions.push_back(process().engine.make_region(*pipeline, caller, request));
    }
    return regions;
  };
  return in_background(info.Env(), make, [caller](Napi::Env env, const Regions& regions) {
    return map_to_js(env, regions, [&](const auto& region) { return region_to_js(env, region, *caller); });
  });
}

Napi::Value unlink_region(const Napi::CallbackInfo& info) {
  process().region(int_of(info[0]))->unlink();
  return info.Env().Undefined();
}

Napi::Value is_truncated(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().region(int_of(info[0]))->truncated());
}

Napi::Value close_regions(const Napi::CallbackInfo& info) {
  Regions regions;
  each_item(info[0], [&](Napi::Value item) {
    const auto given = item.As<Napi::Object>();
    auto region = process().regions.remove(int_of(given["id"]));
    if (!region) return;
    if (!region->on_gpu()) napi_detach_arraybuffer(info.Env(), given.Get("bytes"));
    region->unlink();
    regions.push_back(std::move(region));
  });
  auto destroy = [doomed = std::move(regions)]() mutable {
    doomed.clear();
    return true;
  };
  return in_background(info.Env(), std::move(destroy), to_undefined);
}

Napi::Value map_shared_memory(const Napi::CallbackInfo& info) {
  const std::string name = string_of(info[0]);
  const auto size = count_of(info[1]);
  const int file = shm_open(name.c_str(), O_RDWR, 0);
  if (file < 0) fail(code::kInvalidInput, "cannot open the shared memory ", name);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
  close(file);
  if (data == MAP_FAILED) fail(code::kOutOfMemory, "cannot map the shared memory ", name);
  return Napi::ArrayBuffer::New(info.Env(), data, size, [size](Napi::Env, void* mapped) { munmap(mapped, size); });
}

Napi::Value client_region_to_js(Napi::Env env, const std::shared_ptr<Region>& region) {
  Record record(env);
  if (!region->on_gpu()) record.set("bytes", Napi::ArrayBuffer::New(env, region->data(), region->size()));
  return record.set("byteLength", region->size()).set("id", process().regions.add(region)).done();
}

Napi::Value open_system(const Napi::CallbackInfo& info) {
  const auto open = [key = string_of(info[0]), offset = count_of(info[1]), bytes = count_of(info[2])] {
    return open_system_region(key, offset, bytes);
  };
  return in_background(info.Env(), open, client_region_to_js);
}

Napi::Value open_cuda(const Napi::CallbackInfo& info) {
  const auto given = bytes_of(info[1]);
  const std::string handle(reinterpret_cast<const char*>(given.data()), given.size());
  const auto open = [gpu = static_cast<int>(int_of(info[0])), handle, bytes = count_of(info[2])] {
    return open_cuda_region(gpu, handle, bytes);
  };
  return in_background(info.Env(), open, client_region_to_js);
}

RegionWindow window_of(const Napi::Object given, size_t bytes) {
  return {process().region(int_of(given["region"])), count_of(given["offset"]), bytes};
}

Napi::Value copy_region(const Napi::CallbackInfo& info) {
  const auto job = info[0].As<Napi::Object>();
  const auto host = bytes_of(job["bytes"]);
  const RegionWindow window = window_of(job, host.size());
  const bool writes = string_of(job["way"]) == "write";
  // The job may outlast its promise, and must not keep the region open then.
  const auto copy = [region = std::weak_ptr(window.region), to = writes ? window.bytes : host,
                     from = writes ? host : window.bytes] {
    if (const auto open = region.lock(); open && !to.empty()) open->copy(to.data(), from.data(), to.size());
    return true;
  };
  return on_storage_thread(job, copy, to_undefined);
}

}  // namespace

std::shared_ptr<Region> destination_of(Napi::Value given) {
  if (!given.IsArray()) return process().region(int_of(given));
  std::vector<RegionWindow> windows;
  each_item(given, [&](Napi::Value item) {
    const auto window = item.As<Napi::Object>();
    windows.push_back(window_of(window, count_of(window["byteLength"])));
  });
  return join_windows(std::move(windows));
}

void export_regions(Napi::Object exports) {
  export_function<open_system>(exports, "openSystemRegion");
  export_function<open_cuda>(exports, "openCudaRegion");
  export_function<copy_region>(exports, "copyRegion");
  export_function<open_regions>(exports, "openRegions");
  export_function<unlink_region>(exports, "unlinkRegion");
  export_function<is_truncated>(exports, "isTruncated");
  export_function<close_regions>(exports, "closeRegions");
  export_function<map_shared_memory>(exports, "mapSharedMemory");
}

}  // namespace headrace::binding
