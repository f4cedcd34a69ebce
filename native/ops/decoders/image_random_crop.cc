#include <cmath>

#include "ops/decoders/image_decoder.h"

namespace headrace {
namespace {

const Arg<Floats> kArea("random_area", "The least and the most of the image's area to keep.",
                        {.fallback = Floats{0.08, 1}, .minimum = 0, .maximum = 1});
const Arg<Floats> kAspectRatio("random_aspect_ratio",
                               "The least and the most width over height, drawn evenly in its logarithm.",
                               {.fallback = Floats{0.75, 4.0 / 3}, .minimum = 1e-6, .maximum = 1e6});
const Arg<int64_t> kAttempts("num_attempts", "Draws to try before taking the largest window that the ranges allow.",
                             {.fallback = 10, .minimum = 1, .maximum = 10000});

struct Range {
  double low;
  double high;

  double at(double unit) const { return low + unit * (high - low); }
};

Range range_of(const Args& args, const Arg<Floats>& arg) {
  const Floats ends = args.get(arg);
  if (ends.empty() || ends.size() > 2 || ends.front() > ends.back()) fail_argument(arg, "takes [least, most]");
  return {ends.front(), ends.back()};
}

class ImageRandomCrop : public ImageDecoder {
 public:
  explicit ImageRandomCrop(const Args& args)
      : ImageDecoder(args),
        area_(range_of(args, kArea)),
        ratio_(range_of(args, kAspectRatio)),
        attempts_(args.get(kAttempts)) {}

 private:
  Rect window(const Planning& sample, int32_t width, int32_t height) const override {
    Rect rect = draw_size(sample.random, width, height);
    rect.x = static_cast<int32_t>(sample.random.below(0, width - rect.width + 1));
    rect.y = static_cast<int32_t>(sample.random.below(1, height - rect.height + 1));
    return rect;
  }

  Rect draw_size(const Random& random, double width, double height) const {
    const auto sized = [](double area, double ratio) {
      const auto side = [](double squared) {
        return static_cast<int32_t>(std::clamp(std::round(std::sqrt(squared)), 1.0, 2e9));
      };
      return Rect{0, 0, side(area * ratio), side(area / ratio)};
    };
    const Range logarithms{std::log(ratio_.low), std::log(ratio_.high)};
    for (int64_t attempt = 1; attempt <= attempts_; ++attempt) {
      const Rect rect = sized(area_.at(random.unit(2 * attempt)) * width * height,
                              std::exp(logarithms.at(random.unit(2 * attempt + 1))));
      if (rect.width <= width && rect.height <= height) return rect;
    }
    const double ratio = std::clamp(width / height, ratio_.low, ratio_.high);
    return sized(std::min({width * width / ratio, height * height * ratio, area_.high * width * height}), ratio);
  }

  const Range area_;
  const Range ratio_;
  const int64_t attempts_;
};

const Registration kRegistration(ImageDecoder::complete({
    .name = "decoders.image_random_crop",
    .doc =
        "As `decoders.image`, but only a window of random area, proportions and position. Its sides round to nearest.",
    .args = {&kArea, &kAspectRatio, &kAttempts, &kSeed},
    .create = create<ImageRandomCrop>,
}));

}  // namespace
}  // namespace headrace
