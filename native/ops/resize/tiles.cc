#include "core/convert.h"
#include "ops/resize/resampling_operator.h"
#include "ops/staged_outputs.h"

namespace headrace {

enum class Thumbnail { kNone, kFirst, kLast };

template <>
struct EnumWords<Thumbnail> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "none"}, {1, "first"}, {2, "last"}};
    return all;
  }
};

namespace {

constexpr int64_t kMostTiles = 4096;

const Arg<Ints> kSize("size", "A tile's `[height, width]`, or one number for both.",
                      {.required = true, .minimum = 1, .maximum = kLargestResized});
const Arg<Thumbnail> kThumbnail(
    "thumbnail",
    "Where to add a thumbnail, which is the whole image resized to `size`. `last` adds none if there is only one tile. "
    "If there is a second input, the thumbnail is made from it.",
    {.fallback = Thumbnail::kNone});
const Arg<bool> kKeepsShape("keep_aspect_ratio",
                            "Resizes a piece to cover `size` and crops it, instead of stretching it.",
                            {.fallback = false});
const Arg<int64_t> kMaxCrops("max_crops",
                             "Uses Gemma 3's pan and scan instead of a grid. The longer side is split into at most "
                             "this many roughly square crops.",
                             {.minimum = 1, .maximum = kMostTiles});
const Arg<int64_t> kMinCropSize("min_crop_size",
                                "With `max_crops`, makes no crops if one of their sides would be shorter than this.",
                                {.fallback = 1, .minimum = 1});
const Arg<double> kMinAspectRatio("min_aspect_ratio",
                                  "With `max_crops`, makes no crops if the image's aspect ratio is below this.",
                                  {.fallback = 1, .minimum = 0});

using TileExtents = std::array<int64_t, 2>;

// How an image is cut. The last piece along an axis may be shorter.
struct Cuts {
  TileExtents grid = {};
  TileExtents piece = {};
};

Cuts pan_and_scan(const Args& args, const TileExtents& image) {
  const int along = image[1] >= image[0];
  const double ratio = static_cast<double>(image[along]) / image[1 - along];
  const int64_t least = args.get(kMinCropSize), nearest = static_cast<int64_t>(ratio + 0.5);
  Cuts cuts{{1, 1}, image};
  cuts.grid[along] = std::min(args.get(kMaxCrops), std::max<int64_t>(2, std::min(image[along] / least, nearest)));
  cuts.piece[along] = ceil_div(image[along], cuts.grid[along]);
  if (ratio < args.get(kMinAspectRatio) || std::ranges::min(cuts.piece) < least) return {};
  if ((cuts.grid[along] - 1) * cuts.piece[along] >= image[along]) {
    fail(code::kInvalidSample, "a side of ", image[along], " pixels is too short for ", cuts.grid[along], " pieces of ",
         cuts.piece[along], "; raise `min_crop_size`");
  }
  return cuts;
}

class Tiles : public ResamplingOperator {
 public:
  explicit Tiles(const Args& args) : ResamplingOperator(args), size_(height_and_width(args, kSize)) {
    for (const ArgSpec* arg : std::initializer_list<const ArgSpec*>{&kMinCropSize, &kMinAspectRatio}) {
      if (args.has(*arg) && !args.has(kMaxCrops)) fail_argument(*arg, "needs `max_crops`");
    }
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int output) const override {
    return output == 0 ? ResamplingOperator::output_dtype(inputs, 0) : DType::kInt64;
  }

 private:
  bool resamples(int) const override { return true; }

  // Gives `part` the filters that make a tile of one piece of the image.
  Resampling resized(const Planning& sample, Resampling part, const TileExtents& corner,
                     const TileExtents& piece) const {
    TileExtents whole = size_;
    if (sample.args.get(kKeepsShape)) {
      const int loose = piece[1] * size_[0] > piece[0] * size_[1];
      whole[loose] = size_[1 - loose] * piece[loose] / piece[1 - loose];
      if (whole[loose] > kLargestResized) fail(code::kTooLarge, "a piece of the image is too thin to cover a tile");
    }
    const auto span = [&](int axis) {
      return AxisSpan{1.0 * corner[axis], 1.0 * corner[axis] + piece[axis], whole[axis]};
    };
    const AxisSpan spans[] = {span(0), span(1)};
    Shape shape = sample.input().shape;
    choose_filters(sample.args, sample.input().shape, spans, Beyond::kCropped, part, shape);
    for (int axis = 0; axis < 2; ++axis) part.axes[axis + 1].skip((whole[axis] - size_[axis]) / 2);
    return part;
  }

