#include "ops/axes.h"
#include "ops/experimental/correlate.h"
#include "ops/filters/kernels.h"
#include "ops/frame_args.h"

namespace headrace::filters {
namespace {

const Arg<Floats> kSigma("sigma",
                         "The standard deviation: one number, or one for each axis, outermost first. 0 means "
                         "`0.3 * (radius - 1) + 0.8`.",
                         {.fallback = Floats{0}, .per_sample = true, .minimum = 0, .maximum = 170});
const Arg<Ints> kWindowSize(
    "window_size",
    "The kernel size, which must be odd: one number, or one for each axis. 0 means `2 * ceil(3 * sigma) + 1`.",
    {.fallback = Ints{0}, .per_sample = true, .minimum = 0, .maximum = 1023});
const Arg<DType> kDType("dtype", "The output's element type, by default the input's.");

const Arg<Ints> kDerivativeSize(
    "window_size",
    "The size of the derivative kernel, which must be odd: one number, or one for each axis, outermost first.",
    {.fallback = Ints{3}, .per_sample = true, .minimum = 3, .maximum = 23});
const Arg<Ints> kSmoothingSize("smoothing_size",
                               "The odd size of the kernel that smooths each axis for the derivatives along the other "
                               "axes. The default is the derivative's `window_size`, and 1 turns smoothing off.",
                               {.per_sample = true, .minimum = 1, .maximum = 23});
const Arg<Floats> kScale("scale", "A factor for the derivative along each axis, or one for all.",
                         {.fallback = Floats{1}, .per_sample = true});
const Arg<bool> kNormalized("normalized_kernel",
                            "Divides each derivative by the gain of its kernels, in place of `scale`.",
                            {.fallback = false});

// The axes to filter along.
Ints filtered_axes(const TensorType& input) {
  Ints axes;
  for (int axis = 0; axis < input.shape.rank(); ++axis) {
    if (input.layout.empty() || (input.layout[axis] != 'C' && input.layout[axis] != 'F')) axes.push_back(axis);
  }
  if (axes.empty() || axes.size() > 3) {
    fail(code::kInvalidSample, "it takes 1 to 3 axes besides `F` and `C`, but got shape ", input.shape,
         input.layout.empty() ? "; declare its layout" : " with layout " + input.layout);
  }
  return axes;
}

int64_t radius_of(const ArgSpec& arg, int64_t size) {
  if (size % 2 == 0) fail_argument(arg, "must be odd, not ", size);
  return size / 2;
}

// Gathers convolutions along one axis after another, so that the passes of a whole batch share their launches.
class Convolutions {
 public:
  // Begins one, over one of `parts` equal runs of frames.
  void add(const Tensor& input, int64_t part, int64_t parts, FloatView out) {
    jobs_.push_back({part_of(input, part, parts), out, input.shape, {}});
    jobs_.back().shape[0] /= parts;
  }

  // Gives the last one a pass.
  void along(int axis, const Floats& window) {
    jobs_.back().passes.push_back({axis, std::ssize(window) / 2, weights_.size()});
    weights_.insert(weights_.end(), window.begin(), window.end());
  }

  void run(Device& device) const {
    const float* weights = device.share(weights_);
    Round rounds[3];
    for (const Job& job : jobs_) add_passes(job, weights, device, rounds);
    for (const Round& round : rounds) {
      int64_t radius = 0;
      for (const ConvolveAxis& pass : round.axes) radius = std::max(radius, pass.radius);
      run_rows(round.axes, device, 16 + 4 * radius);
      if constexpr (kHasCuda) {
        if (!round.planes.empty()) convolve_on_gpu(round.planes, device.gpu());
      }
    }
  }

 private:
  struct Pass {
    int axis;
    int64_t radius;
    size_t first_weight;
  };

  struct Job {
    FloatView in, out;
    Shape shape;
    std::vector<Pass> passes;
  };

  // What one pass of each job does.
  struct Round {
    std::vector<ConvolveAxis> axes;
    std::vector<ConvolvePlanes> planes;
  };

