#include "ops/warp/rotate.h"

#include <cmath>

#include "ops/geometry/affine.h"
#include "ops/schema.h"
#include "ops/warp/warp.h"

namespace headrace {
namespace {

constexpr int64_t kMostTurns = 1 << 16;

const Arg<double> kAngle("angle",
                         "The angle in degrees: counter-clockwise for an image, and right-handed about `axis` for a "
                         "volume. A sequence can have one for each frame.",
                         {.required = true, .per_sample = true});
const Arg<Floats> kAxis(
    "axis", "A volume's axis of rotation, as a non-zero `[x, y, z]`. A sequence can have one for each frame.",
    {.per_sample = true});
const Arg<bool> kKeepSize(
    "keep_size", "Keeps the input's size. By default the output grows to fit the rotated image. `size` overrides both.",
    {.fallback = false});

// An argument's numbers where it comes with a leading axis of frames, before the `rank` axes of one value.
std::optional<Floats> for_each_frame(const Planning& sample, const WarpLayout& layout, const ArgSpec& arg, int rank) {
  if (!layout.is_sequence || !sample.args.varies(arg)) return std::nullopt;
  const Tensor& given = sample.args.tensor(arg);
  if (given.rank() != rank + 1 || given.shape[0] == 1) return std::nullopt;
  const int64_t frames = layout.frames(sample.input().shape);
  if (given.shape[0] != frames || frames > kMostTurns || (rank == 1 && given.shape[1] != 3)) {
    fail_argument(arg, "has shape ", given.shape, ", but takes one value, or one for each of the ", frames,
                  " frames (at most ", kMostTurns, ")");
  }
  Floats numbers = numbers_in(given);
  for (double number : numbers) check_number(arg, number);
  return numbers;
}

// One, or one for each frame.
std::vector<Rotation> rotations_of(const Planning& sample, const WarpLayout& layout) {
  std::optional<Floats> angles = for_each_frame(sample, layout, kAngle, 0);
  if (!angles) angles = Floats{sample.args.get(kAngle)};

  // With y pointing down, a counter-clockwise turn is about negative z.
  std::vector<Direction> axes = {{0, 0, -1}};
  if (layout.is_volume) {
    if (!sample.args.has(kAxis)) fail_argument(kAxis, "is needed to rotate a volume");
    axes.clear();
    if (const std::optional<Floats> all = for_each_frame(sample, layout, kAxis, 1)) {
      for (size_t at = 0; at < all->size(); at += 3) axes.push_back(unit_axis(kAxis, std::span(*all).subspan(at, 3)));
    } else {
      axes.push_back(unit_axis(kAxis, sample.args.get(kAxis)));
    }
  }
  if (angles->empty() || axes.empty()) return {rotation_about({0, 0, 1}, 0)};

  std::vector<Rotation> rotations;
  for (size_t frame = 0; frame < std::max(angles->size(), axes.size()); ++frame) {
    rotations.push_back(rotation_about(axes[frame % axes.size()], (*angles)[frame % angles->size()]));
  }
  return rotations;
}

// The least extents that hold every frame. Each is odd or even like the input axis that mostly runs along it,
// which keeps the centre pixels sharp; frames vote on that.
Extents3 enclosing_extents(std::span<const Rotation> rotations, const Extents3& input, bool is_volume) {
  constexpr double kSliver = 0.01;
  // DALI compares a volume's directions in float32, which decides ties.
  const auto share = [&](double part) { return is_volume ? std::abs(static_cast<float>(part)) : std::abs(part); };
  Extents3 extents = {};
  for (int axis = 0; axis < 3; ++axis) {
    size_t odd_votes = 0;
    for (const Rotation& rotation : rotations) {
      double span = 0;
      int along = axis;
      for (int from = 0; from < 3; ++from) {
        span += std::abs(rotation[axis][from]) * static_cast<double>(input[from]);
        if (share(rotation[axis][from]) > share(rotation[axis][along])) along = from;
      }
      extents[axis] = std::max(extents[axis], static_cast<int64_t>(std::ceil(span - kSliver)));
      odd_votes += input[along] % 2;
    }
    if (extents[axis] % 2 != (2 * odd_votes > rotations.size())) ++extents[axis];
  }
  return extents;
}

// Turns the output back about its centre, and puts that on the input's.
AffineMatrix output_to_input(const Rotation& rotation, const Extents3& input, const Extents3& output) {
  AffineMatrix matrix;
  for (int axis = 0; axis < 3; ++axis) {
    matrix[axis][3] = static_cast<double>(input[axis]) / 2;
    for (int from = 0; from < 3; ++from) {
      matrix[axis][from] = rotation[from][axis];
      matrix[axis][3] -= rotation[from][axis] * static_cast<double>(output[from]) / 2;
    }
  }
  return matrix;
}

class Rotate : public WarpOperator {
 public:
  explicit Rotate(const Args& args) : WarpOperator(args), keep_size_(args.get(kKeepSize)) {
    if (args.has(kAxis) && !args.varies(kAxis)) unit_axis(kAxis, args.get(kAxis));
  }

 private:
  WarpPlan plan(const Planning& sample) const override {
    const WarpLayout layout(sample.input());
    const Extents3 from = layout.extents(sample.input().shape);
    const std::vector<Rotation> rotations = rotations_of(sample, layout);
    std::optional<Extents3> to = given_extents(sample.args, layout);
    if (!to) to = keep_size_ ? from : enclosing_extents(rotations, from, layout.is_volume);
    std::vector<AffineMatrix> matrices;
    for (const Rotation& rotation : rotations) matrices.push_back(output_to_input(rotation, from, *to));
    return plan_maps(sample, layout, *to, matrices);
  }

  const bool keep_size_;
};

const Registration kRegistration({
    .name = "rotate",
    .doc = "Rotates an image, a volume or a sequence of them about its centre. A multiple of 90 degrees is exact if it "
           "maps pixels onto pixels. Otherwise uint8 is interpolated with 12-bit weights, and integers round half away "
           "from zero.",
    .args = WarpOperator::with_args({&kAngle, &kAxis, &kKeepSize}),
    .computes_regions = true,
    .create = create<Rotate>,
});

}  // namespace

std::array<int64_t, 2> rotated_size(int64_t width, int64_t height, double degrees) {
  const Rotation rotation = rotation_about({0, 0, -1}, degrees);
  const Extents3 extents = enclosing_extents({&rotation, 1}, {width, height, 1}, false);
  return {extents[0], extents[1]};
}

}  // namespace headrace
