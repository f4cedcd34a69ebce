#include "core/convert.h"
#include "ops/layouts.h"
#include "ops/warp/warp.h"

namespace headrace {
namespace {

constexpr int64_t kLongestSide = int64_t{1} << 26;

const Arg<Floats> kSize("size",
                        "The output's `[height, width]` or `[depth, height, width]`. As in DALI, a constant size is "
                        "rounded, and a per-sample size is truncated.",
                        {.per_sample = true, .minimum = 0, .maximum = kLongestSide});
const Arg<double> kFill("fill_value",
                        "The value of pixels outside the input. By default, the edge pixels are repeated.");
const Arg<WarpFilter> kInterpolation("interp_type", "The interpolation method.", {.fallback = WarpFilter::kLinear});
const Arg<DType> kDType("dtype", "The output's element type, by default the input's.");

Ints given_size(const Args& args) {
  Ints size;
  const bool varies = args.varies(kSize);
  for (double extent : args.get(kSize)) size.push_back(std::llround(varies ? std::trunc(extent) : extent));
  if (size.size() == 1 || size.size() > 3)
    fail_argument(kSize, "takes two numbers, or three for a volume, not ", size.size());
  if (std::ranges::count(size, 0) > 0) fail_argument(kSize, "must be at least one pixel along each axis");
  return size;
}

double rounded_to(DType dtype, double value) {
  return visit_dtype(dtype, [&](auto zero) { return convert<double>(convert<decltype(zero)>(value)); });
}

}  // namespace

std::span<const EnumWord> EnumWords<WarpFilter>::words() {
  static const std::vector<EnumWord> words = {{0, "nearest", {"INTERP_NN", "nn"}}, {1, "linear", {"INTERP_LINEAR"}}};
  return words;
}

WarpLayout::WarpLayout(const TensorType& input)
    : letters(resolve_layout(input, {"HWC", "FHWC", "DHWC", "FDHWC"})),
      is_sequence(letters[0] == 'F'),
      is_volume(axis_of(letters, 'D') >= 0),
      channel_axis(axis_of(letters, 'C')) {
  const Extents3 sides = extents(input.shape);
  if (std::ranges::min(sides) == 0 || std::ranges::max(sides) > kLongestSide)
    fail(code::kInvalidSample, "each side must be 1 to ", kLongestSide, " pixels long, but the shape is ", input.shape);
}

std::vector<const ArgSpec*> WarpOperator::with_args(std::vector<const ArgSpec*> own) {
  own.insert(own.end(), {&kSize, &kFill, &kInterpolation, &kDType});
  return own;
}

WarpOperator::WarpOperator(const Args& args)
    : OperatorOf(args.given(kDType)), interpolation_(args.get(kInterpolation)), fill_(args.given(kFill)) {
  if (!args.varies(kSize)) given_size(args);
}

std::optional<Extents3> WarpOperator::given_extents(const Args& args, const WarpLayout& layout) {
  const Ints size = given_size(args);
  if (size.empty()) return std::nullopt;
  if (std::ssize(size) != layout.dimensions()) {
    fail_argument(kSize, "takes ", layout.dimensions(), " numbers for layout ", layout.letters, ", not ", size.size());
  }
  Extents3 extents = {1, 1, 1};
  std::ranges::reverse_copy(size, extents.begin());
  return extents;
}

WarpPlan WarpOperator::plan_maps(const Planning& sample, const WarpLayout& layout, const Extents3& extents,
                                 std::span<const AffineMatrix> matrices) const {
  const Tensor& input = sample.input();
  TensorType output{dtype_for(sample), input.shape, layout.letters};
  for (int axis = 0; axis < layout.dimensions(); ++axis) output.shape[layout.axis(axis)] = extents[axis];
  sample.set_output(output);

  WarpPlan plan{layout, {}, std::nullopt};
  if (fill_) plan.fill = rounded_to(output.dtype, *fill_);
  // As in DALI, a fill that is blended with the input has to be a value of the input's type too.
  if (fill_ && interpolation_ == WarpFilter::kLinear) plan.fill = rounded_to(input.dtype, *plan.fill);
  for (const AffineMatrix& matrix : matrices) plan.maps.push_back(pixel_map(matrix, extents, interpolation_));
  return plan;
}

}  // namespace headrace
