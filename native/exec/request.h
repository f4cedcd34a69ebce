#pragma once

#include <functional>

#include "core/memory/pool.h"
#include "core/tensor.h"

namespace headrace {

// A request, a stream or a queue. Ending it cancels its calls.
struct Caller : Lifetime {
  // Its card where the pipeline names none; chosen at its first GPU call if it is -1.
  std::atomic<int> gpu{-1};
};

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
  // The outputs with no gap, the widest element type first, in the first `bytes` of `data`.
  Buffer data;
  size_t bytes = 0;
  std::vector<OutputBatch> outputs;
  std::vector<SampleFailure> failures;
};

struct Request {
  std::shared_ptr<Caller> caller;
  // A batch for each of the plan's inputs.
  std::vector<std::vector<InputSample>> inputs;
  std::optional<uint64_t> seed;
  // Called once, on any thread.
  std::function<void(Answer)> answer;
};

}  // namespace headrace
