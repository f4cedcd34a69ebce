#include "binding/exports.h"

namespace headrace::binding {
namespace {

Napi::Value default_to_js(Napi::Env env, const ArgSpec& arg) {
  if (arg.list) return to_js(env, *arg.fallback);
  const double number = arg.fallback->front();
  for (const EnumWord& word : arg.words) {
    if (word.value == number) return to_js(env, word.name);
  }
  return arg.type == ArgType::kBool ? to_js(env, number != 0) : to_js(env, number);
}

Napi::Value argument_to_js(Napi::Env env, const ArgSpec& arg) {
  constexpr const char* kTypes[] = {"bool", "int", "float", "string", "enum"};
  constexpr const char* kSupport[] = {"supported", "ignored", "refused"};
  Record record(env);
  record.set("name", arg.name)
      .set("doc", arg.doc)
      .set("type", kTypes[static_cast<int>(arg.type)])
      .set("list", arg.list);
  record.set("required", arg.required).set("perSample", arg.per_sample);
  record.set("support", kSupport[static_cast<int>(arg.support)])
      .set("minimum", arg.minimum)
      .set("maximum", arg.maximum);
  if (arg.fallback) record.set("default", default_to_js(env, arg));
  if (arg.type == ArgType::kEnum) {
    record.set("values", map_to_js(env, arg.words, [&](const EnumWord& word) {
                 return Record(env).set("name", word.name).set("aliases", word.aliases).done();
               }));
  }
  return record.done();
}

Napi::Value schema_to_js(Napi::Env env, const Schema& schema) {
  std::vector<ArgSpec> args;
  for (const ArgSpec* arg : schema.args) args.push_back(*arg);
  for (std::string_view name : schema.ignored)
    args.push_back({name, "Accepted, and has no effect.", Support::kIgnored});
  for (std::string_view name : schema.refused) args.push_back({name, "Not implemented.", Support::kRefused});
  return Record(env)
      .set("name", schema.name)
      .set("doc", schema.doc)
      .set("minInputs", schema.min_inputs)
      .set("maxInputs", schema.max_inputs)
      .set("outputs", schema.outputs)
      .set("devices", std::array{"cpu", "gpu"})
      .set("args", map_to_js(env, args, [&](const ArgSpec& arg) { return argument_to_js(env, arg); }))
      .done();
}

Napi::Value operators(const Napi::CallbackInfo& info) {
  return map_to_js(info.Env(), all_schemas(), [&](const Schema* schema) { return schema_to_js(info.Env(), *schema); });
}

}  // namespace

void export_operators(Napi::Object exports) { export_function<operators>(exports, "operators"); }

}  // namespace headrace::binding
