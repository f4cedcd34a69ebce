#include "ops/displace/displace.h"

#include <numbers>

#include "ops/input_checks.h"
#include "ops/layouts.h"
#include "ops/remap/remap_operator.h"
#include "ops/warp/warp.h"

namespace headrace {
namespace {

enum class PixelOrigin { kCorner, kCenter };

}  // namespace

template <>
struct EnumWords<PixelOrigin> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "corner"}, {1, "center"}};
    return words;
  }
};

namespace {

using Field = Displacing::Field;

// Positions are float32, and keep a few fractional bits up to here.
constexpr int64_t kLongestSide = 1 << 18;

constexpr ArgOptions<double> within_reach(double fallback, bool per_sample = false) {
  return {.fallback = fallback, .per_sample = per_sample, .minimum = -1e9, .maximum = 1e9};
}

const Arg<WarpFilter> kInterpType("interp_type", "The interpolation method.", {.fallback = WarpFilter::kNearest});
const Arg<double> kFill("fill_value", "The value of pixels outside the input.", {.fallback = 0});
const Arg<int64_t> kMask("mask", "If it is 0, the sample is left unchanged.", {.fallback = 1, .per_sample = true});

constexpr double kWaveOf128Pixels = std::numbers::pi / 64;
const Arg<double> kAmplitudeX("ampl_x", "The amplitude of the horizontal displacement, in pixels.", within_reach(10));
const Arg<double> kAmplitudeY("ampl_y", "The amplitude of the vertical displacement, in pixels.", within_reach(10));
const Arg<double> kFrequencyX("freq_x", "The frequency of the horizontal displacement's sine, in radians per row.",
                              within_reach(kWaveOf128Pixels));
const Arg<double> kFrequencyY("freq_y", "The frequency of the vertical displacement's cosine, in radians per column.",
                              within_reach(kWaveOf128Pixels));
const Arg<double> kPhaseX("phase_x", "The phase at the first row, in radians.", within_reach(0));
const Arg<double> kPhaseY("phase_y", "The phase at the first column, in radians.", within_reach(0));

const Arg<int64_t> kDegree("nDegree", "The number of possible offsets along each axis, starting at `-(nDegree // 2)`.",
                           {.fallback = 2, .minimum = 0, .maximum = kLongestSide});

const Arg<WarpFilter> kInterp("interp", "The interpolation method.", {.fallback = WarpFilter::kLinear});
const Arg<PixelOrigin> kPixelOrigin("pixel_origin",
                                    "The point of the first pixel that has coordinates (0, 0). OpenCV uses `center`.",
                                    {.fallback = PixelOrigin::kCorner});

const Arg<int64_t> kTile("tile", "The distance between the starts of squares, in pixels.",
                         {.fallback = 100, .per_sample = true, .minimum = 1});
const Arg<double> kRatio("ratio", "The side of a square, as a fraction of `tile`.", within_reach(0.5, true));
const Arg<double> kAngle("angle", "Rotates the grid about the top left corner, in radians.", within_reach(0, true));
const Arg<double> kShiftX("shift_x", "Shifts the rotated grid along its rows, in pixels.", within_reach(0, true));
const Arg<double> kShiftY("shift_y", "Shifts the rotated grid along its columns, in pixels.", within_reach(0, true));

float float_of(const Args& args, const Arg<double>& arg) { return static_cast<float>(args.get(arg)); }

struct Wave {
  float amplitude, frequency, phase;
};

// An argument that an operator does not declare has its default, which changes nothing.
class Displace : public TaskOperator<Displacing> {
 public:
  Displace(const Args& args, Field field)
      : field_(field),
        of_rows_{float_of(args, kAmplitudeX), float_of(args, kFrequencyX), float_of(args, kPhaseX)},
        of_columns_{float_of(args, kAmplitudeY), float_of(args, kFrequencyY), float_of(args, kPhaseY)} {}

 private:
  // The output's height and width.
  static Shape sides_of_maps(const Planning& sample) {
    const Tensor &xs = sample.input(1), &ys = sample.input(2);
    require_dtype(xs.dtype, DType::kFloat32), require_dtype(ys.dtype, DType::kFloat32);
    if (xs.shape != ys.shape || xs.rank() < 2 || xs.shape.volume(2, xs.rank()) != 1)
      fail(code::kInvalidSample, "both maps must be [height, width], not ", xs.shape, " and ", ys.shape);
    return {xs.shape[0], xs.shape[1]};
  }

