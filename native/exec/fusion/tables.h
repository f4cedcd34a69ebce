#pragma once

#include <mutex>

#include "exec/fusion/pass.h"

namespace headrace::fusion {

// One fused step's most recently used tables. Fixed arguments need one for each count of channels. Thread-safe.
class TableCache {
 public:
  // Made by running the members' own CPU kernels over every byte, so it rounds wherever they do.
  std::shared_ptr<const ChannelTable> table_for(const RemapPass& pass, CpuContext& cpu);

 private:
  static constexpr size_t kMostEntries = 8;

  struct Entry {
    std::vector<ValueStage> stages;
    std::shared_ptr<const ChannelTable> table;
  };

  std::shared_ptr<const ChannelTable> find(const RemapPass& pass);

  std::mutex mutex_;
  // The most recent first.
  std::vector<Entry> entries_;
};

}  // namespace headrace::fusion
