#include "storage/read_ranges.h"

#include <algorithm>

#include "storage/local_file.h"

namespace headrace {
namespace {

// Enough for any element type, and for the GPU's wide loads.
constexpr int64_t kPlainAlignment = 16;

// A range widened to what its file system will read.
struct Transfer {
  std::optional<LocalFile> file;
  int64_t offset = 0;
  int64_t length = 0;
  int64_t start = 0;
};

void open_range(const RangeRequest& request, const FileRange& range, Transfer& transfer, RangeRead& read) {
  const LocalFile& file = transfer.file.emplace(range.path, request.roots, request.direct);
  read.file_size = file.size();
  read.version = file.version();
  read.length = std::clamp<int64_t>(file.size() - range.offset, 0, range.length);
  if (read.length > request.max_length) {
    fail(code::kTooLarge, "has ", read.length, " bytes to read at once, over the limit of ", request.max_length,
         "; raise HEADRACE_HOST_MEMORY_LIMIT");
  }
  if (read.length == 0) return;
  const int64_t unit = request.direct ? LocalFile::kDirectAlignment : 1;
  transfer.offset = range.offset / unit * unit;
  transfer.length = round_up(range.offset + read.length, unit) - transfer.offset;
}

}  // namespace

RangesRead read_ranges(const RangeRequest& request, const std::function<Buffer(size_t)>& allocate) {
  const size_t count = request.ranges.size();
  const int64_t alignment = request.direct ? LocalFile::kDirectAlignment : kPlainAlignment;
  RangesRead result;
  result.ranges.resize(count);
  std::vector<Transfer> transfers(count);
  const auto for_good_ranges = [&](auto&& step) {
    for (size_t index = 0; index < count; ++index) {
      try {
        if (!result.ranges[index].error) step(request.ranges[index], transfers[index], result.ranges[index]);
      } catch (const Error& error) {
        result.ranges[index].error = error;
      }
    }
  };

  int64_t total = 0;
  for_good_ranges([&](const FileRange& range, Transfer& transfer, RangeRead& read) {
    open_range(request, range, transfer, read);
    transfer.start = total;
    total += round_up(transfer.length, alignment);
  });
  result.data = allocate(static_cast<size_t>(total + (request.direct && total > 0 ? alignment : 0)));
  const auto padding = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(result.data.data()) % alignment);

  const int64_t fetched_before = bytes_fetched_by_thread();
  for_good_ranges([&](const FileRange& range, Transfer& transfer, RangeRead& read) {
    if (read.length == 0) return;
    const int64_t lead = range.offset - transfer.offset;
    const std::span into(result.data.data() + padding + transfer.start, static_cast<size_t>(transfer.length));
    if (transfer.file->read(transfer.offset, into) < lead + read.length) {
      fail(code::kFileChanged, "was cut short while it was being read");
    }
    read.start = padding + transfer.start + lead;
    if (request.direct) result.storage_bytes += read.length;
  });
  if (!request.direct) result.storage_bytes = bytes_fetched_by_thread() - fetched_before;
  return result;
}

}  // namespace headrace
