#include "core/convert.h"
#include "core/resampling/fixed_rows.h"
#include "ops/resize/resampling.h"

namespace headrace {
namespace {

// Each computed position's window along one axis.
template <class Weight>
class AxisTable {
 public:
  AxisTable(const ResampleTask& task, int axis, const CpuContext& cpu)
      : taps(task.axes[axis].taps),
        stride_(padded_taps(taps)),
        firsts_(cpu.scratch(task.count[axis] * sizeof(int32_t))),
        weights_(cpu.scratch(task.count[axis] * stride_ * sizeof(Weight))) {
    Pace pace;
    for (int32_t index = 0; index < task.count[axis]; ++index) {
      pace.step(16 * taps);
      firsts()[index] = task.first(axis, index);
      weights(index)[stride_ - 1] = 0;
      task.axes[axis].weigh(task.begin[axis] + index, weights(index), 1);
    }
  }

  int32_t* firsts() const { return firsts_.as<int32_t>(); }
  Weight* weights(int32_t index) const { return weights_.as<Weight>() + index * stride_; }

  const int32_t taps;

 private:
  const int64_t stride_;
  const Buffer firsts_;
  const Buffer weights_;
};

int64_t row_cost(const ResampleTask& task) {
  return task.source_row_length() * task.axes[0].taps * task.axes[1].taps +
         task.target_row_length() * task.axes[2].taps;
}

void resample_fixed(const ResampleTask& task, CpuContext& cpu) {
  const AxisTable<int16_t> down(task, 1, cpu), across(task, 2, cpu);
  const int64_t length = task.source_row_length();
  cpu.for_ranges(task.rows(), row_cost(task), [&](int64_t first, int64_t last) {
    const Buffer scratch = cpu.scratch((length + kRowSlack) * sizeof(int16_t));
    int16_t* blended = scratch.as<int16_t>();
    for (int64_t index = first; index < last; ++index) {
      const ResampleTask::Row row = task.locate(index);
      const auto* source =
          reinterpret_cast<const uint8_t*>(task.source) + row.plane_offset + down.firsts()[row.y] * task.stride[1];
      blend_rows(source, task.stride[1], down.weights(row.y), down.taps, length, blended);
      blend_columns(blended, across.firsts(), across.weights(0), across.taps, task.channels, task.count[2],
                    reinterpret_cast<uint8_t*>(task.target) + index * task.target_row_length());
    }
  });
}

template <class T>
HR_VECTOR_CLONES void add_weighted(const T* source, float weight, int64_t length, float* sums) {
  for (int64_t index = 0; index < length; ++index) sums[index] += weight * convert<float>(source[index]);
}

template <class T>
void blend_float_columns(const float* row, const AxisTable<float>& across, int32_t pixels, int64_t channels,
                         T* target) {
  for (int32_t pixel = 0; pixel < pixels; ++pixel) {
    const float* window = row + across.firsts()[pixel] * channels;
    const float* weights = across.weights(pixel);
    for (int64_t channel = 0; channel < channels; ++channel) {
      float sum = 0;
      for (int32_t tap = 0; tap < across.taps; ++tap) {
        if (weights[tap] != 0) sum += weights[tap] * window[tap * channels + channel];
      }
      *target++ = convert<T>(sum);
    }
  }
}

// Zero weights are passed over, so that an infinite neighbour does not spread as NaN.
void resample_float(const ResampleTask& task, CpuContext& cpu) {
  const AxisTable<float> deep(task, 0, cpu), down(task, 1, cpu), across(task, 2, cpu);
  const int64_t length = task.source_row_length();
  cpu.for_ranges(task.rows(), 4 * row_cost(task), [&](int64_t first, int64_t last) {
    const Buffer scratch = cpu.scratch(length * sizeof(float));
    float* blended = scratch.as<float>();
    // One row of a strong reduction may read the whole image.
    Pace pace;
    for (int64_t index = first; index < last; ++index) {
      const ResampleTask::Row row = task.locate(index);
      std::fill_n(blended, length, 0.f);
      for (int32_t z = 0; z < deep.taps; ++z) {
        for (int32_t y = 0; y < down.taps; ++y) {
          const float weight = deep.weights(row.z)[z] * down.weights(row.y)[y];
          const int64_t offset = row.plane_offset + (deep.firsts()[row.z] + z) * task.stride[0] +
                                 (down.firsts()[row.y] + y) * task.stride[1];
          if (weight == 0) continue;
          pace.step(length);
          visit_dtype(task.source_dtype, [&](auto zero) {
            add_weighted(reinterpret_cast<const decltype(zero)*>(task.source) + offset, weight, length, blended);
          });
        }
      }
      visit_dtype(task.target_dtype, [&](auto zero) {
        auto* target = reinterpret_cast<decltype(zero)*>(task.target) + index * task.target_row_length();
        blend_float_columns(blended, across, task.count[2], task.channels, target);
      });
    }
  });
}

void pick_pixels(const ResampleTask& given, CpuContext& cpu) {
  const AxisTable<float> across(given, 2, cpu);
  cpu.for_ranges(given.rows(), 8 * given.target_row_length(), [&](int64_t first, int64_t last) {
    // A private copy cannot alias what it writes, so its fields stay in registers.
    const ResampleTask task = given;
    const int32_t* columns = across.firsts();
    for (int64_t index = first; index < last; ++index) {
      const ResampleTask::Row row = task.locate(index);
      const int64_t from =
          row.plane_offset + task.first(0, row.z) * task.stride[0] + task.first(1, row.y) * task.stride[1];
      for (int64_t pixel = 0; pixel < task.count[2]; ++pixel)
        task.pick(from + int64_t{columns[pixel]} * task.channels, (index * task.count[2] + pixel) * task.channels);
    }
  });
}

void copy_rows(const ResampleTask& task, CpuContext& cpu) {
  const int64_t size = size_of(task.source_dtype), bytes = task.target_row_length() * size;
  cpu.for_ranges(task.rows(), 2 * bytes, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      const ResampleTask::Row row = task.locate(index);
      const int64_t from =
          row.plane_offset + task.first(0, row.z) * task.stride[0] + task.first(1, row.y) * task.stride[1];
      std::copy_n(task.source + from * size, bytes, task.target + index * bytes);
    }
  });
}

}  // namespace

void resample_on_cpu(const ResampleTask& task, CpuContext& cpu) {
  if (task.copies()) return copy_rows(task, cpu);
  // Fixed point holds every uint8 value, so it picks exactly too.
  if (task.fixed_point) return resample_fixed(task, cpu);
  task.picks() ? pick_pixels(task, cpu) : resample_float(task, cpu);
}

}  // namespace headrace
