#include "ops/resize/size_rules.h"

// The order of the operations decides on which side of a whole number a result falls, so it is each processor's own.
namespace headrace {
namespace {

using library_size::Size;

template <class Change>
Size each(const Size& size, Change&& change) {
  return {change(size[0]), change(size[1])};
}

double longer(const Size& size) { return std::max(size[0], size[1]); }
double shorter(const Size& size) { return std::min(size[0], size[1]); }

bool has_pixel_budget(SizeRule rule) { return rule >= SizeRule::kQwen2Vl; }

// The other side follows by way of the ratio of width to height.
Size with_longer_side(const Size& image, double side) {
  const double ratio = image[1] / image[0];
  return image[1] >= image[0] ? Size{std::floor(side / ratio), side} : Size{side, std::floor(side * ratio)};
}

Size like_idefics3(const Size& image, double side) {
  constexpr double kLongest = 4096;
  const auto at_least_one = [](double extent) { return std::max(1.0, extent); };
  Size size = with_longer_side(image, side);
  double& other = size[image[1] < image[0]];
  other = at_least_one(other + std::fmod(other, 2));
  return longer(size) > kLongest ? each(with_longer_side(size, kLongest), at_least_one) : size;
}

Size like_vilt(const Size& image, double side) {
  const double cap = std::floor(1333.0 / 800 * side), scale = side / shorter(image);
  Size size = image[0] < image[1] ? Size{side, scale * image[1]} : Size{scale * image[0], side};
  if (const double most = longer(size); most > cap)
    size = each(size, [&](double extent) { return cap / most * extent; });
  return each(size, [](double extent) { return std::floor(extent + 0.5); });
}

// As DETR's, except that an upright image is resized even where its width would stay.
Size like_yolos(const Size& image, double side, double cap) {
  const double least = shorter(image), most = longer(image);
  if (image[1] >= image[0] || most / least * side <= cap) {
    return library_size::by_shorter_side(Compat::kTransformers, image, side, cap);
  }
  const double exact = cap * least / most;
  return {std::floor(exact * most / least), std::nearbyint(exact)};
}

Size from_size(SizeRule rule, const Size& image, const Size& asked) {
  const double by_longer = longer(asked) / longer(image);
  switch (rule) {
    case SizeRule::kSam:
      return each(image, [&](double side) { return std::floor(side * by_longer + 0.5); });
    case SizeRule::kJanus:
      return each(image, [&](double side) { return std::nearbyint(side * by_longer); });
    case SizeRule::kIdefics3:
      return like_idefics3(image, longer(asked));
    case SizeRule::kVilt:
      return like_vilt(image, shorter(asked));
    case SizeRule::kYolos:
      return like_yolos(image, asked[0], asked[1]);
    case SizeRule::kPixtral: {
      const double excess = std::max({1.0, image[0] / asked[0], image[1] / asked[1]});
      return each(image, [&](double side) { return std::floor(side / excess); });
    }
    case SizeRule::kDpt: {
      const double down = asked[0] / image[0], across = asked[1] / image[1];
      const double scale = std::abs(1 - across) < std::abs(1 - down) ? across : down;
      return each(image, [&](double side) { return scale * side; });
    }
    default:
      return asked;
  }
}

Size like_qwen(const Args& args, Size image, std::optional<int64_t> frames) {
  constexpr double kMostElongated = 200;
  const double multiple = args.get(kSizeMultiple), group = args.get(kFrameMultiple);
  const bool over_frames = args.get(kSizeRule) == SizeRule::kQwen3Vl;
  const double count = over_frames && frames ? *frames : group;
  if (count < group) fail(code::kInvalidSample, "the clip has ", count, " frames, but a patch takes ", group);
  if (const double scale = multiple / shorter(image); over_frames && scale > 1) {
    image = each(image, [&](double side) { return std::floor(side * scale); });
  }
  if (longer(image) / shorter(image) > kMostElongated) {
    fail(code::kInvalidSample, "one side is ", std::ceil(longer(image) / shorter(image)),
         " times the other, and this model's processor takes at most ", kMostElongated, "; crop or pad the image");
  }
  return library_size::within_budget(image, multiple, args.given(kMinPixels).value_or(0),
                                     args.given(kMaxPixels).value_or(INT64_MAX), count,
                                     std::nearbyint(count / group) * group);
}

// The largest scale at which the covering patches stay within the budget, by the processor's own bisection.
Size like_siglip2(const Size& image, double patch, double most) {
  const auto covering = [&](double scale) {
    return each(image, [&](double side) { return std::max(1.0, std::ceil(side * scale / patch)) * patch; });
  };
  constexpr double kPrecision = 1e-5;
  double low = kPrecision / 10, high = 100;
  while (high - low >= kPrecision) {
    const double scale = (low + high) / 2;
    const Size size = covering(scale);
    (size[0] * size[1] <= most ? low : high) = scale;
  }
  return covering(low);
}

Size like_gemma4(const Size& image, double multiple, double most) {
  const double scale = std::sqrt(most / (image[0] * image[1]));
  Size size = each(image, [&](double side) { return std::floor(scale * side / multiple) * multiple; });
  if (shorter(size) > 0 || longer(size) == 0) return size;
  const int thin = size[1] == 0;
  size[thin] = multiple;
  size[1 - thin] = multiple * std::floor(std::min(image[1 - thin] / image[thin], most / (multiple * multiple)));
  return size;
}

Size unchecked_size(const Args& args, const Size& image, const Size& asked, std::optional<int64_t> frames) {
  const SizeRule rule = args.get(kSizeRule);
  const double multiple = args.get(kSizeMultiple);
  if (rule == SizeRule::kSiglip2) return like_siglip2(image, multiple, args.get(kMaxPixels));
  if (rule == SizeRule::kGemma4) return like_gemma4(image, multiple, args.get(kMaxPixels));
  if (has_pixel_budget(rule)) return like_qwen(args, image, frames);
  const SizeRounding rounding = args.get(kSizeRounding);
  return each(from_size(rule, image, asked), [&](double side) {
    const double count = std::max<double>(side, args.get(kMinSize)) / multiple;
    if (rounding == SizeRounding::kNearest) return std::nearbyint(count) * multiple;
    return (rounding == SizeRounding::kUp ? std::ceil(count) : std::floor(count)) * multiple;
  });
}

}  // namespace

std::span<const EnumWord> EnumWords<SizeRule>::words() {
  static const std::vector<EnumWord> all = {{0, "transformers"}, {1, "sam"},      {2, "janus"},    {3, "idefics3"},
                                            {4, "pixtral"},      {5, "dpt"},      {6, "vilt"},     {7, "yolos"},
                                            {8, "qwen2_vl"},     {9, "qwen3_vl"}, {10, "siglip2"}, {11, "gemma4"}};
  return all;
}

std::span<const EnumWord> EnumWords<SizeRounding>::words() {
  static const std::vector<EnumWord> all = {{0, "nearest"}, {1, "up"}, {2, "down"}};
  return all;
}

void check_size_rule(const Args& args, bool has_size) {
  const auto refuse_unless = [&](bool is_heeded, const ArgSpec& arg, const char* rules) {
    if (args.has(arg) && !is_heeded) fail_argument(arg, "is only for ", rules);
  };
  const std::optional<SizeRule> rule = args.given(kSizeRule);
  const bool takes_size = rule && !has_pixel_budget(*rule);
  const bool fills_budget = rule == SizeRule::kSiglip2 || rule == SizeRule::kGemma4;
  refuse_unless(takes_size, kSizeRounding, "a `size_rule` that takes a size");
  refuse_unless(takes_size, kMinSize, "a `size_rule` that takes a size");
  refuse_unless(rule == SizeRule::kQwen3Vl, kFrameMultiple, "`size_rule` qwen3_vl");
  refuse_unless(!takes_size, kMaxPixels, "a `size_rule` that takes a budget of pixels, or none");
  refuse_unless(!takes_size && !fills_budget, kMinPixels, "`size_rule` qwen2_vl or qwen3_vl, or none");
  if (fills_budget && !args.has(kMaxPixels)) fail_argument(kMaxPixels, "is needed with this `size_rule`");
  if (!rule || rule == SizeRule::kTransformers || takes_size == has_size) return;
  fail_argument(kSizeRule, takes_size ? "needs `size`" : "takes a budget of pixels in place of `size`");
}

Size size_by_rule(const Args& args, const Size& image, const Size& asked, std::optional<int64_t> frames) {
  const Size size = unchecked_size(args, image, asked, frames);
  if (!(shorter(size) >= 1)) {
    fail(code::kInvalidSample, "an image of ", image[0], " by ", image[1], " pixels would be resized to ", size[0],
         " by ", size[1], "; crop or pad it");
  }
  return size;
}

}  // namespace headrace
