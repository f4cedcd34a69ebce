#pragma once

#include "core/error.h"
#include "exec/request.h"

namespace headrace {

// Decides which GPU a caller's work goes to. Not safe on several threads at once.
class CardChoice {
 public:
  // `named` is the pipeline's `gpu:N`, or -1. Callers that nothing ties to a card are dealt out in turn, and stay.
  int choose(int named, Caller& caller, int cards) {
    if (named < 0) {
      if (caller.gpu < 0) caller.gpu = static_cast<int>(next_++ % static_cast<size_t>(cards));
      return caller.gpu;
    }
    if (caller.gpu_is_fixed && caller.gpu != named) {
      fail(code::kNoGpu, "the pipeline is on `gpu:", named,
           "`, but this stream's `device` or slots are on `gpu:", caller.gpu,
           "`; open a stream on that card, or set the pipeline's `device` to `gpu`");
    }
    return named;
  }

  // Chooses for good.
  int fix(int named, Caller& caller, int cards) {
    caller.gpu = choose(named, caller, cards);
    caller.gpu_is_fixed = true;
    return caller.gpu;
  }

 private:
  size_t next_ = 0;
};

}  // namespace headrace
