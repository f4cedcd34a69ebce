#include <numbers>

#include "core/convert.h"
#include "ops/rotate/warp.h"
#include "ops/schema.h"

namespace headrace {
namespace {

constexpr int64_t kLongestSide = int64_t{1} << 26;
constexpr int64_t kMostTurns = 1 << 16;

const Arg<double> kAngle("angle",
                         "In degrees: counter-clockwise for an image, right-handed about `axis` for a volume. "
                         "A sequence may have one for each frame.",
                         {.required = true, .per_sample = true});
const Arg<Floats> kAxis("axis",
                        "The x, y and z of a volume's axis of rotation, of any length but 0. "
                        "A sequence may have one for each frame.",
                        {.per_sample = true});
const Arg<bool> kKeepSize("keep_size", "Keeps the input's size, where otherwise the output grows to hold all of it.",
                          {.fallback = false});
const Arg<Floats> kSize("size", "The output's (depth,) height and width, rounded. It overrides `keep_size`.",
                        {.per_sample = true, .minimum = 0, .maximum = kLongestSide});
const Arg<double> kFillValue("fill_value", "What lies outside the input. Without it, the edge pixels repeat.");
const Arg<WarpFilter> kInterpType("interp_type", "How to sample between pixels.", {.fallback = WarpFilter::kLinear});
const Arg<DType> kDType("dtype", "The output's element type. Without it, the input's.");

using Vector = std::array<double, 3>;
// From input directions to output directions.
using Rotation = std::array<Vector, 3>;

Vector unit_axis(std::span<const double> axis) {
  if (axis.size() != 3) fail_argument(kAxis, "takes three numbers, not ", axis.size());
  // Scaled first, so that the length cannot overflow.
  const double largest = std::max({std::abs(axis[0]), std::abs(axis[1]), std::abs(axis[2])});
  if (largest == 0) fail_argument(kAxis, "must not be all zeros");
  const double x = axis[0] / largest, y = axis[1] / largest, z = axis[2] / largest, length = std::hypot(x, y, z);
  return {x / length, y / length, z / length};
}

Rotation rotation_about(const Vector& axis, double degrees) {
  constexpr double kRadiansADegree = std::numbers::pi / 180;
  const double reduced = std::fmod(degrees, 720);
  double radians = reduced * kRadiansADegree;
  // On a diagonal, which input axis an output axis mostly runs along is a tie. DALI's float32 angle breaks it.
  if (std::abs(std::fmod(reduced, 90)) == 45)
    radians = static_cast<float>(reduced) * static_cast<float>(kRadiansADegree);
  double cos = std::cos(radians), sin = std::sin(radians);
  if (std::fmod(reduced, 90) == 0) cos = std::round(cos), sin = std::round(sin);
  Rotation rotation;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) rotation[row][column] = axis[row] * axis[column] * (1 - cos);
    rotation[row][row] += cos;
    rotation[row][(row + 1) % 3] -= axis[(row + 2) % 3] * sin;
    rotation[row][(row + 2) % 3] += axis[(row + 1) % 3] * sin;
  }
  return rotation;
}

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
  Floats numbers;
  for (int64_t index = 0; index < given.shape.volume(); ++index) {
    check_number(arg, numbers.emplace_back(load_as<double>(given.data, given.dtype, index)));
  }
  return numbers;
}

