#include <fcntl.h>

#include <system_error>

#include "binding/exports.h"

namespace headrace::binding {
namespace {

Napi::Value duplicate_descriptor(const Napi::CallbackInfo& info) {
  const int copy = fcntl(static_cast<int>(int_of(info[0])), F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail(code::kInternal, "cannot take over the connection: ", std::generic_category().message(errno));
  return to_js(info.Env(), copy);
}

// Hooks run last to first, so the thread's mailbox has by then waited for the runs that read these leases.
Napi::Value reclaim_on_exit(const Napi::CallbackInfo& info) {
  info.Env().AddCleanupHook([&state = process()] {
    for (const auto& caller : state.callers.remove_own()) caller->end();
    close_own_media();
    for (const auto& lease : state.leases.remove_own()) state.engine.take_back(std::move(lease->buffer));
    state.mappings.remove_own();
  });
  return info.Env().Undefined();
}

}  // namespace

void export_sockets(Napi::Object exports) {
  export_function<duplicate_descriptor>(exports, "duplicateDescriptor");
  export_function<reclaim_on_exit>(exports, "reclaimOnExit");
}

}  // namespace headrace::binding
