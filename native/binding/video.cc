#include "binding/background.h"
#include "binding/exports.h"
#include "exec/node_check.h"
#include "gpu/load.h"
#include "ops/decoders/video_output.h"
#include "video/decode.h"

namespace headrace::binding {
namespace {

// The pipeline stays until `source` goes.
void describe(video::Source& source, std::shared_ptr<Pipeline> pipeline, std::shared_ptr<Caller> caller,
              const Napi::Object given) {
  if (const Napi::Value bytes = given["bytes"]; !bytes.IsUndefined()) {
    source.memory = bytes_of(bytes);
  } else {
    source.file = {path_of(given["path"]), paths_of(given["roots"]), given["direct"].ToBoolean(),
                   string_of(given["version"])};
  }
  source.pool = &process().engine.host_pool();
  source.account = pipeline->decoder_account;
  source.max_pixels = pipeline->limits.max_pixels;
  source.deadline_seconds = pipeline->limits.video_seconds;
  source.cancelled = [pipeline, caller] { return pipeline->cancelled || caller->ended(); };
}

Record with_bytes(Record record, int64_t read, int64_t from_storage) {
  return record.set("bytesRead", read).set("storageBytes", from_storage);
}

struct Scanned {
  Buffer table;
  int32_t frames;
  video::StreamInfo info;
  Shape size;
  int64_t bytes_read;
  int64_t storage_bytes;
};

Napi::Value scan_video(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  const auto caller = process().caller(int_of(info[1]));
  const auto source = std::make_shared<video::Source>();
  describe(*source, process().pipeline(int_of(info[0])), process().caller(int_of(given["cancelWith"])),
           given.Get("source").As<Napi::Object>());
  const auto work = [source, resize = resize_arguments_of(given["resize"]),
                     to_decode = given["toDecode"].ToBoolean().Value()] {
    const video::FrameTable table = video::scan(*source, to_decode);
    const Shape size =
        to_decode ? video::output_size(table, video::plan_conversion(table, Args(resize), true)) : Shape{};
    Buffer packed = source->pool->allocate(table.packed_size(), source->account);
    table.pack(packed.data());
    return Scanned{std::move(packed), table.count(), table.info, size, source->bytes_read, source->storage_bytes};
  };
  const auto convert = [caller](Napi::Env env, Scanned scanned) {
    const size_t bytes = scanned.table.size();
    return with_bytes(Record(env), scanned.bytes_read, scanned.storage_bytes)
        .set("table", lease_to_js(env, std::move(scanned.table), bytes, caller, "frame table"))
        .set("frames", scanned.frames)
        .set("duration", scanned.info.duration)
        .set("truncated", scanned.info.truncated)
        .set("size", scanned.size)
        .done();
  };
  return on_storage_thread(given, work, convert, int_of(info[0]));
}

// Takes the targets of each clip in turn, and gives how many each has.
std::vector<size_t> add_targets(video::Job& job, Napi::Value clips) {
  std::vector<size_t> counts;
  const size_t frame_bytes = job.conversion.frame_bytes();
  each_item(clips, [&](Napi::Value item) {
    const auto clip = item.As<Napi::Object>();
    const std::span<std::byte> into = bytes_of(clip["into"]);
    size_t& count = counts.emplace_back();
    each_item(clip["frames"], [&](Napi::Value number) {
      const int64_t frame = int_of(number);
      if (frame < 0 || frame >= job.table.count() || (count + 1) * frame_bytes > into.size())
        fail(code::kInternal, "a clip does not fit");
      job.targets.push_back({static_cast<int32_t>(frame), into.data() + count++ * frame_bytes});
    });
  });
  return counts;
}

Napi::Value decoded_to_js(Napi::Env env, const video::Job& job, const std::vector<size_t>& counts) {
  std::span<const video::Target> rest = job.targets;
  const Napi::Array errors = map_to_js(env, counts, [&](size_t count) {
    const auto own = std::exchange(rest, rest.subspan(count)).first(count);
    const auto failed = std::ranges::find_if(own, [](const video::Target& target) { return target.error.has_value(); });
    return failed == own.end() ? env.Null() : Napi::Value(error_to_js(env, *failed->error).Value());
  });
  return with_bytes(Record(env), job.source.bytes_read, job.source.storage_bytes)
      .set("errors", errors)
      .set("decodedOnGpu", job.decoded_on_gpu.load())
      .set("decodedOnCpu", job.decoded_on_cpu.load())
      .done();
}

Napi::Value decode_video(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  const auto pipeline = process().pipeline(int_of(info[0]));
  const auto caller = process().caller(int_of(info[1]));
  video::FrameTable table = video::FrameTable::unpack(bytes_of(given["table"]));
  const std::vector<GivenArg> resize = resize_arguments_of(given["resize"]);
  const video::Conversion conversion = video::plan_conversion(table, Args(resize), given["toRgb"].ToBoolean());
  const auto job = std::make_shared<video::Job>(std::move(table), conversion);
  describe(job->source, pipeline, caller, given.Get("source").As<Napi::Object>());
  if (const Napi::Value stream = given["gpuOf"]; !stream.IsUndefined()) {
    if (Gpu* gpu = process().engine.gpu_for(*pipeline, *process().caller(int_of(stream))))
      job->card = {gpu->info().index, &gpu->pool()};
  }
  const std::vector<size_t> counts = add_targets(*job, given["clips"]);

  const Napi::Promise::Deferred deferred(info.Env());
  video::decode(job, process().engine.threads(),
                [job, counts, post = Mailbox::of(info.Env()).expect(deferred, given, caller)] {
                  job->source.cancelled = nullptr;
                  post([job, counts](Napi::Env env) { return decoded_to_js(env, *job, counts); });
                });
  return deferred.Promise();
}

Napi::Value gpu_load(const Napi::CallbackInfo& info) {
  using Loads = std::vector<std::pair<int, GpuLoad>>;
  const auto read = [] {
    Loads loads;
    for (const GpuInfo& gpu : process().engine.gpus()) {
      if (const auto load = load_of_gpu(gpu.uuid)) loads.emplace_back(gpu.index, *load);
    }
    return loads;
  };
  return in_background(info.Env(), read, [](Napi::Env env, const Loads& loads) {
    return map_to_js(env, loads, [&](const auto& each) {
      return Record(env)
          .set("index", each.first)
          .set("compute", each.second.compute)
          .set("decoders", each.second.decoders)
          .done();
    });
  });
}

}  // namespace

std::vector<GivenArg> resize_arguments_of(Napi::Value given) {
  if (given.IsUndefined()) return {};
  Graph graph;
  graph.nodes = {{.id = "frames", .op = "external_source"},
                 {.id = "resize", .op = "resize", .inputs = {ValueRef{}}, .args = arguments_of(given)}};
  return std::move(check_nodes(graph).back().args);
}

void export_video(Napi::Object exports) {
  export_function<scan_video>(exports, "scanVideo");
  export_function<decode_video>(exports, "decodeVideo");
  export_function<gpu_load>(exports, "gpuLoad");
}

}  // namespace headrace::binding
