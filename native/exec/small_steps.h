#pragma once

#include "exec/call.h"

namespace headrace {

// Runs early steps that only work on a few numbers, such as a random draw or a look into a table. A block from the
// pool and a launch for each would cost more than they do, and threads would queue for the locks of both.
class SmallSteps {
 public:
  SmallSteps(Pipeline& pipeline, const Lane& lane) : pipeline_(pipeline), lane_(lane) {}

  // False if the step needs a launch.
  bool run(size_t index, const std::vector<Sample*>& samples);

  // Counts the time, and hands over the results.
  void finish(std::vector<Buffer>& kept);

 private:
  void compute(Sample& sample, size_t index, CpuContext& cpu);

  Pipeline& pipeline_;
  const Lane& lane_;
  std::vector<Buffer> blocks_;
  std::span<std::byte> room_;
  std::vector<std::pair<size_t, double>> seconds_;
};

}  // namespace headrace
