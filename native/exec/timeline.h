#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "core/clock.h"

namespace headrace {

// When the engine worked on one call, for a trace. Any thread may add to it.
class Timeline {
 public:
  enum Stage { kPlan, kDecode, kCompute, kDeliver, kStages };

  // Samples go through a stage apart, so `busy` may be more or less than the time from the first to the last.
  struct Stretch {
    Clock::time_point from, to;
    Clock::duration busy;
  };

  void add(Stage stage, Clock::time_point from, Clock::time_point to) {
    std::lock_guard lock(mutex_);
    const Stretch known = stretches_[stage].value_or(Stretch{from, to, {}});
    stretches_[stage] = {std::min(known.from, from), std::max(known.to, to), known.busy + (to - from)};
  }

  std::optional<Stretch> stretch(Stage stage) const {
    std::lock_guard lock(mutex_);
    return stretches_[stage];
  }

 private:
  mutable std::mutex mutex_;
  std::array<std::optional<Stretch>, kStages> stretches_;
};

}  // namespace headrace
