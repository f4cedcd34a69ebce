#include <numeric>

#include "ops/boxes/boxes.h"
#include "ops/layouts.h"
#include "ops/remap/kernels.h"

namespace headrace {
namespace {

enum class Overlap { kIou, kShareOfBox };

}  // namespace

template <>
struct EnumWords<Overlap> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "iou"}, {1, "overlap"}};
    return words;
  }
};

namespace boxes {
namespace {

constexpr int64_t kUsualAttempts = 10'000, kMostAttempts = 1'000'000, kFurthest = int64_t{1} << 40;

const Arg<Floats> kThresholds(
    "thresholds", "Minimum overlaps between the window and the boxes. Each round of attempts picks one at random.",
    {.fallback = Floats{0}, .minimum = 0, .maximum = 1});
const Arg<Overlap> kOverlap("threshold_type",
                            "How overlap is measured. `overlap` is the fraction of a box that is inside the window.",
                            {.fallback = Overlap::kIou});
const Arg<bool> kAllBoxes("all_boxes_above_threshold",
                          "Every box must reach the threshold. If false, one box is enough.", {.fallback = true});
const Arg<bool> kNoCrop(
    "allow_no_crop",
    "Makes keeping the whole image as likely as each threshold. It is off with `crop_shape`, and cannot be turned on.",
    {.fallback = true});
const Arg<Floats> kScaling("scaling", "The range of each side of the window, as a fraction of the image's.",
                           {.fallback = Floats{1, 1}, .minimum = 0});
const Arg<Floats> kAspect("aspect_ratio",
                          "The range of the window's width divided by its height. Both are fractions of the image, or "
                          "pixels if `input_shape` is set. A volume can have three ranges, for x/y, x/z and y/z.",
                          {.fallback = Floats{1, 1}, .minimum = 0});
const Arg<int64_t> kAttempts("num_attempts", "The number of windows to try before another threshold is picked.",
                             {.fallback = 1, .minimum = 1});
const Arg<int64_t> kAllAttempts("total_num_attempts",
                                "The number of windows to try in all, after which the best one is used. -1 means "
                                "10,000, whereas DALI keeps trying.",
                                {.fallback = -1, .minimum = -1, .maximum = kMostAttempts});
const Arg<Ints> kWindowShape("crop_shape", "The window's size in pixels, in place of `scaling` and `aspect_ratio`.",
                             {.per_sample = true, .minimum = 1, .maximum = kFurthest});
const Arg<Ints> kImageShape("input_shape", "The image's size in pixels, which `crop_shape` needs.",
                            {.per_sample = true, .minimum = 1, .maximum = kFurthest});
const Arg<std::string> kShapeLayout("shape_layout", "The axes of both shapes, such as `HW`; by default `WH` or `WHD`.");
const Arg<std::string> kBoxLayout("bbox_layout",
                                  "The box format: `xyXY` for corners, which is the default, or `xyWH`. The letters "
                                  "can be in any order, and include z, Z or D for volumes.");
const Arg<bool> kLtrb("ltrb", "False is an older way to write `bbox_layout: xyWH`.", {.fallback = true});
const Arg<double> kPrune("bbox_prune_threshold",
                         "Keeps a box if at least this fraction of it is in the window. By default, a box is kept if "
                         "its centre is in the window.",
                         {.minimum = 0, .maximum = 1});
const Arg<bool> kIndices("output_bbox_indices", "Adds a last output with the indexes of the remaining boxes.",
                         {.fallback = false});

// A window, as shares of the image, and the positions of the boxes that it keeps.
struct Crop {
  Bounds window;
  Ints kept;
};

// Draws windows until one overlaps the boxes enough, and keeps one of them.
struct CropSearch {
  Floats thresholds;
  bool allows_no_crop = true;
  Floats scaling, aspects;
  int64_t attempts, all_attempts = kUsualAttempts;
  // A round goes on after a window that overlaps enough but keeps no box.
  bool persists = false;
  Overlap overlap = Overlap::kIou;
  bool judges_all = true;
  std::optional<double> least_share = {};
  int axes = 2;
  // In pixels. A window of a fixed size lies on whole pixels.
  Floats image = {1, 1, 1}, fixed = {};

