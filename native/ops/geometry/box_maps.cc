#include "ops/geometry/point_mapping.h"

namespace headrace {
namespace {

const Arg<int64_t> kHorizontal("horizontal", "Flips horizontally if it is not 0.", {.fallback = 1, .per_sample = true});
const Arg<int64_t> kVertical("vertical", "Flips vertically if it is not 0.", {.fallback = 0, .per_sample = true});
const Arg<bool> kLtrb("ltrb", "Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`.",
                      {.fallback = false});

const Arg<double> kRatio("ratio", "The canvas's size as a multiple of the image's, as in `paste`.",
                         {.required = true, .per_sample = true, .minimum = 1});
const Arg<double> kPasteX("paste_x", "The image's position, from 0 at the left edge to 1 at the right.",
                          {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<double> kPasteY("paste_y", "The image's position, from 0 at the top to 1 at the bottom.",
                          {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<std::string> kLayout("layout", "The order of a point's coordinates, such as `yx`; by default x, y and z.");
const Arg<int64_t> kFlips[] = {{"flip_x", "Flips x if it is not 0.", {.fallback = 1, .per_sample = true}},
                               {"flip_y", "Flips y if it is not 0.", {.fallback = 0, .per_sample = true}},
                               {"flip_z", "Flips z if it is not 0.", {.fallback = 0, .per_sample = true}}};
const Arg<double> kCentres[] = {{"center_x", "The x that stays in place.", {.fallback = 0.5, .per_sample = true}},
                                {"center_y", "The y that stays in place.", {.fallback = 0.5, .per_sample = true}},
                                {"center_z", "The z that stays in place.", {.fallback = 0.5, .per_sample = true}}};

void check_boxes(const Tensor& input) {
  const bool whole_boxes = input.rank() > 1 ? input.shape[input.rank() - 1] == 4 : input.shape.volume() % 4 == 0;
  if (is_floating(input.dtype) && (whole_boxes || input.shape.volume() == 0)) return;
  fail(code::kInvalidSample, "it takes four floating numbers for each box, but got ", name_of(input.dtype),
       " of shape ", input.shape);
}

class BoxFlip : public PointMapping {
 public:
  explicit BoxFlip(const Args& args) : by_corners_(args.get(kLtrb)) {}

 private:
  Maps plan(const Planning& sample) const override {
    check_boxes(sample.input());
    sample.set_output(sample.input());
    Affine map = Affine::identity(4);
    for (int low = 0; low < 2; ++low) {
      if (!sample.args.get(low == 0 ? kHorizontal : kVertical)) continue;
      const int high = low + 2;
      map.at[low][low] = by_corners_ ? 0 : -1;
      map.at[low][high] = -1;
      map.shift(low) = 1;
      if (!by_corners_) continue;
      map.at[high][high] = 0;
      map.at[high][low] = -1;
      map.shift(high) = 1;
    }
    return {map};
  }

  const bool by_corners_;
};

class BoxPaste : public PointMapping {
  Maps plan(const Planning& sample) const override {
    check_boxes(sample.input());
    sample.set_output(sample.input());
    const double scale = 1 / sample.args.get(kRatio);
    Affine map = Affine::identity(4);
    for (int row = 0; row < 4; ++row) {
      map.at[row][row] = scale;
      if (row < 2 || sample.args.get(kLtrb))
        map.shift(row) = (1 - scale) * sample.args.get(row % 2 ? kPasteY : kPasteX);
    }
    return {map};
  }
};

class PointFlip : public PointMapping {
  Maps plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const int64_t count = input.rank() == 2 ? input.shape[1] : 0;
    if (!is_floating(input.dtype) || count < 1 || count > 3) {
      fail(code::kInvalidSample, "it takes floating points of shape [points, 1 to 3], but got ", name_of(input.dtype),
           input.shape);
    }
    const std::string given = sample.args.get(kLayout), letters = given.empty() ? std::string("xyz", count) : given;
    if (std::ssize(letters) != count || letters.find_first_not_of("xyz") != letters.npos)
      fail_argument(kLayout, "must be ", count, " of the letters x, y and z");
    sample.set_output(input);
    Affine map = Affine::identity(static_cast<int>(count));
    for (int row = 0; row < count; ++row) {
      if (!sample.args.get(kFlips[letters[row] - 'x'])) continue;
      map.at[row][row] = -1;
      map.shift(row) = 2 * sample.args.get(kCentres[letters[row] - 'x']);
    }
    return {map};
  }
};

const Registration kPaste({
    .name = "bbox_paste",
    .doc = "Moves bounding boxes as `paste` moves their image. Coordinates run from 0 to 1. It matches DALI to within "
           "1e-6.",
    .args = {&kRatio, &kPasteX, &kPasteY, &kLtrb},
    .create = create<BoxPaste>,
});

const Registration kPointFlip({
    .name = "coord_flip",
    .doc = "Reflects points, such as polygon vertices, about a centre. It matches DALI to within 1e-6, absolute plus "
           "relative.",
    .args = {&kFlips[0], &kFlips[1], &kFlips[2], &kCentres[0], &kCentres[1], &kCentres[2], &kLayout},
    .create = create<PointFlip>,
});

const Registration kRegistration({
    .name = "bb_flip",
    .doc = "Flips bounding boxes as `flip` flips their image. Coordinates run from 0 to 1. It matches DALI to within "
           "1e-6.",
    .args = {&kHorizontal, &kVertical, &kLtrb},
    .create = create<BoxFlip>,
});

}  // namespace
}  // namespace headrace
