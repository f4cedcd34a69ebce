#include <numeric>

#include "ops/element_copy.h"
#include "ops/summary.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

const Arg<Ints> kShape("shape", "The output's shape. Without it, the output is a scalar.",
                       {.per_sample = true, .minimum = 0});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kInt32});
const Arg<DType> kLikeDType("dtype", "The output's element type, by default the input's.");

// The fill's extent along an axis of an output of `rank` axes. As in NumPy, last axes line up.
int64_t extent_along(const Shape& fill, int rank, int axis) {
  const int own = axis + fill.rank() - rank;
  return own < 0 ? 1 : fill[own];
}

// Fills its output with `number`, or else with its last input, which is on the host.
class Filled : public TaskOperator<std::nullptr_t> {
 public:
  Filled(std::optional<DType> dtype, bool is_like_input, std::optional<double> number)
      : TaskOperator(dtype), is_like_input_(is_like_input), number_(number) {}

 private:
  Tensor fill_of(const Operands& sample) const {
    if (!number_) return sample.input(sample.input_count() - 1);
    return {{DType::kFloat64, {}, ""}, {}, reinterpret_cast<std::byte*>(const_cast<double*>(&*number_))};
  }

  std::nullptr_t plan(const Planning& sample) const override {
    const Shape shape = is_like_input_ ? sample.input().shape : Shape::of(sample.args.get(kShape));
    const Shape fill = fill_of(sample).shape;
    for (int axis = shape.rank() - fill.rank(); axis < shape.rank(); ++axis) {
      const int64_t extent = extent_along(fill, shape.rank(), axis);
      if (extent != 1 && (axis < 0 || extent != shape[axis]))
        fail(code::kInvalidSample, "the fill has shape ", fill, ", which does not broadcast to ", shape);
    }
    sample.set_output({dtype_for(sample), shape, ""});
    return nullptr;
  }

  Box needs(const Work<std::nullptr_t>& work, int input) const override {
    const Tensor& tensor = work.input(input);
    return is_like_input_ && input == 0 ? Box::none(tensor.rank()) : Box::whole(tensor.shape);
  }

  // The host broadcasts the fill over the axes along which it varies, and the device repeats that pattern.
  void run(std::span<const Work<std::nullptr_t>> batch, Device& device) const override {
    std::vector<Copy> uploads;
    std::vector<RowCopy> repeats;
    for (const auto& work : batch) {
      const Tensor fill = fill_of(work), &output = work.output();
      const int rank = output.rank(), size = size_of(output.dtype);
      int outermost = 0;
      while (outermost < rank && extent_along(fill.shape, rank, outermost) == 1) ++outermost;
      // A lone number is repeated up to a whole word.
      const int64_t bytes = outermost < rank ? output.shape.volume(outermost, rank) * size
                                             : std::gcd<int64_t>(output.held_bytes(), sizeof(uint64_t));
      std::byte* pattern = device.scratch<std::byte>(bytes);
      std::byte* on_host = device.is_gpu() ? device.gpu().staging(bytes) : pattern;
      device.cpu().for_ranges(bytes / size, 64, [&](int64_t first, int64_t last) {
        for (int64_t at = first; at < last; ++at) {
          int64_t from = 0, stride = 1, rest = at;
          for (int axis = rank - 1; axis >= outermost; rest /= output.shape[axis--]) {
            const int64_t extent = extent_along(fill.shape, rank, axis);
            from += rest % extent * std::exchange(stride, stride * extent);
          }
          convert_elements(fill.data + from * size_of(fill.dtype), fill.dtype, on_host + at * size, output.dtype, 1);
        }
      });
      uploads.push_back({pattern, on_host, static_cast<size_t>(bytes)});
      repeats.push_back(RowCopy::repeating(device, pattern, bytes, output));
    }
    if (device.is_gpu()) device.gpu().copy(uploads);
    copy_rows(repeats, device);
  }

  const bool is_like_input_;
  const std::optional<double> number_;
};

class NumberLike : public Filled, public Summary {
 public:
  NumberLike(const Args& args, double number) : Filled(args.given(kLikeDType), true, number) {}

  Reads reads() const override { return Reads::kShape; }
};

Registration of_number(const char* name, double number) {
  return Registration({
      .name = name,
      .doc = text("Returns a tensor of ", name, '.'),
      .min_inputs = 0,
      .max_inputs = 0,
      .args = {&kShape, &kDType},
      .create = [=](const Args& args) { return std::make_unique<Filled>(args.get(kDType), false, number); },
  });
}

Registration of_number_like(const char* name, double number) {
  return Registration({
      .name = text(name, "_like"),
      .doc = text("Returns ", name, " in the input's shape, with no layout. It does not read the input's data."),
      .args = {&kLikeDType},
      .create = [=](const Args& args) { return std::make_unique<NumberLike>(args, number); },
  });
}

const Registration kRegistrations[] = {
    of_number("zeros", 0),
    of_number("ones", 1),
    of_number_like("zeros", 0),
    of_number_like("ones", 1),
    Registration({
        .name = "full",
        .doc = "Broadcasts the input to `shape`, as NumPy does. The result equals DALI's.",
        .args = {&kShape},
        .first_argument_input = 0,
        .create = [](const Args&) { return std::make_unique<Filled>(std::nullopt, false, std::nullopt); },
    }),
    Registration({
        .name = "full_like",
        .doc = "Broadcasts the second input to the shape of the first, and converts it to that type as `cast` does.",
        .min_inputs = 2,
        .max_inputs = 2,
        .first_argument_input = 1,
        .create = [](const Args&) { return std::make_unique<Filled>(std::nullopt, true, std::nullopt); },
    }),
};

}  // namespace
}  // namespace headrace::tensors
