#include <numbers>

#include "ops/geometry/tasks.h"
#include "ops/task_operator.h"

namespace headrace {
namespace {

const Arg<bool> kReverseOrder("reverse_order",
                              "Applies the transforms in reverse order, so that an input matrix is applied last.",
                              {.fallback = false});
const Arg<Floats> kCenter("center", "The point that stays in place; the origin unless given.",
                          {.fallback = Floats{0}, .per_sample = true});
const Arg<Floats> kOffset("offset", "The shift of each coordinate.", {.required = true, .per_sample = true});
const Arg<Floats> kScale("scale", "One factor, or one for each coordinate.", {.required = true, .per_sample = true});
const Arg<int64_t> kNdim("ndim", "The number of coordinates, if the other arguments do not imply it.",
                         {.minimum = 1, .maximum = kMostCoordinates});
const Arg<double> kAngle("angle",
                         "The angle in degrees, from the x axis toward the y axis, or right-handed about `axis`.",
                         {.required = true, .per_sample = true});
const Arg<Floats> kAxis("axis", "The axis of a 3D rotation, as a non-zero `[x, y, z]`.", {.per_sample = true});
const Arg<Floats> kShear("shear", "The factors off the diagonal, row by row: two for 2D, six for 3D.",
                         {.per_sample = true});
const Arg<Floats> kAngles("angles", "The shear as angles in degrees, in place of `shear`, which holds their tangents.",
                          {.per_sample = true});
const Arg<Floats> kFromStart("from_start", "The corner that goes to `to_start`.",
                             {.fallback = Floats{0}, .per_sample = true});
const Arg<Floats> kFromEnd("from_end", "The corner that goes to `to_end`.",
                           {.fallback = Floats{1}, .per_sample = true});
const Arg<Floats> kToStart("to_start", "Where `from_start` goes.", {.fallback = Floats{0}, .per_sample = true});
const Arg<Floats> kToEnd("to_end", "Where `from_end` goes.", {.fallback = Floats{1}, .per_sample = true});
const Arg<bool> kAbsolute("absolute", "Swaps a start and an end that are in reverse order, so that nothing is flipped.",
                          {.fallback = false});

// One sample's arguments and inputs, which must agree on the count of frames and of coordinates.
class Parts {
 public:
  explicit Parts(const Planning& sample) : args(sample.args) {
    for (int index = 0; index < sample.input_count(); ++index) {
      const FrameNumbers& matrix = inputs.emplace_back(sample.input(index));
      const Shape& shape = matrix.shape();
      if (shape.rank() != 2 || shape[0] < 1 || shape[1] != shape[0] + 1)
        matrix.refuse("must have shape [n, n + 1], not ", shape);
      matrix.join_frames(frames);
      settle(matrix, shape[0]);
    }
  }

  FrameNumbers joined(FrameNumbers numbers) {
    numbers.join_frames(frames);
    return numbers;
  }

  // One number for each coordinate, or one for all.
  FrameNumbers point(const Arg<Floats>& arg) {
    FrameNumbers numbers = joined({args, arg});
    if (numbers.size() == 0 && arg.fallback) return {Args({}), arg};
    if (numbers.size() != 1) settle(numbers, numbers.size());
    return numbers;
  }

  void settle(const FrameNumbers& source, int64_t count) {
    if (count < 1 || count > kMostCoordinates)
      source.refuse("is for ", count, " coordinates, but a transform has 1 to ", kMostCoordinates);
    if (dimensions && dimensions != count)
      source.refuse("is for ", count, " coordinates, but the rest of the transform has ", *dimensions);
    dimensions = static_cast<int>(count);
  }

