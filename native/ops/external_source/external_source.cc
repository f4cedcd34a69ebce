#include "ops/external_source/external_source.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The element type that every sample must have.");
const Arg<std::string> kLayout("layout", "A letter for each axis of a sample, such as `HWC`.");
const Arg<int64_t> kNdim("ndim", "The number of axes that every sample must have.",
                         {.minimum = 0, .maximum = kMaxRank});
// The server keeps the batch, since operators have no state.
const Arg<bool> kRepeatLast("repeat_last",
                            "Lets a request omit this input, and then reuses the last batch that was sent for it.",
                            {.fallback = false});

std::optional<int64_t> declared_rank(const Args& args) {
  const auto letters = static_cast<int64_t>(args.get(kLayout).size());
  if (letters == 0) return args.given(kNdim);
  if (letters > kMaxRank) fail_argument(kLayout, "may name at most ", kMaxRank, " axes");
  if (args.given(kNdim).value_or(letters) != letters)
    fail_argument(kNdim, "must equal the ", letters, " axes of `layout`");
  return letters;
}

const Registration kRegistration({
    .name = std::string(ExternalSource::kName),
    .doc = "Declares an input of the pipeline. The node's id is the input's name.",
    .min_inputs = 0,
    .max_inputs = 0,
    .args = {&kDType, &kLayout, &kNdim, &kRepeatLast},
    .ignored = {"batch", "blocking", "cuda_stream", "name", "no_copy", "parallel", "prefetch_queue_depth",
                "use_copy_kernel"},
    .refused = {"batch_info", "cycle", "num_outputs", "source"},
    .create = create<ExternalSource>,
});

}  // namespace

ExternalSource::ExternalSource(const Args& args)
    : dtype(args.given(kDType)), layout(args.get(kLayout)), ndim(declared_rank(args)) {}

TensorType ExternalSource::describe(const Planning& sample) const {
  const Tensor& given = sample.input();
  if (dtype && given.dtype != *dtype) {
    fail(code::kInvalidSample, "the input is declared ", name_of(*dtype), ", but the sample is ", name_of(given.dtype));
  }
  if (ndim && given.rank() != *ndim) {
    fail(code::kInvalidSample, "the input is declared with ", *ndim, " axes, but the sample has shape ", given.shape,
         "; the first axis of a stacked tensor is the batch");
  }
  return {given.dtype, given.shape, layout};
}

}  // namespace headrace
