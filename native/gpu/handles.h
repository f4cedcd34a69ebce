#pragma once

#include <memory>

#include "gpu/check.h"

namespace headrace {

template <auto Destroy>
struct CallOnHandle {
  template <class Handle>
  void operator()(Handle* handle) const {
    Destroy(handle);
  }
};

using OwnedStream = std::unique_ptr<CUstream_st, CallOnHandle<cudaStreamDestroy>>;
using OwnedEvent = std::unique_ptr<CUevent_st, CallOnHandle<cudaEventDestroy>>;
using OwnedMemPool = std::unique_ptr<CUmemPoolHandle_st, CallOnHandle<cudaMemPoolDestroy>>;

inline OwnedStream make_stream() {
  cudaStream_t stream;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return OwnedStream(stream);
}

inline OwnedEvent make_event(unsigned flags) {
  cudaEvent_t event;
  check(cudaEventCreateWithFlags(&event, flags), "making an event");
  return OwnedEvent(event);
}

// Whoever waits for it sleeps, rather than polls.
inline OwnedEvent make_sleeping_event() { return make_event(cudaEventBlockingSync | cudaEventDisableTiming); }

}  // namespace headrace
