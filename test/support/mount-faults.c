// Preloaded into a server, this makes system calls on chosen paths fail. mount-faults.ts builds it and writes the plan.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kOpen = 1, kRead = 2, kList = 4 };

static struct {
  int32_t number, calls, to_spare, to_fail, failed;
  char prefix[4076];
}* plan;

__attribute__((constructor)) static void map_plan(void) {
  const int file = open(getenv("MOUNT_FAULTS_PLAN"), O_RDWR);
  plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
}

static int fails(int call, const char* path) {
  if (!plan || !(plan->calls & call) || strncmp(path, plan->prefix, strlen(plan->prefix)) != 0) return 0;
  if (__sync_fetch_and_sub(&plan->to_spare, 1) > 0 || __sync_fetch_and_sub(&plan->to_fail, 1) <= 0) return 0;
  __sync_fetch_and_add(&plan->failed, 1);
  // Without an errno the call hangs until the mount heals.
  while (plan->number == 0 && __sync_fetch_and_add(&plan->calls, 0)) usleep(10000);
  errno = plan->number;
  return errno != 0;
}

static int read_fails(int descriptor) {
  char link[32], path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return plan && (plan->calls & kRead) && readlink(link, path, sizeof path - 1) > 0 && fails(kRead, path);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

#define OPEN(name)                                                  \
  int name(const char* path, int flags, ...) {                      \
    va_list rest;                                                   \
    va_start(rest, flags);                                          \
    const mode_t mode = va_arg(rest, mode_t);                       \
    va_end(rest);                                                   \
    return fails(kOpen, path) ? -1 : REAL(name)(path, flags, mode); \
  }

#define PREAD(name)                                                                    \
  ssize_t name(int descriptor, void* into, size_t count, off_t offset) {               \
    return read_fails(descriptor) ? -1 : REAL(name)(descriptor, into, count, offset); \
  }

OPEN(open)
OPEN(open64)
PREAD(pread)
PREAD(pread64)

DIR* opendir(const char* path) { return fails(kList, path) ? NULL : REAL(opendir)(path); }
