#include <ranges>

#include "binding/background.h"
#include "binding/exports.h"
#include "codecs/compression.h"
#include "codecs/crc32c.h"
#include "codecs/image.h"
#include "codecs/png/encoder.h"
#include "storage/read_ranges.h"

namespace headrace::binding {
namespace {

RangeRequest range_request_of(const Napi::Object given) {
  RangeRequest request{{}, paths_of(given["roots"]), given["direct"].ToBoolean(), int_of(given["maxLength"])};
  const int64_t offset = int_of(given["offset"]), length = int_of(given["length"]);
  const std::string paths = path_of(given["paths"]);
  for (const auto path : std::views::split(paths, '\0'))
    request.ranges.push_back({{path.begin(), path.end()}, offset, length});
  return request;
}

// V8 parses these several times as fast as Node-API sets their fields, and a reader's thread bounds its rate.
std::string json_of(const std::vector<RangeRead>& ranges) {
  std::string json;
  for (const RangeRead& range : ranges) {
    json += std::string(json.empty() ? "" : ",") + R"({"start":)" + std::to_string(range.start) + R"(,"length":)" +
            std::to_string(range.length) + R"(,"fileSize":)" + std::to_string(range.file_size) + R"(,"version":")" +
            range.version + R"("})";
  }
  return '[' + json + ']';
}

Napi::Value ranges_to_js(Napi::Env env, const std::vector<RangeRead>& ranges, const std::string& json) {
  const auto parse = env.Global().Get("JSON").As<Napi::Object>().Get("parse").As<Napi::Function>();
  auto array = parse({to_js(env, json)}).As<Napi::Array>();
  for (uint32_t index = 0; index < ranges.size(); ++index) {
    if (const auto& error = ranges[index].error)
      array.Set(index, Record(env).set("code", error->code).set("detail", error->what()).done());
  }
  return array;
}

Napi::Value read_file_ranges(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  const auto caller = process().caller(int_of(info[1]));
  // Without room, it only tells how much to wait for.
  struct Outcome {
    RangesRead result;
    std::string json;
    double seconds = 0;
    Answer memory;
  };
  const auto read = [handle = int_of(info[0]), caller, request = range_request_of(given),
                     may_pin = given["mayPin"].ToBoolean().Value()] {
    Outcome outcome;
    const auto start = Clock::now();
    try {
      outcome.result = read_ranges(request, [&](size_t bytes) {
        const auto pipeline = process().pipeline(handle);
        outcome.memory.needed_bytes = bytes;
        outcome.memory.claim = process().engine.shares().take({Share::kAhead, pipeline->owner, caller, bytes});
        return process().engine.allocate(*pipeline, {Share::kAhead, bytes, may_pin});
      });
      outcome.json = json_of(outcome.result.ranges);
      outcome.seconds = seconds_since(start);
    } catch (const Error& error) {
      outcome.memory.error = error;
    }
    return outcome;
  };
  const auto convert = [caller, purpose = string_of(given["purpose"])](Napi::Env env, Outcome outcome) {
    check_answer(env, outcome.memory);
    RangesRead& result = outcome.result;
    const size_t bytes = result.data.size();
    return Record(env)
        .set("lease", lease_to_js(env, std::move(result.data), bytes, caller, purpose, std::move(outcome.memory.claim)))
        .set("ranges", ranges_to_js(env, result.ranges, outcome.json))
        .set("seconds", outcome.seconds)
        .set("storageBytes", result.storage_bytes)
        .done();
  };
  return on_storage_thread(given, read, convert, int_of(info[0]));
}

Napi::Value decompress_bytes(const Napi::CallbackInfo& info) {
  const auto job = info[0].As<Napi::Object>();
  const auto work = [codec = string_of(job["codec"]), from = bytes_of(job["from"]), to = bytes_of(job["to"])] {
    decompress(codec, from, to);
    return true;
  };
  return on_storage_thread(job, work, to_undefined);
}

Picture picture_of(const Napi::Object given) {
  const Shape strides = shape_of(given["strides"]);
  Picture picture{.data = bytes_of(given["data"]),
                  .dtype = dtype_of(given["dtype"]),
                  .width = int_of(given["width"]),
                  .height = int_of(given["height"]),
                  .channels = static_cast<int>(int_of(given["channels"])),
                  .scale = number_of(given["scale"]),
                  .row_stride = strides[0],
                  .pixel_stride = strides[1],
                  .channel_stride = strides[2],
                  .range = std::nullopt};
  if (given["range"].IsObject()) {
    const auto range = given["range"].As<Napi::Object>();
    picture.range = {number_of(range["low"]), number_of(range["high"])};
  }
  return picture;
}

Napi::Value write_png(const Napi::CallbackInfo& info) {
  const auto given = info[0].As<Napi::Object>();
  const auto work = [picture = picture_of(given), into = bytes_of(info[1])] { return encode_png(picture, into); };
  // The references keep both arrays from being collected until the work is done.
  auto convert = [source = Napi::Persistent(given), target = Napi::Persistent(info[1].As<Napi::Object>())](
                     Napi::Env env, size_t length) { return to_js(env, length); };
  return in_background(info.Env(), work, std::move(convert));
}

Napi::Value image_header(const Napi::CallbackInfo& info) {
  try {
    const std::span<std::byte> file = bytes_of(info[0]);
    const ImageInfo image = read_image_info({reinterpret_cast<const uint8_t*>(file.data()), file.size()});
    return Record(info.Env())
        .set("width", image.width)
        .set("height", image.height)
        .set("orientation", image.orientation)
        .done();
  } catch (const Error&) {
    return info.Env().Undefined();
  }
}

Napi::Value checksum(const Napi::CallbackInfo& info) { return to_js(info.Env(), crc32c(bytes_of(info[0]))); }

}  // namespace

void export_storage(Napi::Object exports) {
  export_function<read_file_ranges>(exports, "readRanges");
  export_function<decompress_bytes>(exports, "decompress");
  export_function<write_png>(exports, "encodePng");
  export_function<image_header>(exports, "imageHeader");
  export_function<checksum>(exports, "crc32c");
}

}  // namespace headrace::binding
