#include <algorithm>

#include "binding/background.h"
#include "binding/exports.h"

namespace headrace::binding {
namespace {

void detach(Napi::Value value) {
  // A buffer that cannot be detached, such as Node's shared pool, is left to the collector.
  napi_detach_arraybuffer(value.Env(), value);
}

// V8 counts a view's bytes as its own, and would collect garbage at each 64 MiB of leases, in vain. So they are taken
// off that count while the view is attached. Only on Node 20: a later V8 aborts if the count falls below zero, as it
// would when a thread ends with a view.
void adjust_collector_count(Napi::Env env, int64_t bytes) {
  if (Napi::VersionManagement::GetNodeVersion(env)->major > 20) return;
  Napi::MemoryManagement::AdjustExternalMemory(env, bytes);
}

Napi::Value view_of(Napi::Env env, const Buffer& buffer, size_t bytes) {
  if (bytes == 0) return Napi::ArrayBuffer::New(env, 0);
  // No finalizer: it would come too late.
  const auto view = Napi::ArrayBuffer::New(env, buffer.data(), bytes);
  adjust_collector_count(env, -static_cast<int64_t>(bytes));
  return view;
}

void drop_view(const Napi::Object lease) {
  auto view = lease.Get("bytes").As<Napi::ArrayBuffer>();
  adjust_collector_count(view.Env(), static_cast<int64_t>(view.ByteLength()));
  detach(view);
}

Napi::Value offer_lease(const Napi::CallbackInfo& info) {
  drop_view(info[0].As<Napi::Object>());
  return info.Env().Undefined();
}

Share share_of(Napi::Value name) {
  const auto found = std::ranges::find(kShareNames, string_of(name));
  if (found == kShareNames.end()) fail(code::kInternal, "there is no such share");
  return static_cast<Share>(found - kShareNames.begin());
}

LeaseRequest lease_request_of(const Napi::Object given) {
  return {share_of(given["share"]), count_of(given["bytes"]), given["mayPin"].ToBoolean(),
          given["completes"].ToBoolean(), given["standsIn"].ToBoolean()};
}

Napi::Value allocate_lease(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  const LeaseRequest lease = lease_request_of(given);
  const auto pipeline = process().pipeline(int_of(info[0]));
  const auto caller = process().caller(int_of(info[1]));
  Engine& engine = process().engine;
  const Shares::Want want{lease.share, pipeline->owner, caller, lease.bytes, lease.completes};
  Shares::Claim claim = given["overShare"].ToBoolean() ? engine.shares().take_anyway(want) : engine.shares().take(want);
  return lease_to_js(info.Env(), engine.allocate(*pipeline, lease), lease.bytes, caller, string_of(given["purpose"]),
                     std::move(claim));
}

Napi::Value wait_for_lease(const Napi::CallbackInfo& info) {
  const auto given = info[2].As<Napi::Object>();
  auto pipeline = process().pipeline(int_of(info[0]));
  const auto convert = [caller = process().caller(int_of(info[1])), bytes = count_of(given["bytes"]),
                        purpose = string_of(given["purpose"])](Napi::Env env, Answer answer) {
    check_answer(env, answer);
    return lease_to_js(env, std::move(answer.data), bytes, caller, purpose, std::move(answer.claim));
  };
  Request request;
  request.caller = process().caller(int_of(given["cancelWith"]));
  request.lease = lease_request_of(given);
  request.patience = duration_of(given["patienceMs"]);
  const Napi::Promise::Deferred deferred(info.Env());
  request.answer = [convert, post = Mailbox::of(info.Env()).expect(deferred, given, request.caller)](Answer answer) {
    post(outcome_of(std::move(answer), convert));
  };
  process().engine.submit(std::move(pipeline), std::move(request));
  return deferred.Promise();
}

Napi::Value release_lease(const Napi::CallbackInfo& info) {
  const auto given = info[0].As<Napi::Object>();
  if (const auto lease = process().leases.remove_own(int_of(given["id"]))) {
    drop_view(given);
    process().engine.take_back(std::move(lease->buffer));
  }
  return info.Env().Undefined();
}

Napi::Value claim_lease(const Napi::CallbackInfo& info) {
  const auto lease = process().leases.claim(int_of(info[0]));
  if (!lease) fail(code::kCancelled, "the lease was released");
  const size_t bytes = std::min(lease->buffer.size(), count_of(info[1]));
  return Record(info.Env()).set("id", info[0]).set("bytes", view_of(info.Env(), lease->buffer, bytes)).done();
}

Napi::Value bytes_in_share(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().engine.shares().bytes_in(share_of(info[0])));
}

Napi::Value was_refused(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().engine.shares().was_refused(share_of(info[0]), *duration_of(info[1])));
}

Napi::Value is_short_of_memory(const Napi::CallbackInfo& info) {
  return to_js(info.Env(), process().engine.shares().is_short());
}

Napi::Value discard(const Napi::CallbackInfo& info) {
  detach(info[0]);
  return info.Env().Undefined();
}

}  // namespace

Napi::Value lease_to_js(Napi::Env env, Buffer buffer, size_t bytes, std::shared_ptr<Caller> caller, std::string purpose,
                        Shares::Claim claim) {
  process().engine.lend(buffer, std::move(caller), std::move(purpose));
  const Napi::Value view = view_of(env, buffer, bytes);
  return Record(env)
      .set("id", process().leases.add(std::make_shared<Lease>(Lease{std::move(buffer), std::move(claim)})))
      .set("bytes", view)
      .done();
}

void export_leases(Napi::Object exports) {
  export_function<allocate_lease>(exports, "allocateLease");
  export_function<wait_for_lease>(exports, "waitForLease");
  export_function<bytes_in_share>(exports, "bytesInShare");
  export_function<was_refused>(exports, "wasRefused");
  export_function<is_short_of_memory>(exports, "isShortOfMemory");
  export_function<release_lease>(exports, "releaseLease");
  export_function<offer_lease>(exports, "offerLease");
  export_function<claim_lease>(exports, "claimLease");
  export_function<discard>(exports, "discard");
}

}  // namespace headrace::binding
