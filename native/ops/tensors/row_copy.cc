#include "ops/tensors/row_copy.h"

namespace headrace::tensors {

void copy_rows(const std::vector<RowCopy>& tasks, Device& device) { device.run(tasks, Spans::kOnCpu * 8); }

}  // namespace headrace::tensors
