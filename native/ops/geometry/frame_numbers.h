#pragma once

#include "ops/argument.h"

namespace headrace {

// One sample's finite numbers from an argument or an input: one value, or one for each frame where the layout starts
// with F. They are rounded to float32, as DALI holds them.
class FrameNumbers {
 public:
  FrameNumbers(const Args& args, const ArgSpec& arg, Floats fixed);
  FrameNumbers(const Args& args, const Arg<Floats>& arg)
      : FrameNumbers(args, arg, args.varies(arg) ? Floats{} : args.get(arg)) {}
  // An input, which is on the host.
  explicit FrameNumbers(const Tensor& input);

  // Of one value.
  const Shape& shape() const { return shape_; }
  int size() const { return static_cast<int>(shape_.volume()); }

  // A lone value stands for every frame, and a lone number for every index.
  double at(int64_t frame, int index) const {
    return numbers_[static_cast<size_t>((values() > 1 ? frame : 0) * size() + (size() > 1 ? index : 0))];
  }

  // Takes its count of frames into `frames`, and fails if that holds another.
  void join_frames(std::optional<int64_t>& frames) const;
  // Fails unless it has one value, or one for each frame of `sample`.
  void check_frames_of(const TensorType& sample) const;
  int64_t values() const { return frames_.value_or(1); }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... why) const {
    if (arg_) fail_argument(*arg_, why...);
    fail(code::kInvalidSample, "the matrix input ", why...);
  }

 private:
  void load(const Tensor& tensor);
  void round();

  const ArgSpec* arg_ = nullptr;
  Floats numbers_;
  Shape shape_;
  std::optional<int64_t> frames_;
};

}  // namespace headrace
