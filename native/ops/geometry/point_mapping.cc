#include "ops/geometry/point_mapping.h"

#include "ops/geometry/tasks.h"

namespace headrace {
namespace {

template <class Task>
void add_tasks(const Work<Maps>& work, std::vector<Task>& tasks) {
  const Tensor &input = work.input(), &output = work.output();
  const int64_t frames = std::ssize(work.plan);
  for (int64_t frame = 0; frame < frames; ++frame) {
    const Affine& map = work.plan[frame];
    Task task{input.data + input.held_bytes() / frames * frame,
              output.data + output.held_bytes() / frames * frame,
              input.shape.volume() / frames / map.columns,
              map.rows,
              map.columns,
              input.dtype,
              output.dtype};
    for (int row = 0; row < map.rows; ++row)
      for (int column = 0; column <= map.columns; ++column)
        task.matrix[row][column] = static_cast<float>(map.at[row][column]);
    tasks.push_back(task);
  }
}

}  // namespace

void PointMapping::run(std::span<const Work<Maps>> batch, Device& device) const {
  std::vector<MapPointsTask<float, float>> floats;
  std::vector<MapPointsTask<uint8_t, float>> bytes_to_floats;
  std::vector<MapPointsTask<uint8_t, uint8_t>> bytes;
  std::vector<MapPointsTask<void, void>> others;
  for (const Work<Maps>& work : batch) {
    const std::pair types(work.input().dtype, work.output().dtype);
    if (types == std::pair(DType::kFloat32, DType::kFloat32)) {
      add_tasks(work, floats);
    } else if (types == std::pair(DType::kUInt8, DType::kFloat32)) {
      add_tasks(work, bytes_to_floats);
    } else if (types == std::pair(DType::kUInt8, DType::kUInt8)) {
      add_tasks(work, bytes);
    } else {
      add_tasks(work, others);
    }
  }
  constexpr int64_t kCost = 32;
  device.run(floats, kCost);
  device.run(bytes_to_floats, kCost);
  device.run(bytes, kCost);
  device.run(others, kCost);
}

}  // namespace headrace
