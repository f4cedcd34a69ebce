#pragma once

namespace headrace {

// Marks an operator whose every element depends only on the matching elements of its inputs, broadcast as in NumPy,
// and on no argument that varies. Fusion may then work it out once for each value that a byte can have.
class Pointwise {
 public:
  // Whether the GPU's kernel gives the same numbers as the CPU's, to the last bit.
  virtual bool rounds_alike_on_both_devices() const { return true; }

 protected:
  ~Pointwise() = default;
};

}  // namespace headrace
