#pragma once

#include <condition_variable>
#include <unordered_map>

#include "binding/js.h"

namespace headrace::binding {

// Carries answers from the engine's threads to one JavaScript thread. Those that arrive together share a wake-up.
class Mailbox {
 public:
  using ToResult = Napi::Value (*)(Napi::Env, Answer, std::shared_ptr<Caller>);

  // The calling thread's. It lasts until that thread ends, which waits for its calls, as they read its memory.
  static Mailbox& of(Napi::Env env, ToResult to_result);

  // Returns the function that settles `deferred`, from any thread. `inputs` is kept alive until then.
  std::function<void(Answer)> expect(Napi::Promise::Deferred deferred, Napi::Object inputs,
                                     std::shared_ptr<Caller> caller);

  Mailbox(Napi::Env env, ToResult to_result);

 private:
  struct Pending {
    Napi::Promise::Deferred deferred;
    Napi::ObjectReference inputs;
    std::shared_ptr<Caller> caller;
  };

  static void on_wake(Napi::Env env, Napi::Function, Mailbox* mailbox, void*);
  void post(uint64_t ticket, Answer answer);
  void settle(Napi::Env env, Pending pending, Answer answer) const;
  void close();

  const ToResult to_result_;
  Napi::TypedThreadSafeFunction<Mailbox, void, on_wake> wake_;
  std::unordered_map<uint64_t, Pending> pending_;
  uint64_t last_ticket_ = 0;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<std::pair<uint64_t, Answer>> arrived_;
  bool closing_ = false;
};

}  // namespace headrace::binding
