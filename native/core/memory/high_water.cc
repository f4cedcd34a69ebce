#include "core/memory/high_water.h"

#include <atomic>
#include <iterator>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

namespace headrace {
namespace {

struct Mark {
  std::atomic<int64_t> live{0};
  std::atomic<int64_t> most{0};

  void add(int64_t bytes) {
    const int64_t now = live += bytes;
    for (int64_t seen = most; seen < now && !most.compare_exchange_weak(seen, now);) continue;
  }
};

struct Marks {
  // Every block of every thread passes here, so it is exclusive only while the maps change.
  std::shared_mutex mutex;
  std::unordered_map<std::string, Mark> by_pipeline;
  std::unordered_map<const Pool*, Mark> by_pool;
};

Marks& marks() {
  // It is never destroyed, because blocks still go back while the process ends.
  static Marks* const all = new Marks;
  return *all;
}

template <class Key>
std::map<Key, int64_t> take_from(std::unordered_map<Key, Mark>& marks) {
  std::map<Key, int64_t> taken;
  for (auto each = marks.begin(); each != marks.end();) {
    auto& [key, mark] = *each;
    taken[key] = mark.most.exchange(mark.live);
    each = mark.live == 0 ? marks.erase(each) : std::next(each);
  }
  return taken;
}

}  // namespace

void note_live_bytes(const std::string& pipeline, const Pool* pool, int64_t bytes) {
  Marks& all = marks();
  {
    std::shared_lock lock(all.mutex);
    const auto of_pipeline = all.by_pipeline.find(pipeline);
    const auto of_pool = all.by_pool.find(pool);
    if (of_pipeline != all.by_pipeline.end() && of_pool != all.by_pool.end()) {
      of_pipeline->second.add(bytes);
      return of_pool->second.add(bytes);
    }
  }
  std::lock_guard lock(all.mutex);
  all.by_pipeline[pipeline].add(bytes);
  if (pool) all.by_pool[pool].add(bytes);
}

HighWater take_high_water() {
  Marks& all = marks();
  std::lock_guard lock(all.mutex);
  return {take_from(all.by_pipeline), take_from(all.by_pool)};
}

}  // namespace headrace
