#pragma once

#include <functional>

#include "core/memory/pool.h"
#include "core/tensor.h"

namespace headrace {

// A request, a stream or a queue. Ending it cancels its calls.
struct Caller : Lifetime {
  // Its card where the pipeline names none; chosen at its first GPU call if it is -1. Cards guards it.
  int gpu = -1;
  // It asked for that card, or has memory on it.
  bool gpu_is_fixed = false;
};

class Region;

// Dense host memory of any alignment, which must stay untouched until the call is answered.
struct InputSample {
  DType dtype;
  Shape shape;
  const std::byte* data;
  bool pinned = false;
};

struct SampleFailure {
  int index;
  std::string_view code;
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
  size_t bytes = 0;
  std::vector<OutputBatch> outputs;
  std::vector<SampleFailure> failures;
  // With an error: the size that the destination fell short of.
  std::optional<size_t> needed_bytes;
};

struct Request {
  std::shared_ptr<Caller> caller;
  // A batch for each of the plan's inputs.
  std::vector<std::vector<InputSample>> inputs;
  std::optional<uint64_t> seed;
  // Called once, on any thread.
  std::function<void(Answer)> answer;
  // The region that the inputs lie in, if any.
  std::shared_ptr<const Region> source = {};
  // Takes the outputs in place of `Answer::data`. One on a GPU must have been made for this caller.
  std::shared_ptr<const Region> destination = {};
  // What each sample's random numbers depend on, in place of its index.
  std::vector<uint64_t> sample_ids = {};
  // Even where the pipeline does not.
  bool skips_bad_samples = false;
};

}  // namespace headrace