  static void add_passes(const Job& job, const float* weights, Device& device, Round* round) {
    const Shape& shape = job.shape;
    const FloatView output = job.out;
    FloatView from = job.in;
    const ConvolvePlanes::Filter identity = {weights, 0};
    std::vector<ConvolvePlanes::Filter> filters;
    for (const Pass& pass : job.passes) filters.push_back({weights + pass.first_weight, pass.radius});
    for (size_t pass = 0; pass < filters.size(); ++pass, ++round) {
      const int axis = job.passes[pass].axis;
      const int64_t outer = shape.volume(0, axis), inner = shape.volume(axis + 1, shape.rank());
      if (device.is_gpu() && pass + 2 == filters.size() && job.passes.back().axis == axis + 1) {
        const int64_t width = shape[axis + 1];
        const ConvolvePlanes both{from,  output,        outer,         shape[axis],
                                  width, inner / width, filters[pass], filters.back()};
        if (both.fits()) return round->planes.push_back(both);
      }
      const FloatView to =
          pass + 1 == filters.size() ? output : FloatView{device.scratch<float>(shape.volume()), DType::kFloat32};
      // With few elements to a step, most of a tile's threads would have no column.
      constexpr int64_t kNarrowestTiled = 32;
      const ConvolvePlanes one{from, to, outer, shape[axis], inner, 1, filters[pass], identity};
      if (device.is_gpu() && inner >= kNarrowestTiled && one.fits()) {
        round->planes.push_back(one);
      } else {
        round->axes.push_back(
            {outer, shape[axis] * inner, from, to, filters[pass].weights, filters[pass].radius, inner});
      }
      from = to;
    }
  }

  // The first is the filter that changes nothing.
  std::vector<float> weights_ = {1};
  std::vector<Job> jobs_;
};

// What an operator does along one axis of one frame.
struct AxisWindow {
  int axis;
  int64_t radius;
  // A blur's sigma, or a derivative's scale.
  double number;
  // For the derivatives along other axes, unless they use their own.
  std::optional<int64_t> smoothing_radius = {};
};

// All axes of each frame in turn, or only once if the frames are alike.
struct Windows {
  size_t heap_bytes() const { return all.capacity() * sizeof(AxisWindow); }
  int64_t frames() const { return std::ssize(all) / axes; }
  std::span<const AxisWindow> of(int64_t frame) const { return std::span(all).subspan(frame * axes, axes); }

  int64_t axes;
  std::vector<AxisWindow> all = {};
};

Floats gaussian_window(int64_t radius, double sigma) {
  Floats window;
  double sum = 0;
  for (int64_t tap = -radius; tap <= radius; ++tap)
    sum += window.emplace_back(std::exp(-0.5 * std::pow(static_cast<double>(tap) / sigma, 2)));
  for (double& weight : window) weight /= sum;
  return window;
}

class GaussianBlur : public TaskOperator<Windows> {
 public:
  explicit GaussianBlur(const Args& args) : TaskOperator(args.given(kDType)) {
    if (!args.has(kSigma) && !args.has(kWindowSize)) fail_argument(kSigma, "is needed, or else `window_size`");
  }

 private:
  Windows plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Ints axes = filtered_axes(input);
    const FrameArgs args(sample.args, input, {&kSigma, &kWindowSize});
    Windows windows = {std::ssize(axes)};
    for (int64_t frame = 0; frame < args.count(); ++frame) {
      const Floats sigmas = one_for_each_axis(kSigma, args.get(kSigma, frame), axes.size());
      const Ints sizes = one_for_each_axis(kWindowSize, args.get(kWindowSize, frame), axes.size());
      for (size_t at = 0; at < axes.size(); ++at) {
        const auto sigma = static_cast<float>(sigmas[at]);
        if (sizes[at] == 0 && sigma == 0) fail_argument(kSigma, "must be above 0 where `window_size` is 0");
        const int64_t radius =
            sizes[at] > 0 ? radius_of(kWindowSize, sizes[at]) : static_cast<int64_t>(std::ceil(3 * sigma));
        windows.all.push_back(
            {static_cast<int>(axes[at]), radius, sigma > 0 ? sigma : 0.3 * static_cast<double>(radius - 1) + 0.8});
      }
    }
    sample.set_output({dtype_for(sample), input.shape, input.layout});
    return windows;
  }

  void run(std::span<const Work<Windows>> batch, Device& device) const override {
    Convolutions blurs;
    for (const Work<Windows>& work : batch) {
      for (int64_t frame = 0, frames = work.plan.frames(); frame < frames; ++frame) {
        blurs.add(work.input(), frame, frames, part_of(work.output(), frame, frames));
        for (const AxisWindow& each : work.plan.of(frame))
          blurs.along(each.axis, gaussian_window(each.radius, each.number));
      }
    }
    blurs.run(device);
  }
};

// Binomial coefficients. For a second derivative, two of the factors (1 + x) are (1 - x).
Floats sobel_window(int64_t radius, bool derives) {
  Floats window(2 * radius + 1);
  window[0] = 1;
  for (int64_t factor = 0; factor < 2 * radius; ++factor) {
    for (int64_t tap = factor + 1; tap > 0; --tap) window[tap] += window[tap - 1] * (derives && factor < 2 ? -1 : 1);
  }
  return window;
}

class Laplacian : public TaskOperator<Windows> {
 public:
  explicit Laplacian(const Args& args) : TaskOperator(args.given(kDType)), normalizes_(args.get(kNormalized)) {
    if (normalizes_ && args.has(kScale)) fail_argument(kScale, "cannot be given together with `normalized_kernel`");
  }