  Displacing plan(const Planning& sample) const override {
    const Args& args = sample.args;
    const Tensor& input = sample.input();
    TensorType output{input.dtype, input.shape, resolve_layout(input, {"HWC", "FHWC"})};
    const int axis = input.rank() - 3;
    if (field_ == Field::kMaps) {
      const Shape sides = sides_of_maps(sample);
      output.shape[axis] = sides[0], output.shape[axis + 1] = sides[1];
    }
    for (const Shape& shape : {input.shape, output.shape}) {
      if (std::ranges::max(shape) <= kLongestSide && shape.volume(axis, axis + 3) <= INT32_MAX) continue;
      fail(code::kInvalidSample, "it takes extents of up to ", kLongestSide, " and 2^31 elements a frame, not ", shape);
    }
    sample.set_output(output);

    Displacing job = {output.shape.volume(0, axis + 1),
                      output.shape[axis + 1],
                      output.shape[axis],
                      {},
                      {},
                      0,
                      0,
                      0,
                      {},
                      false,
                      nullptr,
                      nullptr,
                      0,
                      {},
                      sample.random,
                      0,
                      0,
                      {}};
    job.in_height = static_cast<int32_t>(input.shape[axis]);
    job.in_width = static_cast<int32_t>(input.shape[axis + 1]);
    job.channels = static_cast<int32_t>(input.shape[axis + 2]);
    job.field = args.get(kMask) == 0 ? Field::kNone : field_;
    job.is_linear = job.field != Field::kNone && job.field != Field::kJitter &&
                    args.get(field_ == Field::kMaps ? kInterp : kInterpType) == WarpFilter::kLinear;
    job.map_origin = args.get(kPixelOrigin) == PixelOrigin::kCenter ? 0.5f : 0;
    job.degree = static_cast<int32_t>(args.get(kDegree));
    const float angle = float_of(args, kAngle), tile = static_cast<float>(args.get(kTile));
    job.grid = {std::cos(angle),
                std::sin(angle),
                float_of(args, kShiftX),
                float_of(args, kShiftY),
                tile,
                tile * float_of(args, kRatio)};
    const Floats fills(sizeof job.fill_bytes / size_of(input.dtype), fill_for(input.dtype, args.get(kFill)));
    std::memcpy(job.fill_bytes, stored_as(input.dtype, fills).data(), sizeof job.fill_bytes);
    job.fill = FloatView::at({job.fill_bytes, input.dtype}, 0);
    return job;
  }

  // The host works the waves out, since a GPU's sine may differ in its last bit.
  void share_waves(std::vector<Displacing>& jobs, Device& device) const {
    std::vector<float> xs, ys;
    const auto angle = [](const Wave& wave, size_t at) { return wave.frequency * static_cast<float>(at) + wave.phase; };
    for (const Displacing& job : jobs) {
      while (std::ssize(xs) < job.height) xs.push_back(of_rows_.amplitude * std::sin(angle(of_rows_, xs.size())));
      while (std::ssize(ys) < job.width) ys.push_back(of_columns_.amplitude * std::cos(angle(of_columns_, ys.size())));
    }
    const float *shared_xs = device.share(xs), *shared_ys = device.share(ys);
    for (Displacing& job : jobs) job.xs = shared_xs, job.ys = shared_ys;
  }

  void run(std::span<const Work<Displacing>> batch, Device& device) const override {
    std::vector<Displacing> jobs;
    for (const Work<Displacing>& work : batch) {
      Displacing& job = jobs.emplace_back(work.plan);
      job.in = FloatView::of(work.input()), job.out = FloatView::of(work.output());
      if (field_ == Field::kMaps) job.xs = work.input(1).as<float>(), job.ys = work.input(2).as<float>();
    }
    if (field_ == Field::kWaves) share_waves(jobs, device);
    const int64_t cost = 16 + 8 * int64_t{jobs[0].channels};
    if (!device.is_gpu() || jobs[0].is_linear) return run_rows(jobs, device, cost);
    std::vector<RowTask<DisplacingInFours>> tasks;
    for (const Displacing& job : jobs) tasks.push_back({{job}});
    device.run(tasks, cost);
  }

  const Field field_;
  const Wave of_rows_, of_columns_;
};

Registration declare(const char* name, Field field, const char* doc, std::vector<const ArgSpec*> args) {
  const int inputs = field == Field::kMaps ? 3 : 1;
  return Registration({.name = name,
                       .doc = doc,
                       .min_inputs = inputs,
                       .max_inputs = inputs,
                       .args = std::move(args),
                       .create = [=](const Args& given) { return std::make_unique<Displace>(given, field); }});
}

const Registration kRegistrations[] = {
    declare("water", Field::kWaves,
            "Applies a wave distortion to an image or sequence. It matches DALI to within 1e-5 of the largest value, "
            "or 1 level if that is more.",
            {&kAmplitudeX, &kAmplitudeY, &kFrequencyX, &kFrequencyY, &kPhaseX, &kPhaseY, &kInterpType, &kFill, &kMask}),
    declare("sphere", Field::kSphere,
            "Applies a fisheye distortion that magnifies the middle of an image or sequence. It matches DALI to within "
            "1e-5 of the largest value, or 1 level if that is more.",
            {&kInterpType, &kFill, &kMask}),
    declare("jitter", Field::kJitter,
            "Replaces each pixel of an image or sequence with a random neighbour inside the image. Offsets are whole "
            "pixels, so `interp_type` and `fill_value` have no effect. DALI has it only on the GPU, so its "
            "distribution is tested against NumPy.",
            {&kDegree, &kInterpType, &kFill, &kMask, &kSeed}),
    declare("experimental.remap", Field::kMaps,
            "Samples an image or sequence at given coordinates, like OpenCV's `remap`. The second and third inputs "
            "hold the x and y of each output pixel, as float32 [height, width]. Pixels outside the input are 0. DALI "
            "has it only on the GPU, so it is tested against NumPy, which it matches to within 1e-5 of the largest "
            "value, or 1 level if that is more.",
            {&kInterp, &kPixelOrigin}),
    declare("grid_mask", Field::kGrid,
            "Sets a grid of squares in an image or sequence to 0, as in GridMask. The result equals DALI's, except on "
            "the edges of squares, where DALI's positions accumulate rounding errors.",
            {&kTile, &kRatio, &kAngle, &kShiftX, &kShiftY}),
};

}  // namespace
}  // namespace headrace
