#include "ops/geometry/frame_numbers.h"

#include <cmath>

namespace headrace {
namespace {

constexpr int64_t kMostFrames = 1 << 12, kMostNumbersInAValue = 64;

}  // namespace

FrameNumbers::FrameNumbers(const Args& args, const ArgSpec& arg, Floats fixed)
    : arg_(&arg), numbers_(std::move(fixed)), shape_{std::ssize(numbers_)} {
  if (args.varies(arg)) load(args.tensor(arg));
  round();
}

FrameNumbers::FrameNumbers(const Tensor& input) {
  load(input);
  round();
}

void FrameNumbers::load(const Tensor& tensor) {
  if (tensor.layout.starts_with('F')) frames_ = tensor.shape[0];
  shape_ = {};
  for (int axis = frames_ ? 1 : 0; axis < tensor.rank(); ++axis) shape_.push_back(tensor.shape[axis]);
  if (values() < 1 || values() > kMostFrames || shape_.volume() > kMostNumbersInAValue) {
    refuse("has shape ", tensor.shape, ", but takes at most ", kMostNumbersInAValue,
           " numbers, or as many for each of 1 to ", kMostFrames, " frames under a layout that starts with F");
  }
  for (double number : numbers_in(tensor)) numbers_.push_back(number);
}

void FrameNumbers::round() {
  for (double& number : numbers_) {
    if (!(std::abs(number) <= std::numeric_limits<float>::max())) refuse("must be finite in float32, not ", number);
    number = static_cast<float>(number);
  }
}

void FrameNumbers::join_frames(std::optional<int64_t>& frames) const {
  if (!frames_) return;
  if (frames && frames != frames_) refuse("has values for ", *frames_, " frames, but there are ", *frames);
  frames = frames_;
}

void FrameNumbers::check_frames_of(const TensorType& sample) const {
  if (values() == 1) return;
  if (!sample.layout.starts_with('F'))
    refuse("has a value for each frame, so the sample needs a layout that starts with F");
  std::optional<int64_t> frames = sample.shape[0];
  join_frames(frames);
}

}  // namespace headrace
