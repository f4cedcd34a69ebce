#pragma once

#include "ops/remap/remap.h"
#include "ops/schema.h"

namespace headrace {

// An operator that only says where each element comes from. Its schema sets `computes_regions`.
class RemapOperator : public OperatorOf<Remap> {
 public:
  using OperatorOf::OperatorOf;

  // Checks the sample; throw to fail it.
  virtual Remap describe(const Planning& sample) const = 0;

  // Whether some sample's result could depend on `Planning::batch_extents`.
  virtual bool reads_batch_extents() const { return false; }
  // Whether some sample's elements could be normalized or converted, rather than only moved.
  virtual bool may_change_values() const { return false; }

 private:
  Remap plan(const Planning& sample) const final;
  Box needs(const Work<Remap>& work, int input) const final;
  void run_cpu(const Work<Remap>& work, CpuContext& cpu) const final;
  void run_gpu(std::span<const Work<Remap>> batch, GpuContext& gpu) const final;
};

// A fill argument as DALI reads it: an integer type drops its fraction.
double fill_for(DType dtype, double given);

}  // namespace headrace
