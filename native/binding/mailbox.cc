#include "binding/mailbox.h"

namespace headrace::binding {
namespace {

void settle(Napi::Env env, const Napi::Promise::Deferred& deferred, const Mailbox::Outcome& outcome) {
  try {
    deferred.Resolve(outcome(env));
  } catch (const Napi::Error& error) {
    deferred.Reject(error.Value());
  } catch (...) {
    deferred.Reject(error_to_js(env, current_error()).Value());
  }
}

}  // namespace

Mailbox& Mailbox::of(Napi::Env env) {
  if (!env.GetInstanceData<Mailbox>()) env.SetInstanceData(std::make_unique<Mailbox>(env).release());
  return *env.GetInstanceData<Mailbox>();
}

Mailbox::Mailbox(Napi::Env env) : wake_(decltype(wake_)::New(env, "headrace", 0, 1, this)) {
  wake_.Unref(env);
  // Hooks run last to first, so this one comes before Node takes `wake_` down.
  env.AddCleanupHook([this] { close(); });
}

std::function<void(Mailbox::Outcome)> Mailbox::expect(Napi::Promise::Deferred deferred, Napi::Object inputs,
                                                      std::shared_ptr<Caller> caller) {
  if (pending_.empty()) wake_.Ref(inputs.Env());
  pending_.emplace(++last_ticket_, Pending{deferred, Napi::Persistent(inputs), std::move(caller)});
  return [this, ticket = last_ticket_](Outcome outcome) { post(ticket, std::move(outcome)); };
}

void Mailbox::post(uint64_t ticket, Outcome outcome) {
  std::lock_guard lock(mutex_);
  arrived_.emplace_back(ticket, std::move(outcome));
  if (closing_) {
    posted_.notify_one();
  } else if (arrived_.size() == 1) {
    wake_.NonBlockingCall();
  }
}

void Mailbox::on_wake(Napi::Env env, Napi::Function, Mailbox* mailbox, void*) {
  if (env == nullptr) return;
  std::vector<std::pair<uint64_t, Outcome>> arrived;
  {
    std::lock_guard lock(mailbox->mutex_);
    arrived.swap(mailbox->arrived_);
  }
  for (auto& [ticket, outcome] : arrived) {
    try {
      settle(env, mailbox->pending_.extract(ticket).mapped().deferred, outcome);
    } catch (const Napi::Error&) {
      // The thread is being terminated, and nobody is left to tell.
    }
  }
  if (mailbox->pending_.empty()) mailbox->wake_.Unref(env);
}

void Mailbox::close() {
  for (auto& [ticket, pending] : pending_) {
    if (pending.caller) pending.caller->end();
  }
  std::unique_lock lock(mutex_);
  closing_ = true;
  posted_.wait(lock, [&] { return arrived_.size() == pending_.size(); });
  arrived_.clear();
  pending_.clear();
}

}  // namespace headrace::binding
