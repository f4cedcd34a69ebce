#include "binding/background.h"
#include "binding/exports.h"
#include "ops/external_source/external_source.h"

namespace headrace::binding {
namespace {

std::vector<double> numbers_of(Napi::Value array) {
  if (array.IsTypedArray()) {
    const auto given = array.As<Napi::Float64Array>();
    return {given.Data(), given.Data() + given.ElementLength()};
  }
  std::vector<double> numbers;
  each_item(array, [&](Napi::Value item) { numbers.push_back(number_of(item)); });
  return numbers;
}

ValueRef ref_of(Napi::Value value) {
  const auto ref = value.As<Napi::Object>();
  return {static_cast<int>(int_of(ref["node"])), static_cast<int>(int_of(ref["output"]))};
}

NodeInput input_of(Napi::Value value) {
  const auto input = value.As<Napi::Object>();
  return input.Has("node") ? NodeInput(ref_of(value)) : NodeInput(constant_of(value));
}

NodeArgument argument_of(Napi::Value value) {
  if (value.IsString()) return string_of(value);
  if (value.IsArray()) return numbers_of(value);
  return value.As<Napi::Object>().Has("node") ? NodeArgument(ref_of(value)) : NodeArgument(constant_of(value));
}

GraphNode node_of(const Napi::Object given) {
  GraphNode node{.id = string_of(given["id"]), .op = string_of(given["op"]), .device = string_of(given["device"])};
  each_item(given["inputs"], [&](Napi::Value input) { node.inputs.push_back(input_of(input)); });
  node.args = arguments_of(given["args"]);
  if (given.Get("fromReader").ToBoolean()) node.reader = std::exchange(node.op, ExternalSource::kName);
  return node;
}

Graph graph_of(const Napi::Object given) {
  Graph graph;
  graph.name = string_of(given["name"]);
  graph.batch_size = static_cast<int>(int_of(given["batchSize"]));
  graph.device = string_of(given["device"]);
  graph.seed = seed_of(given["seed"]);
  graph.skip_bad_samples = string_of(given["onError"]) == "skip";
  graph.threads = static_cast<int>(int_of(given["threads"]));
  each_item(given["nodes"], [&](Napi::Value node) { graph.nodes.push_back(node_of(node.As<Napi::Object>())); });
  each_item(given["outputs"], [&](Napi::Value value) {
    const auto output = value.As<Napi::Object>();
    graph.outputs.push_back({string_of(output["name"]), ref_of(output["from"]), output["ragged"].ToBoolean(),
                             output["concat"].ToBoolean()});
  });
  return graph;
}

Napi::Value create_pipeline(const Napi::CallbackInfo& info) {
  const Graph graph = graph_of(info[0].As<Napi::Object>());
  return to_js(info.Env(), process().pipelines.add(process().engine.create_pipeline(graph)));
}

Napi::Value plan_of(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto pipeline = process().pipeline(int_of(info[0]));
  const Plan& plan = pipeline->plan;
  const auto step_to_js = [&](const Step& step) {
    const char* device = step.place == Place::kGpu ? "gpu" : "cpu";
    std::vector<std::string> nodes;
    for (const FusedNode& member : step.fused) nodes.push_back(member.node);
    if (nodes.empty()) nodes.push_back(step.node);
    return Record(env).set("nodes", nodes).set("op", step.op_name).set("device", device).done();
  };
  const auto input_to_js = [&](const PlanInput& input) {
    Record record(env);
    if (!input.layout.empty()) record.set("layout", input.layout);
    return record.set("name", input.name).set("dtype", input.dtype).set("ndim", input.ndim).done();
  };
  const auto output_to_js = [&](const PlanOutput& output) {
    Record record(env);
    if (output.counts) record.set("concat", true);
    return record.set("name", output.name)
        .set("ragged", output.ragged)
        .set("dtype", plan.values[output.value].dtype)
        .done();
  };
  return Record(env)
      .set("device", !plan.uses_gpu ? "cpu"
                     : plan.gpu < 0 ? "gpu"
                                    : text("gpu:", plan.gpu))
      .set("steps", map_to_js(env, plan.steps, step_to_js))
      .set("inputs",
           map_to_js(env, std::span(plan.inputs).first(plan.has_readers ? 0 : plan.inputs.size()), input_to_js))
      .set("outputs", map_to_js(env, plan.outputs, output_to_js))
      .done();
}

Napi::Value stats_of(const Napi::CallbackInfo& info) {
  const PipelineStats stats = process().pipeline(int_of(info[0]))->stats();
  return Record(info.Env())
      .set("calls", stats.calls)
      .set("samples", stats.samples)
      .set("failedSamples", stats.failed_samples)
      .set("launches", stats.launches)
      .set("queuedCalls", stats.queued_calls)
      .set("queuedBytes", stats.queued_bytes)
      .set("busySeconds", stats.busy_seconds)
      .set("idleSeconds", stats.idle_seconds)
      .set("waitSeconds", stats.wait_seconds)
      .set("planSeconds", stats.plan_seconds)
      .set("stepSeconds", stats.step_seconds)
      .done();
}

Napi::Value build_pipeline(const Napi::CallbackInfo& info) {
  const auto build = [handle = int_of(info[0])] {
    process().engine.build(*process().pipeline(handle));
    return true;
  };
  return in_background(info.Env(), build, to_undefined);
}

Napi::Value close_pipeline(const Napi::CallbackInfo& info) {
  const auto pipeline = process().pipelines.remove(int_of(info[0]));
  if (pipeline && info[1].ToBoolean()) pipeline->cancelled = true;
  return info.Env().Undefined();
}

}  // namespace

Constant constant_of(Napi::Value value) {
  const auto given = value.As<Napi::Object>();
  Constant constant{dtype_of(given["dtype"]), shape_of(given["shape"]), numbers_of(given["values"])};
  if (given.Has("parameter")) constant.parameter = string_of(given["parameter"]);
  return constant;
}

std::map<std::string, NodeArgument> arguments_of(Napi::Value given) {
  std::map<std::string, NodeArgument> args;
  const auto object = given.As<Napi::Object>();
  each_item(object.GetPropertyNames(),
            [&](Napi::Value name) { args[string_of(name)] = argument_of(object.Get(name)); });
  return args;
}

void export_pipelines(Napi::Object exports) {
  export_function<create_pipeline>(exports, "createPipeline");
  export_function<plan_of>(exports, "planOf");
  export_function<stats_of>(exports, "statsOf");
  export_function<build_pipeline>(exports, "buildPipeline");
  export_function<close_pipeline>(exports, "closePipeline");
}

}  // namespace headrace::binding
