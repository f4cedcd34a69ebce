#include <cstring>
#include <latch>

#include "ops/decoders/video_frames.h"
#include "ops/decoders/video_output.h"
#include "ops/input_checks.h"
#include "ops/resize/geometry.h"
#include "ops/schema.h"
#include "ops/staged_outputs.h"
#include "video/decode.h"

namespace headrace {
namespace {

const Arg<Ints> kFillValue("fill_value", "For `pad_mode: constant`: one level, or one for each channel; 0 by default.",
                           {.minimum = 0, .maximum = 255});

struct ClipPlan {
  // Its job has a copy of the table, and a target for each frame.
  size_t heap_bytes() const { return 2 * table.packed_size() + frames.size() * 2 * sizeof(video::Target); }

  video::FrameTable table;
  video::Conversion conversion;
  std::vector<int32_t> frames;
  Limits limits;
};

void describe(video::Source& source, std::span<const uint8_t> clip, const Limits& limits, const CpuContext& cpu) {
  source.memory = std::as_bytes(clip);
  source.pool = &cpu.pool;
  source.account = cpu.account;
  source.max_pixels = limits.max_pixels;
  source.deadline_seconds = limits.video_seconds;
  // For the GPU's decoder threads. The lane waits for them, so its activity lasts.
  source.cancelled = [activity = Activity::current()] { return activity && activity->is_unwanted(); };
}

// The decoder's errors complete a sentence.
Error about_the_clip(const Error& error) {
  if (error.code == code::kOutOfMemory || error.code == code::kInternal) return error;
  return {error.code, text("the clip ", error.what())};
}

video::FrameTable scan(const Planning& sample) {
  const std::span<const uint8_t> clip = encoded_file(sample.input());
  try {
    video::Source source;
    describe(source, clip, sample.limits, *sample.cpu);
    video::FrameTable table = video::scan(source, true);
    if (table.info.truncated) fail(code::kCorruptFile, "is truncated after ", table.count(), " frames");
    return table;
  } catch (const Error& error) {
    throw about_the_clip(error);
  }
}

class VideoDecoder : public OperatorOf<ClipPlan> {
 public:
  explicit VideoDecoder(const Args& args) : fill_(args.given(kFillValue).value_or(Ints{0})) {
    check_frame_arguments(args);
    if (video::asks_for_resize(args)) check_resize_arguments(args);
    if (fill_.size() != 1 && fill_.size() != 3) fail_argument(kFillValue, "takes 1 or 3 numbers, not ", fill_.size());
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int output) const override {
    return std::array{DType::kUInt8, DType::kFloat64, DType::kInt32}[output];
  }

 private:
  ClipPlan plan(const Planning& sample) const override {
    video::FrameTable table = scan(sample);
    const video::Conversion conversion = video::plan_conversion(table, sample.args, true);
    std::vector<int32_t> frames = choose_frames(sample.args, table);
    const Shape size = video::output_size(table, conversion);
    const int64_t count = std::ssize(frames);
    sample.set_output({DType::kUInt8, {count, size[0], size[1], 3}, "FHWC"});
    sample.set_output({DType::kFloat64, {count}, "F"}, 1);
    sample.set_output({DType::kInt32, {count}, "F"}, 2);
    return {std::move(table), conversion, std::move(frames), sample.limits};
  }

  // Writes all but the decoded frames to `outputs`, which are on the host, and gives the job for those.
  std::shared_ptr<video::Job> prepare(const Work<ClipPlan>& work, const std::array<std::byte*, 3>& outputs,
                                      const CpuContext& cpu) const {
    const ClipPlan& plan = work.plan;
    auto job = std::make_shared<video::Job>(plan.table, plan.conversion);
    describe(job->source, work.input().bytes(), plan.limits, cpu);
    const size_t bytes = plan.conversion.frame_bytes();
    for (size_t index = 0; index < plan.frames.size(); ++index) {
      yield_point();
      const int32_t frame = plan.frames[index];
      std::byte* pixels = outputs[0] + index * bytes;
      reinterpret_cast<double*>(outputs[1])[index] = frame == kFilledFrame ? -1 : plan.table.seconds[frame];
      reinterpret_cast<int32_t*>(outputs[2])[index] = frame;
      if (frame != kFilledFrame) job->targets.push_back({frame, pixels});
      for (size_t at = 0; frame == kFilledFrame && at < bytes; ++at)
        pixels[at] = static_cast<std::byte>(fill_[at % fill_.size()]);
    }
    return job;
  }

