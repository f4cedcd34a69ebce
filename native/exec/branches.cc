#include "exec/branches.h"

#include "ops/routing/routing.h"

namespace headrace {

void Branches::reset(const Plan& plan) {
  readers_ = plan.readers;
  chosen_.assign(readers_.size(), -1);
  errors_.clear();
}

std::vector<int> Branches::sources_of(const Plan& plan, size_t step) const {
  const std::vector<int>& all = plan.steps[step].sources;
  if (chosen_[step] < 0) return all;
  return chosen_[step] == 0 ? std::vector{all[0]} : std::vector{all[0], all[chosen_[step]]};
}

void Branches::release(const Plan& plan, std::vector<int> steps) {
  while (!steps.empty()) {
    const int step = steps.back();
    steps.pop_back();
    if (step < 0 || readers_[step] <= 0 || --readers_[step] > 0) continue;
    const std::vector<int>& sources = plan.steps[step].sources;
    if (chosen_[step] < 0) {
      steps.insert(steps.end(), sources.begin(), sources.end());
    } else {
      std::ranges::copy(sources_of(plan, step), std::back_inserter(steps));
    }
  }
}

void Branches::decide(const Plan& plan, size_t select, const std::vector<Tensor>& values) {
  if (!takes(select)) return;
  const Step& step = plan.steps[select];
  std::vector<int> others = step.sources;
  const bool has_selector = others[0] < 0 || takes(others[0]);
  const auto named = has_selector ? Select::input_named(values[step.inputs[0]], std::ssize(step.inputs)) : std::nullopt;
  chosen_[select] = named.value_or(0);
  others[0] = others[chosen_[select]] = -1;
  release(plan, std::move(others));
}

void Branches::hold(const Plan& plan, size_t step, Error error) {
  readers_[step] = -1 - static_cast<int>(errors_.size());
  errors_.push_back(std::move(error));
  release(plan, sources_of(plan, step));
}

const Error* Branches::held_for(const Plan& plan, size_t step) const {
  if (errors_.empty()) return nullptr;
  for (int source : sources_of(plan, step)) {
    if (source >= 0 && readers_[source] < 0) return &errors_[-1 - readers_[source]];
  }
  return nullptr;
}

}  // namespace headrace
