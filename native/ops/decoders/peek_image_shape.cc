#include "core/convert.h"
#include "ops/compat.h"
#include "ops/decoders/image_decoder.h"
#include "ops/staged_outputs.h"
#include "ops/summary.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type. Sizes beyond its range saturate.",
                        {.fallback = DType::kInt64});

class PeekImageShape : public OperatorOf<Shape>, public Summary {
 public:
  explicit PeekImageShape(const Args& args) : OperatorOf(args.get(kDType)) {}

  Reads reads() const override { return Reads::kHeader; }

 private:
  Shape plan(const Planning& sample) const override {
    const ImageInfo info = image_info_of(sample);
    const Orientation upright(info);
    sample.set_output({*dtype_, {3}, ""});
    return {upright.height(), upright.width(), info.channels};
  }

  void write(const Shape& shape, std::byte* to) const {
    for (int axis = 0; axis < shape.rank(); ++axis) store_as(to, *dtype_, axis, shape[axis]);
  }

  void run_cpu(const Work<Shape>& work, CpuContext&) const override { write(work.plan, work.output().data); }

  void run_gpu(std::span<const Work<Shape>> batch, GpuContext& gpu) const override {
    StagedOutputs outputs(gpu);
    for (const auto& work : batch) write(work.plan, outputs.place_for(work.output()));
    outputs.upload();
  }
};

const Registration kRegistration({
    .name = "peek_image_shape",
    .doc = "Reads an image's `[height, width, channels]` from its header. This is the shape that `decoders.image` "
           "returns with `any_data`. Unlike in DALI, it is the shape of the upright image, transparency counts as a "
           "channel, and CMYK counts as three.",
    .args = {&kDType, &kAdjustOrientation, &kCompat},
    .refused = {"image_type", "type"},
    .reads_input_to_plan = true,
    .create = create<PeekImageShape>,
});

}  // namespace
}  // namespace headrace
