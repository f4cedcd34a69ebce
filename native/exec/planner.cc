#include <charconv>

#include "exec/early_steps.h"
#include "exec/fusion/chains.h"
#include "exec/node_check.h"
#include "ops/encoders/encoder.h"
#include "ops/external_source/external_source.h"

namespace headrace {
namespace {

class Planner {
 public:
  Planner(const Graph& graph, const Machine& machine) : graph_(graph), machine_(machine), nodes_(check_nodes(graph)) {}

  Plan plan() && {
    home_ = place_named(graph_.device, "").value_or(machine_.gpus > 0 ? Place::kGpu : Place::kCpu);
    for (const CheckedNode& node : nodes_) plan_.table_bytes += node.table_bytes;
    check_readers_of_encoders();
    find_uses();
    find_bulk();
    for (size_t node = 0; node < nodes_.size(); ++node)
      results_.push_back(uses_[node].needed ? add_node(node) : std::vector<int>{});
    for (const GraphOutput& output : graph_.outputs) add_output(output, output.name, value_of(output.from));
    for (size_t output = 0; output < graph_.outputs.size(); ++output) add_counts(output);

    find_early_steps(plan_);
    fusion::gather_chains(plan_, graph_.optimize);
    find_readers();
    order_planning(plan_);
    return std::move(plan_);
  }

 private:
  struct Use {
    bool needed = false;
    bool early = false;
    // It is a reduction, or its elements reach one.
    bool reduced = false;
    // Its elements come from the caller's samples, and not just from shapes, constants or random numbers.
    bool bulky = false;
  };

  std::optional<Place> place_named(const std::string& device, const std::string& node) {
    if (device == "auto") return std::nullopt;
    if (device == "cpu") return Place::kCpu;
    const auto refuse = [&](std::string_view code, const auto&... why) {
      Error error(
          code, text(node.empty() ? "the pipeline" : "node `" + node + "`", " asks for `", device, "`, but ", why...));
      error.node = node;
      throw error;
    };
    int gpu = -1;
    const char* end = device.data() + device.size();
    if (device != "gpu" &&
        (!device.starts_with("gpu:") || std::from_chars(&device[4], end, gpu).ptr != end || gpu < 0)) {
      refuse(code::kInvalidSpec, "a device is `auto`, `cpu`, `gpu` or `gpu:N`");
    }
    if (machine_.gpus == 0) refuse(code::kNoGpu, machine_.why_no_gpu, "; use `auto` or `cpu`");
    if (gpu >= machine_.gpus) refuse(code::kNoGpu, "the last GPU here is `gpu:", machine_.gpus - 1, '`');
    if (gpu >= 0 && plan_.gpu >= 0 && gpu != plan_.gpu) {
      refuse(code::kInvalidSpec, "the pipeline is already on `gpu:", plan_.gpu, "`, and runs on one GPU");
    }
    plan_.gpu = std::max(plan_.gpu, gpu);
    return Place::kGpu;
  }

  void check_readers_of_encoders() const {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      for (const auto* sources : {&graph_.nodes[node].inputs, &nodes_[node].argument_sources}) {
        for (const NodeInput& source : *sources) {
          const auto* ref = std::get_if<ValueRef>(&source);
          if (!ref || !is_encoder(nodes_[ref->node].op.get())) continue;
          Error error(code::kInvalidSpec, text("node `", graph_.nodes[node].id, "` reads `", graph_.nodes[ref->node].id,
                                               "`, but an encoded file can only be an output; encode last"));
          error.node = graph_.nodes[node].id;
          throw error;
        }
      }
    }
  }

  void find_uses() {
    uses_.resize(nodes_.size());
    for (const GraphOutput& output : graph_.outputs) uses_[output.from.node].needed = true;
    for (size_t node = nodes_.size(); node-- > 0;) {
      Use& use = uses_[node];
      use.needed |= graph_.nodes[node].op == ExternalSource::kName;
      if (!use.needed) continue;
      for (const NodeInput& source : nodes_[node].argument_sources) {
        if (const auto* ref = std::get_if<ValueRef>(&source)) uses_[ref->node].needed = uses_[ref->node].early = true;
      }
      const Operator* op = nodes_[node].op.get();
      use.reduced |= summarizes(op, Summary::Reads::kElements);
      const auto& inputs = graph_.nodes[node].inputs;
      for (size_t input = 0; input < inputs.size(); ++input) {
        const auto* ref = std::get_if<ValueRef>(&inputs[input]);
        if (!ref) continue;
        Use& source = uses_[ref->node];
        source.needed = true;
        if (reads_only_shape(op)) continue;
        const bool on_host = reads_to_plan(*nodes_[node].schema, op, input);
        source.early |= use.early || on_host;
        source.reduced |= use.reduced && !on_host;
      }
    }
  }

