#pragma once

#include "core/convert.h"
#include "ops/float_view.h"
#include "ops/random/normal.h"
#include "ops/task_operator.h"

namespace headrace {

// Turns random bits into numbers, by arithmetic that both devices round alike.
struct Distribution {
  enum class Kind { kRange, kChoice, kCoin, kNormal };

  Kind kind;
  // kRange: low + width * u, and at most `highest`.
  double low = 0, width = 0, highest = 0;
  // kCoin.
  double probability = 0;
  // kNormal.
  double mean = 0, deviation = 0;
};

struct Draws {
  Random random;
  Distribution distribution;
  // kChoice picks among these.
  std::vector<double> choices = {};
};

// Fills one sample.
struct DrawTask {
  // The elements of an index.
  static constexpr int kRun = 4;

  HR_HD int64_t count() const { return ceil_div<int64_t>(elements, kRun); }

  HR_HD void operator()(int64_t index) const {
    const int64_t first = index * kRun, last = std::min(elements, first + kRun);
    // Noise for a whole signal is the one draw that is often large.
    if (distribution.kind == Distribution::Kind::kNormal && dtype == DType::kFloat32 && last - first == kRun) {
      float values[kRun];
      HR_UNROLL_ON_GPU
      for (int at = 0; at < kRun; ++at) values[at] = convert<float>(draw_normal(static_cast<uint64_t>(first + at)));
      return FloatView{output, DType::kFloat32}.store(first, kRun, values);
    }
    for (int64_t at = first; at < last; ++at) store_as(output, dtype, at, draw(static_cast<uint64_t>(at)));
  }

  HR_HD double draw_normal(uint64_t index) const {
    return distribution.mean + distribution.deviation * standard_normal(random.bits(index));
  }

  HR_HD double draw(uint64_t index) const {
    if (distribution.kind == Distribution::Kind::kChoice) return choices[random.below(index, choice_count)];
    if (distribution.kind == Distribution::Kind::kNormal) return draw_normal(index);
    const double unit = random.unit(index);
    if (distribution.kind == Distribution::Kind::kCoin) return unit < distribution.probability ? 1 : 0;
    return std::fmin(std::fma(distribution.width, unit, distribution.low), distribution.highest);
  }

  Random random;
  Distribution distribution;
  const double* choices;
  int64_t choice_count;
  std::byte* output;
  DType dtype;
  int64_t elements;
};

inline const Arg<Ints> kDrawnShape("shape", "The shape of each sample. Without it or an input, a sample is one number.",
                                   {.per_sample = true, .minimum = 0});

// That of the node's input `like`, if it has so many, and else `shape`.
Shape drawn_shape(const Planning& sample, int like);

// What the random.* operators share: the output's shape, from `shape` or an input, and the kernels.
class RandomGenerator : public TaskOperator<Draws> {
 protected:
  RandomGenerator(const Args& args, DType dtype);

  virtual Draws draws_for(const Planning& sample) const = 0;

 private:
  Draws plan(const Planning& sample) const final;
  Box needs(const Work<Draws>& work, int input) const final;
  void run(std::span<const Work<Draws>> batch, Device& device) const final;
};

}  // namespace headrace
