#include "binding/mailbox.h"

namespace headrace::binding {

Mailbox& Mailbox::of(Napi::Env env, ToResult to_result) {
  if (!env.GetInstanceData<Mailbox>()) env.SetInstanceData(std::make_unique<Mailbox>(env, to_result).release());
  return *env.GetInstanceData<Mailbox>();
}

Mailbox::Mailbox(Napi::Env env, ToResult to_result)
    : to_result_(to_result), wake_(decltype(wake_)::New(env, "headrace", 0, 1, this)) {
  wake_.Unref(env);
  // Hooks run last to first, so this one comes before Node takes `wake_` down.
  env.AddCleanupHook([this] { close(); });
}

std::function<void(Answer)> Mailbox::expect(Napi::Promise::Deferred deferred, Napi::Object inputs,
                                            std::shared_ptr<Caller> caller) {
  if (pending_.empty()) wake_.Ref(inputs.Env());
  pending_.emplace(++last_ticket_, Pending{deferred, Napi::Persistent(inputs), std::move(caller)});
  return [this, ticket = last_ticket_](Answer answer) { post(ticket, std::move(answer)); };
}

void Mailbox::post(uint64_t ticket, Answer answer) {
  std::lock_guard lock(mutex_);
  arrived_.emplace_back(ticket, std::move(answer));
  if (closing_) {
    posted_.notify_one();
  } else if (arrived_.size() == 1) {
    wake_.NonBlockingCall();
  }
}

void Mailbox::on_wake(Napi::Env env, Napi::Function, Mailbox* mailbox, void*) {
  if (env == nullptr) return;
  std::vector<std::pair<uint64_t, Answer>> arrived;
  {
    std::lock_guard lock(mailbox->mutex_);
    arrived.swap(mailbox->arrived_);
  }
  for (auto& [ticket, answer] : arrived) {
    try {
      mailbox->settle(env, std::move(mailbox->pending_.extract(ticket).mapped()), std::move(answer));
    } catch (const Napi::Error&) {
      // The thread is being terminated, and nobody is left to tell.
    }
  }
  if (mailbox->pending_.empty()) mailbox->wake_.Unref(env);
}

void Mailbox::settle(Napi::Env env, Pending pending, Answer answer) const {
  if (!answer.error) return pending.deferred.Resolve(to_result_(env, std::move(answer), std::move(pending.caller)));
  Napi::Error error = error_to_js(env, *answer.error);
  if (!answer.failures.empty()) error.Set("failures", failures_to_js(env, answer.failures));
  if (answer.needed_bytes) error.Set("neededBytes", to_js(env, *answer.needed_bytes));
  pending.deferred.Reject(error.Value());
}

void Mailbox::close() {
  for (auto& [ticket, pending] : pending_) pending.caller->end();
  std::unique_lock lock(mutex_);
  closing_ = true;
  posted_.wait(lock, [&] { return arrived_.size() == pending_.size(); });
  arrived_.clear();
  pending_.clear();
}

}  // namespace headrace::binding
