#pragma once

#include <condition_variable>
#include <unordered_map>

#include "binding/js.h"

namespace headrace::binding {

// Carries results from the engine's threads to one JavaScript thread. Those that arrive together share a wake-up.
class Mailbox {
 public:
  // Called on the JavaScript thread. Its value resolves the promise, and what it throws rejects it.
  using Outcome = std::function<Napi::Value(Napi::Env)>;

  // The calling thread's. It lasts until that thread ends, which waits for its calls, as they read its memory.
  static Mailbox& of(Napi::Env env);

  // Returns the function that settles `deferred`, from any thread. `inputs` is kept alive until then.
  // `caller`, if there is one, is ended when the thread ends.
  std::function<void(Outcome)> expect(Napi::Promise::Deferred deferred, Napi::Object inputs,
                                      std::shared_ptr<Caller> caller);

  explicit Mailbox(Napi::Env env);

 private:
  struct Pending {
    Napi::Promise::Deferred deferred;
    Napi::ObjectReference inputs;
    std::shared_ptr<Caller> caller;
  };

  static void on_wake(Napi::Env env, Napi::Function, Mailbox* mailbox, void*);
  void post(uint64_t ticket, Outcome outcome);
  void close();

  Napi::TypedThreadSafeFunction<Mailbox, void, on_wake> wake_;
  std::unordered_map<uint64_t, Pending> pending_;
  uint64_t last_ticket_ = 0;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<std::pair<uint64_t, Outcome>> arrived_;
  bool closing_ = false;
};

// An outcome that hands `result`, which need not be copyable, to `convert(env, result)`.
template <class Result, class Convert>
Mailbox::Outcome outcome_of(Result result, Convert convert) {
  return [held = std::make_shared<Result>(std::move(result)), convert](Napi::Env env) -> Napi::Value {
    return convert(env, std::move(*held));
  };
}

}  // namespace headrace::binding