// One, or one for each frame.
std::vector<Rotation> rotations_of(const Planning& sample, const WarpLayout& layout) {
  std::optional<Floats> angles = for_each_frame(sample, layout, kAngle, 0);
  if (!angles) angles = Floats{sample.args.get(kAngle)};

  // With y pointing down, a counter-clockwise turn is about negative z.
  std::vector<Vector> axes = {{0, 0, -1}};
  if (layout.is_volume) {
    if (!sample.args.has(kAxis)) fail_argument(kAxis, "is needed to rotate a volume");
    axes.clear();
    if (const std::optional<Floats> all = for_each_frame(sample, layout, kAxis, 1)) {
      for (size_t at = 0; at < all->size(); at += 3) axes.push_back(unit_axis(std::span(*all).subspan(at, 3)));
    } else {
      axes.push_back(unit_axis(sample.args.get(kAxis)));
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

Ints given_size(const Args& args) {
  Ints size;
  for (double extent : args.get(kSize)) size.push_back(std::llround(extent));
  if (size.size() == 1 || size.size() > 3)
    fail_argument(kSize, "takes two numbers, or three for a volume, not ", size.size());
  if (std::ranges::count(size, 0) > 0) fail_argument(kSize, "must be at least one pixel along each axis");
  return size;
}

double rounded_to(DType dtype, double value) {
  return visit_dtype(dtype, [&](auto zero) { return convert<double>(convert<decltype(zero)>(value)); });
}

class Rotate : public WarpOperator {
 public:
  explicit Rotate(const Args& args)
      : keep_size_(args.get(kKeepSize)),
        interpolation_(args.get(kInterpType)),
        fill_(args.given(kFillValue)),
        dtype_(args.given(kDType)) {
    if (!args.varies(kSize)) given_size(args);
    if (args.has(kAxis) && !args.varies(kAxis)) unit_axis(args.get(kAxis));
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override {
    return dtype_ ? dtype_ : inputs[0];
  }

 private:
  WarpPlan plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const WarpLayout layout(input);
    const Extents3 from = layout.extents(input.shape);
    if (std::ranges::min(from) == 0 || std::ranges::max(from) > kLongestSide) {
      fail(code::kInvalidSample, "each side must be 1 to ", kLongestSide, " pixels long, but the shape is ",
           input.shape);
    }
    const std::vector<Rotation> rotations = rotations_of(sample, layout);
    const Extents3 to = output_extents(sample.args, layout, rotations, from);

    TensorType output{dtype_.value_or(input.dtype), input.shape, layout.letters};
    for (int axis = 0; axis < layout.dimensions(); ++axis) output.shape[layout.axis(axis)] = to[axis];
    sample.set_output(output);

    WarpPlan plan{layout, {}, fill_for(input.dtype, output.dtype)};
    for (const Rotation& rotation : rotations) {
      plan.maps.push_back(pixel_map(output_to_input(rotation, from, to), to, interpolation_));
    }
    return plan;
  }

  Extents3 output_extents(const Args& args, const WarpLayout& layout, std::span<const Rotation> rotations,
                          const Extents3& input) const {
    const Ints size = given_size(args);
    if (size.empty()) return keep_size_ ? input : enclosing_extents(rotations, input, layout.is_volume);
    if (std::ssize(size) != layout.dimensions()) {
      fail_argument(kSize, "takes ", layout.dimensions(), " numbers for layout ", layout.letters, ", not ",
                    size.size());
    }
    Extents3 extents = {1, 1, 1};
    std::ranges::reverse_copy(size, extents.begin());
    return extents;
  }

  // As in DALI, a fill that is blended with the input has to be a value of the input's type too.
  std::optional<double> fill_for(DType input, DType output) const {
    if (!fill_) return std::nullopt;
    const double fill = rounded_to(output, *fill_);
    return interpolation_ == WarpFilter::kLinear ? rounded_to(input, fill) : fill;
  }

  bool keep_size_;
  WarpFilter interpolation_;
  std::optional<double> fill_;
  std::optional<DType> dtype_;
};

const Registration kRegistration({
    .name = "rotate",
    .doc = "Rotates an image, a volume or a sequence of them about its centre. Quarter turns that put pixels on pixels "
           "are exact. Otherwise integers are rounded once, half away from zero; uint8 is blended with 12-bit weights.",
    .args = {&kAngle, &kAxis, &kKeepSize, &kSize, &kFillValue, &kInterpType, &kDType},
    .computes_regions = true,
    .create = create<Rotate>,
});

}  // namespace
}  // namespace headrace