  const Args& args;
  std::vector<FrameNumbers> inputs;
  std::optional<int64_t> frames;
  std::optional<int> dimensions;
};

// Turns the identity into an operator's own transform for a frame.
using Definition = std::function<void(Affine& map, int64_t frame)>;

Definition about_center(Parts& parts, Definition linear) {
  return [linear, center = parts.point(kCenter)](Affine& map, int64_t frame) {
    linear(map, frame);
    for (int row = 0; row < map.rows; ++row) {
      map.shift(row) = center.at(frame, row);
      for (int column = 0; column < map.columns; ++column)
        map.shift(row) -= map.at[row][column] * center.at(frame, column);
    }
  };
}

Definition combination(Parts&) {
  return [](Affine&, int64_t) {};
}

Definition translation(Parts& parts) {
  return [offset = parts.point(kOffset)](Affine& map, int64_t frame) {
    for (int row = 0; row < map.rows; ++row) map.shift(row) = offset.at(frame, row);
  };
}

Definition scaling(Parts& parts) {
  const FrameNumbers scale = parts.point(kScale);
  if (parts.args.has(kNdim)) parts.settle({parts.args, kNdim, {}}, parts.args.get(kNdim));
  return about_center(parts, [scale](Affine& map, int64_t frame) {
    for (int row = 0; row < map.rows; ++row) map.at[row][row] = scale.at(frame, row);
  });
}

Definition rotation(Parts& parts) {
  const Args& args = parts.args;
  const FrameNumbers angle = parts.joined({args, kAngle, args.varies(kAngle) ? Floats{} : Floats{args.get(kAngle)}});
  if (angle.size() != 1) angle.refuse("takes one number, or one for each frame under the layout F");
  const bool in_space = args.has(kAxis);
  const FrameNumbers axis = parts.joined({args, kAxis});
  if (in_space && axis.size() != 3) axis.refuse("takes three numbers, not ", axis.size());
  parts.settle(in_space ? axis : angle, in_space ? 3 : 2);
  return about_center(parts, [=](Affine& map, int64_t frame) {
    const Direction about =
        in_space ? Direction{axis.at(frame, 0), axis.at(frame, 1), axis.at(frame, 2)} : Direction{0, 0, 1};
    const Rotation turn = rotation_about(unit_axis(kAxis, about), angle.at(frame, 0));
    for (int row = 0; row < map.rows; ++row) std::copy_n(turn[row].begin(), map.columns, map.at[row].begin());
  });
}

Definition shearing(Parts& parts) {
  const bool by_angles = parts.args.has(kAngles);
  const FrameNumbers given = parts.joined({parts.args, by_angles ? kAngles : kShear});
  if (given.size() != 2 && given.size() != 6) given.refuse("takes two numbers, or six for 3D, not ", given.size());
  parts.settle(given, given.size() == 2 ? 2 : 3);
  return about_center(parts, [=](Affine& map, int64_t frame) {
    for (int row = 0, index = 0; row < map.rows; ++row) {
      for (int column = 0; column < map.columns; ++column) {
        if (column == row) continue;
        const double number = given.at(frame, index++);
        if (by_angles && std::abs(number) >= 90) given.refuse("must lie between -90 and 90, unlike ", number);
        map.at[row][column] = by_angles ? std::tan(number * std::numbers::pi / 180) : number;
      }
    }
  });
}

Definition cropping(Parts& parts) {
  const std::array corners = {parts.point(kFromStart), parts.point(kFromEnd), parts.point(kToStart),
                              parts.point(kToEnd)};
  return [corners, absolute = parts.args.get(kAbsolute)](Affine& map, int64_t frame) {
    for (int row = 0; row < map.rows; ++row) {
      const auto range = [&](size_t first) {
        const double start = corners[first].at(frame, row), end = corners[first + 1].at(frame, row);
        return absolute && start > end ? std::pair(end, start) : std::pair(start, end);
      };
      const auto [from, from_end] = range(0);
      const auto [to, to_end] = range(2);
      if (from == from_end) fail_argument(kFromEnd, "must differ from `from_start`, but both have ", from);
      map.at[row][row] = (to_end - to) / (from_end - from);
      map.shift(row) = to - map.at[row][row] * from;
    }
  };
}

// The matrices are so small that planning works them out, and running only copies them into place.
class Transform : public TaskOperator<std::vector<float>> {
 public:
  using Definer = Definition (*)(Parts&);

