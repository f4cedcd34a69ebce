#include "ops/schema.h"

namespace headrace {
namespace {

const Registration kRegistration({
    .name = "copy",
    .doc = "Gives its input. No operator changes a tensor, so bytes move only if the node names another `device`.",
    .create = create<ViewOperator>,
});

}  // namespace
}  // namespace headrace
