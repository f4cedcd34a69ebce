#pragma once

#include <cstdio>
#include <cstdlib>

inline void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "ERROR: %s\n", otherwise);
  std::abort();
}
