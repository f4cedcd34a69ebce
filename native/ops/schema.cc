#include "ops/schema.h"

#include <map>

namespace headrace {
namespace {

std::map<std::string, Schema, std::less<>>& registry() {
  static std::map<std::string, Schema, std::less<>> schemas;
  return schemas;
}

}  // namespace

Registration::Registration(Schema schema) {
  // DALI takes a seed on every operator, whether or not it draws anything.
  if (std::find(schema.args.begin(), schema.args.end(), &kSeed) == schema.args.end()) schema.ignored.push_back("seed");
  schema.ignored.insert(schema.ignored.end(), {"bytes_per_sample_hint", "preserve"});
  const std::string name = schema.name;
  registry().emplace(name, std::move(schema));
}

std::vector<const Schema*> all_schemas() {
  std::vector<const Schema*> all;
  for (const auto& [name, schema] : registry()) {
    // A colon marks a step that only the planner adds.
    if (name.find(':') == name.npos) all.push_back(&schema);
  }
  return all;
}

const Schema* find_schema(std::string_view name) {
  const auto found = registry().find(name);
  return found == registry().end() ? nullptr : &found->second;
}

}  // namespace headrace
