#include "video/job.h"

namespace headrace::video {
namespace {

// Shorter groups of pictures share a run, since each run opens the file and drains a decoder.
constexpr int32_t kLeastPacketsInARun = 24;

}  // namespace

std::vector<Run> plan_runs(Job& job) {
  const FrameTable& table = job.table;
  std::map<int32_t, Run> by_entry;
  for (Target& target : job.targets) {
    const FrameInfo& frame = table.frames.at(static_cast<size_t>(target.frame));
    Run& run = by_entry.try_emplace(frame.entry, Run{frame.entry, frame.entry, {}}).first->second;
    run.last_packet = std::max(run.last_packet, frame.packet);
    run.wanted[table.packets[frame.packet].rank].push_back(&target);
  }
  std::vector<Run> runs;
  for (auto& [entry, run] : by_entry) {
    Run* last = runs.empty() ? nullptr : &runs.back();
    if (last && entry <= last->last_packet + 1 && entry - last->first_packet < kLeastPacketsInARun) {
      last->last_packet = std::max(last->last_packet, run.last_packet);
      last->wanted.merge(run.wanted);
    } else {
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

}  // namespace headrace::video
