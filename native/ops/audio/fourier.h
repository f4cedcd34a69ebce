#pragma once

#include <complex>
#include <numbers>

#include "ops/audio/fft.h"

// Plans the passes of fft.h for one size, and runs them over the windows of a batch.
namespace headrace::audio {

// Passes whose radixes multiply to `points`, if there are such.
inline std::optional<std::vector<int>> radixes_of(int64_t points) {
  std::vector<int> radixes;
  for (int radix : {4, 2, 3, 5}) {
    for (; points % radix == 0; points /= radix) radixes.push_back(radix);
  }
  return points == 1 ? std::optional(radixes) : std::nullopt;
}

// `part / whole` of half a turn clockwise.
inline Complex turned(int64_t part, int64_t whole, double radius = 1) {
  const double angle = -std::numbers::pi * static_cast<double>(part % (2 * whole)) / static_cast<double>(whole);
  return {static_cast<float>(radius * std::cos(angle)), static_cast<float>(radius * std::sin(angle))};
}

// A whole turn clockwise in twice `points` steps. Each is a product of two angles, which spares most of the sines.
inline std::vector<Complex> roots_of(int64_t points) {
  const auto turn = [&](int64_t step) {
    return std::polar(1., -std::numbers::pi * static_cast<double>(step) / static_cast<double>(points));
  };
  std::vector<std::complex<double>> fine;
  while (std::ssize(fine) * std::ssize(fine) < 2 * points) fine.push_back(turn(std::ssize(fine)));
  std::vector<Complex> roots(round_up<size_t>(2 * points, fine.size()));
  for (size_t first = 0; first < roots.size(); first += fine.size()) {
    const std::complex<double> coarse = turn(static_cast<int64_t>(first));
    for (size_t step = 0; step < fine.size(); ++step) {
      const std::complex<double> root = coarse * fine[step];
      roots[first + step] = {static_cast<float>(root.real()), static_cast<float>(root.imag())};
    }
  }
  return roots;
}

// As FftPass for a lone window, where the loops must run along the butterflies instead.
template <int kRadix>
HR_VECTOR_CLONES void join_alone(const Complex* __restrict in, Complex* __restrict out, const Complex* roots, int rows,
                                 int joined) {
  Complex spokes[kRadix];
  for (int leg = 0; leg < kRadix; ++leg) spokes[leg] = roots[2 * leg * rows];
  const int groups = rows / joined;
  for (int group = 0; group < groups; ++group, in += joined, out += kRadix * joined) {
    HR_INDEPENDENT
    for (int phase = 0; phase < joined; ++phase) {
      Complex legs[kRadix];
      HR_UNROLL_ON_CPU
      for (int leg = 0; leg < kRadix; ++leg) legs[leg] = in[phase + leg * rows] * roots[2 * leg * phase * groups];
      butterfly_of(legs, spokes, [&](int leg, Complex value) { out[phase + leg * joined] = value; });
    }
  }
}

// The windows of one sample, and where their bins go.
struct Signal {
  const float* samples;
  int64_t length, windows, start, step;
  bool mirrors;
  float* out;
  int64_t bin_stride, window_stride;
};

// Neighbouring windows of one signal, and the two arrays that passes go back and forth between.
struct Tile {
  const Signal* signal;
  int64_t first;
  Points points, spare;
};

// An even size with no prime factor above 5 is a complex transform of half that size. Any other is a convolution with
// a chirp (Bluestein's algorithm), which two longer transforms compute.
class Fourier {
 public:
  // `weight` is the window's, for each of its samples.
  Fourier(int64_t nfft, int64_t window_length, bool squared, const std::function<double(int64_t)>& weight)
      : window_length_(window_length),
        nfft_(nfft),
        bins_(nfft_ / 2 + 1),
        squared_(squared),
        paired_(nfft_ % 2 == 0 && radixes_of(nfft_ / 2)),
        points_(paired_ ? nfft_ / 2 : window_length_ + bins_ - 1) {
    while (!radixes_of(points_)) ++points_;
    radixes_ = *radixes_of(points_);
    roots_ = roots_of(points_);
    for (int64_t at = 0; at < window_length_; ++at) {
      const Complex factor = paired_ ? Complex{static_cast<float>(weight(at)), 0} : turned(at * at, nfft_, weight(at));
      weights_.push_back(factor.re);
      if (!paired_) weights_.push_back(factor.im);
    }
    if (!paired_) transform_chirp();
  }

  size_t table_bytes() const {
    return weights_.capacity() * sizeof(float) + (roots_.capacity() + chirp_.capacity()) * sizeof(Complex);
  }

  void run(std::span<const Signal> batch, Device& device) const {
    if (!device.is_gpu() && paired_ && batch.size() == 1 && batch[0].windows == 1 && batch[0].start == 0 &&
        batch[0].length >= window_length_)
      return run_alone(batch[0], device);
    const Tables tables = {device.share(weights_), device.share(roots_), paired_ ? nullptr : device.share(chirp_)};
    if constexpr (kHasCuda) {
      const auto is_short = [](const Signal& signal) { return signal.windows <= INT32_MAX; };
      if (device.is_gpu() && points_ <= WholeTransform::kMostPoints && std::ranges::all_of(batch, is_short))
        return transform_on_gpu(whole_transforms(batch, tables), device.gpu());
    }
    // A round fits the CPU's cache, or 64 MiB of a GPU. 48 keeps rows off the same cache sets.
    int64_t room = 0;
    for (const Signal& signal : batch) room += signal.windows;
    room = std::min(room, device.is_gpu() ? (4 << 20) / points_ : points_ <= 4096 ? 48 : 8);
    float* memory = device.scratch<float>(4 * points_ * room);
    std::vector<Tile> tiles;
    int64_t used = 0;
    for (const Signal& signal : batch) {
      for (int64_t first = 0; first < signal.windows;) {
        const int64_t windows = std::min(signal.windows - first, room - used);
        float* own = memory + 4 * points_ * used;
        tiles.push_back({&signal, first, {own, windows}, {own + 2 * points_ * windows, windows}});
        first += windows;
        used = (used + windows) % room;
        if (used == 0) run_round(std::exchange(tiles, {}), tables, device);
      }
    }
    run_round(std::move(tiles), tables, device);
  }