  static void take_first_error(const video::Job& job, const Work<ClipPlan>& work) {
    for (const video::Target& target : job.targets) {
      if (target.error) return work.fail_alone_in([&] { throw about_the_clip(*target.error); });
    }
  }

  void run_cpu(const Work<ClipPlan>& work, CpuContext& cpu) const override {
    const auto job = prepare(work, {work.output(0).data, work.output(1).data, work.output(2).data}, cpu);
    video::decode_here(*job, cpu);
    take_first_error(*job, work);
  }

  // Frames come through pinned memory, so that those which the CPU has to decode take the same way.
  void run_gpu(std::span<const Work<ClipPlan>> batch, GpuContext& gpu) const override {
    std::vector<std::shared_ptr<video::Job>> jobs;
    StagedOutputs outputs(gpu);
    for (const Work<ClipPlan>& work : batch) {
      std::array<std::byte*, 3> staged;
      for (int output = 0; output < 3; ++output) staged[output] = outputs.place_for(work.output(output));
      jobs.push_back(prepare(work, staged, gpu.cpu()));
      jobs.back()->card = {gpu.index(), &gpu.device_pool()};
    }
    const auto pending = std::make_shared<std::latch>(std::ssize(jobs));
    for (const auto& job : jobs) video::decode(job, gpu.cpu().threads.widest(), [pending] { pending->count_down(); });
    pending->wait();
    for (size_t index = 0; index < jobs.size(); ++index) take_first_error(*jobs[index], batch[index]);
    outputs.upload();
  }

  const Ints fill_;
};

struct ClipFacts {
  std::array<int64_t, 4> shape;
  double rate;
};

class PeekVideoShape : public OperatorOf<ClipFacts> {
 public:
  explicit PeekVideoShape(const Args&) {}

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int output) const override {
    return output == 0 ? DType::kInt64 : DType::kFloat64;
  }

 private:
  ClipFacts plan(const Planning& sample) const override {
    const video::FrameTable table = scan(sample);
    sample.set_output({DType::kInt64, {4}, ""});
    sample.set_output({DType::kFloat64, {}, ""}, 1);
    return {{table.count(), table.shown_height(), table.shown_width(), 3}, mean_frame_rate(table)};
  }

  static void write(const ClipFacts& facts, std::byte* shape, std::byte* rate) {
    std::memcpy(shape, facts.shape.data(), sizeof facts.shape);
    std::memcpy(rate, &facts.rate, sizeof facts.rate);
  }

  void run_cpu(const Work<ClipFacts>& work, CpuContext&) const override {
    write(work.plan, work.output(0).data, work.output(1).data);
  }

  void run_gpu(std::span<const Work<ClipFacts>> batch, GpuContext& gpu) const override {
    StagedOutputs outputs(gpu);
    for (const auto& work : batch)
      write(work.plan, outputs.place_for(work.output(0)), outputs.place_for(work.output(1)));
    outputs.upload();
  }
};

std::vector<const ArgSpec*> arguments() {
  std::vector<const ArgSpec*> all = frame_arguments();
  all.push_back(&kFillValue);
  for (const ArgSpec* arg : resize_arguments()) all.push_back(arg);
  return all;
}

const Registration kRegistration({
    .name = "decoders.video",
    .doc = "Decodes a video to uint8 RGB frames in FHWC layout. By default it decodes every frame. The second output "
           "is each frame's time in seconds since the first frame, and the third is its index. Both are -1 for "
           "padding. With the arguments of `resize`, frames are resized during colour conversion.",
    .outputs = 3,
    .args = arguments(),
    .ignored = {"affine", "build_index"},
    .reads_input_to_plan = true,
    .create = create<VideoDecoder>,
});

const Registration kPeekRegistration({
    .name = "peek_video_shape",
    .doc = "Returns the `[frames, height, width, 3]` that `decoders.video` would give for the whole video, by reading "
           "its packets. The second output is the average frame rate.",
    .outputs = 2,
    .reads_input_to_plan = true,
    .create = create<PeekVideoShape>,
});

}  // namespace
}  // namespace headrace
