#include <cmath>

#include "ops/axes.h"
#include "ops/schema.h"

namespace headrace {
namespace {

const Arg<Ints> kShape(
    "shape", "The new shape. One size can be negative, and is then inferred. The shape can also be the second input.",
    {.per_sample = true});
const Arg<Floats> kRelShape(
    "rel_shape",
    "The new shape as multiples of the input's sizes, rounded half up. One can be negative, and is then inferred.",
    {.per_sample = true});
const Arg<Ints> kSrcDims(
    "src_dims",
    "For each output axis, the input axis whose size it takes, or -1 for size 1. `rel_shape` multiplies these sizes.",
    {.per_sample = true, .minimum = -1, .maximum = kMaxRank - 1});
const Arg<std::string> kLayout(
    "layout",
    "The new layout, or an empty string for none. By default, the layout is kept if the number of axes is unchanged.");
const Arg<DType> kDType("dtype",
                        "The type to read the bytes as. With no new shape, the last axis grows or shrinks to suit.");

// Keeps sums of positions far from overflow, even in an empty tensor, whose extents no size limit bounds.
constexpr double kLargestExtent = 0x1p53;

template <class List>
void check_extents(const ArgSpec& arg, const List& extents) {
  if (extents.size() > kMaxRank) fail_argument(arg, "may have at most ", kMaxRank, " values, not ", extents.size());
  if (&arg != &kSrcDims && std::count_if(extents.begin(), extents.end(), [](auto extent) { return extent < 0; }) > 1) {
    fail_argument(arg, "may have only one negative value");
  }
}

template <class List>
List checked(const Args& args, const Arg<List>& arg) {
  List extents = args.get(arg);
  check_extents(arg, extents);
  return extents;
}

Ints extents_from_input(const Tensor& given) {
  if (given.rank() > 1 || given.shape.volume() > kMaxRank || is_floating(given.dtype)) {
    fail(code::kInvalidSample, "the second input must be a list of at most ", kMaxRank, " integers, not ",
         name_of(given.dtype), " of shape ", given.shape);
  }
  Ints extents;
  for (double extent : numbers_in(given)) {
    check_number(kShape, extent);
    extents.push_back(static_cast<int64_t>(extent));
  }
  check_extents(kShape, extents);
  return extents;
}

Ints source_extents(const Args& args, const Shape& input) {
  if (!args.has(kSrcDims)) return Ints(input.begin(), input.end());
  Ints extents;
  for (int64_t axis : checked(args, kSrcDims)) {
    extents.push_back(axis < 0 ? 1 : input[axis_among(input.rank(), kSrcDims, axis)]);
  }
  return extents;
}

void check_counts_match(const Args& args) {
  const size_t factors = args.get(kRelShape).size(), axes = args.get(kSrcDims).size();
  if (factors != axes) fail_argument(kRelShape, "has ", factors, " values, but `src_dims` has ", axes);
}

Ints relative_extents(const Args& args, const Shape& input) {
  if (args.has(kSrcDims)) check_counts_match(args);
  const Ints source = source_extents(args, input);
  Ints extents;
  for (double factor : checked(args, kRelShape)) {
    if (factor < 0) {
      extents.push_back(-1);
      continue;
    }
    if (extents.size() >= source.size()) {
      fail_argument(kRelShape, "has more values than the sample ", input, " has axes; add axes with `src_dims`");
    }
    // DALI holds the factor in float32, which decides on which side of a tie it falls.
    const double extent = std::round(static_cast<float>(factor) * static_cast<double>(source[extents.size()]));
    if (!(extent <= kLargestExtent)) fail_argument(kRelShape, "gives an extent that is too large");
    extents.push_back(static_cast<int64_t>(extent));
  }
  return extents;
}

// Works out a negative extent, and checks that the result covers the input's bytes.
Shape fitted(const Ints& extents, DType dtype, const TensorType& input) {
  const Shape asked = Shape::of(extents);
  Shape shape = asked;
  const int64_t bytes = bytes_in(input.shape, input.dtype);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] >= 0) continue;
    shape[axis] = 1;
    const int64_t others = bytes_in(shape, dtype);
    shape[axis] = others == 0 ? 0 : bytes / others;
  }
  if (bytes_in(shape, dtype) != bytes) {
    fail(code::kInvalidSample, name_of(dtype), " of shape ", asked, " cannot cover the ", bytes,
         " bytes of the sample, ", name_of(input.dtype), " of shape ", input.shape);
  }
  return shape;
}

