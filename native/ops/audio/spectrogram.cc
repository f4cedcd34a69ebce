#include <numbers>

#include "ops/audio/fourier.h"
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