 private:
  Windows plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    const Ints axes = filtered_axes(input);
    const FrameArgs args(sample.args, input, {&kDerivativeSize, &kSmoothingSize, &kScale});
    Windows windows = {std::ssize(axes)};
    for (int64_t frame = 0; frame < args.count(); ++frame) {
      const Ints sizes = one_for_each_axis(kDerivativeSize, args.get(kDerivativeSize, frame), axes.size());
      const Floats scales = one_for_each_axis(kScale, args.get(kScale, frame), axes.size());
      Ints smoothing = args.get(kSmoothingSize, frame);
      if (args.has(kSmoothingSize)) smoothing = one_for_each_axis(kSmoothingSize, smoothing, axes.size());
      for (size_t at = 0; at < axes.size(); ++at) {
        windows.all.push_back({static_cast<int>(axes[at]), radius_of(kDerivativeSize, sizes[at]), scales[at]});
        if (!smoothing.empty()) windows.all.back().smoothing_radius = radius_of(kSmoothingSize, smoothing[at]);
      }
    }
    sample.set_output({dtype_for(sample), input.shape, input.layout});
    return windows;
  }

  // A frame's derivatives lie one after the other, as the rows of an image that a filter of one column then adds up.
  void run(std::span<const Work<Windows>> batch, Device& device) const override {
    Convolutions derivatives;
    std::vector<experimental::Correlating> sums;
    std::vector<float> scales;
    for (const Work<Windows>& work : batch) {
      const int64_t frames = work.plan.frames(), axes = work.plan.axes, count = work.input().shape.volume() / frames;
      for (int64_t frame = 0; frame < frames; ++frame) {
        float* rows = device.scratch<float>(axes * count);
        sums.push_back({1,
                        count,
                        {rows, DType::kFloat32},
                        part_of(work.output(), frame, frames),
                        {},
                        {},
                        {1, axes, count},
                        {1, 1, count},
                        {1, axes, 1},
                        {},
                        1,
                        1,
                        {}});
        for (const AxisWindow& derived : work.plan.of(frame)) {
          derivatives.add(work.input(), frame, frames, {std::exchange(rows, rows + count), DType::kFloat32});
          int doublings = -2;
          for (const AxisWindow& each : work.plan.of(frame)) {
            const int64_t radius = &each == &derived ? each.radius : each.smoothing_radius.value_or(derived.radius);
            derivatives.along(each.axis, sobel_window(radius, &each == &derived));
            doublings += 2 * static_cast<int>(radius);
          }
          scales.push_back(static_cast<float>(normalizes_ ? std::ldexp(1, -doublings) : derived.number));
        }
      }
    }
    derivatives.run(device);
    auto* shared = const_cast<float*>(device.share(scales));
    for (experimental::Correlating& sum : sums)
      sum.weights = {std::exchange(shared, shared + sum.taps[1]), DType::kFloat32};
    experimental::correlate(sums, device);
  }

  const bool normalizes_;
};

const Registration kRegistrations[] = {
    Registration({
        .name = "gaussian_blur",
        .doc = "Applies a Gaussian blur along every axis except `F` and `C`, and reflects the input at its edges. "
               "`sigma` and `window_size` can have a value for each frame. It computes in float32 and rounds once, and "
               "matches DALI to within 1e-5 of the largest value, or 1 level if that is more.",
        .args = {&kSigma, &kWindowSize, &kDType},
        .create = create<GaussianBlur>,
    }),
    Registration({
        .name = "laplacian",
        .doc = "Sums the second derivatives along every axis except `F` and `C`, using Sobel kernels and reflecting "
               "the input at its edges. The sizes and `scale` can have a value for each frame. Results are computed in "
               "float32, then rounded and clamped. It matches DALI to within 1e-4 of the largest value, or 1 level if "
               "that is more.",
        .args = {&kDerivativeSize, &kSmoothingSize, &kScale, &kNormalized, &kDType},
        .create = create<Laplacian>,
    }),
};

}  // namespace
}  // namespace headrace::filters
