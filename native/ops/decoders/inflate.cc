#include "codecs/compression.h"
#include "ops/axes.h"
#include "ops/host_operator.h"
#include "ops/input_checks.h"

namespace headrace {
namespace {

enum class Inflation { kLz4 };

}  // namespace

template <>
struct EnumWords<Inflation> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "lz4", {"LZ4"}}};
    return words;
  }
};

namespace {

const Arg<Ints> kShape("shape", "The shape of one chunk's result.",
                       {.required = true, .per_sample = true, .minimum = 0});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kUInt8});
const Arg<Ints> kOffsets("chunk_offsets", "Where each chunk begins. By default, where the one before it ends.",
                         {.per_sample = true, .minimum = 0});
const Arg<Ints> kSizes("chunk_sizes", "The bytes of each chunk. By default, up to the next one or to the input's end.",
                       {.per_sample = true, .minimum = 0});
const Arg<std::string> kLayout("layout", "A letter for each axis of `shape`.");
const Arg<std::string> kSequenceAxis("sequence_axis_name", "The letter for the axis of the chunks; `F` by default.");
const Arg<Inflation> kAlgorithm("algorithm", "LZ4's block format, with no frame and no stored size.",
                                {.fallback = Inflation::kLz4});

// Each chunk's offset and size.
using Chunks = std::vector<std::pair<int64_t, int64_t>>;

class Inflate : public HostOperator<Chunks> {
 public:
  explicit Inflate(const Args& args)
      : HostOperator(args.get(kDType)), letter_(args.has(kSequenceAxis) ? one_letter(args, kSequenceAxis) : "F") {}

 private:
  Chunks plan(const Planning& sample) const override {
    const Args& args = sample.args;
    const int64_t bytes = std::ssize(encoded_file(sample.input()));
    const TensorType chunk = {*dtype_, Shape::of(args.get(kShape)), args.get(kLayout)};
    check_layout(kLayout, chunk.layout, chunk.shape.rank());
    sample.set_output(chunk);
    if (!args.has(kOffsets) && !args.has(kSizes)) return {{0, bytes}};

    const Ints offsets = args.get(kOffsets), sizes = args.get(kSizes);
    if (args.has(kOffsets) && args.has(kSizes) && offsets.size() != sizes.size())
      fail_argument(kSizes, "has ", sizes.size(), " items, but `chunk_offsets` has ", offsets.size());
    Chunks chunks;
    for (int64_t at = 0, end = 0; at < std::max(std::ssize(offsets), std::ssize(sizes)); ++at) {
      const int64_t start = offsets.empty() ? end : offsets[at];
      end = !sizes.empty() ? start + sizes[at] : at + 1 < std::ssize(offsets) ? offsets[at + 1] : bytes;
      if (start > end || end > bytes)
        fail(code::kInvalidSample, "chunk ", at, " runs from ", start, " to ", end, " in an input of ", bytes,
             " bytes");
      chunks.emplace_back(start, end - start);
    }
    sample.set_output(with_axis(chunk, 0, std::ssize(chunks), chunk.layout.empty() ? "" : letter_));
    return chunks;
  }

  void write(const Work<Chunks>& work, std::byte* output, CpuContext& cpu) const override {
    const int64_t bytes = work.output().held_bytes() / std::ssize(work.plan);
    cpu.for_ranges(std::ssize(work.plan), 2 * bytes, [&](int64_t first, int64_t last) {
      for (int64_t at = first; at < last; ++at) {
        const auto [offset, size] = work.plan[at];
        decompress("lz4_block", std::span(work.input().data + offset, size), std::span(output + at * bytes, bytes));
      }
    });
  }

  const std::string letter_;
};

const Registration kRegistration({
    .name = "experimental.inflate",
    .doc = "Decompresses LZ4 bytes to a tensor. With `chunk_offsets` or `chunk_sizes`, the decompressed chunks are "
           "stacked along a new first axis. The work always runs on the CPU.",
    .args = {&kShape, &kDType, &kOffsets, &kSizes, &kLayout, &kSequenceAxis, &kAlgorithm},
    .reads_input_to_plan = true,
    .create = create<Inflate>,
});

}  // namespace
}  // namespace headrace
