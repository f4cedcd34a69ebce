#pragma once

#include "ops/audio/kernels.h"

namespace headrace::audio {

inline const Arg<double> kQuality("quality",
                                  "The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64.",
                                  {.fallback = 50, .minimum = 0, .maximum = 100});

inline const Arg<bool> kAntialias(
    "antialias", "Applies a low-pass filter before downsampling. DALI does not, so its high frequencies alias.",
    {.fallback = true});

// Interleaved signals. `step` is the distance between outputs, in input samples.
struct Resampling {
  FloatView in, out;
  int64_t in_length, out_length, channels;
  double step;
  // The input's value that stands for 1, unless it is its type's largest.
  std::optional<double> in_scale = {};
};

// It saturates, so that the limit on results refuses what is too long.
inline int64_t resampled_length(int64_t length, double in_rate, double out_rate) {
  return convert<int64_t>(std::ceil(static_cast<double>(length) * out_rate / in_rate));
}

// A sinc filter under a Hann window.
class Resampler {
 public:
  explicit Resampler(const Args& args);

  void run(std::span<const Resampling> jobs, Device& device) const;

 private:
  void run_once(std::span<const Resampling> jobs, Device& device) const;

  const int lobes_;
  const bool antialias_;
  // Of the filter that is not widened.
  const std::vector<float> weights_;
};

}  // namespace headrace::audio
