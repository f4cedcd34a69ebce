#pragma once

#include "exec/plan.h"
#include "ops/routing/routing.h"
#include "ops/summary.h"

// Which steps run while a call is planned, and when.
namespace headrace {

// Such an input is on the host.
inline bool reads_to_plan(const Schema& schema, const Operator* op, size_t input) {
  if (input == 0 && is_select(op)) return true;
  return schema.reads_input_to_plan || static_cast<int>(input) >= schema.first_argument_input;
}

inline bool summarizes(const Operator* op, Summary::Reads part) {
  const auto* summary = dynamic_cast<const Summary*>(op);
  return summary && summary->reads() == part;
}

inline bool reads_only_shape(const Operator* op) { return summarizes(op, Summary::Reads::kShape); }

// Marks the steps whose data some step's plan depends on, and moves them to the front.
void find_early_steps(Plan& plan);

// Once the steps are final: sets the plan's `turns`, what its branches need, and which values are whole and when freed.
void order_planning(Plan& plan);

}  // namespace headrace
