#pragma once

#include "binding/mailbox.h"
#include "binding/process_state.h"

namespace headrace::binding {

// Runs `work` off the event loop, and resolves with `convert(env, its result)`.
template <class Job, class Convert>
Napi::Value in_background(Napi::Env env, Job work, Convert convert) {
  struct Worker : Napi::AsyncWorker {
    Worker(Napi::Env in, Job given_work, Convert given_convert)
        : AsyncWorker(in), deferred(in), job(std::move(given_work)), to_result(std::move(given_convert)) {}

    void Execute() override {
      try {
        result = job();
      } catch (...) {
        error = current_error();
      }
    }

    void OnOK() override {
      try {
        if (error) return deferred.Reject(error_to_js(Env(), *error).Value());
        deferred.Resolve(to_result(Env(), *result));
      } catch (const Napi::Error&) {
        // The thread is being terminated, and nobody is left to tell.
      }
    }

    Napi::Promise::Deferred deferred;
    Job job;
    Convert to_result;
    std::optional<std::invoke_result_t<Job>> result;
    std::optional<Error> error;
  };
  auto worker = std::make_unique<Worker>(env, std::move(work), std::move(convert));
  worker->Queue();
  // A queued worker deletes itself.
  return worker.release()->deferred.Promise();
}

// Runs `work` on one of `threads`, with `inputs` kept alive, and resolves with `convert(env, its result)`. Pipelines
// share the threads fairly, and work without a handle takes its turns as one more.
template <class Job, class Convert>
Napi::Value on_storage_thread(Napi::Object inputs, Job work, Convert convert, int64_t pipeline = 0,
                              TaskThreads& threads = process().storage_threads) {
  const Napi::Promise::Deferred deferred(inputs.Env());
  const auto post = Mailbox::of(inputs.Env()).expect(deferred, inputs, nullptr);
  threads.post(static_cast<uint64_t>(pipeline), [=] {
    try {
      post(outcome_of(work(), convert));
    } catch (...) {
      post([error = current_error()](Napi::Env) -> Napi::Value { throw error; });
    }
  });
  return deferred.Promise();
}

// A `convert` for work that has nothing to tell, and so returns true.
inline Napi::Value to_undefined(Napi::Env env, bool) { return env.Undefined(); }

}  // namespace headrace::binding
