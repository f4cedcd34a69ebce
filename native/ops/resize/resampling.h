#pragma once

#include "core/resampling/filter.h"
#include "ops/element_copy.h"
#include "ops/operator.h"

namespace headrace {

// How one sample is resampled. Up to two axes (frames, channels) come before the spatial ones, and
// at most one (channels) after.
struct Resampling {
  int first_spatial_axis = 0;
  // 2 or 3.
  int spatial_rank = 2;
  // Depth, height, width. An image has one slice of depth.
  AxisFilter axes[3] = {};
  DType source_dtype = DType::kUInt8;
  // Which of the operator's inputs it reads.
  int input = 0;

  // Where depth (0), height (1) or width (2) lies in the tensor.
  int tensor_axis(int axis) const { return first_spatial_axis + axis + spatial_rank - 3; }
};

// The part of the input that `held` of the output reads.
Box source_box(const Resampling& resampling, const Box& held);
std::optional<Slices> source_rows(const Resampling& resampling, const Box& held);

// Where each plane of a sample starts, in elements.
struct PlaneOffsets {
  int64_t extent[2] = {1, 1};
  int64_t stride[2] = {};

  HR_HD int64_t count() const { return extent[0] * extent[1]; }

  // The index type keeps the division cheap.
  template <class Index>
  HR_HD int64_t of(Index plane) const {
    const Index outer = plane / static_cast<Index>(extent[1]);
    return static_cast<int64_t>(outer) * stride[0] + static_cast<int64_t>(plane - outer * extent[1]) * stride[1];
  }
};

// One sample as the kernels see it: planes of interleaved pixels, with the output dense.
struct ResampleTask {
  ResampleTask(const Resampling& resampling, const Tensor& input, const Tensor& output);

  // Points at the first input pixel that is read; strides are in elements.
  const std::byte* source;
  std::byte* target;
  DType source_dtype;
  DType target_dtype;
  bool fixed_point;
  int32_t channels;

  PlaneOffsets planes;
  // Depth, height, width.
  AxisFilter axes[3];
  int64_t stride[3] = {};
  // The output positions to compute, and the input positions that they read.
  int32_t begin[3] = {};
  int32_t count[3] = {1, 1, 1};
  int32_t source_begin[3] = {};
  int32_t source_count[3] = {1, 1, 1};

  // Every output pixel is one of the input's, so there is no arithmetic to do, in any library's way.
  bool picks() const {
    return std::ranges::all_of(axes, [](const AxisFilter& axis) {
      return axis.filter == Filter::kNearest || axis.filter == Filter::kOpenCvNearest;
    });
  }
  // Each output row is a run of the input's bytes.
  bool copies() const {
    return picks() && source_dtype == target_dtype && axes[2].step == 1 && axes[2].direction == 1 &&
           first(2, count[2] - 1) - first(2, 0) == count[2] - 1;
  }
  bool like_pillow() const { return axes[1].like_pillow && !picks(); }

  // Copies a pixel bit for bit, or converts it as `cast` does. Both places count elements.
  HR_HD void pick(int64_t from, int64_t to) const {
    const int size = size_of(source_dtype);
    if (source_dtype != target_dtype) {
      return convert_elements(source + from * size, source_dtype, target + to * size_of(target_dtype), target_dtype,
                              channels);
    }
    visit_size(size, [&](auto zero) {
      using Bits = decltype(zero);
      for (int32_t channel = 0; channel < channels; ++channel)
        reinterpret_cast<Bits*>(target)[to + channel] = reinterpret_cast<const Bits*>(source)[from + channel];
    });
  }

  HR_HD int64_t rows() const { return planes.count() * count[0] * count[1]; }
  HR_HD int64_t source_row_length() const { return int64_t{source_count[2]} * channels; }
  HR_HD int64_t target_row_length() const { return int64_t{count[2]} * channels; }

  struct Row {
    int64_t plane_offset;
    int32_t z;
    int32_t y;
  };

  // Which of the output's rows is number `row`. Its index type keeps the divisions cheap.
  template <class Index>
  HR_HD Row locate(Index row) const {
    const Index slice = row / static_cast<Index>(count[1]), plane = slice / static_cast<Index>(count[0]);
    return {planes.of(plane), static_cast<int32_t>(slice - plane * count[0]),
            static_cast<int32_t>(row - slice * count[1])};
  }

  // Relative to `source`, for the output's position `index` counted from `begin`.
  HR_HD int32_t first(int axis, int32_t index) const {
    return axes[axis].first(begin[axis] + index) - source_begin[axis];
  }
};

// Beyond these a task leaves fixed point: its weights would be too coarse, and a pixel's window too large to stage.
inline constexpr int kMostFixedTaps = 256;
inline constexpr int kMostFixedChannels = 8;

void resample_on_cpu(const ResampleTask& task, CpuContext& cpu);
void resample_on_gpu(const std::vector<ResampleTask>& tasks, GpuContext& gpu);

}  // namespace headrace
