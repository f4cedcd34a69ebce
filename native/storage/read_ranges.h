#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/memory/pool.h"

namespace headrace {

// It is cut short at the end of the file.
struct FileRange {
  std::string path;
  int64_t offset = 0;
  int64_t length = 0;
};

struct RangeRequest {
  // All their files are open at once.
  std::vector<FileRange> ranges;
  std::vector<std::string> roots;
  bool direct = false;
  // A longer range fails, and the others go on.
  int64_t max_length = 0;
};

struct RangeRead {
  std::optional<Error> error;
  // Within `RangesRead::data`.
  int64_t start = 0;
  int64_t length = 0;
  int64_t file_size = 0;
  std::string version;
};

struct RangesRead {
  Buffer data;
  std::vector<RangeRead> ranges;
  // What did not come from the page cache.
  int64_t storage_bytes = 0;
};

// Reads all the ranges into one block. Blocks the thread, and throws only what `allocate` throws.
RangesRead read_ranges(const RangeRequest& request, const std::function<Buffer(size_t)>& allocate);

}  // namespace headrace
