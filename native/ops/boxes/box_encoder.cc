#include "ops/boxes/box_encoder.h"

namespace headrace::boxes {
namespace {

constexpr int64_t kMostBoxes = 1 << 16;

const Arg<Floats> kAnchors("anchors", "Left, top, right and bottom of each anchor, in one list.", {.required = true});
const Arg<double> kCriteria("criteria", "The IoU above which an anchor matches a box.",
                            {.fallback = 0.5, .minimum = 0, .maximum = 1});
const Arg<bool> kOffset("offset",
                        "Returns each box as SSD offsets from its anchor, with zeros for an unmatched anchor.",
                        {.fallback = false});
const Arg<double> kScale("scale", "Multiplies boxes and anchors before the offsets are taken.", {.fallback = 1});
const Arg<Floats> kMeans("means", "The values to subtract from the four offsets.", {.fallback = Floats{0, 0, 0, 0}});
const Arg<Floats> kStds("stds", "The values to divide the four offsets by, after `means` is subtracted.",
                        {.fallback = Floats{1, 1, 1, 1}});

class BoxEncoder : public TaskOperator<std::nullptr_t> {
 public:
  explicit BoxEncoder(const Args& args) {
    const Floats corners = args.get(kAnchors), means = args.get(kMeans), deviations = args.get(kStds);
    if (corners.empty() || corners.size() % 4 != 0)
      fail_argument(kAnchors, "takes four numbers for each anchor, not ", corners.size());
    count_ = std::ssize(corners) / 4;
    anchors_.resize(corners.size());
    for (int64_t at = 0; at < 4 * count_; ++at) anchors_[at % 4 * count_ + at / 4] = static_cast<float>(corners[at]);
    if (means.size() != 4) fail_argument(kMeans, "takes 4 numbers, not ", means.size());
    if (deviations.size() != 4 || std::ranges::count(deviations, 0))
      fail_argument(kStds, "takes 4 numbers other than 0");
    options_.criteria = static_cast<float>(args.get(kCriteria));
    options_.scale = static_cast<float>(args.get(kScale));
    options_.as_offsets = args.get(kOffset);
    std::copy_n(means.begin(), 4, options_.means);
    std::copy_n(deviations.begin(), 4, options_.deviations);
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int output) const override {
    return output == 0 ? DType::kFloat32 : DType::kInt32;
  }

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    const Tensor &boxes = sample.input(), &labels = sample.input(1);
    const int64_t count = boxes.shape.volume() / 4;
    if (boxes.shape.volume() > 0 && (boxes.dtype != DType::kFloat32 || boxes.shape != Shape{count, 4}))
      fail(code::kInvalidSample, "it takes float32 of shape [boxes, 4], but got ", name_of(boxes.dtype), boxes.shape);
    if (count > kMostBoxes) fail(code::kInvalidSample, "it takes at most ", kMostBoxes, " boxes, not ", count);
    if (labels.shape.volume() != count)
      fail(code::kInvalidSample, "it takes a label for each of the ", count, " boxes, but got shape ", labels.shape);
    sample.set_output({DType::kFloat32, {count_, 4}, ""}, 0);
    sample.set_output({DType::kInt32, {count_}, ""}, 1);
    return nullptr;
  }

  void run(std::span<const Work<std::nullptr_t>> batch, Device& device) const override {
    size_t all = 1;
    for (const auto& work : batch) all += static_cast<size_t>(work.input(1).shape.volume());
    // `share` makes a copy of our own, which tasks may change.
    auto* best = const_cast<unsigned long long*>(device.share(std::vector<unsigned long long>(all)));
    const float* anchors = device.is_gpu() ? device.share(anchors_) : anchors_.data();
    std::vector<RankingAnchors> ranking;
    std::vector<EncodingAnchors> encoding;
    for (const auto& work : batch) {
      const Tensor& labels = work.input(1);
      const int64_t boxes = labels.shape.volume();
      const Matching matching{anchors, count_, work.input().as<float>(), std::exchange(best, best + boxes)};
      if (boxes > 0) ranking.push_back({boxes, count_, matching});
      encoding.push_back({1, count_, matching, boxes, labels.data, labels.dtype, work.output(0).as<float>(),
                          work.output(1).as<int32_t>(), options_});
    }
    run_rows(ranking, device, 8);
    run_rows(encoding, device, 20 + 8 * encoding[0].box_count);
  }

  int64_t count_;
  std::vector<float> anchors_;
  EncodingAnchors::Options options_;
};

const Registration kRegistration({
    .name = "box_encoder",
    .doc = "Matches `[left, top, right, bottom]` boxes and their labels to SSD anchors. For each anchor, it returns "
           "the centre and size of the matched box, and that box's int32 label. An unmatched anchor gets its own "
           "centre and size, and label 0. The matches equal DALI's, and the coordinates are within 1e-5.",
    .min_inputs = 2,
    .max_inputs = 2,
    .outputs = 2,
    .args = {&kAnchors, &kCriteria, &kOffset, &kScale, &kMeans, &kStds},
    .create = create<BoxEncoder>,
});

}  // namespace
}  // namespace headrace::boxes
