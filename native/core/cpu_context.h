#pragma once

#include <algorithm>

#include "core/memory/pool.h"
#include "core/thread_pool.h"

namespace headrace {

// What a CPU kernel works with.
struct CpuContext {
  Pool& pool;
  ThreadPool& threads;
  AccountRef account;
  // How many threads are free for this work, the calling one included.
  int width = 1;

  Buffer scratch(size_t bytes) const { return pool.allocate(bytes, account); }

  // Calls body(first, last) over [0, count), on several threads where the work is worth waking them.
  // `cost` is roughly the bytes that one item reads and writes.
  template <class Body>
  void for_ranges(int64_t count, int64_t cost, Body&& body) const {
    constexpr double kLeastCostOfAPiece = 256 << 10;
    const double worth = static_cast<double>(count) * static_cast<double>(cost) / kLeastCostOfAPiece;
    const int64_t most = width == 1 ? 1 : std::min<int64_t>(count, 4 * width);
    const int64_t pieces = static_cast<int64_t>(std::min(worth, static_cast<double>(most)));
    if (pieces <= 1) {
      if (count > 0) body(int64_t{0}, count);
      return;
    }
    threads.for_each(pieces, width, [&](int64_t piece) { body(count * piece / pieces, count * (piece + 1) / pieces); });
  }
};

}  // namespace headrace
