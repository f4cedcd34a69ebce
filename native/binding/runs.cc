#include "binding/exports.h"
#include "binding/mailbox.h"
#include "exec/timeline.h"

namespace headrace::binding {
namespace {

// Reads a `SampleTable`, as src/addon/sample-table.ts writes it.
std::vector<std::vector<InputSample>> inputs_of(const Napi::Object table) {
  const auto views = table.Get("views").As<Napi::Array>(), dtypes = table.Get("dtypes").As<Napi::Array>();
  const double* number = table.Get("numbers").As<Napi::Float64Array>().Data();
  const auto next = [&] { return static_cast<int64_t>(*number++); };
  std::vector<std::vector<InputSample>> inputs(static_cast<size_t>(next()));
  int64_t last_view = -1;
  std::byte* start = nullptr;
  InputSample sample{};
  for (std::vector<InputSample>& samples : inputs) {
    samples.resize(static_cast<size_t>(next()));
    for (InputSample& each : samples) {
      if (const auto view = static_cast<uint32_t>(next()); std::exchange(last_view, view) != view) {
        start = bytes_of(views.Get(view)).data();
        sample.dtype = dtype_of(dtypes.Get(view));
      }
      sample.data = start + next();
      const int64_t bytes = next(), rank = next();
      sample.shape = shape_of(std::span(number, number + rank));
      number += rank;
      if (bytes_in(sample.shape, sample.dtype) != bytes)
        fail(code::kInvalidInput, "a sample of ", name_of(sample.dtype), sample.shape, " cannot have ", bytes,
             " bytes");
      each = sample;
    }
  }
  return inputs;
}

SampleFailure failure_of(const Napi::Object given) {
  return {static_cast<int>(int_of(given["index"])), string_of(given["code"]), string_of(given["detail"])};
}

Request request_of(const Napi::Object given) {
  Request request;
  request.caller = process().caller(int_of(given["caller"]));
  if (const Napi::Value seed = given["seed"]; !seed.IsUndefined()) request.seed = seed_of(seed);
  if (const Napi::Value id = given["source"]; !id.IsUndefined()) request.source = process().mapping(int_of(id));
  if (const Napi::Value ids = given["sampleIds"]; !ids.IsUndefined()) {
    each_item(ids, [&](Napi::Value id) { request.sample_ids.push_back(static_cast<uint64_t>(int_of(id))); });
  }
  if (const Napi::Value parameters = given["parameters"]; !parameters.IsUndefined()) {
    each_item(parameters, [&](Napi::Value parameter) { request.parameters.push_back(constant_of(parameter)); });
  }
  if (const Napi::Value failures = given["failures"]; !failures.IsUndefined()) {
    each_item(failures,
              [&](Napi::Value failure) { request.failures.push_back(failure_of(failure.As<Napi::Object>())); });
  }
  if (const Napi::Value reader = given["reader"]; !reader.IsUndefined()) {
    request.reader = process().caller(int_of(reader.As<Napi::Object>()["caller"]));
    request.reader_is_lean = reader.As<Napi::Object>().Get("isLean").ToBoolean();
  }
  request.patience = duration_of(given["patienceMs"]);
  if (const auto timeout = duration_of(given["timeoutMs"])) request.deadline = Clock::now() + *timeout;
  request.inputs = inputs_of(given.Get("inputs").As<Napi::Object>());
  return request;
}

Napi::Value output_to_js(Napi::Env env, const OutputBatch& output) {
  // Equal neighbours share one array, which makes a stacked batch cheap.
  const Shape* last = nullptr;
  Napi::Value shared;
  const Napi::Array shapes = map_to_js(env, output.shapes, [&](const Shape& shape) {
    if (!last || *last != shape) shared = to_js(env, shape);
    last = &shape;
    return shared;
  });
  return Record(env)
      .set("dtype", output.dtype)
      .set("layout", output.layout)
      .set("shapes", shapes)
      .set("offset", output.offset)
      .set("byteLength", output.bytes)
      .done();
}

Napi::Value result_to_js(Napi::Env env, Answer answer, std::shared_ptr<Caller> caller) {
  check_answer(env, answer);
  // Outputs that went to a destination leave nothing to lend.
  Record record(env);
  if (answer.data.account()) {
    record.set("lease", lease_to_js(env, std::move(answer.data), answer.bytes, std::move(caller), "answer",
                                    std::move(answer.claim)));
  }
  return record
      .set("outputs",
           map_to_js(env, answer.outputs, [&](const OutputBatch& output) { return output_to_js(env, output); }))
      .set("failures", failures_to_js(env, answer.failures))
      .done();
}

Napi::Value timeline_to_js(Napi::Env env, const Timeline& timeline) {
  const auto ms = [](Clock::duration time) { return std::chrono::duration<double, std::milli>(time).count(); };
  constexpr const char* kNames[Timeline::kStages] = {"plan", "decode", "compute", "deliver"};
  Record record(env);
  for (int stage = 0; stage < Timeline::kStages; ++stage) {
    const auto stretch = timeline.stretch(static_cast<Timeline::Stage>(stage));
    if (!stretch) continue;
    record.set(kNames[stage], Record(env)
                                  .set("from", ms(stretch->from.time_since_epoch()))
                                  .set("to", ms(stretch->to.time_since_epoch()))
                                  .set("busy", ms(stretch->busy))
                                  .done());
  }
  return record.done();
}

// A call that has failed has a timeline too, which goes with its error.
Napi::Value timed_result_to_js(Napi::Env env, Answer answer, std::shared_ptr<Caller> caller, const Timeline& timeline) {
  try {
    const Napi::Value result = result_to_js(env, std::move(answer), std::move(caller));
    result.As<Napi::Object>().Set("timeline", timeline_to_js(env, timeline));
    return result;
  } catch (Napi::Error& error) {
    error.Set("timeline", timeline_to_js(env, timeline));
    throw;
  }
}

Napi::Value run(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const Napi::Promise::Deferred deferred(env);
  try {
    const auto given = info[1].As<Napi::Object>();
    auto pipeline = process().pipeline(int_of(info[0]));
    Request request = request_of(given);
    if (!info[2].IsUndefined()) request.destination = destination_of(info[2]);
    if (info[3].ToBoolean()) request.timeline = std::make_shared<Timeline>();
    request.answer = [post = Mailbox::of(env).expect(deferred, given, request.caller), caller = request.caller,
                      timeline = request.timeline](Answer answer) {
      post(outcome_of(std::move(answer), [caller, timeline](Napi::Env in, Answer arrived) {
        return timeline ? timed_result_to_js(in, std::move(arrived), caller, *timeline)
                        : result_to_js(in, std::move(arrived), caller);
      }));
    };
    process().engine.submit(std::move(pipeline), std::move(request));
  } catch (...) {
    deferred.Reject(error_to_js(env, current_error()).Value());
  }
  return deferred.Promise();
}

Napi::Value open_caller(const Napi::CallbackInfo& info) {
  auto caller = std::make_shared<Caller>();
  caller->gpu_is_fixed = !info[0].IsUndefined();
  if (caller->gpu_is_fixed) caller->gpu = static_cast<int>(int_of(info[0]));
  caller->is_stream = info[1].ToBoolean();
  return to_js(info.Env(), process().callers.add(std::move(caller)));
}

Napi::Value close_caller(const Napi::CallbackInfo& info) {
  if (const auto caller = process().callers.remove(int_of(info[0]))) caller->end();
  return info.Env().Undefined();
}

}  // namespace

void check_answer(Napi::Env env, const Answer& answer) {
  if (!answer.error) return;
  Napi::Error error = error_to_js(env, *answer.error);
  if (!answer.failures.empty()) error.Set("failures", failures_to_js(env, answer.failures));
  if (answer.needed_bytes) error.Set("neededBytes", to_js(env, *answer.needed_bytes));
  throw error;
}

std::optional<Clock::duration> duration_of(Napi::Value milliseconds) {
  if (milliseconds.IsUndefined()) return std::nullopt;
  return std::chrono::ceil<Clock::duration>(std::chrono::duration<double, std::milli>(number_of(milliseconds)));
}

void export_runs(Napi::Object exports) {
  export_function<run>(exports, "run");
  export_function<open_caller>(exports, "openCaller");
  export_function<close_caller>(exports, "closeCaller");
}

}  // namespace headrace::binding
