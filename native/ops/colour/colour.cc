#include "ops/colour/colour_map.h"
#include "ops/input_checks.h"
#include "ops/layouts.h"

namespace headrace {

template <>
struct EnumWords<ColourModel> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {
        {0, "rgb", {"RGB"}}, {1, "bgr", {"BGR"}}, {2, "gray", {"GRAY"}}, {3, "ycbcr", {"YCbCr"}}};
    return all;
  }
};

namespace {

constexpr ArgOptions<double> kFactor = {.fallback = 1, .per_sample = true};
constexpr ArgOptions<double> kShift = {.fallback = 0, .per_sample = true};
const Arg<double> kHue("hue", "The turn of the hue, in degrees.", kShift);
const Arg<double> kSaturation("saturation", "Multiplies the saturation: 0 gives grey.", kFactor);
const Arg<double> kValue("value", "Multiplies every channel.", kFactor);
const Arg<double> kBrightness("brightness", "Multiplies every channel.", kFactor);
const Arg<double> kBrightnessShift("brightness_shift", "Is added last. 1 is the output type's full intensity.", kShift);
const Arg<double> kContrast("contrast", "Multiplies the distance from mid-grey.", kFactor);
const Arg<double> kContrastCenter("contrast_center",
                                  "Mid-grey. By default, half the input type's positive range, or 0.5 for floats.",
                                  {.per_sample = true});
const Arg<DType> kDType("dtype", "The output's element type, by default the input's. Values are not scaled.");
const Arg<DType> kHsvType("dtype", "The output's element type. Values are not scaled.", {.fallback = DType::kUInt8});
const Arg<ColourModel> kImageType("image_type", "The input's colour space.", {.required = true});
const Arg<ColourModel> kOutputType("output_type", "The output's colour space.", {.required = true});

// An argument that an operator does not declare has its default, which changes nothing.
using MixOf = ChannelMix (*)(const Args& args, DType in, DType out);

ChannelMix twist(const Args& args, DType in, DType) {
  const double centre = is_floating(in) ? 0.5 : 128, contrast = args.get(kContrast), brightness = args.get(kBrightness);
  return (ColourMap::scaling(brightness * contrast * args.get(kValue), brightness * centre * (1 - contrast)) *
          hue_and_saturation(args.get(kHue), args.get(kSaturation)))
      .mix(3, 3);
}

ChannelMix levels(const Args& args, DType in, DType out) {
  const double centre = args.given(kContrastCenter).value_or(is_floating(in) ? 0.5 : (full_scale(in) + 1) / 2);
  const double contrast = args.get(kContrast), brightness = args.get(kBrightness);
  const double offset = args.get(kBrightnessShift) * full_scale(out) + brightness * centre * (1 - contrast);
  return ColourMap::scaling(brightness * contrast, offset).mix(1, 1);
}

ChannelMix conversion(const Args& args, DType in, DType) {
  require_dtype(in, DType::kUInt8);
  const ColourModel from = args.get(kImageType), to = args.get(kOutputType);
  return (from_rgb(to) * from_rgb(from).inverse())
      .mix(from == ColourModel::kGray ? 1 : 3, to == ColourModel::kGray ? 1 : 3);
}

class ColourOperator : public TaskOperator<ChannelMix> {
 public:
  ColourOperator(std::optional<DType> dtype, MixOf mix_of) : TaskOperator(dtype), mix_of_(mix_of) {}

  void widen(const TensorType& output, Box& held) const override {
    const int last = output.shape.rank() - 1;
    held.set_range(last, 0, output.shape[last]);
  }

 private:
  ChannelMix plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    TensorType output = {dtype_for(sample), input.shape, resolve_layout(input, {"HWC", "FHWC", "DHWC", "FDHWC"})};
    const ChannelMix mix = mix_of_(sample.args, input.dtype, output.dtype);
    int64_t& channels = output.shape[input.rank() - 1];
    if (mix_of_ != levels) {
      if (channels != mix.inputs) {
        fail(code::kInvalidSample, "it takes ", mix.inputs == 1 ? "1 channel" : "3 channels", ", but got shape ",
             input.shape);
      }
      channels = mix.outputs;
    }
    sample.set_output(output);
    return mix;
  }

  Box needs(const Work<ChannelMix>& work, int) const override {
    Box box = work.output().held;
    widen(work.input(), box);
    return box;
  }

  void run(std::span<const Work<ChannelMix>> batch, Device& device) const override {
    std::vector<MixChannels> kernels;
    for (const Work<ChannelMix>& work : batch) {
      const Tensor& in = work.input();
      const Box box = needs(work, 0);
      const int axis = box.run_axis(in.shape);
      kernels.push_back({box.extent.volume(0, axis), box.extent.volume(axis, in.rank()) / work.plan.inputs,
                         FloatView::of(in), FloatView::of(work.output()), BoxRows(box, in.held, axis), work.plan});
    }
    run_rows(kernels, device, 8);
  }

  const MixOf mix_of_;
};

Schema colour_schema(const char* name, const char* doc, MixOf mix_of, std::vector<const ArgSpec*> args,
                     std::vector<std::string_view> ignored = {}) {
  const char* rounding = mix_of == conversion ? ""
                                              : " It computes in float32, then rounds and saturates. Within 1 level "
                                                "or 1e-5 of the largest value of DALI, whichever is more.";
  const bool is_hsv = args.back() == &kHsvType;
  return {.name = name,
          .doc = std::string(doc) + rounding,
          .args = std::move(args),
          .ignored = std::move(ignored),
          .computes_regions = true,
          .create = [=](const Args& given) {
            return std::make_unique<ColourOperator>(is_hsv ? given.get(kHsvType) : given.given(kDType), mix_of);
          }};
}

// DALI takes `image_type` on three of these, and treats the channels as RGB whatever it says.
const Registration kRegistrations[] = {
    Registration(colour_schema("color_space_conversion",
                               "Converts uint8 images among RGB, BGR, grey and YCbCr (BT.601, studio range).",
                               conversion, {&kImageType, &kOutputType})),
    Registration(colour_schema("color_twist",
                               "Changes the hue and saturation of RGB as `hsv` does, and then contrast and brightness. "
                               "Mid-grey is 128 for integers and 0.5 for floats.",
                               twist, {&kHue, &kSaturation, &kContrast, &kBrightness, &kDType}, {"image_type"})),
    Registration(colour_schema("hsv", "Changes the hue, saturation and value of RGB, as a linear map through YIQ.",
                               twist, {&kHue, &kSaturation, &kValue, &kHsvType})),
    Registration(colour_schema("hue", "Turns the hue of RGB, as `hsv` does.", twist, {&kHue, &kDType}, {"image_type"})),
    Registration(colour_schema("saturation", "Changes the saturation of RGB, as `hsv` does.", twist,
                               {&kSaturation, &kDType}, {"image_type"})),
    Registration(colour_schema("brightness_contrast", "Changes the contrast of every channel, and then its brightness.",
                               levels, {&kBrightness, &kBrightnessShift, &kContrast, &kContrastCenter, &kDType})),
    Registration(colour_schema("brightness", "Multiplies and shifts every channel.", levels,
                               {&kBrightness, &kBrightnessShift, &kDType})),
    Registration(colour_schema("contrast", "Changes the contrast of every channel.", levels,
                               {&kContrast, &kContrastCenter, &kDType})),
};

}  // namespace
}  // namespace headrace
