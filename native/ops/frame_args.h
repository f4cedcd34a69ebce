#pragma once

#include "ops/argument.h"
#include "ops/float_view.h"

namespace headrace {

// A sample's arguments, of which some may have a value for each of its frames. Such an argument comes from a node whose
// layout starts with F, as `per_frame` gives it.
class FrameArgs {
 public:
  // Fails unless each of `by_frame` has one value, or one for each frame of `sample`.
  FrameArgs(const Args& args, const TensorType& sample, std::initializer_list<const ArgSpec*> by_frame) : args_(args) {
    constexpr int64_t kMostFrames = 1 << 12;
    for (const ArgSpec* arg : by_frame) {
      if (!has_frames(*arg) || args.tensor(*arg).shape[0] == 1) continue;
      count_ = args.tensor(*arg).shape[0];
      if (!sample.layout.starts_with('F'))
        fail_argument(*arg, "has a value for each frame, so the sample needs a layout that starts with F");
      if (count_ != sample.shape[0])
        fail_argument(*arg, "has values for ", count_, " frames, but there are ", sample.shape[0]);
      if (count_ == 0 || count_ > kMostFrames)
        fail_argument(*arg, "takes values for 1 to ", kMostFrames, " frames, not ", count_);
    }
  }

  // The number of frames, or 1 if they all have the same arguments.
  int64_t count() const { return count_; }
  bool has(const ArgSpec& arg) const { return args_.has(arg); }

  template <class T>
  T get(const Arg<T>& arg, int64_t frame) const {
    if (!has_frames(arg)) return args_.get(arg);
    const GivenArg own = of_frame(arg, frame);
    return Args({&own, 1}).get(arg);
  }

 private:
  bool has_frames(const ArgSpec& arg) const { return args_.varies(arg) && args_.tensor(arg).layout.starts_with('F'); }

  __attribute__((noinline)) GivenArg of_frame(const ArgSpec& arg, int64_t frame) const {
    constexpr int64_t kMostNumbers = 512;
    Tensor part = args_.tensor(arg);
    const int64_t frames = std::exchange(part.shape[0], 1);
    if (part.shape.volume() > kMostNumbers)
      fail_argument(arg, "takes at most ", kMostNumbers, " numbers for each frame, not ", part.shape.volume());
    part.held = Box::whole(part.shape);
    part.data += frame % frames * part.held_bytes();
    GivenArg own{&arg, numbers_in(part)};
    for (double number : own.numbers) check_number(arg, number);
    return own;
  }

  const Args args_;
  int64_t count_ = 1;
};

// One of the equal parts that a tensor holds, such as a frame.
inline FloatView part_of(const Tensor& tensor, int64_t part, int64_t parts) {
  return {tensor.data + tensor.held_bytes() / parts * part, tensor.dtype};
}

}  // namespace headrace