void rescale_last_axis(Ints& extents, DType from, DType to) {
  if (size_of(from) == size_of(to)) return;
  if (extents.empty()) extents.push_back(1);
  const int64_t bytes = bytes_in({extents.back()}, from);
  if (bytes % size_of(to) != 0 || static_cast<double>(bytes) > kLargestExtent) {
    fail_argument(kDType, "is ", name_of(to), ", which does not fit the last axis's ", bytes, " bytes; give a `shape`");
  }
  extents.back() = bytes / size_of(to);
}

// Both operators: `reshape` is `reinterpret` without a `dtype`.
class Reshape : public ViewOperator {
 public:
  explicit Reshape(const Args& args) : ViewOperator(args.given(kDType)), layout_(args.given(kLayout)) {
    args.exclusive(kShape, {&kRelShape});
    const auto fixed = [&](const ArgSpec& arg) { return args.has(arg) && !args.varies(arg); };
    if (layout_ && layout_->size() > kMaxRank) fail_argument(kLayout, "may name at most ", kMaxRank, " axes");
    if (fixed(kShape)) check_rank(checked(args, kShape).size());
    if (fixed(kRelShape)) check_rank(checked(args, kRelShape).size());
    if (fixed(kSrcDims)) checked(args, kSrcDims);
    if (fixed(kRelShape) && fixed(kSrcDims)) check_counts_match(args);
  }

 private:
  TensorType describe(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const DType dtype = dtype_for(sample);
    const Ints extents = asked_extents(sample, dtype);
    check_rank(extents.size());
    return {dtype, fitted(extents, dtype, input),
            layout_.value_or(std::ssize(extents) == input.rank() ? input.layout : Layout())};
  }

  static Ints asked_extents(const Planning& sample, DType dtype) {
    const Args& args = sample.args;
    if (sample.input_count() > 1) {
      if (args.has(kShape) || args.has(kRelShape)) {
        fail_argument(args.has(kShape) ? static_cast<const ArgSpec&>(kShape) : kRelShape,
                      "cannot be given together with a second input; drop one");
      }
      return extents_from_input(sample.input(1));
    }
    if (args.has(kShape)) return checked(args, kShape);
    if (args.has(kRelShape)) return relative_extents(args, sample.input().shape);
    Ints extents = source_extents(args, sample.input().shape);
    rescale_last_axis(extents, sample.input().dtype, dtype);
    return extents;
  }

  void check_rank(size_t rank) const { check_layout(kLayout, layout_.value_or(""), static_cast<int64_t>(rank)); }

  const std::optional<Layout> layout_;
};

const Registration kReshape({
    .name = "reshape",
    .doc = "Changes the input's shape or layout, without copying or reordering its elements.",
    .max_inputs = 2,
    .args = {&kShape, &kRelShape, &kSrcDims, &kLayout},
    .first_argument_input = 1,
    .create = create<Reshape>,
});

const Registration kReinterpret({
    .name = "reinterpret",
    .doc = "Reinterprets the input's bytes as another type, shape or layout, without converting them.",
    .max_inputs = 2,
    .args = {&kShape, &kRelShape, &kSrcDims, &kLayout, &kDType},
    .first_argument_input = 1,
    .create = create<Reshape>,
});

}  // namespace
}  // namespace headrace
