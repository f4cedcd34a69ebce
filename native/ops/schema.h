#pragma once

#include <functional>

#include "ops/operator.h"

namespace headrace {

// An operator's one declaration.
struct Schema {
  std::string name;
  // Says what it does, and where it rounds.
  std::string doc;
  int min_inputs = 1;
  int max_inputs = 1;
  int outputs = 1;
  std::vector<const ArgSpec*> args = {};
  // DALI's arguments that only tune its speed. Those that all its operators have need no mention.
  std::vector<std::string_view> ignored = {};
  // DALI's arguments that would change results and are not implemented.
  std::vector<std::string_view> refused = {};

  // It can fill any box of its output, so a later crop makes it do less. Otherwise outputs are held whole.
  bool computes_regions = false;
  // `plan` reads the inputs' bytes, as a decoder reads a header. They stay on the host, on either device.
  bool reads_input_to_plan = false;
  // `plan` gets `batch_extents`.
  bool looks_across_batch = false;
  // Inputs from this one on are read like arguments: on the host, with data in `plan`.
  int first_argument_input = std::numeric_limits<int>::max();

  // Throw from here, by `fail_argument`, for a fault that the fixed arguments already show.
  std::function<std::unique_ptr<Operator>(const Args&)> create;
};

// For `Schema::create`. An operator that reads no fixed argument needs no constructor.
template <class Op>
std::unique_ptr<Operator> create([[maybe_unused]] const Args& args) {
  if constexpr (std::is_constructible_v<Op, const Args&>) {
    return std::make_unique<Op>(args);
  } else {
    return std::make_unique<Op>();
  }
}

// Defining one of these at file scope is all that adds an operator.
struct Registration {
  explicit Registration(Schema schema);
};

// By name.
std::vector<const Schema*> all_schemas();
const Schema* find_schema(std::string_view name);

// List this among a random operator's arguments; the engine folds it into `Planning::random`.
inline const Arg<int64_t> kSeed("seed",
                                "Takes the place of the pipeline's seed and the node's id, unless it is negative.");

}  // namespace headrace