  void find_bulk() {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      const auto& inputs = graph_.nodes[node].inputs;
      const bool reads_bulk = std::ranges::any_of(inputs, [&](const NodeInput& input) {
        const auto* ref = std::get_if<ValueRef>(&input);
        return ref && uses_[ref->node].bulky;
      });
      const Operator* op = nodes_[node].op.get();
      const bool describes = reads_only_shape(op) || summarizes(op, Summary::Reads::kHeader);
      uses_[node].bulky = graph_.nodes[node].op == ExternalSource::kName || (reads_bulk && !describes);
    }
  }

  // Early results are read on the host, so only the work that leads to a statistic is worth a GPU and a download.
  Place place_for(const Use& use) const { return !use.early || (use.reduced && use.bulky) ? home_ : Place::kCpu; }

  // A view costs nothing where its input already is. Branches meet on the GPU if any of them is there.
  Place place_of_view(std::span<const int> inputs, const Operator* op) const {
    const auto is_on_gpu = [&](int value) { return plan_.values[value].place == Place::kGpu; };
    return std::ranges::any_of(is_select(op) ? inputs.subspan(1) : inputs.first(1), is_on_gpu) ? Place::kGpu
                                                                                               : Place::kCpu;
  }

  int add_value(Place place, std::optional<DType> dtype) {
    const int value = static_cast<int>(plan_.values.size());
    plan_.values.push_back({place, dtype, value});
    plan_.uses_gpu |= place == Place::kGpu;
    return value;
  }

  int value_of(const NodeInput& input) {
    if (const auto* ref = std::get_if<ValueRef>(&input)) return results_[ref->node][ref->output];
    const auto& constant = std::get<Constant>(input);
    const int value = add_value(Place::kCpu, constant.dtype);
    PlanConstant stored{value, {constant.dtype, constant.shape, ""}, stored_as(constant.dtype, constant.values)};
    if (constant.parameter.empty()) {
      plan_.constants.push_back(std::move(stored));
    } else {
      plan_.parameters.push_back({constant.parameter, std::move(stored)});
    }
    return value;
  }

  // The same tensor in `place`. It crosses at most once.
  int moved_to(Place place, int value, const std::string& node) {
    if (plan_.values[value].place == place) return value;
    for (const Step& step : plan_.steps) {
      if (step.kind != StepKind::kUpload && step.kind != StepKind::kDownload) continue;
      if (step.outputs[0] == value) return step.inputs[0];
      if (step.inputs[0] == value) return step.outputs[0];
    }
    const bool up = place == Place::kGpu;
    const int copy = add_value(place, plan_.values[value].dtype);
    plan_.steps.push_back({up ? StepKind::kUpload : StepKind::kDownload,
                           Place::kGpu,
                           false,
                           node,
                           up ? "upload" : "download",
                           {value},
                           {copy}});
    return copy;
  }

  std::vector<int> add_node(size_t index) {
    const GraphNode& node = graph_.nodes[index];
    CheckedNode& checked = nodes_[index];
    const bool view = dynamic_cast<const ViewOperator*>(checked.op.get()) != nullptr;
    const bool routes = dynamic_cast<const Router*>(checked.op.get()) != nullptr;
    const auto* source = dynamic_cast<const ExternalSource*>(checked.op.get());
    const std::optional<Place> asked = place_named(node.device, node.id);

    Step step{view || routes ? StepKind::kView : StepKind::kCompute, Place::kCpu, false, node.id,
              node.reader.empty() ? node.op : node.reader};
    plan_.has_readers |= !node.reader.empty();
    for (const NodeInput& input : node.inputs) step.inputs.push_back(value_of(input));
    if (source) {
      step.inputs.push_back(add_value(Place::kCpu, source->dtype));
      plan_.inputs.push_back({node.id, step.inputs[0], source->dtype, source->ndim, source->layout});
    } else if (!is_encoder(checked.op.get())) {
      step.place =
          asked.value_or(view || routes ? place_of_view(step.inputs, checked.op.get()) : place_for(uses_[index]));
    }

    std::vector<std::optional<DType>> dtypes;
    for (size_t input = 0; input < step.inputs.size(); ++input) {
      const bool on_host = reads_to_plan(*checked.schema, checked.op.get(), input);
      int& value = step.inputs[input];
      if (!reads_only_shape(checked.op.get())) value = moved_to(on_host ? Place::kCpu : step.place, value, node.id);
      dtypes.push_back(plan_.values[value].dtype);
    }
    for (GivenArg& arg : checked.args) {
      if (arg.value >= 0) arg.value = moved_to(Place::kCpu, value_of(checked.argument_sources[arg.value]), node.id);
    }
    for (int output = 0; output < checked.schema->outputs; ++output) {
      step.outputs.push_back(add_value(step.place, checked.op->output_dtype(dtypes, output)));
    }
    if (view) plan_.values[step.outputs[0]].storage = plan_.values[step.inputs[0]].storage;

    const int64_t own_seed = Args(checked.args).given(kSeed).value_or(-1);
    step.random_key = own_seed >= 0 ? mix(0, static_cast<uint64_t>(own_seed)) : mix(graph_.seed, node.id);
    step.schema = checked.schema;
    step.op = std::move(checked.op);
    step.args = std::move(checked.args);
    std::vector<int> outputs = plan_.steps.emplace_back(std::move(step)).outputs;
    if (source && asked == Place::kGpu) outputs[0] = moved_to(Place::kGpu, outputs[0], node.id);
    return outputs;
  }

