#pragma once

#include "binding/mailbox.h"
#include "binding/process_state.h"

namespace headrace::binding {

// Runs `work` on a storage thread, with `inputs` kept alive, and resolves with `convert(env, its result)`.
template <class Job, class Convert>
Napi::Value on_storage_thread(Napi::Object inputs, Job work, Convert convert) {
  const Napi::Promise::Deferred deferred(inputs.Env());
  const auto post = Mailbox::of(inputs.Env()).expect(deferred, inputs, nullptr);
  process().storage_threads.post([=] {
    try {
      post(outcome_of(work(), convert));
    } catch (...) {
      post([error = current_error()](Napi::Env) -> Napi::Value { throw error; });
    }
  });
  return deferred.Promise();
}

}  // namespace headrace::binding
