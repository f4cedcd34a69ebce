#include "ops/layouts.h"
#include "ops/resize/library_size.h"
#include "ops/resize/resampling_operator.h"

// The order and the types of the operations decide between grids that nearly tie, so they are each processor's own.
namespace headrace {

enum class GridRule { kInternVl, kCohere2, kLlavaNext, kLlama4, kIdefics3 };

template <>
struct EnumWords<GridRule> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {
        {0, "internvl"}, {1, "cohere2"}, {2, "llava_next"}, {3, "llama4"}, {4, "idefics3"}};
    return all;
  }
};

namespace {

using library_size::Size;

constexpr double kMostTiles = 256;

const Arg<GridRule> kRule("rule", "[The model family](images.md#tiles) whose rule picks and fills the grid.",
                          {.required = true});
const Arg<Ints> kTileSize("tile_size", "A tile's `[height, width]`, or one number for both. Not for `llava_next`.",
                          {.minimum = 1, .maximum = 1 << 16});
const Arg<int64_t> kMinTiles("min_tiles", "For `internvl`: the fewest tiles.",
                             {.fallback = 1, .minimum = 1, .maximum = kMostTiles});
const Arg<int64_t> kMaxTiles("max_tiles", "For `internvl`, `cohere2` and `llama4`: the most tiles.",
                             {.fallback = 12, .minimum = 1, .maximum = kMostTiles});
const Arg<Ints> kCanvases("canvases", "For `llava_next`: the sizes to choose from, as height, width, height, width, ….",
                          {.minimum = 1, .maximum = kLargestResized});
const Arg<bool> kLargestCanvas("largest_canvas", "For `llama4`: enlarges the image as far as any grid allows.",
                               {.fallback = false});

double area(const Size& size) { return size[0] * size[1]; }

// Where an image goes: it is resized to `image`, and lies on black of the size `whole`.
struct Canvas {
  Size whole;
  Size image = whole;
  bool is_centred = false;
};

// One side meets the box, and the other is rounded by `round`.
Size fitted(const Size& image, const Size& box, double (*round)(double)) {
  const double down = box[0] / image[0], across = box[1] / image[1];
  const auto within = [&](double side, double most) { return std::clamp(round(side), 1.0, most); };
  return across < down ? Size{within(image[0] * across, box[0]), box[1]}
                       : Size{box[0], within(image[1] * down, box[1])};
}

class ResizeToGrid : public ResamplingOperator {
 public:
  explicit ResizeToGrid(const Args& args)
      : ResamplingOperator(args), rule_(args.get(kRule)), takes_largest_(args.get(kLargestCanvas)) {
    using enum GridRule;
    const auto check = [&](const ArgSpec& arg, bool is_heeded, bool is_needed) {
      if (args.has(arg) && !is_heeded) fail_argument(arg, "would be ignored by this `rule`");
      if (!args.has(arg) && is_heeded && is_needed) fail_argument(arg, "is needed with this `rule`");
    };
    check(kTileSize, rule_ != kLlavaNext, true);
    check(kCanvases, rule_ == kLlavaNext, true);
    check(kMinTiles, rule_ == kInternVl, false);
    check(kMaxTiles, rule_ != kLlavaNext && rule_ != kIdefics3, false);
    check(kLargestCanvas, rule_ == kLlama4, false);
    if (args.get(kMinTiles) > args.get(kMaxTiles)) fail_argument(kMinTiles, "must not be more than `max_tiles`");
    rule_ == kLlavaNext ? read_canvases(args.get(kCanvases)) : list_grids(args);
  }

  size_t table_bytes() const override { return choices_.capacity() * sizeof(Size); }

 private:
  void read_canvases(const Ints& numbers) {
    if (numbers.empty() || numbers.size() % 2 != 0) fail_argument(kCanvases, "takes pairs of height and width");
    for (size_t at = 0; at < numbers.size(); at += 2) choices_.push_back({1.0 * numbers[at], 1.0 * numbers[at + 1]});
  }

  // As rows and columns. Of grids that tie, the order decides.
  void list_grids(const Args& args) {
    const auto tile = height_and_width(args, kTileSize);
    tile_ = {1.0 * tile[0], 1.0 * tile[1]};
    for (int64_t count = args.get(kMinTiles); count <= args.get(kMaxTiles); ++count) {
      for (int64_t few = 1; few <= count; ++few) {
        const auto many = static_cast<double>(count / few);
        if (count % few == 0)
          choices_.push_back(rule_ == GridRule::kLlama4 ? Size{1.0 * few, many} : Size{many, 1.0 * few});
      }
    }
  }

  Size in_pixels(const Size& grid) const { return {grid[0] * tile_[0], grid[1] * tile_[1]}; }

  // The nearest in shape, and of those the largest that the image would half fill.
  Canvas like_internvl(const Size& image) const {
    Size best = {};
    double least = INFINITY;
    for (const Size& grid : choices_) {
      const double gap = std::abs(image[1] / image[0] - grid[1] / grid[0]);
      if (gap < least || (gap == least && area(image) > 0.5 * area(in_pixels(grid)))) best = grid, least = gap;
    }
    return {in_pixels(best)};
  }