  void add_output(const GraphOutput& output, const std::string& name, int value) {
    const Place place = plan_.values[value].place;
    Step step{StepKind::kDeliver,
              place,
              false,
              graph_.nodes[output.from.node].id,
              place == Place::kGpu ? "download" : "output",
              {value}};
    step.output = static_cast<int>(plan_.outputs.size());
    plan_.values[plan_.values[value].storage].output = step.output;
    plan_.steps.push_back(std::move(step));
    plan_.outputs.push_back({name, value, output.ragged});
  }

  // No step computes them: they are known once the shapes are.
  void add_counts(size_t index) {
    const GraphOutput& output = graph_.outputs[index];
    if (!output.concat) return;
    const int counts = add_value(Place::kCpu, DType::kInt64);
    plan_.outputs[index].counts = counts;
    add_output(output, output.name + ".counts", counts);
  }

  void find_readers() {
    std::vector<int> reads(plan_.values.size());
    for (size_t index = 0; index < plan_.steps.size(); ++index) {
      const Step& step = plan_.steps[index];
      if (reads_only_shape(step.op.get())) continue;
      for (size_t input = 0; input < step.inputs.size(); ++input) {
        Value& value = plan_.values[step.inputs[input]];
        const bool alone = ++reads[step.inputs[input]] == 1 && input == 0 && step.kind == StepKind::kCompute;
        value.only_reader = alone ? static_cast<int>(index) : -1;
      }
    }
  }

  const Graph& graph_;
  const Machine& machine_;
  std::vector<CheckedNode> nodes_;
  Place home_ = Place::kCpu;
  std::vector<Use> uses_;
  // Each node's values.
  std::vector<std::vector<int>> results_;
  Plan plan_;
};

bool normalizes_over_batch(const GraphNode& node) {
  const auto batch = node.args.find("batch");
  if (node.op != "normalize" || batch == node.args.end()) return false;
  const auto* numbers = std::get_if<Floats>(&batch->second);
  return numbers && *numbers == Floats{1};
}

// `normalize` over a batch becomes three nodes of one id: each sample's moments on its own device, their pooling on the
// host, and the node itself with the results as its arguments.
Graph with_batch_statistics(Graph graph) {
  std::vector<GraphNode> nodes;
  std::vector<int> moved;
  const auto follow = [&](ValueRef* ref) {
    if (ref) ref->node = ref->node >= 0 && ref->node < std::ssize(moved) ? moved[ref->node] : -1;
  };
  const auto add = [&](const GraphNode& node) { return nodes.push_back(node), static_cast<int>(nodes.size()) - 1; };
  for (GraphNode& node : graph.nodes) {
    for (NodeInput& input : node.inputs) follow(std::get_if<ValueRef>(&input));
    for (auto& [name, given] : node.args) follow(std::get_if<ValueRef>(&given));
    if (normalizes_over_batch(node)) {
      const int moments = add({node.id, "normalize:moments", node.inputs, node.args, node.device});
      const int pooled = add({node.id, "normalize:pooling", {ValueRef{moments}}, node.args});
      node.args.emplace("mean", ValueRef{pooled, 0});
      node.args.emplace("stddev", ValueRef{pooled, 1});
    }
    moved.push_back(add(node));
  }
  for (GraphOutput& output : graph.outputs) follow(&output.from);
  graph.nodes = std::move(nodes);
  return graph;
}

}  // namespace

Plan make_plan(const Graph& graph, const Machine& machine) {
  if (std::ranges::none_of(graph.nodes, normalizes_over_batch)) return Planner(graph, machine).plan();
  return Planner(with_batch_statistics(graph), machine).plan();
}

}  // namespace headrace
