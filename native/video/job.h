#pragma once

#include <map>

#include "video/conversion.h"
#include "video/source.h"

namespace headrace::video {

struct Target {
  int32_t frame;
  // Host memory for `Conversion::frame_bytes`. A GPU writes to it faster if it is pinned.
  std::byte* to;
  std::optional<Error> error = {};
};

struct Card {
  int index;
  Pool* pool;
};

// Frames of one video to decode. A frame that several targets want is decoded and converted once.
struct Job {
  Job(FrameTable of, const Conversion& how) : table(std::move(of)), conversion(how) {}

  Source source;
  const FrameTable table;
  const Conversion conversion;
  std::vector<Target> targets;
  // Without one, the CPU decodes.
  std::optional<Card> card;

  // Pictures that went through each decoder, wanted or not.
  std::atomic<int64_t> decoded_on_gpu{0};
  std::atomic<int64_t> decoded_on_cpu{0};
};

// Packets that one decoder takes from a key frame on.
struct Run {
  int32_t first_packet;
  int32_t last_packet;
  // By rank. A decoder removes each as it delivers it.
  std::map<int32_t, std::vector<Target*>> wanted;
};

// Covers the job's targets, with no packet in two runs unless a group of pictures is open.
std::vector<Run> plan_runs(Job& job);

}  // namespace headrace::video
