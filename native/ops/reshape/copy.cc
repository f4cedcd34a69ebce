#include "ops/schema.h"

namespace headrace {
namespace {

const Registration kRegistration({
    .name = "copy",
    .doc = "Returns its input. Tensors are immutable, so bytes are copied only if the node names another `device`.",
    .create = create<ViewOperator>,
});

}  // namespace
}  // namespace headrace
