#pragma once

#include "ops/operator.h"

namespace headrace {

// An operator also derives from this if its result is a file, whose length is known only once it is written.
//
// It runs on the CPU, straight into the call's outputs. It plans the most that the file can take, and then shortens its
// output, and the gaps close when the call concludes. So no other node can read it, and it cannot go to GPU memory.
class Encoder {
 protected:
  ~Encoder() = default;

  // The bytes that were planned stay the sample's, in case the step runs again.
  static void shorten(const Operands& work, size_t bytes) {
    auto& output = const_cast<Tensor&>(work.output());
    output.shape = {static_cast<int64_t>(bytes)};
    output.held = Box::whole(output.shape);
  }
};

inline bool is_encoder(const Operator* op) { return dynamic_cast<const Encoder*>(op) != nullptr; }

}  // namespace headrace