  // The grid that holds the image with the least enlargement, or else the least reduction.
  template <class ScaleOf>
  Size by_scale(ScaleOf&& scale_of) const {
    Size best = {};
    double kept = 0;
    for (const Size& grid : choices_) {
      const double scale = scale_of(grid);
      if (kept < 1 || takes_largest_ ? scale > kept : scale >= 1 && scale < kept) best = grid, kept = scale;
    }
    return in_pixels(best);
  }

  Canvas like_cohere2(const Size& image) const {
    return {by_scale(
        [&](const Size& grid) { return std::min(grid[0] * tile_[0] / image[0], grid[1] * tile_[0] / image[1]); })};
  }

  // The processor does this arithmetic on float32 tensors wherever the canvas takes part.
  Canvas like_llama4(const Size& image) const {
    const auto as_tensor = [&](const Size& size, int axis) -> double {
      return static_cast<float>(size[axis]) / static_cast<float>(image[axis]);
    };
    const Size whole = by_scale(
        [&](const Size& grid) { return std::min(as_tensor(in_pixels(grid), 0), as_tensor(in_pixels(grid), 1)); });
    Size box = whole, scales = {};
    bool is_tensor[2] = {};
    for (int axis = 0; axis < 2; ++axis) {
      const double own = std::max(image[axis], tile_[axis]);
      is_tensor[axis] = takes_largest_ || whole[axis] < own;
      if (!is_tensor[axis]) box[axis] = own;
      scales[axis] = is_tensor[axis] ? as_tensor(box, axis) : box[axis] / image[axis];
    }
    const bool across_is_less = is_tensor[0] || is_tensor[1]
                                    ? static_cast<float>(scales[1]) < static_cast<float>(scales[0])
                                    : scales[1] < scales[0];
    const int tight = across_is_less, loose = !across_is_less;
    const double side = image[loose] * scales[tight];
    box[loose] = std::clamp<double>(std::floor(is_tensor[tight] ? static_cast<float>(side) : side), 1, box[loose]);
    return {whole, box};
  }

  // The canvas that keeps the most of the image's pixels, and of those the smallest.
  Canvas like_llava_next(const Size& image) const {
    Size best = {};
    double most = -1;
    for (const Size& canvas : choices_) {
      const double scale = std::min(canvas[0] / image[0], canvas[1] / image[1]);
      const double kept = std::min(std::floor(image[0] * scale) * std::floor(image[1] * scale), area(image));
      if (kept > most || (kept == most && area(canvas) < area(best))) best = canvas, most = kept;
    }
    return {best, fitted(image, best, std::ceil), true};
  }

  Canvas like_idefics3(const Size& image) const {
    const auto covering = [&](double side, int axis) { return std::ceil(side / tile_[axis]) * tile_[axis]; };
    const double ratio = image[1] / image[0], height = covering(image[0], 0), width = covering(image[1], 1);
    if (image[1] >= image[0]) return {{covering(std::floor(width / ratio), 0), width}};
    return {{height, covering(std::floor(height * ratio), 1)}};
  }

  Canvas canvas_for(const Size& image) const {
    switch (rule_) {
      case GridRule::kInternVl:
        return like_internvl(image);
      case GridRule::kCohere2:
        return like_cohere2(image);
      case GridRule::kLlavaNext:
        return like_llava_next(image);
      case GridRule::kLlama4:
        return like_llama4(image);
      default:
        return like_idefics3(image);
    }
  }

  ResizePlan plan(const Planning& sample) const override {
    TensorType resized = output_for(sample);
    Resampling resampling = find_spatial_axes(sample.args, sample.input(), resized);
    if (resampling.spatial_rank != 2) fail(code::kInvalidSample, "it takes images, not layout ", resized.layout);
    const int at = resampling.first_spatial_axis;
    const Size image = {1.0 * resized.shape[at], 1.0 * resized.shape[at + 1]};
    const Canvas canvas = canvas_for(image);
    if (area(canvas.image) < 1 || std::ranges::max(canvas.whole) > kLargestResized) {
      fail(code::kInvalidSample, "an image of ", image[0], " by ", image[1], " pixels would be resized to ",
           canvas.image[0], " by ", canvas.image[1], "; crop or pad it");
    }
    const AxisSpan spans[] = {{0, image[0], std::llrint(canvas.image[0])}, {0, image[1], std::llrint(canvas.image[1])}};
    choose_filters(sample.args, sample.input().shape, spans, Beyond::kRead, resampling, resized.shape);

    Remap placing = Remap::identity(resized);
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t extent = std::llrint(canvas.whole[axis]);
      placing.window(at + axis, canvas.is_centred ? (spans[axis].extent - extent) / 2 : 0, extent);
    }
    sample.set_output(placing.output);
    if (canvas.image == canvas.whole) return {{resampling}};
    return {.parts = {resampling}, .resized = resized, .placing = placing};
  }

  const GridRule rule_;
  const bool takes_largest_;
  Size tile_ = {};
  // Grids, or for `llava_next` sizes in pixels.
  std::vector<Size> choices_;
};

const Registration kRegistration(ResamplingOperator::complete({
    .name = "resize_to_grid",
    .doc = "Picks the grid of tiles that best fits an image or video, and resizes the input to that grid, as a "
           "vision-language model's processor does. Any padding is black. Follow it with `tiles` to split the result.",
    .args = with_filter_arguments({&kRule, &kTileSize, &kMinTiles, &kMaxTiles, &kCanvases, &kLargestCanvas}),
    .create = create<ResizeToGrid>,
}));

}  // namespace
}  // namespace headrace
