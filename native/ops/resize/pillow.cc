#include "ops/resize/pillow.h"

#include "ops/resize/pillow_words.h"
#include "ops/task_operator.h"

namespace headrace {
namespace {

// Pillow 12.3 goes down first in a very tall image that shrinks.
bool goes_down_first(const ResampleTask& task) {
  const AxisFilter& down = task.axes[1];
  return !down.like_torch && down.input_extent > int64_t{100} * task.axes[2].input_extent && down.shortens;
}

// Whether the fast kernels take it. They count and add in 32 bits.
bool is_plain(const ResampleTask& task) {
  constexpr int32_t kMostTaps = 1 << 16;
  const int64_t lines = task.planes.count() * std::max(task.source_count[1], task.count[1]);
  return task.source_dtype == DType::kUInt8 && task.target_dtype == DType::kUInt8 && !goes_down_first(task) &&
         (task.channels == 1 || task.channels == 3) && std::max(task.axes[1].taps, task.axes[2].taps) <= kMostTaps &&
         lines * task.count[2] <= INT32_MAX;
}

// The windows of one axis, for PyTorch's float32 kernel.
struct FloatTable {
  FloatTable(const ResampleTask& task, int axis, Device& memory)
      : positions(task.count[axis]),
        taps(task.axes[axis].taps),
        firsts(memory.scratch<int32_t>(positions)),
        first_fused(memory.scratch<int32_t>(positions)),
        weights(memory.scratch<float>(positions * taps)) {
    Pace pace;
    for (int32_t index = 0; index < positions; ++index) {
      pace.step(16 * taps);
      firsts[index] = task.first(axis, index);
      first_fused[index] = FloatWindow(task.axes[axis], task.begin[axis] + index).first_fused;
      weigh_like_pillow(task.axes[axis], task.begin[axis] + index, task.axes[axis].taps,
                        [&](int32_t tap, double weight) { weights[index * taps + tap] = static_cast<float>(weight); });
    }
  }

  const int64_t positions, taps;
  int32_t* const firsts;
  int32_t* const first_fused;
  float* const weights;
};

HR_VECTOR_CLONES void blend_floats_across(const FloatTable& table, const float* row, float* target) {
  for (int64_t pixel = 0; pixel < table.positions; ++pixel) {
    const float* window = row + int64_t{table.firsts[pixel]} * 3;
    float sums[3] = {};
    for (int64_t tap = 0; tap < table.taps; ++tap, window += 3) {
      const float weight = table.weights[pixel * table.taps + tap];
      if (weight == 0) continue;
      const bool is_fused = tap >= table.first_fused[pixel];
      for (int at = 0; at < 3; ++at) sums[at] = add_product(sums[at], window[at], weight, is_fused);
    }
    std::copy_n(sums, 3, target + 3 * pixel);
  }
}

HR_VECTOR_CLONES void blend_floats_down(const FloatTable& table, int64_t index, const float* rows, int64_t length,
                                        float* __restrict sums) {
  std::fill_n(sums, length, 0.f);
  for (int64_t tap = 0; tap < table.taps; ++tap) {
    const float weight = table.weights[index * table.taps + tap], *row = rows + (table.firsts[index] + tap) * length;
    if (weight == 0) continue;
    const bool is_fused = tap >= table.first_fused[index];
    for (int64_t at = 0; at < length; ++at) sums[at] = add_product(sums[at], row[at], weight, is_fused);
  }
}

// What `PillowPass` gives for PyTorch's float32 images of three channels, a row at a time.
void resample_torch_floats(const ResampleTask& task, CpuContext& cpu) {
  Device memory(cpu);
  const FloatTable down(task, 1, memory), across(task, 2, memory);
  const int64_t length = task.target_row_length();
  float* between = memory.scratch<float>(task.source_count[1] * length);
  for (int64_t plane = 0; plane < task.planes.count(); ++plane) {
    const float* source = reinterpret_cast<const float*>(task.source) + task.planes.of(plane);
    float* target = reinterpret_cast<float*>(task.target) + plane * down.positions * length;
    cpu.for_ranges(task.source_count[1], 4 * length * across.taps, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        blend_floats_across(across, source + row * task.stride[1], between + row * length);
    });
    cpu.for_ranges(down.positions, 4 * length * down.taps, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) blend_floats_down(down, row, between, length, target + row * length);
    });
  }
}

