#pragma once

#include "ops/geometry/affine.h"
#include "ops/task_operator.h"

namespace headrace {

// One, or one for each frame.
using Maps = std::vector<Affine>;

// An operator that takes each point of its input through an affine map. It only has to plan them.
class PointMapping : public TaskOperator<Maps> {
 public:
  using TaskOperator::TaskOperator;

 private:
  void run(std::span<const Work<Maps>> batch, Device& device) const final;
};

}  // namespace headrace
