#pragma once

#include "test/harness.h"

namespace headrace::test {

struct GraphAndSamples {
  Graph graph;
  Batch samples;
};

// A valid graph of image operators, and a small ragged batch for its one input. Some samples fail in it.
GraphAndSamples random_graph(const std::string& device, uint64_t seed);

}  // namespace headrace::test