// The tasks for a batch, with their tables and intermediate images in one block from `base` on.
class Passes {
 public:
  Passes(std::span<const ResampleTask> tasks, std::byte* base) : base_(reinterpret_cast<uintptr_t>(base)) {
    for (const ResampleTask& task : tasks) is_plain(task) ? add_plain(task) : add_general(task);
  }

  static void run(std::span<const ResampleTask> tasks, Device& device) {
    const Passes passes(tasks, device.scratch<std::byte>(Passes(tasks, nullptr).used_));
    int64_t taps = 0;
    for (const ResampleTask& task : tasks) taps = std::max<int64_t>({taps, task.axes[1].taps, task.axes[2].taps});
    device.run(passes.tables_, 64 + 16 * taps);
    device.run(passes.across_, 64);
    device.run(passes.down_, 32);
    device.run(passes.first_, 32 + 4 * taps);
    device.run(passes.second_, 32 + 4 * taps);
  }

 private:
  template <class T>
  T* take(int64_t count) {
    const int64_t bytes = round_up<int64_t>(count * static_cast<int64_t>(sizeof(T)), 16);
    return reinterpret_cast<T*>(base_ + std::exchange(used_, used_ + bytes));
  }

  PillowTable add_table(const ResampleTask& task, int axis) {
    PillowTable& table = tables_.emplace_back(task, axis);
    table.firsts = take<int32_t>(table.positions);
    table.weights = take<std::byte>(table.weight_bytes());
    return table;
  }

  void add_plain(const ResampleTask& task) {
    auto* between = take<uint32_t>(task.planes.count() * task.source_count[1] * task.count[2]);
    across_.emplace_back(task, add_table(task, 2), between);
    down_.emplace_back(task, add_table(task, 1), between);
  }

  void add_general(const ResampleTask& task) {
    const bool across = !goes_down_first(task);
    const DType dtype = task.source_dtype;
    const int32_t channels = task.channels;
    const bool has_alpha = !task.axes[1].like_torch && dtype == DType::kUInt8 && (channels == 2 || channels == 4);
    const int64_t rows = across ? task.source_count[1] : task.count[1];
    const int64_t columns = across ? task.count[2] : task.source_count[2];
    const PlaneOffsets dense{{task.planes.count(), 1}, {rows * columns * channels, 0}};
    const DType carried = task.axes[1].in_float32 ? DType::kFloat32 : dtype;
    auto* between = take<std::byte>(dense.count() * dense.stride[0] * size_of(carried));
    first_.push_back({add_table(task, across ? 2 : 1), across, task.source, task.planes, task.stride[1], dtype, between,
                      carried, rows, columns, channels, has_alpha, false, carried});
    second_.push_back({add_table(task, across ? 1 : 2), !across, between, dense, columns * channels, carried,
                       task.target, task.target_dtype, task.count[1], task.count[2], channels, false, has_alpha,
                       dtype});
  }

  const uintptr_t base_;
  int64_t used_ = 0;
  std::vector<PillowTable> tables_;
  std::vector<PillowAcross> across_;
  std::vector<PillowDown> down_;
  std::vector<PillowPass> first_, second_;
};

}  // namespace

void resample_like_pillow(const ResampleTask& task, CpuContext& cpu) {
  if (is_plain(task)) return resample_pillow_bytes(task, cpu);
  const bool of_floats = task.source_dtype == DType::kFloat32 && task.target_dtype == DType::kFloat32;
  if (task.axes[1].in_float32 && of_floats && task.channels == 3) return resample_torch_floats(task, cpu);
  Device device(cpu);
  Passes::run({&task, 1}, device);
}

void resample_like_pillow(const std::vector<ResampleTask>& tasks, GpuContext& gpu) {
  Device device(gpu);
  Passes::run(tasks, device);
}

}  // namespace headrace
