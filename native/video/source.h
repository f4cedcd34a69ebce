#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "core/error.h"
#include "core/memory/pool.h"
#include "storage/local_file.h"

namespace headrace::video {

struct LocalSource {
  std::string path;
  std::vector<std::string> roots;
  bool direct = false;
  // Another version fails with `file_changed`.
  std::string version;
};

// A video's bytes, and what work on them may use. Errors complete a sentence that begins with the video's name.
struct Source {
  // Unless it is a file.
  std::span<const std::byte> memory;
  std::optional<LocalSource> file;

  Pool* pool = nullptr;
  AccountRef account;
  int64_t max_pixels = 0;
  // For one scan, or one run of frames.
  double deadline_seconds = 0;
  std::function<bool()> cancelled;

  // For work that cannot start over. It pauses, and says whether to ask the pool again.
  std::function<bool(Clock::time_point since)> waits_for_memory;

  bool is_unwanted() const { return cancelled && cancelled(); }

  template <class Allocate>
  auto patiently(Allocate allocate) const {
    for (const auto since = Clock::now();;) {
      try {
        return allocate();
      } catch (const Error& error) {
        if (error.code != code::kOutOfMemory || !waits_for_memory || !waits_for_memory(since)) throw;
      }
    }
  }

  Buffer stand_in(size_t bytes) const {
    return patiently([&] { return pool->stand_in(bytes, account); });
  }

  mutable std::atomic<int64_t> bytes_read{0};
  mutable std::atomic<int64_t> storage_bytes{0};
};

// One thread's hold on a source. Its deadline starts with it.
class SourceReader {
 public:
  // Of a source in memory, it may be given only a `part`.
  explicit SourceReader(const Source& source, std::span<const std::byte> part = {});
  ~SourceReader();

  int64_t size() const { return file_ ? file_->size() : std::ssize(memory_); }
  // May give fewer bytes than asked, and gives none at the end.
  int64_t read(int64_t offset, std::span<std::byte> into);
  // A yield point, which also throws once the deadline has passed.
  void check_time() const;

 private:
  std::span<const std::byte> read_direct(int64_t offset);

  const Source& source_;
  const std::span<const std::byte> memory_;
  const Clock::time_point started_ = Clock::now();
  const int64_t fetched_before_ = bytes_fetched_by_thread();
  std::optional<LocalFile> file_;
  // O_DIRECT reads whole aligned blocks, of which this keeps the last.
  Buffer block_;
  std::span<const std::byte> in_block_;
  int64_t block_offset_ = 0;
};

}  // namespace headrace::video
