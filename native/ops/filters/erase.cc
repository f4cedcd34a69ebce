#include "ops/axes.h"
#include "ops/filters/kernels.h"

namespace headrace::filters {
namespace {

constexpr size_t kMostRegions = 1024;
const Arg<Floats> kAnchor(
    "anchor", "The start of each region along each of `axes`, listed one region after another. The default is 0.",
    {.per_sample = true});
const Arg<Floats> kShape("shape", "The size of each region, in the same order as `anchor`.", {.per_sample = true});
const Arg<Ints> kAxes(
    "axes", "The axes that regions are given for, by default all except `C`. A region covers the other axes in full.",
    any_axes());
const Arg<std::string> kAxisNames("axis_names", "The same axes as letters of the layout. It overrides `axes`.");
const Arg<Floats> kFillValue("fill_value", "One value, or one for each channel.",
                             {.fallback = Floats{0}, .per_sample = true});
const Arg<bool> kCentered("centered_anchor", "Takes `anchor` as a region's centre.", {.fallback = false});
const Arg<bool> kNormalized("normalized", "Reads `anchor` and `shape` as fractions of the input's size.",
                            {.fallback = false});
const Arg<bool> kNormalizedAnchor("normalized_anchor", "Reads only `anchor` as fractions.", {.fallback = false});
const Arg<bool> kNormalizedShape("normalized_shape", "Reads only `shape` as fractions.", {.fallback = false});

struct ErasePlan {
  size_t heap_bytes() const { return regions.capacity() * sizeof(Box); }

  std::vector<Box> regions;
  Floats fill;
};

Ints erased_axes(const Args& args, const Tensor& input) {
  Ints axes;
  const std::string names = args.get(kAxisNames);
  for (char name : names) axes.push_back(axis_lettered(input.layout, kAxisNames, name));
  for (int64_t axis : names.empty() ? args.get(kAxes) : Ints()) axes.push_back(axis_among(input.rank(), kAxes, axis));
  if (!axes.empty()) return axes;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axis != axis_of(input.layout, 'C')) axes.push_back(axis);
  }
  if (axes.empty()) fail(code::kInvalidSample, "it takes an axis besides `C`, but got shape ", input.shape);
  return axes;
}

std::vector<Box> regions_of(const Args& args, const Tensor& input) {
  const Ints axes = erased_axes(args, input);
  const Floats sizes = args.get(kShape);
  Floats anchors = args.get(kAnchor);
  if (anchors.empty()) anchors.resize(sizes.size());
  if (anchors.size() != sizes.size() || sizes.size() % axes.size() != 0) {
    fail_argument(kShape, "and `anchor` each take ", axes.size(), " numbers for each region, not ", sizes.size(),
                  " and ", anchors.size());
  }
  if (sizes.size() / axes.size() > kMostRegions) fail_argument(kShape, "takes at most ", kMostRegions, " regions");
  const bool both = args.get(kNormalized);
  std::vector<Box> regions;
  for (size_t at = 0; at < sizes.size(); ++at) {
    if (at % axes.size() == 0) regions.push_back(Box::whole(input.shape));
    const auto axis = static_cast<int>(axes[at % axes.size()]);
    // In float32, so that edges fall where DALI's do.
    const auto extent = static_cast<float>(input.shape[axis]);
    const float size = static_cast<float>(sizes[at]) * (both || args.get(kNormalizedShape) ? extent : 1);
    const float start = static_cast<float>(anchors[at]) * (both || args.get(kNormalizedAnchor) ? extent : 1) -
                        (args.get(kCentered) ? size / 2 : 0);
    const auto edge = [&](float place) {
      return clamp_to<int64_t>(convert<int64_t>(std::trunc(place)), 0, input.shape[axis]);
    };
    regions.back().set_range(axis, edge(start), std::max(edge(start), edge(start + size)));
  }
  std::erase_if(regions, [](const Box& region) { return region.empty(); });
  return regions;
}

class Erase : public OperatorOf<ErasePlan> {
 public:
  explicit Erase(const Args& args) { args.exclusive(kNormalized, {&kNormalizedAnchor, &kNormalizedShape}); }

 private:
  ErasePlan plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    Floats fill = sample.args.get(kFillValue);
    const int channel = axis_of(input.layout, 'C');
    if (fill.empty() || (fill.size() > 1 && (channel < 0 || std::ssize(fill) != input.shape[channel]))) {
      fail_argument(kFillValue, "takes one number, or one for each step of the axis `C`, not ", fill.size(),
                    " for shape ", input.shape, " with layout `", input.layout, '`');
    }
    sample.set_output(input);
    return {regions_of(sample.args, input), std::move(fill)};
  }

  void run_cpu(const Work<ErasePlan>& work, CpuContext& cpu) const override {
    std::copy_n(work.input().data, work.output().held_bytes(), work.output().data);
    fill_regions({&work, 1}, Device(cpu));
  }

  void run_gpu(std::span<const Work<ErasePlan>> batch, GpuContext& gpu) const override {
    std::vector<Copy> copies;
    for (const Operands& work : batch) {
      copies.push_back({work.output().data, work.input().data, static_cast<size_t>(work.output().held_bytes())});
    }
    gpu.copy(copies);
    fill_regions(batch, Device(gpu));
  }

  // Regions that overlap write the same values, so their order does not matter.
  static void fill_regions(std::span<const Work<ErasePlan>> batch, Device device) {
    // A word for each value, which keeps every sample's values aligned.
    std::vector<uint64_t> words;
    for (const Work<ErasePlan>& work : batch) {
      const size_t first = words.size();
      words.resize(first + work.plan.fill.size());
      for (int64_t index = 0; index < std::ssize(work.plan.fill); ++index) {
        const DType dtype = work.output().dtype;
        // DALI holds the value in float32, which decides on which side of a whole number a fraction falls.
        const double given = work.plan.fill[index];
        const double value = given == std::trunc(given) || dtype == DType::kFloat64 ? given : static_cast<float>(given);
        store_as(&words[first], dtype, index, is_floating(dtype) ? value : std::trunc(value));
      }
    }
    const uint64_t* values = device.share(words);
    std::vector<FillBox> kernels;
    for (const Work<ErasePlan>& work : batch) {
      const Tensor& out = work.output();
      const int64_t channels = std::ssize(work.plan.fill);
      const int64_t channel_stride = out.shape.volume(channels > 1 ? axis_of(out.layout, 'C') + 1 : 0, out.rank());
      for (const Box& region : work.plan.regions) {
        const int axis = region.run_axis(out.shape);
        kernels.push_back({region.extent.volume(0, axis), region.extent.volume(axis, out.rank()), out.data,
                           BoxRows(region, out.held, axis), reinterpret_cast<const std::byte*>(values), channels,
                           channel_stride, size_of(out.dtype)});
      }
      values += channels;
    }
    run_rows(kernels, device, 4);
  }
};

const Registration kRegistration({
    .name = "erase",
    .doc = "Fills up to 1,024 rectangular regions, which are clipped to the input. For integer types, `fill_value` is "
           "truncated and clamped, whereas DALI wraps around.",
    .args = {&kAnchor, &kShape, &kAxes, &kAxisNames, &kFillValue, &kCentered, &kNormalized, &kNormalizedAnchor,
             &kNormalizedShape},
    .create = create<Erase>,
});

}  // namespace
}  // namespace headrace::filters
