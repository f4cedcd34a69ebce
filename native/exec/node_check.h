#pragma once

#include "exec/graph.h"
#include "ops/schema.h"

namespace headrace {

// A node that fits its operator's schema.
struct CheckedNode {
  const Schema* schema;
  std::unique_ptr<Operator> op;
  // The `value` of an argument that varies indexes `argument_sources`, until the planner places those.
  std::vector<GivenArg> args;
  std::vector<NodeInput> argument_sources;
  // What its arguments, constants and operator keep on malloc's heap.
  size_t table_bytes = 0;
};

// Throws `invalid_spec`, naming the node and argument.
std::vector<CheckedNode> check_nodes(const Graph& graph);

}  // namespace headrace