 private:
  // For one window within its signal.
  void run_alone(const Signal& signal, Device& device) const {
    Complex *current = device.scratch<Complex>(2 * points_), *spare = current + points_;
    for (int64_t point = 0; point < points_; ++point) {
      const auto weighed = [&](int64_t at) { return at < window_length_ ? weights_[at] * signal.samples[at] : 0; };
      current[point] = {weighed(2 * point), weighed(2 * point + 1)};
    }
    int joined = 1;
    for (int radix : radixes_) {
      yield_point();
      const auto join = radix == 4   ? join_alone<4>
                        : radix == 2 ? join_alone<2>
                        : radix == 3 ? join_alone<3>
                                     : join_alone<5>;
      join(current, spare, roots_.data(), static_cast<int>(points_ / radix), joined);
      std::swap(current, spare);
      joined *= radix;
    }
    for (int64_t bin = 0; bin < bins_; ++bin) {
      const Complex value =
          unpaired(current[bin == points_ ? 0 : bin], current[bin == 0 ? 0 : points_ - bin], roots_[bin]);
      const float power = value.re * value.re + value.im * value.im;
      signal.out[bin * signal.bin_stride] = squared_ ? power : std::sqrt(power);
    }
  }

  void transform_chirp() {
    std::vector<float> memory(4 * points_);
    Tile tile = {nullptr, 0, {memory.data(), 1}, {memory.data() + 2 * points_, 1}};
    for (int64_t lag = 1 - window_length_; lag < bins_; ++lag) {
      tile.points.set((lag + points_) % points_, 0, turned(-lag * lag, nfft_, 1 / static_cast<double>(points_)));
    }
    transform({&tile, 1}, roots_.data(), nullptr,
              [](const auto& passes) { run_row_range(passes[0], 0, passes[0].rows); });
    for (int64_t point = 0; point < points_; ++point) chirp_.push_back(tile.points.get(point, 0));
  }

  template <class Runner>
  void transform(std::span<Tile> tiles, const Complex* roots, const Complex* factors, Runner runner) const {
    int joined = 1;
    for (int radix : radixes_) {
      std::vector<FftPass> passes;
      for (Tile& tile : tiles) {
        passes.push_back({points_ / radix, tile.points.windows, tile.points, tile.spare, roots,
                          joined == 1 ? factors : nullptr, radix, joined});
        std::swap(tile.points, tile.spare);
      }
      runner(passes);
      joined *= radix;
    }
  }

  struct Tables {
    const float* weights;
    const Complex* roots;
    const Complex* chirp;
  };

  CutWindows cut_of(const Tile& tile, const Tables& tables) const {
    const Signal& signal = *tile.signal;
    return {2 * points_,
            tile.points.windows,
            signal.samples,
            tile.points.data,
            tables.weights,
            signal.length,
            signal.start + tile.first * signal.step,
            signal.step,
            window_length_,
            paired_,
            signal.mirrors};
  }

  Magnitudes magnitudes_of(const Tile& tile, const Tables& tables) const {
    const Signal& signal = *tile.signal;
    return {bins_,
            tile.points.windows,
            tile.points,
            signal.out + tile.first * signal.window_stride,
            tables.roots,
            points_,
            signal.bin_stride,
            signal.window_stride,
            paired_,
            squared_};
  }

  std::vector<WholeTransform> whole_transforms(std::span<const Signal> batch, const Tables& tables) const {
    std::vector<WholeTransform> all;
    for (const Signal& signal : batch) {
      const Tile whole = {&signal, 0, {nullptr, signal.windows}, {}};
      all.push_back(
          {cut_of(whole, tables), magnitudes_of(whole, tables), tables.chirp, static_cast<int>(radixes_.size()), {}});
      std::ranges::copy(radixes_, all.back().radixes);
    }
    return all;
  }

  void run_round(std::vector<Tile> tiles, const Tables& tables, Device& device) const {
    std::vector<CutWindows> cuts;
    for (const Tile& tile : tiles) cuts.push_back(cut_of(tile, tables));
    run_rows(cuts, device, 8);
    const auto runner = [&](const std::vector<FftPass>& passes) { run_rows(passes, device, 32); };
    transform(tiles, tables.roots, nullptr, runner);
    if (!paired_) transform(tiles, tables.roots, tables.chirp, runner);
    std::vector<Magnitudes> magnitudes;
    for (const Tile& tile : tiles) magnitudes.push_back(magnitudes_of(tile, tables));
    run_rows(magnitudes, device, 16);
  }

  const int64_t window_length_, nfft_, bins_;
  const bool squared_, paired_;
  int64_t points_;
  std::vector<int> radixes_;
  std::vector<float> weights_;
  std::vector<Complex> roots_, chirp_;
};

}  // namespace headrace::audio
