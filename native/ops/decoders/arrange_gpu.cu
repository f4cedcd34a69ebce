#include "gpu/for_each.cuh"
#include "ops/decoders/arrange.h"

namespace headrace {

void arrange_on_gpu(const std::vector<Arrange>& tasks, GpuContext& gpu) {
  for_each_index(gpu, tasks, "arranging pixels");
}

}  // namespace headrace
