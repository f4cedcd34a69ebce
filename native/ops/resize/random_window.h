#pragma once

#include "codecs/image.h"
#include "ops/operator.h"

namespace headrace {

// A window of random area, proportions and position.
class RandomWindow {
 public:
  // A schema's own arguments, and `random_area`, `random_aspect_ratio`, `num_attempts` and `seed`.
  static std::vector<const ArgSpec*> with_args(std::vector<const ArgSpec*> own);

  explicit RandomWindow(const Args& args);

  Rect draw(const Random& random, int32_t width, int32_t height) const;

 private:
  struct Range {
    double low;
    double high;

    double at(double unit) const { return low + unit * (high - low); }
  };

  static Range range_of(const Args& args, const Arg<Floats>& arg);

  const Range area_;
  const Range ratio_;
  const int64_t attempts_;
  // When no draw fits, torchvision takes the centre, however large its area.
  const bool falls_back_to_centre_;
};

}  // namespace headrace
