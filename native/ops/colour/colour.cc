#include "ops/colour/colour_map.h"
#include "ops/frame_args.h"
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
const Arg<double> kHue("hue", "The hue rotation in degrees.", kShift);
const Arg<double> kSaturation("saturation", "Multiplies the saturation: 0 gives grey.", kFactor);
const Arg<double> kValue("value", "Multiplies every channel.", kFactor);
const Arg<double> kBrightness("brightness", "Multiplies every channel.", kFactor);
const Arg<double> kBrightnessShift("brightness_shift",
                                   "An offset that is added last, where 1 is the full intensity of the output type.",
                                   kShift);
const Arg<double> kContrast("contrast", "Multiplies the distance from mid-grey.", kFactor);
const Arg<double> kContrastCenter(
    "contrast_center", "The mid-grey level. The default is half the input type's positive range, or 0.5 for floats.",
    {.per_sample = true});
const Arg<DType> kDType("dtype",
                        "The output's element type, by default the input's. Values are not rescaled to its range.");
const Arg<DType> kHsvType("dtype", "The output's element type. Values are not rescaled to its range.",
                          {.fallback = DType::kUInt8});
const Arg<ColourModel> kImageType("image_type", "The input's colour space.", {.required = true});
const Arg<ColourModel> kOutputType("output_type", "The output's colour space.", {.required = true});

// An argument that an operator does not declare has its default, which changes nothing.
using MixOf = ChannelMix (*)(const FrameArgs& args, int64_t frame, DType in, DType out);

ChannelMix twist(const FrameArgs& args, int64_t frame, DType in, DType) {
  const auto get = [&](const Arg<double>& arg) { return args.get(arg, frame); };
  const double centre = is_floating(in) ? 0.5 : 128, contrast = get(kContrast), brightness = get(kBrightness);
  return (ColourMap::scaling(brightness * contrast * get(kValue), brightness * centre * (1 - contrast)) *
          hue_and_saturation(get(kHue), get(kSaturation)))
      .mix(3, 3);
}

ChannelMix levels(const FrameArgs& args, int64_t frame, DType in, DType out) {
  const auto get = [&](const Arg<double>& arg) { return args.get(arg, frame); };
  const double centre = args.has(kContrastCenter) ? get(kContrastCenter)
                        : is_floating(in)         ? 0.5
                                                  : (full_scale(in) + 1) / 2;
  const double contrast = get(kContrast), brightness = get(kBrightness);
  const double offset = get(kBrightnessShift) * full_scale(out) + brightness * centre * (1 - contrast);
  return ColourMap::scaling(brightness * contrast, offset).mix(1, 1);
}

ChannelMix conversion(const FrameArgs& args, int64_t, DType in, DType) {
  require_dtype(in, DType::kUInt8);
  const ColourModel from = args.get(kImageType, 0), to = args.get(kOutputType, 0);
  return (from_rgb(to) * from_rgb(from).inverse())
      .mix(from == ColourModel::kGray ? 1 : 3, to == ColourModel::kGray ? 1 : 3);
}

// One, or one for each frame.
using Mixes = std::vector<ChannelMix>;

class ColourOperator : public TaskOperator<Mixes> {
 public:
  ColourOperator(std::optional<DType> dtype, MixOf mix_of) : TaskOperator(dtype), mix_of_(mix_of) {}

  void widen(const TensorType& output, Box& held) const override {
    const int last = output.shape.rank() - 1;
    held.set_range(last, 0, output.shape[last]);
  }

 private:
  Mixes plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    TensorType output = {dtype_for(sample), input.shape, resolve_layout(input, {"HWC", "FHWC", "DHWC", "FDHWC"})};
    const FrameArgs args(sample.args, output,
                         {&kHue, &kSaturation, &kValue, &kBrightness, &kBrightnessShift, &kContrast, &kContrastCenter});
    Mixes mixes;
    for (int64_t frame = 0; frame < args.count(); ++frame)
      mixes.push_back(mix_of_(args, frame, input.dtype, output.dtype));
    const ChannelMix& mix = mixes[0];
    int64_t& channels = output.shape[input.rank() - 1];
    if (mix_of_ != levels) {
      if (channels != mix.inputs) {
        fail(code::kInvalidSample, "it takes ", mix.inputs == 1 ? "1 channel" : "3 channels", ", but got shape ",
             input.shape);
      }
      channels = mix.outputs;
    }
    sample.set_output(output);
    return mixes;
  }

  Box needs(const Work<Mixes>& work, int) const override {
    Box box = work.output().held;
    widen(work.input(), box);
    return box;
  }

  void run(std::span<const Work<Mixes>> batch, Device& device) const override {
    std::vector<MixChannels> kernels;
    for (const Work<Mixes>& work : batch) {
      const Tensor &in = work.input(), &out = work.output();
      const bool by_frame = work.plan.size() > 1;
      Box box = needs(work, 0);
      for (int64_t part = 0, parts = by_frame ? out.held.extent[0] : 1; part < parts; ++part) {
        const int64_t frame = by_frame ? out.held.origin[0] + part : 0;
        if (by_frame) box.set_range(0, frame, frame + 1);
        const ChannelMix& mix = work.plan[frame];
        const int axis = box.run_axis(in.shape);
        kernels.push_back({box.extent.volume(0, axis), box.extent.volume(axis, in.rank()) / mix.inputs,
                           FloatView::of(in), part_of(out, part, parts), BoxRows(box, in.held, axis), mix});
      }
    }
    run_rows(kernels, device, 8);
  }

  const MixOf mix_of_;
};

Schema colour_schema(const char* name, const char* doc, MixOf mix_of, std::vector<const ArgSpec*> args,
                     std::vector<std::string_view> ignored = {}) {
  const char* rounding =
      mix_of == conversion
          ? ""
          : " Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. "
            "They match DALI to within 1e-5 of the largest value, or 1 level if that is more.";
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
    Registration(colour_schema("hue", "Rotates the hue of an RGB image, as `hsv` does.", twist, {&kHue, &kDType},
                               {"image_type"})),
    Registration(colour_schema("saturation", "Changes the saturation of RGB, as `hsv` does.", twist,
                               {&kSaturation, &kDType}, {"image_type"})),
    Registration(colour_schema("brightness_contrast", "Changes the contrast of every channel, and then its brightness.",
                               levels, {&kBrightness, &kBrightnessShift, &kContrast, &kContrastCenter, &kDType})),
    Registration(colour_schema("brightness", "Scales every channel and adds an offset.", levels,
                               {&kBrightness, &kBrightnessShift, &kDType})),
    Registration(colour_schema("contrast", "Changes the contrast of every channel.", levels,
                               {&kContrast, &kContrastCenter, &kDType})),
};

}  // namespace
}  // namespace headrace