  ResizePlan plan(const Planning& sample) const override {
    const Args& args = sample.args;
    TensorType tile = output_for(sample);
    const Resampling unfiltered = find_spatial_axes(args, sample.input(), tile);
    if (unfiltered.spatial_rank != 2) fail(code::kInvalidSample, "it takes images, not layout ", tile.layout);
    const int at = unfiltered.first_spatial_axis;
    const TileExtents image = {std::exchange(tile.shape[at], size_[0]), std::exchange(tile.shape[at + 1], size_[1])};
    const Cuts cuts = args.has(kMaxCrops) ? pan_and_scan(args, image)
                                          : Cuts{{ceil_div(image[0], size_[0]), ceil_div(image[1], size_[1])}, size_};
    const int64_t count = cuts.grid[0] * cuts.grid[1];
    if (count > kMostTiles) fail(code::kTooLarge, "it makes at most ", kMostTiles, " tiles of a sample, not ", count);

    ResizePlan plan{.parts = {}, .stacked = true, .grid = cuts.grid};
    for (int64_t index = 0; index < count; ++index) {
      const TileExtents corner = {index / cuts.grid[1] * cuts.piece[0], index % cuts.grid[1] * cuts.piece[1]};
      const auto extent = [&](int axis) { return std::min(cuts.piece[axis], image[axis] - corner[axis]); };
      plan.parts.push_back(resized(sample, unfiltered, corner, {extent(0), extent(1)}));
    }
    const Thumbnail place = args.get(kThumbnail);
    if (place == Thumbnail::kFirst || (place == Thumbnail::kLast && count != 1)) {
      plan.parts.insert(place == Thumbnail::kFirst ? plan.parts.begin() : plan.parts.end(), thumbnail(sample, tile));
    }

    TensorType output{
        tile.dtype, {std::ssize(plan.parts)}, (tile.layout.find('F') == Layout::npos ? 'F' : 'N') + tile.layout};
    for (int64_t extent : tile.shape) output.shape.push_back(extent);
    sample.set_output(std::move(output));
    sample.set_output({DType::kInt64, {2}, ""}, 1);
    return plan;
  }

  // The whole image is always stretched.
  Resampling thumbnail(const Planning& sample, const TensorType& tile) const {
    const int input = sample.input_count() - 1;
    const Tensor& image = sample.input(input);
    TensorType own;
    Resampling part = find_spatial_axes(sample.args, image, own);
    part.input = input;
    const int at = part.first_spatial_axis;
    const AxisSpan spans[] = {{0, 1.0 * image.shape[at], size_[0]}, {0, 1.0 * image.shape[at + 1], size_[1]}};
    if (own.layout == tile.layout) choose_filters(sample.args, image.shape, spans, Beyond::kCropped, part, own.shape);
    if (own.layout != tile.layout || own.shape != tile.shape || image.dtype != sample.input().dtype) {
      fail(code::kInvalidSample, "its inputs, ", sample.input().shape, " and ", image.shape,
           ", may differ only in height and width");
    }
    return part;
  }

  static void write_grid(const Work<ResizePlan>& work, std::byte* target) {
    const Box& held = work.output(1).held;
    for (int64_t index = 0; index < held.extent[0]; ++index) {
      store_as(target, DType::kInt64, index, work.plan.grid[held.origin[0] + index]);
    }
  }

  void run_cpu(const Work<ResizePlan>& work, CpuContext& cpu) const override {
    ResamplingOperator::run_cpu(work, cpu);
    write_grid(work, work.output(1).data);
  }

  void run_gpu(std::span<const Work<ResizePlan>> batch, GpuContext& gpu) const override {
    ResamplingOperator::run_gpu(batch, gpu);
    StagedOutputs outputs(gpu);
    for (const auto& work : batch) {
      if (!work.output(1).held.empty()) write_grid(work, outputs.place_for(work.output(1)));
    }
    outputs.upload();
  }

  const TileExtents size_;
};

const Registration kRegistration(ResamplingOperator::complete({
    .name = "tiles",
    .doc = "Splits an image into tiles of `size`, row by row, and stacks them along a new first axis, which is `F` for "
           "an image and `N` for a video. A piece of another size, such as the last in a row, is resized. The second "
           "output is the grid's size as int64 `[rows, columns]`.",
    .max_inputs = 2,
    .outputs = 2,
    .args = with_filter_arguments({&kSize, &kThumbnail, &kKeepsShape, &kMaxCrops, &kMinCropSize, &kMinAspectRatio}),
    .create = create<Tiles>,
}));

}  // namespace
}  // namespace headrace
