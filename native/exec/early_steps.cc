#include "exec/early_steps.h"

namespace headrace {
namespace {

// The values whose data must be there when the step is planned.
std::vector<int> read_to_plan(const Step& step) {
  std::vector<int> values;
  for (size_t input = 0; step.schema && input < step.inputs.size(); ++input) {
    const Operator* op = step.op.get();
    if (reads_to_plan(*step.schema, op, input) || (input == 0 && reads_others_input(op)))
      values.push_back(step.inputs[input]);
  }
  for (const GivenArg& arg : step.args) {
    if (arg.value >= 0) values.push_back(arg.value);
  }
  return values;
}

// The values whose types or data it takes to plan the step.
std::vector<int> all_read_by(const Step& step) {
  std::vector<int> values = step.inputs;
  for (const GivenArg& arg : step.args) {
    if (arg.value >= 0) values.push_back(arg.value);
  }
  return values;
}

// The values whose data its kernels read.
std::vector<int> read_to_run(const Step& step) {
  return reads_only_shape(step.op.get()) ? std::vector<int>() : step.inputs;
}

// By value, the step that gives it, or -1 for an input or a constant.
std::vector<int> producers_in(const Plan& plan) {
  std::vector<int> producers(plan.values.size(), -1);
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    for (int value : plan.steps[index].outputs) producers[value] = index;
  }
  return producers;
}

using Sources = std::vector<std::vector<int>>;

// By step, the producers of the values that `read_by` names.
Sources sources_in(const Plan& plan, std::vector<int> (*read_by)(const Step&)) {
  const std::vector<int> producers = producers_in(plan);
  Sources sources;
  for (const Step& step : plan.steps) {
    for (int& value : sources.emplace_back(read_by(step))) value = producers[value];
  }
  return sources;
}

// Lists each step at most once, and after its sources, which come in their order.
class SourcesFirst {
 public:
  explicit SourcesFirst(Sources sources) : sources_(std::move(sources)), listed_(sources_.size()) {}

  void add(int step, std::vector<size_t>& order) {
    for (std::vector waiting = {step}; step >= 0 && !listed_[step];) {
      const std::vector<int>& sources = sources_[waiting.back()];
      const auto missing = std::ranges::find_if(sources, [&](int source) { return source >= 0 && !listed_[source]; });
      if (missing != sources.end()) {
        waiting.push_back(*missing);
      } else {
        listed_[order.emplace_back(waiting.back())] = true;
        waiting.pop_back();
      }
    }
  }

 private:
  const Sources sources_;
  std::vector<bool> listed_;
};

// Every sample takes the steps that nothing reads, and all that those read other than through a branch. It also takes
// the check of its inputs, and what other samples may read of it.
void find_branches(Plan& plan) {
  Sources certain = sources_in(plan, all_read_by);
  std::vector<int> readers(plan.steps.size()), roots;
  bool has_select = false;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    Step& step = plan.steps[index];
    step.sources = certain[index];
    step.in_branch = true;
    for (int source : step.sources) {
      if (source >= 0) ++readers[source];
    }
    if (reads_others_input(step.op.get())) roots.push_back(step.sources[0]);
    if (is_select(step.op.get())) has_select = true, certain[index].resize(1);
  }
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    const auto gives = [&](const PlanInput& input) {
      return std::ranges::count(plan.steps[index].inputs, input.value);
    };
    if (readers[index] == 0 || std::ranges::any_of(plan.inputs, gives)) roots.push_back(index);
  }
  std::vector<size_t> always;
  SourcesFirst reach(std::move(certain));
  for (int root : roots) reach.add(root, always);
  for (size_t index : always) plan.steps[index].in_branch = false, ++readers[index];
  if (has_select) plan.readers = std::move(readers);
}

// The turns, with no `runs_first` yet. A choice comes before its branches, so that those not taken are never planned.
std::vector<PlanningTurn> turns_in_order(const Plan& plan) {
  // A choice is sorted like one more step, which reads the selector and is the first source of its `select` steps.
  Sources sources = sources_in(plan, all_read_by);
  std::vector<PlanningTurn> turns;
  for (size_t index = 0; index < plan.steps.size(); ++index) turns.push_back({{}, index});
  std::map<int, int> choices;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    if (!is_select(step.op.get())) continue;
    const auto [choice, is_new] = choices.emplace(step.inputs[0], std::ssize(turns));
    if (is_new) turns.push_back({{}, index}), sources.push_back({step.sources[0]});
    turns[choice->second].decides.push_back(index);
    sources[index][0] = choice->second;
  }
  SourcesFirst planning(std::move(sources));
  std::vector<size_t> order;
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    if (!plan.steps[index].in_branch) planning.add(index, order);
  }
  std::vector<PlanningTurn> ordered;
  for (size_t index : order) ordered.push_back(std::move(turns[index]));
  return ordered;
}

// A value's memory goes back after the last step that reads it or a view of it. An early value that is read after its
// turn stays for as long as the call.
void find_frees(Plan& plan) {
  std::vector<size_t> order;
  for (const PlanningTurn& turn : plan.turns) order.insert(order.end(), turn.runs_first.begin(), turn.runs_first.end());
  for (size_t index = plan.early_steps; index < plan.steps.size(); ++index) order.push_back(index);

  // By value, its last use as a place in `order`.
  constexpr int kNever = std::numeric_limits<int>::max();
  std::vector<int> last_use;
  for (const Value& value : plan.values) last_use.push_back(value.needed_whole ? kNever : -1);
  for (auto place = static_cast<int>(order.size()); place-- > 0;) {
    const Step& step = plan.steps[order[place]];
    const int until = std::max(place, step.kind == StepKind::kView ? last_use[step.outputs[0]] : -1);
    for (int value : read_to_run(step)) last_use[value] = std::max(last_use[value], until);
    if (step.kind == StepKind::kView) continue;
    for (int value : step.outputs) {
      if (last_use[value] != kNever) plan.steps[order[std::max(place, last_use[value])]].frees.push_back(value);
    }
  }
}

}  // namespace

void find_early_steps(Plan& plan) {
  const std::vector<int> producers = producers_in(plan);
  SourcesFirst running(sources_in(plan, read_to_run));
  std::vector<size_t> early;
  for (const Step& step : plan.steps) {
    for (int value : read_to_plan(step)) running.add(producers[value], early);
  }
  for (size_t index : early) plan.steps[index].early = true;
  std::ranges::stable_partition(plan.steps, &Step::early);
  plan.early_steps = early.size();
}

void order_planning(Plan& plan) {
  find_branches(plan);
  plan.turns = turns_in_order(plan);

  const std::vector<int> producers = producers_in(plan);
  SourcesFirst running(sources_in(plan, read_to_run));
  // By step, the turn that runs it. Late steps run after all turns.
  std::vector<size_t> runs_in(plan.steps.size(), plan.turns.size());
  for (size_t number = 0; number < plan.turns.size(); ++number) {
    PlanningTurn& turn = plan.turns[number];
    for (int value : read_to_plan(plan.steps[turn.step])) {
      running.add(producers[value], turn.runs_first);
      plan.values[value].needed_whole = true;
    }
    for (size_t early : turn.runs_first) runs_in[early] = number;
  }
  for (size_t reader = 0; reader < plan.steps.size(); ++reader) {
    for (int value : read_to_run(plan.steps[reader])) {
      if (producers[value] >= 0 && runs_in[producers[value]] != runs_in[reader]) plan.values[value].needed_whole = true;
    }
  }
  find_frees(plan);
}

}  // namespace headrace
