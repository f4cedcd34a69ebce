#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace headrace {

class Pool;

// The most bytes that were live at once. Most blocks last for milliseconds, so a periodic reading would miss them.
struct HighWater {
  std::map<std::string, int64_t> by_pipeline;
  std::map<const Pool*, int64_t> by_pool;
};

// `bytes` is negative for a block that goes back. A mapping comes from no pool.
void note_live_bytes(const std::string& pipeline, const Pool* pool, int64_t bytes);

// The marks since the last call. They then start again from what is live, so a process has one reader of them.
HighWater take_high_water();

}  // namespace headrace
