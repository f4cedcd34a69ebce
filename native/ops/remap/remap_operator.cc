#include "ops/remap/remap_operator.h"

#include <cmath>

#include "ops/remap/kernels.h"

namespace headrace {

Remap RemapOperator::plan(const Planning& sample) const {
  Remap remap = describe(sample);
  sample.set_output(remap.output);
  return remap;
}

Box RemapOperator::needs(const Work<Remap>& work, int input) const {
  if (input > 0) return Box::whole(work.input(input).shape);
  return source_region(work.plan, work.input().shape, work.output().held);
}

void RemapOperator::run_cpu(const Work<Remap>& work, CpuContext& cpu) const {
  remap_on_cpu({work.plan, work.input(), work.output()}, cpu);
}

void RemapOperator::run_gpu(std::span<const Work<Remap>> batch, GpuContext& gpu) const {
  std::vector<RemapJob> jobs;
  jobs.reserve(batch.size());
  for (const Work<Remap>& work : batch) jobs.push_back({work.plan, work.input(), work.output()});
  if constexpr (kHasCuda) remap_on_gpu(jobs, gpu);
}

double fill_for(DType dtype, double given) {
  return is_floating(dtype) || dtype == DType::kBool ? given : std::trunc(given);
}

}  // namespace headrace
