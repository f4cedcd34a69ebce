#include <bit>

#include "ops/audio/fft.h"
#include "ops/audio/kernels.h"
#include "ops/audio/mfcc.h"
#include "ops/audio/nonsilent_region.h"
#include "ops/task_operator.cuh"
#include "ops/tile_kernel.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<audio::WidenSamples>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::SplitChannels>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::SincFilter>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Preemphasis>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::MelFilters>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::MatrixProduct>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::FoldMaximum>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Decibels>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::CutWindows>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::FftPass>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Magnitudes>>&, GpuContext&);
template void launch_tasks(const std::vector<audio::SilenceSearch>&, GpuContext&);

namespace audio {
namespace {

struct TransformTiles : WholeTransform {
  static constexpr int kBlocksAtOnce = 5;

  explicit TransformTiles(const WholeTransform& job)
      : WholeTransform(job),
        shift(std::min(4, static_cast<int>(std::bit_width<uint64_t>(kMostPoints / magnitudes.points)) - 1)) {}

  HR_HD int64_t tiles() const { return ceil_div<int64_t>(cut.width, 1 << shift); }
  size_t shared_bytes() const { return 2 * sizeof(Complex) * magnitudes.points << shift; }

  __device__ void operator()(uint32_t tile, void* shared) const {
    const int abreast = 1 << shift, points = static_cast<int>(magnitudes.points);
    const int64_t first = int64_t{tile} << shift;
    const int window = threadIdx.x & (abreast - 1);
    const auto run_step = [&](const auto& step) {
      if (first + window < cut.width) {
        const int rows = static_cast<int>(step.rows);
        for (int row = threadIdx.x >> shift; row < rows; row += kTileThreads >> shift)
          step.template run<1>(row, window, 1);
      }
      __syncthreads();
    };
    float *current = static_cast<float*>(shared), *spare = current + 2 * points * abreast;

    CutWindows cutting = cut;
    cutting.width = abreast, cutting.out = current, cutting.start += first * cut.step;
    run_step(cutting);
    for (int round = 0; round < (chirp ? 2 : 1); ++round) {
      for (int pass = 0, joined = 1; pass < passes; joined *= radixes[pass++]) {
        run_step(FftPass{points / radixes[pass],
                         abreast,
                         {current, abreast},
                         {spare, abreast},
                         magnitudes.roots,
                         round == 1 && pass == 0 ? chirp : nullptr,
                         radixes[pass],
                         joined});
        float* const done = spare;
        spare = current, current = done;
      }
    }
    Magnitudes finishing = magnitudes;
    finishing.in = {current, abreast}, finishing.out += first * magnitudes.window_stride;
    run_step(finishing);
  }

  // A tile has 2^shift windows.
  int shift;
};

// The same arithmetic for the usual sizes, in far fewer instructions. A thread takes two windows at once, indexes
// have 32 bits, and the first pass reads the signal itself.
struct PairedTiles : WholeTransform {
  static constexpr int kBlocksAtOnce = 4;
  static constexpr int64_t kMostPairedPoints = kMostPoints / 2;

  static bool takes(const WholeTransform& job) {
    return job.cut.paired && job.passes > 0 && job.magnitudes.points <= kMostPairedPoints;
  }

  explicit PairedTiles(const WholeTransform& job)
      : WholeTransform(job),
        shift(std::min(3, static_cast<int>(std::bit_width<uint64_t>(kMostPairedPoints / magnitudes.points)) - 1)) {
    for (int pass = 0, joined = 1; pass < passes; joined *= radixes[pass++]) {
      const int rows = static_cast<int>(magnitudes.points) / radixes[pass];
      plans[pass] = {rows, joined, 2 * (rows / joined), ceil_div(1 << kShareBits, joined)};
    }
  }

  HR_HD int64_t tiles() const { return ceil_div<int64_t>(cut.width, 2 << shift); }
  size_t shared_bytes() const { return 2 * sizeof(Twins) * magnitudes.points << shift; }

  // One point of two neighbouring windows.
  struct alignas(16) Twins {
    Complex one, two;
  };

  // `share` divides a row's number by `joined`, exactly, since both are below 2^11 and their product below 2^20.
  static constexpr int kShareBits = 20;
  struct Pass {
    int rows, joined, turn, share;
  };

  __device__ __forceinline__ Complex root_at(int index) const {
    const float2 parts = __ldg(reinterpret_cast<const float2*>(magnitudes.roots) + index);
    return {parts.x, parts.y};
  }

