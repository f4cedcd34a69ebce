#pragma once

#include "core/convert.h"
#include "core/tensor.h"

namespace headrace {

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

}  // namespace headrace
