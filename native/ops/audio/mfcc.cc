#include "ops/audio/mfcc.h"

#include <numbers>

#include "ops/axes.h"
#include "ops/input_checks.h"

namespace headrace::audio {
namespace {

constexpr int64_t kMostWeights = 1 << 20;

const Arg<int64_t> kCount("n_mfcc", "The number of coefficients to keep, up to the number of mel bands.",
                          {.fallback = 20, .minimum = 1});
const Arg<int64_t> kType("dct_type", "The type of the cosine transform.", {.fallback = 2, .minimum = 1, .maximum = 4});
const Arg<bool> kNormalize("normalize", "Makes the DCT orthonormal. It applies to types 2 to 4.", {.fallback = false});
const Arg<int64_t> kAxis("axis", "The axis of the bands, with -1 as the last.",
                         {.fallback = 0, .minimum = -kMaxRank, .maximum = kMaxRank - 1});
const Arg<double> kLifter(
    "lifter", "Unless it is 0, coefficient i is multiplied by `1 + lifter / 2 * sin(pi * (i + 1) / lifter)`.",
    {.fallback = 0});

// The plan is the axis.
class Mfcc : public TaskOperator<int> {
 public:
  explicit Mfcc(const Args& args)
      : type_(args.get(kType)), lifter_(args.get(kLifter)), normalizes_(args.get(kNormalize)) {
    if (normalizes_ && type_ == 1) fail_argument(kNormalize, "cannot be true with `dct_type` 1");
  }

 private:
  int plan(const Planning& sample) const override {
    TensorType type = sample.input();
    require_dtype(type.dtype, DType::kFloat32);
    const int axis = axis_among(type.shape.rank(), kAxis, sample.args.get(kAxis));
    const int64_t bands = type.shape[axis], count = std::min(bands, sample.args.get(kCount));
    if (bands <= (type_ == 1)) fail(code::kInvalidSample, "axis ", axis, " of ", type.shape, " has too few bands");
    if (count > kMostWeights / bands)
      fail_argument(kCount, "times the ", bands, " bands of axis ", axis, " must be at most ", kMostWeights);
    type.shape[axis] = count;
    sample.set_output(type);
    return axis;
  }

  // A row for each coefficient, or with `transposed` for each band.
  std::vector<float> weights_for(int64_t count, int64_t bands, bool transposed) const {
    std::vector<float> weights(count * bands);
    const auto length = static_cast<double>(bands - (type_ == 1));
    // Whether the first band or coefficient counts for less.
    const double end = normalizes_ ? std::sqrt(0.5) : type_ == 2 ? 1 : 0.5;
    for (int64_t row = 0; row < count; ++row) {
      const auto number = static_cast<double>(row);
      const double lift = lifter_ == 0 ? 1 : 1 + lifter_ / 2 * std::sin(std::numbers::pi * (number + 1) / lifter_);
      const double gain = lift * (normalizes_ ? std::sqrt(2 / length) : 1) * (type_ == 2 && row == 0 ? end : 1);
      const double step = std::numbers::pi * (number + (type_ >= 3 ? 0.5 : 0)) / length;
      // Chebyshev's recurrence gives each cosine from the two before it.
      const double twice = 2 * std::cos(step), start = type_ % 2 == 0 ? step / 2 : 0;
      double before = std::cos(start - step), cosine = std::cos(start);
      for (int64_t band = 0; band < bands; ++band, before = std::exchange(cosine, twice * cosine - before)) {
        const bool is_end = (type_ % 2 == 1 && band == 0) || (type_ == 1 && band == bands - 1);
        weights[transposed ? band * count + row : row * bands + band] =
            static_cast<float>(gain * cosine * (is_end ? end : 1));
      }
    }
    return weights;
  }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    std::vector<MatrixProduct> products;
    const float* weights = nullptr;
    std::pair<int64_t, bool> made_for = {0, false};
    for (const Work<int>& work : batch) {
      const Shape& shape = work.output().shape;
      const int64_t count = shape[work.plan], bands = work.input().shape[work.plan];
      const int64_t outer = shape.volume(0, work.plan), inner = shape.volume(work.plan + 1, shape.rank());
      // Where the bands are innermost, the loops run along the coefficients.
      const bool transposed = inner == 1;
      if (std::exchange(made_for, {bands, transposed}) != std::pair(bands, transposed))
        weights = device.share(weights_for(count, bands, transposed));
      const float* in = work.input().as<float>();
      float* out = work.output().as<float>();
      products.push_back(transposed ? MatrixProduct{outer, count, in, weights, out, outer, bands}
                                    : MatrixProduct{outer * count, inner, weights, in, out, count, bands});
    }
    run_rows(products, device, 4 * products[0].depth);
  }

  const int64_t type_;
  const double lifter_;
  const bool normalizes_;
};

const Registration kRegistration({
    .name = "mfcc",
    .doc = "Computes MFCCs from a float32 mel spectrogram, with a discrete cosine transform (DCT) along one axis. It "
           "matches DALI to within 1e-5 of the largest value.",
    .args = {&kCount, &kType, &kNormalize, &kAxis, &kLifter},
    .create = create<Mfcc>,
});

}  // namespace
}  // namespace headrace::audio
