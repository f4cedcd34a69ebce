#pragma once

#include "ops/random/normal.h"
#include "ops/row_kernel.h"

namespace headrace {

// Replaces each element with `factor` times a Poisson number whose mean is the element over `factor`.
struct ShotNoise {
  // Below this mean, the probabilities of kTerms counts are added up, and they leave out less than float32 can tell.
  static constexpr float kLargeMean = 10;
  static constexpr int kTerms = 32;

  int64_t rows, width;
  FloatView in, out;
  Random random;
  float factor;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    float means[kMost], units[kMost], counts[kMost];
    in.load(first, count, means);
    for (int at = 0; at < count; ++at) {
      const uint64_t bits = random.bits(static_cast<uint64_t>(first + at));
      const float mean = means[at] / factor;
      means[at] = mean > 0 ? mean : 0;
      units[at] = static_cast<float>(static_cast<int32_t>(bits >> 40)) * 0x1p-24f;
      counts[at] = quantile(means[at], standard_normal(bits));
    }
    int small = 0;
    for (int at = 0; at < count; ++at) small += means[at] < kLargeMean;
    if (small > 0) invert<kMost>(count, means, units, counts);
    for (int at = 0; at < count; ++at) counts[at] *= factor;
    out.store(first, count, counts);
  }

  // The count that is as rare as the normal number `z`, by the asymptotic series in Giles's "Approximation of the
  // inverse Poisson cumulative distribution function".
  static HR_HD float quantile(float mean, float z) {
    const float root = sqrtf(mean), square = z * z;
    const float third = -z * (1.f / 36 + square * (1.f / 72));
    const float fourth = -8.f / 405 + square * (7.f / 810 + square * (1.f / 270));
    const float count = floorf(mean + (root * z + (1.f / 3 + square * (1.f / 6)) + (third + fourth / root) / root));
    return mean > 0x1p100f ? mean : count > 0 ? count : 0;
  }

  // For the small means, finds the count whose cumulative probability passes `units`. The sum of all terms takes the
  // place of an exponential, which the two devices would round differently.
  template <int kMost>
  static HR_HD void invert(int count, const float* means, float* units, float* counts) {
    float terms[kMost], sums[kMost], passed[kMost];
    for (int round = 0; round < 2; ++round) {
      for (int at = 0; at < count; ++at) {
        units[at] *= round == 1 ? sums[at] : 1;
        terms[at] = sums[at] = 1, passed[at] = 0;
      }
      HR_UNROLL_ON_GPU
      for (int term = 1; term < kTerms; ++term) {
        const float share = 1.f / static_cast<float>(term);
        for (int at = 0; at < count; ++at) {
          passed[at] += sums[at] <= units[at] ? 1.f : 0.f;
          sums[at] += terms[at] *= means[at] * share;
        }
      }
    }
    for (int at = 0; at < count; ++at) counts[at] = means[at] < kLargeMean ? passed[at] : counts[at];
  }
};

// Writes salt or pepper over some pixels of a copy of the input. Its channels are `stride` elements apart.
struct Sprinkling {
  int64_t rows, width;
  std::byte* out;
  int64_t channels, stride;
  Random random;
  // Of 2^32.
  uint64_t chance, salt_chance;
  // The bytes of an element.
  uint64_t salt, pepper;
  int element_bytes;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    uint64_t draws[kMost];
    for (int at = 0; at < count; ++at) draws[at] = random.bits(static_cast<uint64_t>(first + at));
    for (int at = 0; at < count; ++at) {
      if (draws[at] >> 32 >= chance) continue;
      const int64_t pixel = first + at,
                    start = pixel + (stride == 1 ? pixel : pixel / stride * stride) * (channels - 1);
      const uint64_t bits = (draws[at] & UINT32_MAX) < salt_chance ? salt : pepper;
      for (int64_t channel = 0; channel < channels; ++channel) {
        visit_size(element_bytes, [&](auto zero) {
          reinterpret_cast<decltype(zero)*>(out)[start + channel * stride] = static_cast<decltype(zero)>(bits);
        });
      }
    }
  }
};

}  // namespace headrace
