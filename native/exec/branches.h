#pragma once

#include "exec/plan.h"

namespace headrace {

// Which steps one sample takes, in a plan that has `select`. A step is left out once no reader is left for it. The
// error of a step in a branch is held until a step that every sample takes depends on it.
class Branches {
 public:
  void reset(const Plan& plan);

  bool takes(size_t step) const { return readers_.empty() || readers_[step] > 0; }

  // Leaves out the inputs that the selector of the step `select` does not name. That must have been computed.
  void decide(const Plan& plan, size_t select, const std::vector<Tensor>& values);

  // Leaves out a step that has failed, and keeps its error.
  void hold(const Plan& plan, size_t step, Error error);

  // The error of a step that `step` reads, if one has failed.
  const Error* held_for(const Plan& plan, size_t step) const;
  bool holds_any() const { return !errors_.empty(); }

 private:
  // Takes a reader from each of these steps, and goes on from those that have none left.
  void release(const Plan& plan, std::vector<int> steps);
  // The steps that `step` still reads.
  std::vector<int> sources_of(const Plan& plan, size_t step) const;

  // By step, the readers that are left; or -1 - i, where it has failed with `errors_[i]`. Empty without `select`.
  std::vector<int> readers_;
  // By step, the input that a `select` has chosen: -1 before it has, and 0 for none.
  std::vector<int> chosen_;
  std::vector<Error> errors_;
};

}  // namespace headrace
