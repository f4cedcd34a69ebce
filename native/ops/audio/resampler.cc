#include "ops/audio/resampler.h"

#include <numbers>

namespace headrace::audio {

Resampler::Resampler(double quality)
    : lobes_(static_cast<int>(std::round((0.007 * quality - 0.09) * quality + 3))),
      taps_(round_up(2 * lobes_, SincFilter::kLanes)) {
  const double window_radius = lobes_ + 0.5 / SincFilter::kPhases;
  for (int phase = 0; phase <= SincFilter::kPhases; ++phase) {
    for (int tap = 0; tap < taps_; ++tap) {
      const double angle = std::numbers::pi * (tap - lobes_ + static_cast<double>(phase) / SincFilter::kPhases);
      const double sinc = angle == 0 ? 1 : std::sin(angle) / angle;
      weights_.push_back(tap < 2 * lobes_ ? static_cast<float>(sinc * (1 + std::cos(angle / window_radius)) / 2) : 0);
    }
  }
}

void Resampler::run(std::span<const Resampling> jobs, Device& device) const {
  const float* weights = device.share(weights_);
  std::vector<SplitChannels> splits;
  std::vector<SincFilter> filters;
  for (const Resampling& job : jobs) {
    // Signed types span -1 to 1, and unsigned ones 0 to 1.
    double gain = 1 / full_scale(job.in.dtype), offset = 0;
    if (is_unsigned_integer(job.in.dtype) && !is_unsigned_integer(job.out.dtype)) gain *= 2, offset = -1;
    if (!is_unsigned_integer(job.in.dtype) && is_unsigned_integer(job.out.dtype)) gain /= 2, offset = 0.5;
    const int64_t padded = job.in_length + taps_ + 1;
    float* rows = device.scratch<float>(job.channels * padded);
    splits.push_back({job.channels, padded, job.in, rows, lobes_, job.in_length, static_cast<float>(gain),
                      static_cast<float>(offset)});
    filters.push_back({job.channels, job.out_length, rows, padded, job.out, weights, taps_,
                       static_cast<float>(full_scale(job.out.dtype)), job.step});
  }
  run_rows(splits, device, 8);
  run_rows(filters, device, 4 * taps_);
}

}  // namespace headrace::audio
