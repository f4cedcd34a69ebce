#include "ops/audio/nonsilent_region.h"

#include "ops/summary.h"
#include "ops/task_operator.h"

namespace headrace::audio {
namespace {

const Arg<double> kCutoff("cutoff_db",
                          "A window is silent if its power, in decibels relative to `reference_power`, is below this.",
                          {.fallback = -60, .per_sample = true, .minimum = -1000, .maximum = 1000});
const Arg<double> kReference("reference_power",
                             "The power that counts as 0 dB. 0 means the power of the loudest window.",
                             {.fallback = 0, .per_sample = true, .minimum = 0});
const Arg<int64_t> kWindow("window_length", "The length of the sliding window, in samples.",
                           {.fallback = 2048, .minimum = 1, .maximum = 1 << 20});
const Arg<int64_t> kInterval("reset_interval",
                             "A value from `window_length` to 65,536 reproduces DALI's CPU operator, which keeps a "
                             "running float32 sum and resets it after this many samples. Rounding errors can then keep "
                             "up to that much silence after a loud passage. Imported DALI pipelines use 8,192.",
                             {.fallback = -1, .minimum = -1});
constexpr int64_t kLongestInterval = 1 << 16;

class NonsilentRegion : public TaskOperator<SilenceSearch>, public Summary {
 public:
  NonsilentRegion() : TaskOperator(DType::kInt32) {}

  Reads reads() const override { return Reads::kElements; }

 private:
  SilenceSearch plan(const Planning& sample) const override {
    const Shape& shape = sample.input().shape;
    const int64_t length = shape.volume();
    if (shape.rank() == 0 || (length > 0 && length != std::ranges::max(shape)) || length > INT32_MAX) {
      fail(code::kInvalidSample, "it takes one channel of under 2^31 samples, but got shape ", shape,
           "; decode with `downmix`");
    }
    for (int output = 0; output < 2; ++output) sample.set_output({*dtype_, {}, ""}, output);
    SilenceSearch search = {};
    search.length = length;
    search.window = std::min(sample.args.get(kWindow), length);
    const int64_t interval = sample.args.get(kInterval);
    if (sample.input().dtype == DType::kFloat32 && interval >= sample.args.get(kWindow) && interval <= kLongestInterval)
      search.interval = interval;
    search.cutoff = std::pow(10, sample.args.get(kCutoff) / 10);
    search.reference = sample.args.get(kReference);
    return search;
  }

  void run(std::span<const Work<SilenceSearch>> batch, Device& device) const override {
    std::vector<SilenceSearch> tasks;
    for (const auto& work : batch) {
      SilenceSearch& task = tasks.emplace_back(work.plan);
      task.signal = FloatView::of(work.input());
      task.sums = device.scratch<double>(2 * task.pieces());
      task.peaks = task.sums + task.pieces();
      task.begin = work.output(0).as<int32_t>();
      task.extent = work.output(1).as<int32_t>();
    }
    using enum SilenceSearch::Stage;
    for (SilenceSearch::Stage stage : {kSums, kPeaks, kEnds}) {
      for (SilenceSearch& task : tasks) task.stage = stage;
      device.run(tasks, 16 * std::max<int64_t>(SilenceSearch::kPiece, tasks[0].interval));
    }
  }
};

const Registration kRegistration({
    .name = "nonsilent_region",
    .doc = "Finds the region between a signal's leading and trailing silence, and returns its int32 start and length "
           "for `slice`. Both are 0 for a silent signal. Power is summed in float64, so the ends can differ from "
           "DALI's by 2 samples if the power crosses the cutoff slowly.",
    .outputs = 2,
    .args = {&kCutoff, &kReference, &kWindow, &kInterval},
    .create = create<NonsilentRegion>,
});

}  // namespace
}  // namespace headrace::audio
