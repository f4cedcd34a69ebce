#include <complex>
#include <numbers>

#include "ops/audio/fft.h"
#include "ops/axes.h"
#include "ops/input_checks.h"
#include "ops/remap/kernels.h"

namespace headrace::audio {
namespace {

constexpr double kLongestWindow = 65536;
const Arg<int64_t> kNfft("nfft", "The FFT size, by default `window_length`. The output has `nfft / 2 + 1` bins.",
                         {.minimum = 1, .maximum = kLongestWindow});
const Arg<int64_t> kWindowLength("window_length", "The window length, in samples.",
                                 {.fallback = 512, .minimum = 1, .maximum = kLongestWindow});
const Arg<int64_t> kWindowStep("window_step", "The hop length, in samples.",
                               {.fallback = 256, .minimum = 1, .maximum = 0x1p31});
const Arg<Floats> kWindowFn("window_fn",
                            "The window function, as `window_length` weights. The default is DALI's Hann window.");
const Arg<int64_t> kPower("power", "The exponent: 1 for magnitude, and 2 for power.",
                          {.fallback = 2, .minimum = 1, .maximum = 2});
const Arg<bool> kCenterWindows("center_windows", "Pads the signal, to centre windows on multiples of `window_step`.",
                               {.fallback = true});
const Arg<bool> kReflectPadding("reflect_padding", "Pads with the mirrored signal, not with zeros.",
                                {.fallback = true});
const Arg<std::string> kLayout("layout", "`ft` (the default) puts frequency first, and `tf` time.");

constexpr double kLongestSpectrum = 1 << 20;
const Arg<int64_t> kSpectrumSize("nfft",
                                 "The FFT size, by default the length of the axis. The output has `nfft / 2 + 1` bins.",
                                 {.minimum = 1, .maximum = kLongestSpectrum});
const Arg<int64_t> kAxis("axis", "The axis to transform, with -1 as the last.",
                         {.fallback = -1, .minimum = -kMaxRank, .maximum = kMaxRank - 1});

// Passes whose radixes multiply to `points`, if there are such.
std::optional<std::vector<int>> radixes_of(int64_t points) {
  std::vector<int> radixes;
  for (int radix : {4, 2, 3, 5}) {
    for (; points % radix == 0; points /= radix) radixes.push_back(radix);
  }
  return points == 1 ? std::optional(radixes) : std::nullopt;
}

// `part / whole` of half a turn clockwise.
Complex turned(int64_t part, int64_t whole, double radius = 1) {
  const double angle = -std::numbers::pi * static_cast<double>(part % (2 * whole)) / static_cast<double>(whole);
  return {static_cast<float>(radius * std::cos(angle)), static_cast<float>(radius * std::sin(angle))};
}

// A whole turn clockwise in twice `points` steps. Each is a product of two angles, which spares most of the sines.
std::vector<Complex> roots_of(int64_t points) {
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

class Spectrogram : public TaskOperator<int64_t> {
 public:
  explicit Spectrogram(const Args& args)
      : window_length_(args.get(kWindowLength)),
        step_(args.get(kWindowStep)),
        bins_(args.given(kNfft).value_or(window_length_) / 2 + 1),
        layout_(args.has(kLayout) ? args.get(kLayout) : "ft"),
        centred_(args.get(kCenterWindows)),
        mirrors_(args.get(kReflectPadding)),
        fourier_(fourier_for(args)) {
    if (layout_ != "ft" && layout_ != "tf") fail_argument(kLayout, "must be `ft` or `tf`");
  }

  size_t table_bytes() const override { return fourier_.table_bytes(); }

 private:
  static Fourier fourier_for(const Args& args) {
    const int64_t length = args.get(kWindowLength), nfft = args.given(kNfft).value_or(length);
    if (nfft < length) fail_argument(kNfft, "must be at least `window_length`, which is ", length);
    const Floats given = args.get(kWindowFn);
    if (!given.empty() && std::ssize(given) != length)
      fail_argument(kWindowFn, "must have `window_length` numbers, which is ", length, ", not ", given.size());
    return Fourier(nfft, length, args.get(kPower) == 2, [&](int64_t at) {
      const double sine = std::sin(std::numbers::pi * (static_cast<double>(at) + 0.5) / static_cast<double>(length));
      return given.empty() ? sine * sine : given[at];
    });
  }

  // The plan is the number of windows.
  int64_t plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    require_dtype(input.dtype, DType::kFloat32);
    const int64_t length = input.shape.volume(), least = centred_ ? 1 : window_length_;
    if (length < least) fail(code::kInvalidSample, "the signal has ", length, " samples; pad it to at least ", least);
    require_one_channel(input.shape);
    const int64_t windows = (centred_ ? length : length - window_length_) / step_ + 1;
    sample.set_output({DType::kFloat32, layout_ == "ft" ? Shape{bins_, windows} : Shape{windows, bins_}, layout_});
    return windows;
  }

  void run(std::span<const Work<int64_t>> batch, Device& device) const override {
    std::vector<Signal> signals;
    const bool by_bins = layout_ == "ft";
    for (const Work<int64_t>& work : batch) {
      signals.push_back({work.input().as<float>(), work.input().shape.volume(), work.plan,
                         centred_ ? -(window_length_ / 2) : 0, step_, mirrors_, work.output().as<float>(),
                         by_bins ? work.plan : 1, by_bins ? 1 : bins_});
    }
    fourier_.run(signals, device);
  }

  const int64_t window_length_, step_, bins_;
  const Layout layout_;
  const bool centred_, mirrors_;
  const Fourier fourier_;
};

// Swaps the last two of three axes of floats.
void swap_axes(const Shape& shape, std::byte* from, std::byte* to, Device& device) {
  const TensorType type = {DType::kFloat32, shape, ""};
  const Tensor input = {type, Box::whole(shape), from};
  Remap remap = Remap::identity(input);
  remap.permute({0, 2, 1});
  const Tensor output = {remap.output, Box::whole(remap.output.shape), to};
  const RemapJob job = {remap, input, output};
  if constexpr (kHasCuda) {
    if (device.is_gpu()) return remap_on_gpu({&job, 1}, device.gpu());
  }
  remap_on_cpu(job, device.cpu());
}

// Each line along the axis is a window. The plan is the axis.
class PowerSpectrum : public TaskOperator<int> {
 public:
  explicit PowerSpectrum(const Args& args) : nfft_(args.given(kSpectrumSize)), squared_(args.get(kPower) == 2) {}

