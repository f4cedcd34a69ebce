#pragma once

#include "ops/remap/remap.h"
#include "ops/resize/geometry.h"
#include "ops/schema.h"

namespace headrace {

struct ResizePlan {
  size_t heap_bytes() const { return parts.capacity() * sizeof(Resampling); }

  // One, or with `stacked` one for each position of the output's first axis.
  std::vector<Resampling> parts;
  bool stacked = false;
  // Where the output reaches outside the resized image: that image's type, and how it becomes the output.
  TensorType resized = {};
  std::optional<Remap> placing = {};
  // Of stacked tiles: their rows and columns.
  std::array<int64_t, 2> grid = {};
};

// An operator whose first output is its first input, resampled.
class ResamplingOperator : public OperatorOf<ResizePlan> {
 public:
  // Adds `dtype`, `compat` and what else all such operators share.
  static Schema complete(Schema schema);

  void widen(const TensorType& output, Box& held) const override;

 protected:
  explicit ResamplingOperator(const Args& args);

  // The output's element type, with no shape yet.
  TensorType output_for(const Planning& sample) const { return {dtype_for(sample), {}, {}}; }

  // Whether parts may read this input.
  virtual bool resamples(int input) const { return input == 0; }

  void run_cpu(const Work<ResizePlan>& work, CpuContext& cpu) const override;
  void run_gpu(std::span<const Work<ResizePlan>> batch, GpuContext& gpu) const override;

 private:
  Box needs(const Work<ResizePlan>& work, int input) const final;
  std::optional<Slices> slices(const Work<ResizePlan>& work) const final;
};

// For an operator whose output has a plain height and width.
inline const Arg<Ints> kOutputSize("size", "The output's `[height, width]`, or one number for both.",
                                   {.required = true, .per_sample = true, .minimum = 1, .maximum = kLargestResized});

// `[height, width]`, from an argument that gives both or one for both.
std::array<int64_t, 2> height_and_width(const Args& args, const Arg<Ints>& arg);

}  // namespace headrace