  Transform(const Args& args, Definer define)
      : TaskOperator(DType::kFloat32), define_(define), reverses_(args.get(kReverseOrder)) {
    args.exclusive(kShear, {&kAngles});
    if (define == shearing && !args.has(kShear) && !args.has(kAngles)) fail_argument(kShear, "or `angles` is required");
  }

 private:
  std::vector<float> plan(const Planning& sample) const override {
    Parts parts(sample);
    const Definition own = define_(parts);
    const int dimensions = parts.dimensions.value_or(1);
    std::vector<float> numbers;
    for (int64_t frame = 0; frame < parts.frames.value_or(1); ++frame) {
      Affine all = Affine::identity(dimensions), last = all;
      const auto append = [&](const Affine& next) { all = reverses_ ? next.then(all) : all.then(next); };
      for (const FrameNumbers& input : parts.inputs) append(Affine::read(input, frame, dimensions));
      own(last, frame);
      append(last);
      for (int row = 0; row < dimensions; ++row)
        for (int column = 0; column <= dimensions; ++column) numbers.push_back(static_cast<float>(all.at[row][column]));
    }
    sample.set_output(parts.frames ? TensorType{DType::kFloat32, {*parts.frames, dimensions, dimensions + 1}, "F**"}
                                   : TensorType{DType::kFloat32, {dimensions, dimensions + 1}, ""});
    return numbers;
  }

  void run(std::span<const Work<std::vector<float>>> batch, Device& device) const override {
    std::vector<float> all;
    for (const auto& work : batch) all.insert(all.end(), work.plan.begin(), work.plan.end());
    const float* next = device.share(all);
    std::vector<CopyMatricesTask> tasks;
    for (const auto& work : batch) {
      tasks.push_back({next, work.output().as<float>(), std::ssize(work.plan)});
      next += work.plan.size();
    }
    device.run(tasks, 2 * sizeof(float));
  }

  const Definer define_;
  const bool reverses_;
};

Schema transform_schema(const char* name, const char* doc, std::vector<const ArgSpec*> args,
                        Transform::Definer define) {
  const bool combines = define == combination;
  args.push_back(&kReverseOrder);
  return {.name = text("transforms.", name),
          .doc = text(doc, combines ? "" : " If a matrix is given as input, the new transform is applied after it.",
                      " The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input "
                      "or argument whose layout starts with F has a value for each frame. Matrices are computed in "
                      "float64, and match DALI to within 1e-4, absolute plus relative."),
          .min_inputs = combines ? 2 : 0,
          .max_inputs = combines ? 99 : 1,
          .args = std::move(args),
          .reads_input_to_plan = true,
          .create = [define](const Args& given) { return std::make_unique<Transform>(given, define); }};
}

const Registration kRegistrations[] = {
    Registration(transform_schema("combine", "Composes its input matrices, applying them in order.", {}, combination)),
    Registration(transform_schema("crop", "Builds the matrix that maps one box onto another.",
                                  {&kFromStart, &kFromEnd, &kToStart, &kToEnd, &kAbsolute}, cropping)),
    Registration(transform_schema("rotation", "Builds a rotation matrix.", {&kAngle, &kAxis, &kCenter}, rotation)),
    Registration(transform_schema("scale", "Builds a scaling matrix.", {&kScale, &kCenter, &kNdim}, scaling)),
    Registration(transform_schema("shear", "Builds a shear matrix.", {&kShear, &kAngles, &kCenter}, shearing)),
    Registration(transform_schema("translation", "Builds a translation matrix.", {&kOffset}, translation)),
};

}  // namespace
}  // namespace headrace
