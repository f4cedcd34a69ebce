#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/tensor.h"

namespace headrace {

// An output of an earlier node, by the node's position.
struct ValueRef {
  int node = 0;
  int output = 0;
};

struct Constant {
  DType dtype = DType::kFloat32;
  Shape shape;
  std::vector<double> values;
  // If it is not empty, a call may give other numbers under this name.
  std::string parameter = {};
};

using NodeInput = std::variant<ValueRef, Constant>;
using NodeArgument = std::variant<std::vector<double>, std::string, ValueRef, Constant>;

struct GraphNode {
  std::string id;
  std::string op;
  std::vector<NodeInput> inputs = {};
  std::map<std::string, NodeArgument> args = {};
  // "auto", "cpu", "gpu" or "gpu:N".
  std::string device = "auto";
  // For a source that a reader fills: that reader's operator.
  std::string reader = {};
};

struct GraphOutput {
  std::string name;
  ValueRef from;
  bool ragged = false;
  // Its samples are joined along their first axis, whose extents make a further output, after all of the graph's.
  bool concat = false;
};

// A pipeline as its user wrote it, with every node after those that it reads.
struct Graph {
  std::string name;
  int batch_size = 1;
  std::string device = "auto";
  uint64_t seed = 0;
  bool skip_bad_samples = false;
  // The most CPU threads at once; 0 for all.
  int threads = 0;
  // Off, every node computes its whole output in a pass of its own: the reference for tests.
  bool optimize = true;
  std::vector<GraphNode> nodes;
  std::vector<GraphOutput> outputs;
};

}  // namespace headrace
