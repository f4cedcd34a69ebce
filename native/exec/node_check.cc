#include "exec/node_check.h"

namespace headrace {
namespace {

void check_reference(ValueRef ref, const std::vector<CheckedNode>& earlier) {
  if (ref.node < 0 || ref.node >= static_cast<int>(earlier.size()) || ref.output < 0 ||
      ref.output >= earlier[ref.node].schema->outputs) {
    fail(code::kInvalidSpec, "it reads a value that no earlier node gives");
  }
}

void check_source(const NodeInput& source, const std::vector<CheckedNode>& earlier) {
  if (const auto* ref = std::get_if<ValueRef>(&source)) return check_reference(*ref, earlier);
  if (const auto& constant = std::get<Constant>(source); constant.shape.volume() != std::ssize(constant.values)) {
    fail(code::kInvalidSpec, "a constant of shape ", constant.shape, " has ", constant.values.size(), " values");
  }
}

GivenArg check_fixed_argument(const ArgSpec& spec, const NodeArgument& given) {
  if (const auto* word = std::get_if<std::string>(&given)) {
    if (spec.type == ArgType::kString) return {.spec = &spec, .text = *word};
    for (const EnumWord& choice : spec.words) {
      if (choice.name == *word) return {&spec, {static_cast<double>(choice.value)}};
    }
    fail_argument(spec, "cannot be \"", *word, '"');
  }
  const auto& numbers = std::get<std::vector<double>>(given);
  if (spec.type == ArgType::kString) fail_argument(spec, "takes text");
  if (!spec.list && numbers.size() != 1) fail_argument(spec, "takes one value, not ", numbers.size());
  for (double number : numbers) check_number(spec, number);
  return {&spec, numbers};
}

CheckedNode check_node(const GraphNode& node, const std::vector<CheckedNode>& earlier) {
  const Schema* schema = find_schema(node.op);
  if (!schema) fail(code::kInvalidSpec, "there is no such operator");
  const int count = static_cast<int>(node.inputs.size());
  if (count < schema->min_inputs || count > schema->max_inputs) {
    fail(code::kInvalidSpec, "it takes ", schema->min_inputs, " to ", schema->max_inputs, " inputs, not ", count);
  }
  for (const NodeInput& input : node.inputs) check_source(input, earlier);

  CheckedNode checked{schema, nullptr, {}, {}};
  for (const auto& [name, given] : node.args) {
    const auto named =
        std::find_if(schema->args.begin(), schema->args.end(), [&](auto* arg) { return arg->name == name; });
    if (named == schema->args.end()) fail_argument(ArgSpec{name}, "is not one of its arguments");
    const ArgSpec& spec = **named;
    const auto* ref = std::get_if<ValueRef>(&given);
    if (ref || std::holds_alternative<Constant>(given)) {
      if (!spec.per_sample) fail_argument(spec, "cannot vary by sample");
      const NodeInput source = ref ? NodeInput(*ref) : NodeInput(std::get<Constant>(given));
      check_source(source, earlier);
      checked.args.push_back({.spec = &spec, .value = static_cast<int>(checked.argument_sources.size())});
      checked.argument_sources.push_back(source);
    } else {
      checked.args.push_back(check_fixed_argument(spec, given));
    }
  }
  const Args args(checked.args);
  for (const ArgSpec* spec : schema->args) {
    if (spec->required && !args.has(*spec)) fail_argument(*spec, "is required");
  }
  checked.op = schema->create(args);
  checked.table_bytes = checked.op->table_bytes();
  // The operator may have a copy of its own.
  for (const GivenArg& given : checked.args) checked.table_bytes += 2 * given.numbers.size() * sizeof(double);
  for (const NodeInput& input : node.inputs) {
    if (const auto* constant = std::get_if<Constant>(&input))
      checked.table_bytes += constant->values.size() * size_of(constant->dtype);
  }
  return checked;
}

}  // namespace

std::vector<CheckedNode> check_nodes(const Graph& graph) {
  // They exist before they can be charged to the budget, and a few words of a spec may ask for megabytes.
  constexpr size_t kMostTableBytes = 64 << 20;
  std::vector<CheckedNode> nodes;
  size_t table_bytes = 0;
  for (const GraphNode& node : graph.nodes) {
    try {
      nodes.push_back(check_node(node, nodes));
      if ((table_bytes += nodes.back().table_bytes) > kMostTableBytes) {
        fail(code::kInvalidSpec, "with it, the pipeline's constants and tables take over ", kMostTableBytes >> 20,
             " MiB; use fewer or smaller ones, or feed them as inputs");
      }
    } catch (const Error& cause) {
      Error error(code::kInvalidSpec, text("node `", node.id, "` (", node.op, "): ", cause.what()));
      error.node = node.id;
      error.argument = cause.argument;
      throw error;
    }
  }
  for (const GraphOutput& output : graph.outputs) check_reference(output.from, nodes);
  return nodes;
}

}  // namespace headrace
