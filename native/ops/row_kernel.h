#pragma once

#include "core/convert.h"
#include "ops/task_operator.h"

// Hints for the loop that follows: that it is short and fixed, or that its turns do not depend on each other.
#if defined(__CUDACC__) || defined(__clang__)
#define HR_UNROLLED
#define HR_INDEPENDENT
#else
#define HR_UNROLLED _Pragma("GCC unroll 8")
#define HR_INDEPENDENT _Pragma("GCC ivdep")
#endif

#ifdef __CUDACC__
#define HR_HD_OUT_OF_LINE inline __host__ __device__ __noinline__
#else
#define HR_HD_OUT_OF_LINE inline __attribute__((noinline))
#endif

// A row kernel is a task whose loops the CPU can vectorize. It has `rows` and `width`, and
// `template <int kMost> HR_HD void run(int64_t row, int64_t first, int count) const` computes up to kMost neighbours
// in a row: one on a GPU, and hundreds on the CPU.
namespace headrace {

// What a .cu file instantiates `launch_tasks` for.
template <class Kernel>
struct RowTask {
  Kernel kernel;

  HR_HD int64_t count() const { return kernel.rows * kernel.width; }
  // The CPU takes `run_row_range` instead, and is spared compiling this.
  HR_HD void operator()([[maybe_unused]] int64_t index) const {
#ifdef __CUDA_ARCH__
    const int64_t row = index / kernel.width;
    kernel.template run<1>(row, index - row * kernel.width, 1);
#endif
  }
};

template <class Kernel>
HR_VECTOR_CLONES __attribute__((flatten)) void run_row_range(const Kernel kernel, int64_t first, int64_t last) {
  constexpr int kLongestRun = 256;
  for (int64_t row = first / kernel.width, column = first % kernel.width; first < last;) {
    const auto count = static_cast<int>(std::min<int64_t>({kLongestRun, kernel.width - column, last - first}));
    kernel.template run<kLongestRun>(row, column, count);
    first += count;
    column += count;
    if (column == kernel.width) column = 0, ++row;
  }
}

// As `Device::run`.
template <class Kernel>
void run_rows(const std::vector<Kernel>& kernels, Device& device, int64_t cost) {
  if constexpr (kHasCuda) {
    if (device.is_gpu()) {
      std::vector<RowTask<Kernel>> tasks;
      for (const Kernel& kernel : kernels) tasks.push_back({kernel});
      return device.run(tasks, cost);
    }
  }
  for (const Kernel& kernel : kernels) {
    device.cpu().for_ranges(kernel.rows * kernel.width, cost,
                            [&](int64_t first, int64_t last) { run_row_range(kernel, first, last); });
  }
}

// An array of any element type, read and written as floats a run at a time.
struct FloatView {
  void* data;
  DType dtype;

  static FloatView of(const Tensor& tensor) { return {tensor.data, tensor.dtype}; }

  // Calls visitor(index within the run, value).
  template <class Visitor>
  HR_HD void read(int64_t first, int count, Visitor visitor) const {
    if (dtype == DType::kUInt8) {
      const uint8_t* from = static_cast<const uint8_t*>(data) + first;
      for (int index = 0; index < count; ++index) visitor(index, static_cast<float>(from[index]));
    } else if (dtype == DType::kFloat32) {
      const float* from = static_cast<const float*>(data) + first;
      for (int index = 0; index < count; ++index) visitor(index, from[index]);
    } else {
      for (int index = 0; index < count; ++index) visitor(index, at(*this, first + index));
    }
  }

  HR_HD void load(int64_t first, int count, float* values) const {
    read(first, count, [=](int index, float value) { values[index] = value; });
  }

  // Rounds as `convert` does.
  HR_HD void store(int64_t first, int count, const float* values) const {
    if (dtype == DType::kUInt8) {
      uint8_t* to = static_cast<uint8_t*>(data) + first;
      for (int index = 0; index < count; ++index) {
        const float positive = values[index] > 0 ? values[index] : 0;
        to[index] = static_cast<uint8_t>(static_cast<int32_t>((positive < 255 ? positive : 255) + 0x1.fffffep-2f));
      }
    } else if (dtype == DType::kFloat32) {
      float* to = static_cast<float*>(data) + first;
      for (int index = 0; index < count; ++index) to[index] = values[index];
    } else {
      for (int index = 0; index < count; ++index) set(*this, first + index, values[index]);
    }
  }

  static HR_HD_OUT_OF_LINE float at(FloatView view, int64_t index) {
    return load_as<float>(view.data, view.dtype, index);
  }
  static HR_HD_OUT_OF_LINE void set(FloatView view, int64_t index, float value) {
    store_as(view.data, view.dtype, index, value);
  }
};

// Where the rows of a box start, in an array that holds a larger box.
struct BoxRows {
  // A row spans `axis` and all later axes, in which both boxes must be whole.
  BoxRows(const Box& box, const Box& held, int axis) {
    const Shape all = held.extent.strides();
    for (int each = 0; each < all.rank(); ++each) {
      origin += (box.origin[each] - held.origin[each]) * all[each];
      if (each < axis) extents.push_back(box.extent[each]), strides.push_back(all[each]);
    }
  }

  // The axis that makes rows as long as they can be.
  static int axis_for(const Box& box, const Shape& shape) {
    int axis = std::max(0, shape.rank() - 1);
    while (axis > 0 && box.extent[axis] == shape[axis]) --axis;
    return axis;
  }

  HR_HD int64_t operator[](int64_t row) const {
    int64_t offset = origin;
    for (int axis = extents.rank() - 1; axis > 0; --axis) {
      const int64_t outer = row / extents[axis];
      offset += (row - outer * extents[axis]) * strides[axis];
      row = outer;
    }
    return offset + row * strides[0];
  }

  int64_t origin = 0;
  Shape extents;
  Shape strides;
};

// Mirrors an index into [0, extent), without repeating the ends.
HR_HD int64_t mirrored_index(int64_t index, int64_t extent) {
  if (extent == 1) return 0;
  const int64_t period = 2 * extent - 2;
  if (index < 0) index = -index;
  if (index > period) index %= period;
  return index < extent ? index : period - index;
}

// The number that stands for full intensity.
inline double full_scale(DType dtype) {
  return visit_dtype(dtype, []<class T>(T) {
    if constexpr (std::is_integral_v<T>) return static_cast<double>(std::numeric_limits<T>::max());
    return 1.0;
  });
}

// The natural logarithm of a positive number. Unlike `logf`, it vectorizes and is the same on both devices.
HR_HD float portable_log(float value) {
  const bool tiny = value < 0x1p-100f;
  const int32_t bits = same_bits<int32_t>(tiny ? value * 0x1p64f : value);
  // Leaves a mantissa between the square roots of 1/2 and 2.
  const int32_t exponent = (bits - 0x3f3504f3) >> 23;
  const float mantissa = same_bits<float>(bits - exponent * (1 << 23));
  const float ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
  const float series = 2 + square * (2.f / 3 + square * (2.f / 5 + square * (2.f / 7 + square * (2.f / 9))));
  const float result = static_cast<float>(exponent - (tiny ? 64 : 0)) * 0.69314718f + ratio * series;
  return value <= 0x1.fffffep127f ? result : value;
}

}  // namespace headrace
