#include "ops/geometry/affine.h"
#include "ops/schema.h"
#include "ops/warp/warp.h"

namespace headrace {
namespace {

const Arg<Floats> kMatrix("matrix",
                          "The 2×3 matrix, or 3×4 for a volume, with x first and the origin at the corner of the first "
                          "pixel. If its layout starts with F, there is a matrix for each frame.",
                          {.per_sample = true});
const Arg<bool> kInverseMap(
    "inverse_map",
    "The matrix maps output coordinates to input coordinates. If false, it maps the input to the output.",
    {.fallback = true});

AffineMatrix in_space(const Affine& map) {
  AffineMatrix matrix = {};
  matrix[2][2] = 1;
  for (int row = 0; row < map.rows; ++row) {
    std::copy_n(map.at[row].begin(), map.columns, matrix[row].begin());
    matrix[row][3] = map.at[row][map.columns];
  }
  return matrix;
}

class WarpAffine : public WarpOperator {
 public:
  explicit WarpAffine(const Args& args) : WarpOperator(args), leads_to_input_(args.get(kInverseMap)) {}

 private:
  WarpPlan plan(const Planning& sample) const override {
    const WarpLayout layout(sample.input());
    const bool has_input = sample.input_count() > 1;
    if (has_input == sample.args.has(kMatrix)) fail_argument(kMatrix, "or a second input is needed, and not both");
    const FrameNumbers numbers = has_input ? FrameNumbers(sample.input(1)) : FrameNumbers(sample.args, kMatrix);
    numbers.check_frames_of({sample.input().dtype, sample.input().shape, layout.letters});
    const int dimensions = layout.dimensions();
    if (numbers.size() != dimensions * (dimensions + 1)) {
      numbers.refuse("needs ", dimensions, " rows of ", dimensions + 1, " numbers for layout ", layout.letters,
                     ", but has shape ", numbers.shape());
    }

    std::vector<AffineMatrix> matrices;
    for (int64_t frame = 0; frame < numbers.values(); ++frame) {
      const Affine given = Affine::read(numbers, frame, dimensions);
      const std::optional<Affine> map = leads_to_input_ ? given : given.inverse();
      if (!map) numbers.refuse("flattens the image, so it has no inverse");
      matrices.push_back(in_space(*map));
    }
    return plan_maps(sample, layout, given_extents(sample.args, layout).value_or(layout.extents(sample.input().shape)),
                     matrices);
  }

  const bool leads_to_input_;
};

const Registration kRegistration({
    .name = "warp_affine",
    .doc = "Applies an affine transform to an image, a volume or a sequence of them. The matrix is `matrix` or the "
           "second input. The output has the input's size unless `size` is set, and is rounded as in `rotate`. "
           "Coordinates are exact, whereas DALI's are float32, so `nearest` can pick the other pixel on a boundary.",
    .max_inputs = 2,
    .args = WarpOperator::with_args({&kMatrix, &kInverseMap}),
    .refused = {"output_dtype"},
    .computes_regions = true,
    .first_argument_input = 1,
    .create = create<WarpAffine>,
});

}  // namespace
}  // namespace headrace
