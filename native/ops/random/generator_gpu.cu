#include "gpu/for_each.cuh"
#include "ops/random/generator.h"

namespace headrace {

void draw_on_gpu(const std::vector<DrawTask>& tasks, GpuContext& gpu) {
  for_each_index(gpu, tasks, "drawing random numbers");
}

}  // namespace headrace
