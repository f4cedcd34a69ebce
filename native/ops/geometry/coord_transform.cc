#include "ops/geometry/point_mapping.h"

namespace headrace {
namespace {

const Arg<Floats> kMatrix("M", "The matrix, with a row for each output coordinate, or one factor for all coordinates.",
                          {.fallback = Floats{1}, .per_sample = true});
const Arg<Floats> kShift("T", "The translation: one number, or one for each row of `M`.",
                         {.fallback = Floats{0}, .per_sample = true});
const Arg<Floats> kBoth("MT", "`M` with `T` as its last column, which is what `transforms.*` return.",
                        {.per_sample = true});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});

class CoordTransform : public PointMapping {
 public:
  explicit CoordTransform(const Args& args) : PointMapping(args.get(kDType)) {
    args.exclusive(kBoth, {&kMatrix, &kShift});
  }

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
    TensorType output{*dtype_, input.shape, input.layout};
    output.shape[last] = maps[0].rows;
    sample.set_output(output);
    return maps;
  }
};

const Registration kRegistration({
    .name = "coord_transform",
    .doc = "Computes `M * point + T` for each point or colour along the last axis. Points have up to 6 coordinates "
           "before and after. An argument whose layout starts with F has a value for each frame. Integers round half "
           "away from zero and are clamped. Floats match DALI to within 1e-3 for terms up to 1,000.",
    .args = {&kMatrix, &kShift, &kBoth, &kDType},
    .create = create<CoordTransform>,
});

}  // namespace
}  // namespace headrace
