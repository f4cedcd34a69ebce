#pragma once

#include <atomic>

namespace headrace {

// For tests: while set, it is asked before each pool allocation whether that one is to fail.
inline std::atomic<bool (*)()> fails_pool_allocation{nullptr};

}  // namespace headrace
