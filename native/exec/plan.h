#pragma once

#include "exec/graph.h"
#include "ops/schema.h"

namespace headrace {

enum class Place { kCpu, kGpu };

// A tensor that each sample has, in one place.
struct Value {
  Place place = Place::kCpu;
  std::optional<DType> dtype = {};
  // The value whose bytes it shares: itself, unless it is a view.
  int storage = -1;
  // The step that reads it as its first input, if nothing else reads it.
  int only_reader = -1;
  // The output whose memory it is computed straight into, or -1.
  int output = -1;
  // It is early, and is read by a plan or by a step of a later turn, whose needs are not known when it is computed.
  bool needed_whole = false;
};

enum class StepKind { kView, kCompute, kUpload, kDownload, kDeliver };

struct FusedNode {
  std::string node;
  std::string op_name;
};

struct Step {
  StepKind kind;
  Place place;
  // Runs while the call is planned, because a later step's shapes depend on its data.
  bool early = false;
  std::string node;
  std::string op_name;
  std::vector<int> inputs = {};
  std::vector<int> outputs = {};

  const Schema* schema = nullptr;
  std::unique_ptr<Operator> op = {};
  std::vector<GivenArg> args = {};
  uint64_t random_key = 0;
  // For kDeliver.
  int output = -1;
  AccountRef account = {};
  // The nodes of a fused step, in order. Its `node` and `op_name` are theirs, joined by "+".
  std::vector<FusedNode> fused = {};

  // The step that gives each of its inputs, and then each argument that varies; -1 for the caller's or a constant.
  std::vector<int> sources = {};
  // Only the samples that take some branch of a `select` need it.
  bool in_branch = false;
  // The values whose memory nothing reads after it.
  std::vector<int> frees = {};
};

struct PlanInput {
  std::string name;
  int value;
  std::optional<DType> dtype;
  std::optional<int64_t> ndim;
  Layout layout;
};

struct PlanConstant {
  int value;
  TensorType type;
  std::vector<std::byte> bytes;
};

struct PlanParameter {
  std::string name;
  PlanConstant fallback;
};

struct PlanOutput {
  std::string name;
  int value;
  bool ragged;
  // If its samples are joined: the value that holds each one's first extent.
  std::optional<int> counts = {};
};

// The planning of one step, or the choice of branches.
struct PlanningTurn {
  // The early steps whose results that takes, in order. They wait until then, so that they can be cut to their regions.
  std::vector<size_t> runs_first;
  size_t step;
  // If there are any, no step is planned, and these `select` steps choose. They have one selector.
  std::vector<size_t> decides = {};
};

// A graph as steps in the order of execution, the early ones first.
struct Plan {
  std::vector<Value> values;
  std::vector<Step> steps;
  size_t early_steps = 0;
  // A turn for each step. A late step's comes before that of an early one that reads its shape.
  std::vector<PlanningTurn> turns;
  // With `select`: by step, how often it is among the `sources` of others, and once more unless it is `in_branch`.
  std::vector<int> readers;
  std::vector<PlanInput> inputs;
  std::vector<PlanConstant> constants;
  // One for each use of a parameter.
  std::vector<PlanParameter> parameters;
  std::vector<PlanOutput> outputs;
  // What its arguments, constants and operators' tables take of malloc's heap.
  size_t table_bytes = 0;

  // Its inputs are the outputs of readers, and no client sends them.
  bool has_readers = false;
  bool uses_gpu = false;
  // The card that the spec names, or -1 for any.
  int gpu = -1;
};

struct Machine {
  int gpus = 0;
  std::string why_no_gpu;
};

// Throws `invalid_spec` or `no_gpu`, naming the node and argument.
Plan make_plan(const Graph& graph, const Machine& machine);

}  // namespace headrace
