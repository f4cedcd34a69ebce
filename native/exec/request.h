#pragma once

#include <functional>

#include "core/memory/pool.h"
#include "core/tensor.h"
#include "exec/graph.h"
#include "exec/shares.h"

namespace headrace {

// A request, a stream or a queue. Ending it cancels its calls.
struct Caller : Lifetime {
  // Its card where the pipeline names none; chosen at its first GPU call if it is -1. Cards guards it.
  int gpu = -1;
  // It asked for that card, or has memory on it.
  bool gpu_is_fixed = false;
  bool is_stream = false;
};

class Mapping;
class Timeline;

// Dense host memory of any alignment, which must stay untouched until the call is answered.
struct InputSample {
  DType dtype;
  Shape shape;
  const std::byte* data;
  bool pinned = false;
};

struct SampleFailure {
  int index;
  std::string code;
  std::string detail;
};

struct OutputBatch {
  DType dtype = DType::kUInt8;
  Layout layout;
  std::vector<Shape> shapes;
  size_t offset = 0;
  size_t bytes = 0;
};

struct Answer {
  std::optional<Error> error;
  // The outputs with no gap, the widest element type first, in the first `bytes` of `data` or of the destination.
  Buffer data;
  Shares::Claim claim;
  size_t bytes = 0;
  std::vector<OutputBatch> outputs;
  std::vector<SampleFailure> failures;
  // With an error: the size that the destination fell short of.
  std::optional<size_t> needed_bytes;
};

// Pool memory that a caller fills itself.
struct LeaseRequest {
  Share share;
  size_t bytes;
  // A GPU pipeline's inputs need no staging in pinned memory, but growing that pool takes milliseconds.
  bool may_pin = false;
  // The caller needs it to finish with what it holds.
  bool completes = false;
  // It is never touched, and stands in the budget for memory outside the pools.
  bool stands_in = false;
};

// Of a reader's call that cannot fit beside what the reader has loaded ahead. The reader then makes the batch again,
// lean.
inline constexpr std::string_view kCrowded = "crowded";

struct Request {
  std::shared_ptr<Caller> caller;
  // A batch for each of the plan's inputs.
  std::vector<std::vector<InputSample>> inputs;
  std::optional<uint64_t> seed;
  // Called once, on any thread.
  std::function<void(Answer)> answer;
  // The mapping that the inputs lie in, if any.
  std::shared_ptr<const Mapping> source = {};
  // Takes the outputs in place of `Answer::data`. One on a GPU must have been made for this caller.
  std::shared_ptr<const Mapping> destination = {};
  // What each sample's random numbers depend on, in place of its index.
  std::vector<uint64_t> sample_ids = {};
  // How long it waits for memory, if not as long as the engine's options say.
  std::optional<Clock::duration> patience = {};
  // From then on it counts as cancelled.
  std::optional<Clock::time_point> deadline = {};
  // For a reader's batch: the holder of what the reader has loaded, which stays until the call ends.
  std::shared_ptr<const Caller> reader = {};
  // The reader has loaded only what it cannot do without.
  bool reader_is_lean = false;
  // Runs nothing, and answers with this memory once there is room.
  std::optional<LeaseRequest> lease = {};
  // Each replaces the plan's constants of its `parameter`, and takes their types.
  std::vector<Constant> parameters = {};
  // Samples that the caller could not get. Their inputs are not read.
  std::vector<SampleFailure> failures = {};
  // Only a call that is traced has one.
  std::shared_ptr<Timeline> timeline = {};
};

}  // namespace headrace