  // load(point) gives this thread's windows, and `out` is where they lie at point 0.
  template <int kRadix, class Load>
  __device__ __forceinline__ void join(const Pass pass, Load load, Twins* out) const {
    const int by = shift;
    Complex spokes[kRadix] = {};
    for (int leg = 0; kRadix % 2 == 1 && leg < kRadix; ++leg) spokes[leg] = root_at(2 * leg * pass.rows);
#pragma unroll 1
    for (int row = threadIdx.x >> by; row < pass.rows; row += kTileThreads >> by) {
      const int phase = row - (row * pass.share >> kShareBits) * pass.joined;
      Complex ones[kRadix], twos[kRadix];
#pragma unroll
      for (int leg = 0; leg < kRadix; ++leg) {
        const Complex twiddle = root_at(leg * phase * pass.turn);
        const Twins point = load(row + leg * pass.rows);
        ones[leg] = point.one * twiddle, twos[leg] = point.two * twiddle;
      }
      Twins results[kRadix];
      butterfly_of(ones, spokes, [&](int leg, Complex value) { results[leg].one = value; });
      butterfly_of(twos, spokes, [&](int leg, Complex value) { results[leg].two = value; });
      const int target = (row - phase) * kRadix + phase;
#pragma unroll
      for (int leg = 0; leg < kRadix; ++leg) out[(target + leg * pass.joined) << by] = results[leg];
    }
    __syncthreads();
  }

  template <class Load>
  __device__ __forceinline__ void run_pass(int pass, Load load, Twins* out) const {
    if (radixes[pass] == 4) return join<4>(plans[pass], load, out);
    if (radixes[pass] == 2) return join<2>(plans[pass], load, out);
    if (radixes[pass] == 3) return join<3>(plans[pass], load, out);
    join<5>(plans[pass], load, out);
  }

  // For windows that may reach beyond the signal, not exist, or not lie in whole pairs of floats.
  __device__ __noinline__ void cut_singly(int64_t window, Twins* out) const {
    for (int row = threadIdx.x >> shift; row < 2 * magnitudes.points; row += kTileThreads >> shift) {
      for (int twin = 0; twin < 2; ++twin) {
        const int64_t time = cut.start + (window + twin) * cut.step + row;
        float value = 0;
        if (row < cut.window_length && window + twin < cut.width)
          value = cut.weights[row] * (time >= 0 && time < cut.length ? cut.signal[time] : cut.beyond(time));
        reinterpret_cast<float*>(out + (row / 2 << shift))[2 * twin + row % 2] = value;
      }
    }
    __syncthreads();
  }

  __device__ void operator()(uint32_t tile, void* shared) const {
    const int by = shift, points = static_cast<int>(magnitudes.points), length = static_cast<int>(cut.window_length);
    const int lane = threadIdx.x & ((1 << by) - 1);
    const int64_t first = int64_t{tile} << (by + 1), last = first + (2 << by) - 1, window = first + 2 * lane;
    Twins *current = static_cast<Twins*>(shared) + lane, *spare = current + (points << by);

    int pass = 0;
    const bool in_pairs =
        ((reinterpret_cast<uintptr_t>(cut.signal) / sizeof(float) + cut.start) | cut.step | length) % 2 == 0;
    if (in_pairs && last < cut.width && cut.start + first * cut.step >= 0 &&
        cut.start + last * cut.step + length <= cut.length) {
      const auto* one = reinterpret_cast<const float2*>(cut.signal + cut.start + window * cut.step);
      const float2 *two = one + cut.step / 2, *weights = reinterpret_cast<const float2*>(cut.weights);
      const auto from_signal = [&](int point) {
        if (2 * point >= length) return Twins{};
        const float2 weight = __ldg(weights + point), of_one = __ldg(one + point), of_two = __ldg(two + point);
        return Twins{{weight.x * of_one.x, weight.y * of_one.y}, {weight.x * of_two.x, weight.y * of_two.y}};
      };
      run_pass(pass++, from_signal, current);
    } else {
      cut_singly(window, current);
    }
    for (; pass < passes; ++pass) {
      const auto from_last_pass = [&](int point) { return current[point << by]; };
      run_pass(pass, from_last_pass, spare);
      Twins* const done = spare;
      spare = current, current = done;
    }

    // From here a thread has one window, so that neighbours write neighbouring floats.
    const int own = threadIdx.x & ((2 << by) - 1);
    if (first + own >= cut.width) return;
    const Magnitudes to = magnitudes;
    const auto* spectrum = reinterpret_cast<const float2*>(current - lane) + own;
    const auto point_at = [&](int point) {
      const float2 parts = spectrum[(point == points ? 0 : point) << (by + 1)];
      return Complex{parts.x, parts.y};
    };
    const int first_bin = threadIdx.x >> (by + 1), stride = kTileThreads >> (by + 1);
    float* const out = to.out + (first + own) * to.window_stride;
    // A bin and its opposite need the same two points.
    for (int bin = first_bin; 2 * bin <= points; bin += stride) {
      const Complex ahead = point_at(bin), back = point_at(points - bin);
      const auto write = [&](int at, Complex same, Complex opposite) {
        const Complex value = unpaired(same, opposite, root_at(at));
        const float power = value.re * value.re + value.im * value.im;
        out[at * to.bin_stride] = to.squared ? power : sqrtf(power);
      };
      write(bin, ahead, back);
      if (2 * bin < points) write(points - bin, back, ahead);
    }
  }