  Crop run(const std::vector<Bounds>& boxes, RandomSequence draws) const {
    Crop best{{}, Ints(boxes.size())};
    std::iota(best.kept.begin(), best.kept.end(), 0);
    const Crop whole = best;
    double best_score = -1;
    for (int64_t tried = 0; tried < all_attempts;) {
      const int64_t option = draws.below(std::ssize(thresholds) + allows_no_crop);
      if (option == std::ssize(thresholds)) return whole;
      for (int64_t left = attempts; left > 0 && tried < all_attempts; --left) {
        if (++tried % 16 == 0) yield_point();
        const std::optional<Bounds> window = fixed.empty() ? any_window(draws) : fixed_window(draws);
        if (!window) continue;
        if (boxes.empty()) return {*window, {}};
        const double score = score_of(*window, boxes, thresholds[option], best_score);
        if (score > best_score) best_score = score, best = {*window, kept_by(*window, boxes)};
        if (score < thresholds[option]) continue;
        if (Ints kept = kept_by(*window, boxes); !kept.empty()) return {*window, std::move(kept)};
        if (!persists) break;
      }
    }
    return best;
  }

  Bounds fixed_window(RandomSequence& draws) const {
    Bounds window;
    for (int axis = 0; axis < axes; ++axis) {
      const auto room = static_cast<int64_t>(image[axis] - fixed[axis]);
      const auto start = static_cast<double>(draws.from_to(std::min<int64_t>(room, 0), std::max<int64_t>(room, 0)));
      window.low[axis] = start / image[axis];
      window.high[axis] = (start + fixed[axis]) / image[axis];
    }
    return window;
  }

  // Calls visit(a, b, low, high) with the range of side a over side b, for each pair of axes.
  void for_pairs(auto visit) const {
    for (int a = 0, pair = 0; a < axes; ++a) {
      for (int b = a + 1; b < axes; ++b, pair += 2)
        visit(a, b, aspects[pair % aspects.size()], aspects[(pair + 1) % aspects.size()]);
    }
  }

  std::optional<Bounds> any_window(RandomSequence& draws) const {
    std::array<double, 3> sides = {};
    for (int axis = 0; axis < axes; ++axis) sides[axis] = draws.between(scaling[0], scaling[1]) * image[axis];
    // No draw would meet a range of one value. The longest side keeps its length.
    const double longest = std::ranges::max(sides);
    for_pairs([&](int a, int b, double low, double high) { sides[b] = low == high ? sides[a] / low : sides[b]; });
    const double factor = longest / std::ranges::max(sides);
    bool fits = true;
    for_pairs([&](int a, int b, double low, double high) {
      fits &= sides[a] >= low * sides[b] * (1 - 1e-9) && sides[a] <= high * sides[b] * (1 + 1e-9);
    });
    if (!fits) return std::nullopt;
    Bounds window;
    for (int axis = 0; axis < axes; ++axis) {
      const double side = sides[axis] * factor / image[axis];
      if (!(side > 0 && std::isfinite(side))) return std::nullopt;
      window.low[axis] = draws.between(0, 1 - side);
      window.high[axis] = window.low[axis] + side;
    }
    return window;
  }

  // It stops once the window can neither reach the threshold nor beat the best.
  double score_of(const Bounds& window, const std::vector<Bounds>& boxes, double threshold, double best) const {
    double score = judges_all ? 1 : 0;
    for (const Bounds& box : boxes) {
      const double shared = box.within(window).volume();
      const double all = overlap == Overlap::kIou ? box.volume() + window.volume() - shared : box.volume();
      const double own = shared > 0 ? shared / all : 0;
      score = judges_all ? std::min(score, own) : std::max(score, own);
      if (judges_all && score < threshold && score <= best) break;
    }
    return score;
  }

