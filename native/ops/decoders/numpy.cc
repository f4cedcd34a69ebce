#include <charconv>

#include "ops/host_operator.h"
#include "ops/input_checks.h"
#include "ops/remap/kernels.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype",
                        "The output's element type, by default the file's. Values are converted as in `cast`.");

struct NpyFile {
  TensorType type;
  size_t start;
  bool is_big_endian, is_column_major;
};

[[noreturn]] void fail_npy(std::string_view what) { fail(code::kCorruptFile, "the .npy file ", what); }

// What follows a key of the header's dictionary, from its first character that is no space or quote.
std::string_view field_of(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of(" '\"", header.find(':', header.find(key)) + 1);
  if (start == 0 || start == header.npos) fail_npy("has a damaged header");
  return header.substr(start);
}

Shape shape_in(std::string_view field) {
  if (!field.starts_with('(') || field.find(')') == field.npos) fail_npy("has no valid shape");
  Shape shape;
  // Python 2 wrote an L after each number.
  for (size_t at = 1; field[at = field.find_first_not_of(" ,L", at)] != ')';) {
    uint32_t extent = 0;
    const auto [end, error] = std::from_chars(field.data() + at, field.data() + field.size(), extent);
    if (error != std::errc()) fail_npy("has no valid shape");
    shape.push_back(extent);
    at = end - field.data();
  }
  return shape;
}

NpyFile parse_npy(std::span<const uint8_t> file) {
  constexpr size_t kLongestHeader = 10'000;
  // In the order of DType. NumPy has no bfloat16.
  constexpr std::string_view kCodes[] = {"b1", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "'", "f4", "f8"};
  // A copy, since a client can rewrite shared memory under a running call.
  const std::string head(reinterpret_cast<const char*>(file.data()), std::min(file.size(), 12 + kLongestHeader));
  if (head.size() < 12 || !head.starts_with("\x93NUMPY")) fail_npy("does not begin as one; write it with numpy.save");
  const size_t first = head[6] == 1 ? 10 : 12;
  size_t length = 0;
  for (size_t at = first; at-- > 8;) length = length << 8 | static_cast<uint8_t>(head[at]);
  if (length > head.size() - first) fail_npy("has a damaged header");
  const std::string_view header = std::string_view(head).substr(first, length);

  const std::string_view field = field_of(header, "descr"), type = field.substr(0, field.find_first_of("'\""));
  const auto code = std::ranges::find(kCodes, type.substr(type.find_first_of("<>|=") == 0));
  if (code == std::end(kCodes))
    fail(code::kUnsupportedFile, "the .npy file holds no plain booleans, integers or real numbers of up to 64 bits");
  const NpyFile found = {{static_cast<DType>(code - kCodes), shape_in(field_of(header, "shape")), ""},
                         first + length,
                         type.starts_with('>'),
                         field_of(header, "fortran_order").starts_with("True")};
  const int64_t given = static_cast<int64_t>(file.size() - found.start),
                wanted = bytes_in(found.type.shape, found.type.dtype);
  if (given != wanted) fail_npy(text("has ", given, " bytes of data, but its shape takes ", wanted));
  return found;
}

class NumpyDecoder : public HostOperator<NpyFile> {
 public:
  explicit NumpyDecoder(const Args& args) : HostOperator(args.given(kDType)) {}

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int) const override { return dtype_; }

 private:
  NpyFile plan(const Planning& sample) const override {
    const NpyFile file = parse_npy(encoded_file(sample.input()));
    sample.set_output({dtype_.value_or(file.type.dtype), file.type.shape, ""});
    return file;
  }

  void write(const Work<NpyFile>& work, std::byte* output, CpuContext& cpu) const override {
    const NpyFile& file = work.plan;
    const bool is_final = !file.is_column_major && file.type.dtype == work.output().dtype;
    const int64_t size = size_of(file.type.dtype), count = file.type.shape.volume();
    // The file's elements may lie at any address, and the kernels take aligned ones.
    const Buffer aligned = is_final ? Buffer() : cpu.scratch(count * size);
    std::byte* to = is_final ? output : aligned.data();
    const std::byte* from = work.input().data + file.start;
    cpu.for_ranges(count, 2 * size, [&](int64_t first, int64_t last) {
      if (!file.is_big_endian)
        return static_cast<void>(std::copy(from + first * size, from + last * size, to + first * size));
      for (int64_t at = first * size; at < last * size; ++at) to[at] = from[at ^ (size - 1)];
    });
    if (is_final) return;

    // Fortran's order is that of the transposed array.
    const int rank = file.type.shape.rank();
    Shape order, stored;
    for (int axis = 0; axis < rank; ++axis) {
      order.push_back(file.is_column_major ? rank - 1 - axis : axis);
      stored.push_back(file.type.shape[order[axis]]);
    }
    Remap remap = Remap::identity({work.output().dtype, stored, ""});
    remap.permute(order);
    Tensor target = work.output();
    target.data = output;
    remap_on_cpu({remap, {{file.type.dtype, stored, ""}, Box::whole(stored), to}, target}, cpu);
  }
};

const Registration kRegistration({
    .name = "decoders.numpy",
    .doc = "Decodes the bytes of a `.npy` file to an array. Fortran order and big-endian files are supported. Use "
           "it after a reader, since a `.npy` file in a request already arrives as an array. The work always runs "
           "on the CPU. The result equals DALI's.",
    .args = {&kDType},
    .reads_input_to_plan = true,
    .create = create<NumpyDecoder>,
});

}  // namespace
}  // namespace headrace