  // A tile has 2^shift pairs of windows.
  int shift;
  Pass plans[kMostPasses];
};

// A block keeps the weights and a stretch of one channel in shared memory, and works out each position once.
struct SincTiles : WholeResampling {
  static constexpr int kBlocksAtOnce = 6;

  HR_HD int64_t tiles_in_a_row() const { return ceil_div<int64_t>(filter.width, kOutputs); }
  HR_HD int64_t tiles() const { return filter.rows * tiles_in_a_row(); }

  __device__ void operator()(uint32_t tile, void* shared) const {
    constexpr int kBlock = SincFilter::kBlock, kPitch = kBlock + 1;
    const SincFilter sinc = filter;
    const auto in_a_row = static_cast<uint32_t>(tiles_in_a_row());
    const int64_t channel = tile / in_a_row, first = int64_t{tile % in_a_row} * kOutputs;
    const int taps = sinc.taps, span = samples_in_a_tile();
    float *weights = static_cast<float*>(shared), *samples = weights + weight_count(), *positions = samples + span;
    const int64_t last_start = sinc.in_width - taps, origin = std::min(sinc.base_of(first).first, last_start);

    if (sinc.block > 1 && threadIdx.x < kOutputs / kBlock) {
      float position = sinc.base_of(first + threadIdx.x * kBlock).second;
      const auto step = static_cast<float>(sinc.step);
      for (int at = 0; at < kBlock; ++at, position += step) positions[threadIdx.x * kPitch + at] = position;
    }
    for (int at = threadIdx.x; at < weight_count(); at += kTileThreads) weights[at] = __ldg(sinc.weights + at);
    const SplitChannels from = split;
#pragma unroll 4
    for (int at = threadIdx.x; at < span; at += kTileThreads) {
      const int64_t time = origin + at - from.lead;
      float value = 0;
      if (time >= 0 && time < from.length) {
        const int64_t element = time * from.rows + channel;
        if (from.in.dtype == DType::kInt16) {
          value = static_cast<const int16_t*>(from.in.data)[element];
        } else {
          from.in.load(element, 1, &value);
        }
        value = value * from.gain + from.offset;
      }
      samples[at] = value;
    }
    __syncthreads();

    static_assert(kTileThreads == kBlock);
#pragma unroll 1
    for (int round = 0; round < kOutputs / kBlock; ++round) {
      const int64_t index = first + round * kBlock + threadIdx.x;
      if (index >= sinc.width) return;
      auto [base, position] = sinc.base_of(sinc.block > 1 ? index - threadIdx.x : index);
      if (sinc.block > 1) position = positions[round * kPitch + threadIdx.x];
      const auto start = static_cast<int>(sinc.start_of(base, position) - origin);
      const float value = sinc.gain * SincFilter::weighed(samples + start, weights, taps, position);
      sinc.out.store(index * sinc.rows + channel, 1, &value);
    }
  }
};

}  // namespace

void resample_on_gpu(std::span<const WholeResampling> batch, GpuContext& gpu) {
  std::vector<SincTiles> tasks;
  for (const WholeResampling& job : batch) tasks.push_back({job});
  for_each_tile(gpu, tasks, "resampling sound");
}

void transform_on_gpu(std::span<const WholeTransform> batch, GpuContext& gpu) {
  if (std::ranges::all_of(batch, PairedTiles::takes))
    return for_each_tile(gpu, std::vector<PairedTiles>(batch.begin(), batch.end()), "computing spectrograms");
  for_each_tile(gpu, std::vector<TransformTiles>(batch.begin(), batch.end()), "computing spectrograms");
}

}  // namespace audio
}  // namespace headrace
