// Operators that only draw a window, for `slice` to cut out.
#include "ops/boxes/boxes.h"
#include "ops/resize/random_window.h"
#include "ops/summary.h"

namespace headrace::boxes {
namespace {

constexpr int64_t kFurthestPosition = int64_t{1} << 40;
const ArgOptions<Ints> kPositions = {.per_sample = true, .minimum = -kFurthestPosition, .maximum = kFurthestPosition};
const ArgOptions<Ints> kExtents = {.per_sample = true, .minimum = 0, .maximum = kFurthestPosition};

ArgOptions<Ints> required(ArgOptions<Ints> options) {
  options.required = true;
  return options;
}

const Arg<Ints> kCropShape("crop_shape", "The window's size on each axis.", required(kExtents));
const Arg<Ints> kRoiStart("roi_start", "The start of the region.", required(kPositions));
const Arg<Ints> kRoiEnd("roi_end", "The end of the region, exclusive.", kPositions);
const Arg<Ints> kRoiShape("roi_shape", "The size of the region, in place of `roi_end`.", kExtents);
const Arg<Ints> kInShape("in_shape", "The shape that the window stays within, in place of an input.", kExtents);

class RoiRandomCrop : public PlannedOperator, public Summary {
 public:
  explicit RoiRandomCrop(const Args& args) : PlannedOperator(DType::kInt64) {
    args.exclusive(kRoiEnd, {&kRoiShape});
    if (!args.has(kRoiEnd) && !args.has(kRoiShape)) fail_argument(kRoiEnd, "or `roi_shape` is required");
  }

  Reads reads() const override { return Reads::kShape; }

 private:
  PlannedOutputs plan(const Planning& sample) const override {
    const Args& args = sample.args;
    const Ints window = args.get(kCropShape);
    const auto for_axes = [&](const Arg<Ints>& arg, Ints given) {
      if (given.size() != window.size())
        fail_argument(arg, "has ", given.size(), " axes, but `crop_shape` has ", window.size());
      return given;
    };
    const Arg<Ints>& far = args.has(kRoiEnd) ? kRoiEnd : kRoiShape;
    const Ints start = for_axes(kRoiStart, args.get(kRoiStart)), ends = for_axes(far, args.get(far));
    std::optional<Ints> bounds = args.given(kInShape);
    if (bounds && sample.input_count() > 0) fail_argument(kInShape, "cannot be given together with an input; drop one");
    if (sample.input_count() > 0) bounds = Ints(sample.input().shape.begin(), sample.input().shape.end());
    if (bounds) for_axes(kInShape, *bounds);

    RandomSequence draws(sample.random);
    Floats anchor;
    for (size_t axis = 0; axis < window.size(); ++axis) {
      const int64_t end = ends[axis] + (&far == &kRoiShape ? start[axis] : 0);
      if (end < start[axis]) fail_argument(kRoiEnd, "lies before `roi_start`");
      int64_t first = std::min(start[axis], end - window[axis]), last = std::max(start[axis], end - window[axis]);
      if (bounds) {
        const int64_t extent = (*bounds)[axis];
        if (window[axis] > extent) fail_argument(kCropShape, "is ", window[axis], " on an axis of ", extent);
        if (start[axis] < 0 || end > extent)
          fail_argument(kRoiStart, "and its end span ", start[axis], " to ", end, " on an axis of ", extent);
        first = std::max<int64_t>(first, 0), last = std::min(last, extent - window[axis]);
      }
      anchor.push_back(static_cast<double>(draws.from_to(first, last)));
    }
    PlannedOutputs results;
    results.add(sample, {*dtype_, {std::ssize(anchor)}, ""}, anchor);
    return results;
  }

  Box needs(const Work<PlannedOutputs>& work, int) const override { return Box::none(work.input().rank()); }
};

class RandomCropGenerator : public PlannedOperator {
 public:
  explicit RandomCropGenerator(const Args& args) : PlannedOperator(DType::kInt32), window_(args) {}

 private:
  PlannedOutputs plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Floats shape = input.shape == Shape{2} || input.shape == Shape{3} ? numbers_in(input) : Floats{0, 0};
    if (!(shape[0] >= 1 && shape[1] >= 1 && shape[0] <= 1 << 30 && shape[1] <= 1 << 30))
      fail(code::kInvalidSample,
           "it takes an image's shape: a height and a width from 1 to 2^30, and perhaps channels");
    const Rect found = window_.draw(sample.random, static_cast<int32_t>(shape[1]), static_cast<int32_t>(shape[0]));
    PlannedOutputs results;
    results.add(sample, {*dtype_, {2}, ""}, {1. * found.y, 1. * found.x});
    results.add(sample, {*dtype_, {2}, ""}, {1. * found.height, 1. * found.width});
    return results;
  }

  const RandomWindow window_;
};

const Registration kRegistrations[] = {
    Registration({
        .name = "roi_random_crop",
        .doc = "Draws the int64 start of a crop window that covers as much of a region of interest as possible. All "
               "such starts are equally likely, as in DALI. If there is an input, the window stays within its shape.",
        .min_inputs = 0,
        .args = {&kCropShape, &kRoiStart, &kRoiEnd, &kRoiShape, &kInShape, &kSeed},
        .create = create<RoiRandomCrop>,
    }),
    Registration({
        .name = "random_crop_generator",
        .doc = "Draws a window as `random_resized_crop` does, from an image's shape, so that an image and its mask can "
               "share one crop. The outputs are the window's int32 start and shape, with rows first.",
        .outputs = 2,
        .args = RandomWindow::with_args({}),
        .reads_input_to_plan = true,
        .create = create<RandomCropGenerator>,
    }),
};

}  // namespace
}  // namespace headrace::boxes
