#pragma once

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

namespace headrace {

// Names the calling thread, and has it give way to the threads that answer sockets. Otherwise, with every core
// computing, health checks and refusals would wait for a turn too.
inline void become_compute_thread(const char* name) {
  constexpr int kNicer = 8;
  pthread_setname_np(pthread_self(), name);
  // On Linux a priority is a thread's own, and 0 names the caller.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + kNicer);
}

}  // namespace headrace
