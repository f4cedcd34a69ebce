#include "ops/noise/shot_and_salt.h"

#include "ops/layouts.h"
#include "ops/remap/remap_operator.h"
#include "ops/tensors/row_copy.h"

namespace headrace {
namespace {

const Arg<double> kFactor("factor", "The strength of the noise. 0 adds none.",
                          {.fallback = 20, .per_sample = true, .minimum = -1e30, .maximum = 1e30});

const Arg<double> kChance("prob", "The chance that a pixel is replaced.",
                          {.fallback = 0.05, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<double> kSaltChance("salt_vs_pepper", "The chance that a pixel which is replaced becomes salt.",
                              {.fallback = 0.5, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<double> kSalt("salt_val", "The value of salt. The default is the type's maximum, or 1 for floats.",
                        {.per_sample = true});
const Arg<double> kPepper("pepper_val", "The value of pepper. The default is the type's minimum, or -1 for floats.",
                          {.per_sample = true});
const Arg<bool> kPerChannel(
    "per_channel",
    "Draws separately for each channel. The channel axis is `C`, or the last axis if there is no layout.",
    {.fallback = false});

tensors::RowCopy whole_copy(const Operands& work, const Device& device) {
  return tensors::RowCopy::of(device, work.input().data, work.output().data, {1, work.output().held_bytes(), 0, 0});
}

class Shot : public TaskOperator<ShotNoise> {
  ShotNoise plan(const Planning& sample) const override {
    sample.set_output(sample.input());
    return {1, sample.input().shape.volume(), {}, {}, sample.random, static_cast<float>(sample.args.get(kFactor))};
  }

  void run(std::span<const Work<ShotNoise>> batch, Device& device) const override {
    std::vector<tensors::RowCopy> copies;
    std::vector<ShotNoise> jobs;
    for (const Work<ShotNoise>& work : batch) {
      ShotNoise job = work.plan;
      job.in = FloatView::of(work.input()), job.out = FloatView::of(work.output());
      job.factor == 0 ? copies.push_back(whole_copy(work, device)) : jobs.push_back(job);
    }
    tensors::copy_rows(copies, device);
    run_rows(jobs, device, 64);
  }
};

class SaltAndPepper : public TaskOperator<Sprinkling> {
  // Without the argument, the type's extreme of that `sign`.
  static uint64_t bits_of(const Planning& sample, const Arg<double>& arg, double sign) {
    const DType dtype = sample.input().dtype;
    const double extreme = is_floating(dtype) ? sign : dtype == DType::kBool ? sign > 0 : sign * 1e30;
    uint64_t bits = 0;
    std::ranges::copy(stored_as(dtype, {fill_for(dtype, sample.args.given(arg).value_or(extreme))}),
                      reinterpret_cast<std::byte*>(&bits));
    return bits;
  }

  Sprinkling plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    sample.set_output(input);
    const int axis = sample.args.get(kPerChannel) ? -1
                     : input.layout.empty()       ? input.rank() - 1
                                                  : axis_of(input.layout, 'C');
    const int64_t channels = axis < 0 ? 1 : std::max<int64_t>(1, input.shape[axis]);
    const auto chance = [&](const Arg<double>& arg) { return static_cast<uint64_t>(sample.args.get(arg) * 0x1p32); };
    return {1,
            input.shape.volume() / channels,
            nullptr,
            channels,
            axis < 0 ? 1 : input.shape.volume(axis + 1, input.rank()),
            sample.random,
            chance(kChance),
            chance(kSaltChance),
            bits_of(sample, kSalt, 1),
            bits_of(sample, kPepper, -1),
            size_of(input.dtype)};
  }

  void run(std::span<const Work<Sprinkling>> batch, Device& device) const override {
    std::vector<tensors::RowCopy> copies;
    std::vector<Sprinkling> jobs;
    for (const Work<Sprinkling>& work : batch) {
      copies.push_back(whole_copy(work, device));
      jobs.emplace_back(work.plan).out = work.output().data;
    }
    tensors::copy_rows(copies, device);
    run_rows(jobs, device, 16 + jobs[0].channels);
  }
};

const Registration kRegistrations[] = {
    Registration({
        .name = "noise.shot",
        .doc = "Adds shot noise: it computes `factor * poisson(max(0, input / factor))` in float32, then rounds and "
               "clamps. The noise has DALI's distribution, and is the same on the CPU and the GPU.",
        .args = {&kFactor, &kSeed},
        .create = create<Shot>,
    }),
    Registration({
        .name = "noise.salt_and_pepper",
        .doc = "Sets random pixels to `salt_val` or `pepper_val`. The noise has DALI's distribution, and is the same "
               "on the CPU and the GPU.",
        .args = {&kChance, &kSaltChance, &kSalt, &kPepper, &kPerChannel, &kSeed},
        .create = create<SaltAndPepper>,
    }),
};

}  // namespace
}  // namespace headrace