  Ints kept_by(const Bounds& window, const std::vector<Bounds>& boxes) const {
    Ints kept;
    for (const Bounds& box : boxes) {
      bool has_centre = true;
      for (int axis = 0; axis < axes; ++axis)
        has_centre &= box.centre(axis) >= window.low[axis] && box.centre(axis) < window.high[axis];
      const double shared = box.within(window).volume();
      if (least_share ? shared > 0 && shared >= *least_share * box.volume() : has_centre)
        kept.push_back(&box - boxes.data());
    }
    return kept;
  }
};

// Annotations often reach a little past the image, but boxes in pixels reach much further.
std::vector<Bounds> shares_in(const BoxLayout& layout, const Tensor& input) {
  std::vector<Bounds> boxes = layout.read(input);
  for (const Bounds& box : boxes) {
    if (std::ranges::min(box.low) >= -1 && std::ranges::max(box.high) <= 2) continue;
    fail(code::kInvalidSample, "it takes coordinates from 0 to 1, but box ", &box - boxes.data(), " spans ",
         std::ranges::min(box.low), " to ", std::ranges::max(box.high), "; give the reader `ratio`");
  }
  return boxes;
}

std::vector<Bounds> cropped(const std::vector<Bounds>& boxes, const Crop& crop) {
  std::vector<Bounds> kept;
  for (int64_t index : crop.kept) kept.push_back(boxes[index].within(crop.window).relative_to(crop.window));
  return kept;
}

Floats ranges_of(const Args& args, const Arg<Floats>& arg, size_t most) {
  const Floats ends = args.get(arg);
  if (ends.size() != 2 && ends.size() != most)
    fail_argument(arg, "takes a least and a greatest value, not ", ends.size(), " numbers");
  for (size_t at = 0; at < ends.size(); at += 2) {
    if (ends[at] > ends[at + 1] || ends[at + 1] == 0)
      fail_argument(arg, "cannot go from ", ends[at], " to ", ends[at + 1]);
  }
  return ends;
}

class RandomBoxCrop : public PlannedOperator {
 public:
  explicit RandomBoxCrop(const Args& args)
      : search_{.thresholds = args.get(kThresholds),
                .allows_no_crop = args.get(kNoCrop) && !args.has(kWindowShape),
                .scaling = ranges_of(args, kScaling, 2),
                .aspects = ranges_of(args, kAspect, 6),
                .attempts = args.get(kAttempts),
                .all_attempts = args.get(kAllAttempts) < 0 ? kUsualAttempts : args.get(kAllAttempts),
                .overlap = args.get(kOverlap),
                .judges_all = args.get(kAllBoxes),
                .least_share = args.given(kPrune)} {
    args.exclusive(kWindowShape, {&kScaling, &kAspect});
    args.exclusive(kLtrb, {&kBoxLayout});
    if (search_.thresholds.empty()) fail_argument(kThresholds, "needs at least one number");
    if (search_.all_attempts == 0) fail_argument(kAllAttempts, "cannot be 0");
    if (args.has(kWindowShape) && !args.has(kImageShape)) fail_argument(kImageShape, "is needed with `crop_shape`");
    if (args.has(kWindowShape) && args.given(kNoCrop).value_or(false))
      fail_argument(kNoCrop, "cannot be true together with `crop_shape`");
  }

  // The fourth output is labels or positions, as the node has them.
  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int output) const override {
    return output < 3 ? DType::kFloat32 : output == 3 && inputs.size() > 1 ? inputs[1] : DType::kInt32;
  }

 private:
  PlannedOutputs plan(const Planning& sample) const override {
    const Args& args = sample.args;
    const BoxLayout layout(sample.input(), kBoxLayout, args.get(kBoxLayout), args.get(kLtrb));
    const std::vector<Bounds> boxes = shares_in(layout, sample.input());
    if (sample.input_count() > 1) check_labels(sample.input(1), boxes.size());
    CropSearch search = search_;
    const int axes = search.axes = layout.axes();
    const std::string letters = args.get(kShapeLayout).empty() ? "WHD" : args.get(kShapeLayout);
    if (args.has(kImageShape)) search.image = extents_by_letters(args, kImageShape, letters, axes);
    if (args.has(kWindowShape)) search.fixed = extents_by_letters(args, kWindowShape, letters, axes);
    const Crop crop = search.run(boxes, RandomSequence(sample.random));

    Floats anchor, sides = search.fixed;
    for (int axis = 0; axis < axes; ++axis) {
      const double start = crop.window.low[axis];
      anchor.push_back(search.fixed.empty() ? start : std::round(start * search.image[axis]));
      if (search.fixed.empty()) sides.push_back(crop.window.size(axis));
    }
    PlannedOutputs results;
    results.add(sample, {DType::kFloat32, {axes}, ""}, anchor);
    results.add(sample, {DType::kFloat32, {axes}, ""}, sides);
    layout.write(sample, cropped(boxes, crop), results);
    if (sample.input_count() > 1) results.add_rows(sample, sample.input(1), crop.kept);
    if (args.get(kIndices))
      results.add(sample, {DType::kInt32, {std::ssize(crop.kept)}, ""}, Floats(crop.kept.begin(), crop.kept.end()));
    results.pad_to(sample, 5);
    return results;
  }

  const CropSearch search_;
};

struct ImageCrop {
  size_t heap_bytes() const { return rest.heap_bytes(); }

