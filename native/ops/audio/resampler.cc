#include "ops/audio/resampler.h"

#include <complex>
#include <map>
#include <numbers>

namespace headrace::audio {
namespace {

// The widened filter passes half at this share of the highest frequency that the new rate holds, as FFmpeg's does.
constexpr double kCutoff = 0.97;
// A filter grows with its step, so a step of over twice this is taken in several.
constexpr int kStageStep = 16;

int taps_for(int radius) { return round_up(2 * radius, SincFilter::kLanes); }

// `radius` is in input samples, and `band` is the share of the input's frequencies that passes.
std::vector<float> sinc_weights(int radius, double band) {
  constexpr int kPhases = SincFilter::kPhases;
  constexpr double kPi = std::numbers::pi;
  const int taps = taps_for(radius);
  const double window_radius = radius + 0.5 / kPhases;
  // A rate may be a sample's own, so the sines come from turning a point a little at a time.
  const auto sinc_turn = std::polar(1., kPi * band), window_turn = std::polar(1., kPi / window_radius);
  std::vector<float> weights((kPhases + 1) * taps);
  for (int phase = 0; phase <= kPhases; ++phase) {
    double offset = static_cast<double>(phase) / kPhases - radius;
    auto sinc = std::polar(1., kPi * band * offset), window = std::polar(1., kPi * offset / window_radius);
    for (int tap = 0; tap < 2 * radius; ++tap, ++offset, sinc *= sinc_turn, window *= window_turn) {
      const double height = offset == 0 ? band : sinc.imag() / (kPi * offset);
      weights[phase * taps + tap] = static_cast<float>(height * (1 + window.real()) / 2);
    }
  }
  return weights;
}

const float* share_weights(const std::vector<float>& weights, Device& device) {
  if (!device.is_gpu()) return device.share(weights);
  constexpr size_t kPhases = SincFilter::kPhases;
  const size_t taps = weights.size() / (kPhases + 1);
  std::vector<float> by_tap(2 * kPhases * taps);
  for (size_t tap = 0; tap < taps; ++tap) {
    for (size_t phase = 0; phase < kPhases; ++phase) {
      const float below = weights[phase * taps + tap], above = weights[(phase + 1) * taps + tap];
      by_tap[2 * tap * kPhases + phase] = below;
      by_tap[(2 * tap + 1) * kPhases + phase] = above - below;
    }
  }
  return device.share(by_tap);
}

int lobes_for(double quality) { return static_cast<int>(std::round((0.007 * quality - 0.09) * quality + 3)); }

}  // namespace

Resampler::Resampler(const Args& args)
    : lobes_(lobes_for(args.get(kQuality))), antialias_(args.get(kAntialias)), weights_(sinc_weights(lobes_, 1)) {}

void Resampler::run(std::span<const Resampling> given, Device& device) const {
  std::vector<Resampling> jobs(given.begin(), given.end());
  // A longer step gives the same single sample.
  for (Resampling& job : jobs) job.step = std::min(job.step, static_cast<double>(job.in_length) + 1);
  while (antialias_) {
    std::vector<Resampling> stages;
    for (Resampling& job : jobs) {
      if (job.step <= 2 * kStageStep) continue;
      const int64_t length = ceil_div<int64_t>(job.in_length, kStageStep);
      // Scaling depends on whether a type has a sign.
      const FloatView between = {device.scratch<float>(length * job.channels),
                                 is_unsigned_integer(job.in.dtype) ? DType::kUInt32 : DType::kFloat32};
      stages.push_back({job.in, between, job.in_length, length, job.channels, kStageStep, job.in_scale});
      job.in_scale.reset();
      job.in = between, job.in_length = length, job.step /= kStageStep;
    }
    if (stages.empty()) break;
    run_once(stages, device);
  }
  run_once(jobs, device);
}

void Resampler::run_once(std::span<const Resampling> jobs, Device& device) const {
  std::map<double, const float*> tables;
  std::vector<SplitChannels> splits;
  std::vector<SincFilter> filters;
  std::vector<WholeResampling> tiled;
  int most_taps = 0;
  for (const Resampling& job : jobs) {
    const bool widens = antialias_ && job.step > 1;
    const int radius = widens ? static_cast<int>(std::ceil(lobes_ * job.step)) : lobes_, taps = taps_for(radius);
    const float*& weights = tables[widens ? job.step : 1];
    if (!weights) weights = share_weights(widens ? sinc_weights(radius, kCutoff / job.step) : weights_, device);
    most_taps = std::max(most_taps, taps);
    // Signed types span -1 to 1, and unsigned ones 0 to 1.
    double gain = 1 / job.in_scale.value_or(full_scale(job.in.dtype)), offset = 0;
    if (is_unsigned_integer(job.in.dtype) && !is_unsigned_integer(job.out.dtype)) gain *= 2, offset = -1;
    if (!is_unsigned_integer(job.in.dtype) && is_unsigned_integer(job.out.dtype)) gain /= 2, offset = 0.5;
    const int64_t padded = job.in_length + taps + 1;
    WholeResampling both = {{job.channels, padded, job.in, nullptr, radius, job.in_length, static_cast<float>(gain),
                             static_cast<float>(offset)},
                            {job.channels, job.out_length, nullptr, padded, job.out, weights, taps,
                             static_cast<float>(full_scale(job.out.dtype)), job.step, widens ? 1 : SincFilter::kBlock}};
    if (device.is_gpu() && both.fits()) {
      tiled.push_back(both);
      continue;
    }
    both.filter.in = both.split.out = device.scratch<float>(job.channels * padded);
    splits.push_back(both.split);
    filters.push_back(both.filter);
  }
  if constexpr (kHasCuda) {
    if (!tiled.empty()) resample_on_gpu(tiled, device.gpu());
  }
  run_rows(splits, device, 8);
  run_rows(filters, device, 4 * most_taps);
}

}  // namespace headrace::audio