 private:
  int plan(const Planning& sample) const override {
    TensorType type = sample.input();
    require_dtype(type.dtype, DType::kFloat32);
    const int axis = axis_among(type.shape.rank(), kAxis, sample.args.get(kAxis));
    const int64_t length = type.shape[axis], longest = nfft_.value_or(kLongestSpectrum);
    if (length < 1 || length > longest) {
      fail(code::kInvalidSample, "axis ", axis, " has ", length, " samples, but the transform takes 1 to ", longest,
           nfft_ ? ", its `nfft`" : "");
    }
    type.shape[axis] = nfft_.value_or(length) / 2 + 1;
    sample.set_output(type);
    return axis;
  }

  void run(std::span<const Work<int>> batch, Device& device) const override {
    const auto length_of = [](const Work<int>& work) { return work.input().shape[work.plan]; };
    for (size_t first = 0, last = 0; first < batch.size(); first = last) {
      while (last < batch.size() && length_of(batch[last]) == length_of(batch[first])) ++last;
      run_alike(batch.subspan(first, last - first), length_of(batch[first]), device);
    }
  }

  void run_alike(std::span<const Work<int>> batch, int64_t length, Device& device) const {
    constexpr int64_t kTableBytesAPoint = 80;
    const int64_t nfft = nfft_.value_or(length), bins = nfft / 2 + 1;
    const Buffer charge = device.cpu().stand_in(kTableBytesAPoint * nfft);
    // Where later axes follow, the axis changes places with them for the transform.
    std::vector<Signal> signals;
    const auto inner_of = [](const Work<int>& work) {
      return work.input().shape.volume(work.plan + 1, work.input().rank());
    };
    for (const Work<int>& work : batch) {
      const int64_t count = work.input().shape.volume(), lines = count / length, inner = inner_of(work);
      std::byte* samples = inner == 1 ? work.input().data : device.scratch<std::byte>(count * sizeof(float));
      if (inner > 1) swap_axes({lines / inner, length, inner}, work.input().data, samples, device);
      float* out = inner == 1 ? work.output().as<float>() : device.scratch<float>(lines * bins);
      signals.push_back({reinterpret_cast<float*>(samples), count, lines, 0, length, false, out, 1, bins});
    }
    Fourier(nfft, length, squared_, [](int64_t) { return 1; }).run(signals, device);
    for (size_t at = 0; at < batch.size(); ++at) {
      const int64_t inner = inner_of(batch[at]);
      auto* spectra = reinterpret_cast<std::byte*>(signals[at].out);
      if (inner > 1) swap_axes({signals[at].windows / inner, inner, bins}, spectra, batch[at].output().data, device);
    }
  }

  const std::optional<int64_t> nfft_;
  const bool squared_;
};

const Registration kPowerSpectrum({
    .name = "power_spectrum",
    .doc = "Computes the power or magnitude spectrum of a float32 signal along one axis, which is zero-padded to "
           "`nfft`. It matches DALI to within 1e-5 of the largest value.",
    .args = {&kSpectrumSize, &kAxis, &kPower},
    .create = create<PowerSpectrum>,
});

const Registration kRegistration({
    .name = "spectrogram",
    .doc = "Computes the power or magnitude spectrogram of a mono float32 signal. It is fastest if `nfft` is even and "
           "has no prime factor above 5. It matches DALI to within 1e-5 of the largest value.",
    .args = {&kNfft, &kWindowLength, &kWindowStep, &kWindowFn, &kPower, &kCenterWindows, &kReflectPadding, &kLayout},
    .create = create<Spectrogram>,
});

}  // namespace
}  // namespace headrace::audio
