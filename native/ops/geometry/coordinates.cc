#include "ops/geometry/tasks.h"
#include "ops/task_operator.h"

namespace headrace {
namespace {

// One, or one for each frame.
using Maps = std::vector<Affine>;

// An operator that takes each point of its input through an affine map. It only has to plan them.
class PointMapping : public TaskOperator<Maps> {
  void run(std::span<const Work<Maps>> batch, Device& device) const final {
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

  template <class Task>
  static void add_tasks(const Work<Maps>& work, std::vector<Task>& tasks) {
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
};

const Arg<Floats> kMatrix("M", "A row for each coordinate of the output, or one factor for all coordinates.",
                          {.fallback = Floats{1}, .per_sample = true});
const Arg<Floats> kShift("T", "What is then added: one number, or one for each row.",
                         {.fallback = Floats{0}, .per_sample = true});
const Arg<Floats> kBoth("MT", "`M` with `T` as its last column, as `transforms.*` give it.", {.per_sample = true});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});

class CoordTransform : public PointMapping {
 public:
  explicit CoordTransform(const Args& args) : dtype_(args.get(kDType)) { args.exclusive(kBoth, {&kMatrix, &kShift}); }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int) const override { return dtype_; }

 private:
  Maps plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const int last = input.rank() - 1;
    if (last < 0 || input.shape[last] < 1 || input.shape[last] > kMostCoordinates) {
      fail(code::kInvalidSample, "the last axis must hold a point's 1 to ", kMostCoordinates,
           " coordinates, but the shape is ", input.shape);
    }
    const auto columns = static_cast<int>(input.shape[last]);
    const bool joined = sample.args.has(kBoth);
    const FrameNumbers matrix(sample.args, joined ? kBoth : kMatrix), shift(sample.args, kShift);
    for (const FrameNumbers* numbers : {&matrix, &shift}) {
      numbers->check_frames_of(input);
      if (last == 0 && numbers->values() > 1)
        numbers->refuse("has a value for each frame, but the sample is one point");
    }

    Maps maps;
    for (int64_t frame = 0; frame < std::max(matrix.values(), shift.values()); ++frame) {
      Affine& map = maps.emplace_back(matrix.size() == 1 ? Affine::identity(columns)
                                                         : Affine::read(matrix, frame, columns, joined));
      if (shift.size() != 1 && shift.size() != map.rows)
        shift.refuse("has ", shift.size(), " numbers, but the output has ", map.rows, " coordinates");
      for (int row = 0; row < map.rows; ++row) {
        if (matrix.size() == 1) map.at[row][row] = matrix.at(frame, 0);
        map.shift(row) += shift.at(frame, row);
      }
    }
    TensorType output{dtype_, input.shape, input.layout};
    output.shape[last] = maps[0].rows;
    sample.set_output(output);
    return maps;
  }

  const DType dtype_;
};

const Registration kCoordTransform({
    .name = "coord_transform",
    .doc = "Gives `M * point + T` for each point or colour along the last axis, with up to 6 coordinates on either "
           "side. Under a layout that starts with F, an argument has a value for each frame. Integers are rounded "
           "once, half away from zero, and saturate. Floats are within 1e-3 of DALI for terms up to 1,000.",
    .args = {&kMatrix, &kShift, &kBoth, &kDType},
    .create = create<CoordTransform>,
});

const Arg<int64_t> kHorizontal("horizontal", "Mirrors left and right, unless 0.", {.fallback = 1, .per_sample = true});
const Arg<int64_t> kVertical("vertical", "Mirrors top and bottom, unless 0.", {.fallback = 0, .per_sample = true});
const Arg<bool> kLtrb("ltrb", "A box is left, top, right and bottom, rather than x, y, width and height.",
                      {.fallback = false});

class BoxFlip : public PointMapping {
 public:
  explicit BoxFlip(const Args& args) : by_corners_(args.get(kLtrb)) {}

 private:
  Maps plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const bool whole_boxes = input.rank() > 1 ? input.shape[input.rank() - 1] == 4 : input.shape.volume() % 4 == 0;
    if (!is_floating(input.dtype) || !(whole_boxes || input.shape.volume() == 0)) {
      fail(code::kInvalidSample, "it takes four floating numbers for each box, but got ", name_of(input.dtype),
           " of shape ", input.shape);
    }
    sample.set_output(input);
    Affine map = Affine::identity(4);
    for (int low = 0; low < 2; ++low) {
      if (!sample.args.get(low == 0 ? kHorizontal : kVertical)) continue;
      const int high = low + 2;
      map.at[low][low] = by_corners_ ? 0 : -1;
      map.at[low][high] = -1;
      map.shift(low) = 1;
      if (!by_corners_) continue;
      map.at[high][high] = 0;
      map.at[high][low] = -1;
      map.shift(high) = 1;
    }
    return {map};
  }

  const bool by_corners_;
};

const Registration kBoxFlip({
    .name = "bb_flip",
    .doc = "Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image. Within 1e-6 of DALI.",
    .args = {&kHorizontal, &kVertical, &kLtrb},
    .create = create<BoxFlip>,
});

}  // namespace
}  // namespace headrace
