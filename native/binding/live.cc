#include "binding/exports.h"
#include "binding/mailbox.h"
#include "live/media.h"

namespace headrace::binding {
namespace {

struct OpenMedia {
  std::shared_ptr<live::Media> media;
  std::shared_ptr<Caller> caller;
};

// Never destroyed, like the engine.
Handles<OpenMedia>& all_media() {
  static auto& handles = *new Handles<OpenMedia>;
  return handles;
}

std::shared_ptr<OpenMedia> checked(std::shared_ptr<OpenMedia> found) {
  if (!found) fail(code::kCancelled, "the media was closed");
  return found;
}

template <class Enum>
Enum enum_of(Napi::Value word, std::initializer_list<std::string_view> words) {
  return static_cast<Enum>(std::ranges::find(words, string_of(word)) - words.begin());
}

live::VideoOptions video_options_of(const Napi::Object given) {
  return {int_of(given["length"]), int_of(given["step"]), number_of(given["fps"]), resize_arguments_of(given["resize"]),
          given["mayUseGpu"].ToBoolean()};
}

live::AudioOptions audio_options_of(const Napi::Object given) {
  live::AudioOptions options{number_of(given["windowSeconds"]), number_of(given["stepSeconds"]),
                             static_cast<int>(int_of(given["sampleRate"])), given["downmix"].ToBoolean(), std::nullopt};
  if (given["pcm"].IsUndefined()) return options;
  const auto pcm = given["pcm"].As<Napi::Object>();
  options.raw = {enum_of<SampleType>(pcm["dtype"], {"uint8", "int16", "int24", "int32", "float32", "float64"}),
                 static_cast<int>(int_of(pcm["channels"])), static_cast<int>(int_of(pcm["rate"])), 0, nullptr};
  return options;
}

Napi::Value open_media(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  const auto caller = process().caller(int_of(info[1]));
  live::MediaOptions options{{},
                             enum_of<live::LastPolicy>(given["last"], {"partial", "pad", "drop"}),
                             given["drops"].ToBoolean(),
                             number_of(given["firstSeconds"]),
                             given["sdp"].IsUndefined() ? "" : string_of(given["sdp"]),
                             given["isRealTime"].ToBoolean()};
  if (string_of(given["kind"]) == "video") {
    options.kind = video_options_of(given);
  } else {
    options.kind = audio_options_of(given);
  }
  auto media = live::Media::open(process().engine, process().pipeline(int_of(info[0])), caller, std::move(options));
  return to_js(info.Env(), all_media().add(std::make_shared<OpenMedia>(OpenMedia{std::move(media), caller})));
}

// Resolves `deferred`, and keeps `inputs` alive until then.
std::function<void()> resolver(Napi::Promise::Deferred deferred, Napi::Object inputs, const OpenMedia& open) {
  return [post = Mailbox::of(inputs.Env()).expect(deferred, inputs, open.caller)] {
    post([](Napi::Env env) { return env.Undefined(); });
  };
}

Napi::Value write_media(const Napi::CallbackInfo& info) {
  const auto open = checked(all_media().find(int_of(info[0])));
  const std::span<std::byte> bytes = bytes_of(info[1]);
  const Napi::Promise::Deferred deferred(info.Env());
  open->media->write({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()},
                     resolver(deferred, info[1].As<Napi::Object>(), *open));
  return deferred.Promise();
}

Napi::Value taken_to_js(Napi::Env env, live::Taken taken, const std::shared_ptr<Caller>& caller) {
  Napi::Array samples = Napi::Array::New(env);
  for (live::MediaSample& sample : taken.samples) {
    const size_t bytes = sample.data.size();
    const auto lease = lease_to_js(env, std::move(sample.data), bytes, caller, "live samples", std::move(sample.claim));
    samples.Set(samples.Length(),
                Record(env).set("lease", lease).set("shape", sample.shape).set("seconds", sample.seconds).done());
  }
  Record record(env);
  if (taken.error) record.set("error", error_to_js(env, *taken.error).Value());
  return record.set("samples", samples)
      .set("dropped", taken.dropped)
      .set("skipped", taken.counts[live::Media::kSkipped])
      .set("decodedOnGpu", taken.counts[live::Media::kOnGpu])
      .set("decodedOnCpu", taken.counts[live::Media::kOnCpu])
      .set("seconds", taken.seconds)
      .done();
}

Napi::Value take_media(const Napi::CallbackInfo& info) {
  const auto open = checked(all_media().find(int_of(info[0])));
  const Napi::Promise::Deferred deferred(info.Env());
  const auto post = Mailbox::of(info.Env()).expect(deferred, Napi::Object::New(info.Env()), open->caller);
  open->media->take([post, caller = open->caller](live::Taken taken) {
    post(outcome_of(std::move(taken), [caller](Napi::Env env, live::Taken arrived) {
      return taken_to_js(env, std::move(arrived), caller);
    }));
  });
  return deferred.Promise();
}

Napi::Value close_media(const Napi::CallbackInfo& info) {
  const auto open = checked(all_media().remove(int_of(info[0])));
  const Napi::Promise::Deferred deferred(info.Env());
  open->media->close(resolver(deferred, Napi::Object::New(info.Env()), *open));
  return deferred.Promise();
}

}  // namespace

void close_own_media() {
  for (const auto& open : all_media().remove_own()) open->media->close([] {});
}

void export_live(Napi::Object exports) {
  export_function<open_media>(exports, "openMedia");
  export_function<write_media>(exports, "writeMedia");
  export_function<take_media>(exports, "takeMedia");
  export_function<close_media>(exports, "closeMedia");
}

}  // namespace headrace::binding
