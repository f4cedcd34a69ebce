#include <bit>
#include <cmath>

#include "ops/layouts.h"
#include "ops/remap/cropping.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});
const Arg<int64_t> kMirror("mirror", "Flips horizontally after cropping, if it is not 0.",
                           {.fallback = 0, .per_sample = true});
const Arg<Floats> kMean("mean", "What to subtract: one value, or one for each channel.",
                        {.fallback = Floats{0}, .per_sample = true});
const Arg<Floats> kStd("std", "What to divide by: one value, or one for each channel.",
                       {.fallback = Floats{1}, .per_sample = true});
const Arg<double> kScale("scale", "Multiplies the normalized value.", {.fallback = 1});
const Arg<double> kShift("shift", "An offset that is added last.", {.fallback = 0});
const Arg<std::string> kOutputLayout("output_layout",
                                     "The order of the output's axes, or an empty string to keep the input's. The "
                                     "default is channels first: `CHW`, `FCHW`, `CDHW` or `FCDHW`.");
const Arg<bool> kPadOutput("pad_output",
                           "Pads the number of channels to a power of two. The new channels hold `fill_values` under "
                           "the `pad` policy, and otherwise 0.",
                           {.fallback = false});

// One for all channels, or one for each. Empty where it would change nothing.
std::vector<Normalization> normalization_of(const Args& args) {
  const Floats means = args.get(kMean), deviations = args.get(kStd);
  if (means.empty() || deviations.empty()) fail_argument(means.empty() ? kMean : kStd, "needs at least one value");
  if (means.size() > 1 && deviations.size() > 1 && means.size() != deviations.size()) {
    fail_argument(kStd, "has ", deviations.size(), " values, but `mean` has ", means.size());
  }
  // DALI's arguments are float32, and it folds all four into two; the same steps give the same bits.
  const double scale = static_cast<float>(args.get(kScale)), shift = static_cast<float>(args.get(kShift));
  std::vector<Normalization> all;
  for (size_t channel = 0; channel < std::max(means.size(), deviations.size()); ++channel) {
    const double mean = static_cast<float>(means[channel % means.size()]);
    const double deviation = static_cast<float>(deviations[channel % deviations.size()]);
    if (deviation == 0) fail_argument(kStd, "must not be 0");
    all.push_back({static_cast<float>(mean - shift * (deviation / scale)), static_cast<float>(scale / deviation)});
    if (!std::isfinite(all.back().mean) || !std::isfinite(all.back().factor)) {
      fail_argument(kMean, "with `std`, `scale` and `shift` leaves the range of float32");
    }
  }
  if (all.size() == 1 && all[0].mean == 0 && all[0].factor == 1) all.clear();
  return all;
}

Layout channels_first(const Layout& layout) {
  Layout ordered;
  for (char letter : std::string_view("FCDHW")) {
    if (axis_of(layout, letter) >= 0) ordered.push_back(letter);
  }
  return ordered;
}

class CropMirrorNormalize : public Cropping {
 public:
  explicit CropMirrorNormalize(const Args& args)
      : Cropping(args, args.get(kDType)), layout_(args.given(kOutputLayout)), pads_channels_(args.get(kPadOutput)) {
    if (static_cast<float>(args.get(kScale)) == 0) fail_argument(kScale, "must not be 0");
    if (!args.varies(kMean) && !args.varies(kStd)) fixed_normalization_ = normalization_of(args);
    if (layout_ && !layout_->empty()) check_layout(*layout_);
  }
  bool may_change_values() const override { return true; }

  Remap describe(const Planning& sample) const override {
    Remap remap = cropped(sample);
    remap.output.dtype = *dtype_;
    if (sample.args.get(kMirror) != 0) remap.reverse(axis_of(remap.output.layout, 'W'));
    remap.permute(order_of_axes(remap.output.layout));

    const int64_t channels = remap.output.shape[remap.channel_axis];
    const int64_t padded = pads_channels_ && channels > 0 ? std::bit_ceil(static_cast<uint64_t>(channels)) : channels;
    remap.window(remap.channel_axis, 0, padded);
    set_fill(remap);

    remap.normalization = fixed_normalization_ ? *fixed_normalization_ : normalization_of(sample.args);
    if (const int64_t given = std::ssize(remap.normalization); given > 1) {
      if (given != channels && given != padded) {
        fail_argument(sample.args.get(kMean).size() > 1 ? kMean : kStd, "has ", given, " values, but the sample has ",
                      channels, " channels");
      }
      remap.normalization.resize(static_cast<size_t>(padded));
    }
    if (pads_with_black() && !remap.normalization.empty()) fill_with_normalized_black(remap, channels);
    return remap;
  }

 private:
  static void fill_with_normalized_black(Remap& remap, int64_t channels) {
    const bool uniform = remap.normalization.size() == 1 && remap.output.shape[remap.channel_axis] == channels;
    remap.fill.assign(uniform ? 1 : static_cast<size_t>(remap.output.shape[remap.channel_axis]), 0);
    for (size_t channel = 0; channel < std::min(remap.fill.size(), static_cast<size_t>(channels)); ++channel) {
      const Normalization& by = remap.normalization[channel % remap.normalization.size()];
      remap.fill[channel] = (0 - by.mean) * by.factor;
    }
  }

  static void check_layout(const Layout& layout) {
    for (std::string_view letters : {"HWC", "FHWC", "DHWC", "FDHWC"}) {
      if (std::ranges::is_permutation(layout, letters)) return;
    }
    fail_argument(kOutputLayout, "must be an order of H, W and C, with F and D if the input has them, not ", layout);
  }

  Shape order_of_axes(const Layout& layout) const {
    const Layout wanted = !layout_ ? channels_first(layout) : layout_->empty() ? layout : *layout_;
    if (!std::ranges::is_permutation(wanted, layout)) {
      fail_argument(kOutputLayout, "is ", wanted, ", but the sample's axes are ", layout, "; try ",
                    channels_first(layout));
    }
    Shape order;
    for (char letter : wanted) order.push_back(axis_of(layout, letter));
    return order;
  }

  const std::optional<Layout> layout_;
  const bool pads_channels_;
  std::optional<std::vector<Normalization>> fixed_normalization_;
};

const Registration kRegistration({
    .name = "crop_mirror_normalize",
    .doc = "Crops, flips, computes `scale * (x - mean) / std + shift` and transposes, all in one pass. It uses one "
           "float32 subtraction and one multiplication, and rounds the result as `cast` does.",
    .args = Cropping::with_args({&kMirror, &kMean, &kStd, &kScale, &kShift, &kDType, &kOutputLayout, &kPadOutput}),
    .ignored = {"image_type"},
    .refused = {"output_dtype"},
    .computes_regions = true,
    .create = create<CropMirrorNormalize>,
});

}  // namespace
}  // namespace headrace
