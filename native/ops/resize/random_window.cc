#include "ops/resize/random_window.h"

#include <cmath>

#include "ops/compat.h"
#include "ops/schema.h"

namespace headrace {
namespace {

const Arg<Floats> kArea("random_area", "The range of the window's area, as fractions of the image's.",
                        {.fallback = Floats{0.08, 1}, .minimum = 0, .maximum = 1});
const Arg<Floats> kAspectRatio("random_aspect_ratio",
                               "The range of the window's width divided by its height, which is sampled log-uniformly.",
                               {.fallback = Floats{0.75, 4.0 / 3}, .minimum = 1e-6, .maximum = 1e6});
const Arg<int64_t> kAttempts("num_attempts",
                             "The number of windows to try before taking the largest one that the ranges allow.",
                             {.fallback = 10, .minimum = 1, .maximum = 10000});

Rect sized(double area, double ratio) {
  const auto side = [](double squared) {
    return static_cast<int32_t>(std::clamp(std::round(std::sqrt(squared)), 1.0, 2e9));
  };
  return {0, 0, side(area * ratio), side(area / ratio)};
}

}  // namespace

std::vector<const ArgSpec*> RandomWindow::with_args(std::vector<const ArgSpec*> own) {
  own.insert(own.end(), {&kArea, &kAspectRatio, &kAttempts, &kSeed});
  return own;
}

RandomWindow::Range RandomWindow::range_of(const Args& args, const Arg<Floats>& arg) {
  const Floats ends = args.get(arg);
  if (ends.empty() || ends.size() > 2 || ends.front() > ends.back()) fail_argument(arg, "takes [least, most]");
  return {ends.front(), ends.back()};
}

RandomWindow::RandomWindow(const Args& args)
    : area_(range_of(args, kArea)),
      ratio_(range_of(args, kAspectRatio)),
      attempts_(args.get(kAttempts)),
      falls_back_to_centre_(args.get(kCompat) == Compat::kTorchvision) {}

Rect RandomWindow::draw(const Random& random, int32_t width, int32_t height) const {
  const auto anywhere = [&](Rect rect) {
    rect.x = static_cast<int32_t>(random.below(0, width - rect.width + 1));
    rect.y = static_cast<int32_t>(random.below(1, height - rect.height + 1));
    return rect;
  };
  const Range logarithms{std::log(ratio_.low), std::log(ratio_.high)};
  for (int64_t attempt = 1; attempt <= attempts_; ++attempt) {
    const Rect rect = sized(area_.at(random.unit(2 * attempt)) * width * height,
                            std::exp(logarithms.at(random.unit(2 * attempt + 1))));
    if (rect.width <= width && rect.height <= height) return anywhere(rect);
  }
  const double across = width, down = height, ratio = std::clamp(across / down, ratio_.low, ratio_.high);
  const double largest = std::min(across * across / ratio, down * down * ratio);
  if (!falls_back_to_centre_) return anywhere(sized(std::min(largest, area_.high * across * down), ratio));
  const Rect rect = sized(largest, ratio);
  return {(width - rect.width) / 2, (height - rect.height) / 2, rect.width, rect.height};
}

}  // namespace headrace
