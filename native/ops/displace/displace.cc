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

const Arg<WarpFilter> kInterpType("interp_type", "How to sample between pixels.", {.fallback = WarpFilter::kNearest});
const Arg<double> kFill("fill_value", "What lies outside the input.", {.fallback = 0});
const Arg<int64_t> kMask("mask", "With 0, the sample stays as it is.", {.fallback = 1, .per_sample = true});

constexpr double kWaveOf128Pixels = std::numbers::pi / 64;
const Arg<double> kAmplitudeX("ampl_x", "The most pixels that a row moves by.", within_reach(10));
const Arg<double> kAmplitudeY("ampl_y", "The most pixels that a column moves by.", within_reach(10));
const Arg<double> kFrequencyX("freq_x", "The radians of the rows' sine from one row to the next.",
                              within_reach(kWaveOf128Pixels));
const Arg<double> kFrequencyY("freq_y", "The radians of the columns' cosine from one column to the next.",
                              within_reach(kWaveOf128Pixels));
const Arg<double> kPhaseX("phase_x", "The radians at the first row.", within_reach(0));
const Arg<double> kPhaseY("phase_y", "The radians at the first column.", within_reach(0));

const Arg<int64_t> kDegree("nDegree",
                           "How many steps there are to draw from along each axis, from `-(nDegree // 2)` up.",
                           {.fallback = 2, .minimum = 0, .maximum = kLongestSide});

const Arg<WarpFilter> kInterp("interp", "How to sample between pixels.", {.fallback = WarpFilter::kLinear});
const Arg<PixelOrigin> kPixelOrigin("pixel_origin",
                                    "Which point of the first pixel the maps count from. OpenCV's count from `center`.",
                                    {.fallback = PixelOrigin::kCorner});

const Arg<int64_t> kTile("tile", "The pixels from one square to the next.",
                         {.fallback = 100, .per_sample = true, .minimum = 1});
const Arg<double> kRatio("ratio", "A square's side, as a share of `tile`.", within_reach(0.5, true));
const Arg<double> kAngle("angle", "Turns the grid about the top left corner, in radians.", within_reach(0, true));
const Arg<double> kShiftX("shift_x", "Moves the turned grid along its rows, in pixels.", within_reach(0, true));
const Arg<double> kShiftY("shift_y", "Moves it along its columns.", within_reach(0, true));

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
            "Moves the rows and columns of an image or a sequence along waves. Within 1 level or 1e-5 of the largest "
            "value of DALI, whichever is more.",
            {&kAmplitudeX, &kAmplitudeY, &kFrequencyX, &kFrequencyY, &kPhaseX, &kPhaseY, &kInterpType, &kFill, &kMask}),
    declare("sphere", Field::kSphere,
            "Magnifies the middle of an image or a sequence, as a ball of glass does. Within 1 level or 1e-5 of the "
            "largest value of DALI, whichever is more.",
            {&kInterpType, &kFill, &kMask}),
    declare(
        "jitter", Field::kJitter,
        "Replaces each pixel of an image or a sequence with a random neighbour, and stops at the edges. It moves by "
        "whole pixels, so `interp_type` and `fill_value` change nothing. DALI has it only on a GPU, so its "
        "distribution is compared with NumPy's.",
        {&kDegree, &kInterpType, &kFill, &kMask, &kSeed}),
    declare("experimental.remap", Field::kMaps,
            "Samples an image or a sequence at the x and y that the second and third inputs give for each output "
            "pixel, as float32 [height, width]. Zeros lie outside. DALI has it only on a GPU, so it is compared with "
            "NumPy: within 1 level or 1e-5 of the largest value, whichever is more.",
            {&kInterp, &kPixelOrigin}),
    declare("grid_mask", Field::kGrid,
            "Sets a grid of squares to 0 in an image or a sequence. The result equals DALI's, but for pixels that lie "
            "on a square's edge, since DALI's positions drift.",
            {&kTile, &kRatio, &kAngle, &kShiftX, &kShiftY}),
};

}  // namespace
}  // namespace headrace