  Remap image;
  // Its first output has no bytes.
  PlannedOutputs rest;
};

class SsdRandomCrop : public OperatorOf<ImageCrop> {
 public:
  explicit SsdRandomCrop(const Args& args)
      : search_{.thresholds = {0, 0.1, 0.3, 0.5, 0.7, 0.9},
                .scaling = {0.3, 1},
                .aspects = {0.5, 2},
                .attempts = args.get(kAttempts),
                .persists = true} {}

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int output) const override {
    return output == 1 ? DType::kFloat32 : inputs[output];
  }

  // Only the image, which alone has three axes, is computed in part.
  void widen(const TensorType& output, Box& held) const override {
    if (output.shape.rank() != 3) held = Box::whole(output.shape);
  }

 private:
  ImageCrop plan(const Planning& sample) const override {
    const Tensor &image = sample.input(), &labels = sample.input(2);
    resolve_layout(image, {"HWC"});
    const BoxLayout layout(sample.input(1), kBoxLayout, "");
    const std::vector<Bounds> boxes = shares_in(layout, sample.input(1));
    check_labels(labels, boxes.size());
    if (layout.axes() != 2 || labels.rank() > 2)
      fail(code::kInvalidSample, "it takes boxes of shape [boxes, 4], and labels of one or two axes");
    const Crop crop = boxes.empty() ? Crop() : search_.run(boxes, RandomSequence(sample.random));
    ImageCrop results{Remap::identity(image), {}};
    for (int axis = 0; axis < 2; ++axis) {
      const auto extent = static_cast<double>(image.shape[axis]);
      const int64_t first = std::llround(crop.window.low[1 - axis] * extent);
      results.image.window(axis, first, std::llround(crop.window.high[1 - axis] * extent) - first);
    }
    results.rest.add_bytes(sample, results.image.output, {});
    layout.write(sample, cropped(boxes, crop), results.rest);
    results.rest.add_rows(sample, labels, crop.kept);
    return results;
  }

  Box needs(const Work<ImageCrop>& work, int input) const override {
    if (input > 0 || work.output().held.empty()) return Box::none(work.input(input).rank());
    return source_region(work.plan.image, work.input().shape, work.output().held);
  }

  void run_cpu(const Work<ImageCrop>& work, CpuContext& cpu) const override {
    if (!work.output().held.empty()) remap_on_cpu({work.plan.image, work.input(), work.output()}, cpu);
    work.plan.rest.write(work, nullptr);
  }

  void run_gpu(std::span<const Work<ImageCrop>> batch, GpuContext& gpu) const override {
    StagedOutputs staged(gpu);
    std::vector<RemapJob> jobs;
    for (const auto& work : batch) {
      if (!work.output().held.empty()) jobs.push_back({work.plan.image, work.input(), work.output()});
      work.plan.rest.write(work, &staged);
    }
    staged.upload();
    if constexpr (kHasCuda) remap_on_gpu(jobs, gpu);
  }

  const CropSearch search_;
};

const Registration kRegistrations[] = {
    Registration({
        .name = "random_bbox_crop",
        .doc =
            "Draws a random crop window that keeps at least one bounding box, with DALI's distribution. The inputs are "
            "boxes with coordinates from 0 to 1 and, optionally, their labels. The first two outputs are the window's "
            "anchor and shape for `slice`, with x first. They are fractions of the image, or pixels if `crop_shape` is "
            "set. The next outputs are the remaining boxes, clipped and relative to the window, and their labels.",
        .max_inputs = 2,
        .outputs = 5,
        .args = {&kThresholds, &kOverlap, &kAllBoxes, &kNoCrop, &kScaling, &kAspect, &kAttempts, &kAllAttempts,
                 &kWindowShape, &kImageShape, &kShapeLayout, &kBoxLayout, &kLtrb, &kPrune, &kIndices, &kSeed},
        .reads_input_to_plan = true,
        .create = create<RandomBoxCrop>,
    }),
    Registration({
        .name = "ssd_random_crop",
        .doc = "Applies SSD's random crop to an image, its boxes and their labels, with DALI's distribution. It is "
               "`random_bbox_crop` followed by `slice`, with thresholds from 0 to 0.9, sides from 0.3 to 1, and aspect "
               "ratios from 0.5 to 2.",
        .min_inputs = 3,
        .max_inputs = 3,
        .outputs = 3,
        .args = {&kAttempts, &kSeed},
        .computes_regions = true,
        .first_argument_input = 1,
        .create = create<SsdRandomCrop>,
    }),
};

}  // namespace
}  // namespace boxes
}  // namespace headrace
