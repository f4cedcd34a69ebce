#include "exec/call.h"
#include "exec/transfer.h"
#include "ops/routing/routing.h"

namespace headrace {
namespace {

// Takes some samples of one pipeline through a range of steps, a step at a time.
class Launch {
 public:
  Launch(std::span<Sample* const> samples, const Lane& lane, std::vector<Buffer>* keep, const Step*& running)
      : pipeline_(*samples[0]->call->pipeline),
        plan_(pipeline_.plan),
        lane_(lane),
        keep_(keep),
        running_(running),
        samples_(samples),
        cpu_{lane.host, lane.threads, nullptr, lane.width},
        buffers_(keep ? 0 : plan_.values.size()) {}

  void run(size_t first, size_t last) {
    const auto steps = std::span(plan_.steps).subspan(first, last - first);
    const bool delivers_to_gpu = !keep_ && std::any_of(samples_.begin(), samples_.end(),
                                                       [](Sample* sample) { return sample->call->delivers_to_gpu(); });
    const bool on_gpu = delivers_to_gpu || std::any_of(steps.begin(), steps.end(),
                                                       [](const Step& step) { return step.place == Place::kGpu; });
    const std::vector<double> seconds = on_gpu ? run_on_stream(first, last) : run_on_host(first, last);
    note_steps(seconds);
    pipeline_.count([&](PipelineStats& stats) {
      stats.launches += !keep_;
      for (size_t place = 0; place < ran_.size(); ++place) stats.step_seconds[ran_[place]] += seconds[place];
    });
  }

 private:
  // A GPU gives only how long each step took. They ran one after another, and the last has just ended.
  void note_steps(const std::vector<double>& seconds) const {
    std::vector<const Call*> traced;
    for (const Sample* sample : samples_) {
      if (sample->call->request.timeline && std::ranges::find(traced, sample->call) == traced.end())
        traced.push_back(sample->call);
    }
    if (traced.empty()) return;
    auto to = Clock::now();
    for (size_t place = ran_.size(); place-- > 0;) {
      const auto from = to - std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds[place]));
      for (const Call* call : traced) note_step(*call, plan_.steps[ran_[place]], from, to);
      to = from;
    }
  }

  std::vector<double> run_on_host(size_t first, size_t last) {
    std::vector<double> seconds;
    for (size_t index = first; index < last; ++index) {
      if (!begin_step(index)) continue;
      const auto start = Clock::now();
      run_step(index);
      seconds.push_back(seconds_since(start));
    }
    return seconds;
  }

  std::vector<double> run_on_stream(size_t first, size_t last) {
    try {
      lane_.gpu->begin(cpu_, lane_.alone);
      // Kernels that are queued cannot be taken back. So a long chain waits for them now and then, and after every
      // step once they have proved slow. A step in a branch counts by the share of the samples that take it.
      constexpr size_t kMostStepsQueued = 8;
      constexpr double kSlowSeconds = 0.02;
      size_t queued = 0, most = kMostStepsQueued * samples_.size();
      auto drained_at = Clock::now();
      for (size_t index = first; index < last; ++index) {
        if (!begin_step(index)) continue;
        const Step& step = plan_.steps[index];
        if (step.kind == StepKind::kCompute && step.place == Place::kGpu && (queued += live_.size()) > most) {
          lane_.gpu->synchronize();
          if (seconds_since(std::exchange(drained_at, Clock::now())) > kSlowSeconds) most = 0;
          queued = live_.size();
        }
        run_step(index);
        lane_.gpu->end_step();
      }
      return lane_.gpu->finish();
    } catch (...) {
      lane_.gpu->abandon();
      throw;
    }
  }

  // Whether any sample takes the step.
  bool begin_step(size_t index) {
    live_.clear();
    std::ranges::copy_if(samples_, std::back_inserter(live_),
                         [&](const Sample* sample) { return sample->branches.takes(index) && !sample->failure; });
    if (live_.empty()) free_after(plan_.steps[index]);
    return !live_.empty();
  }

  void free_after(const Step& step) {
    if (keep_) return;
    for (int value : step.frees) buffers_[value].reset();
  }

  void run_step(size_t index) {
    const Step& step = plan_.steps[index];
    running_ = &step;
    ran_.push_back(index);
    yield_point();
    std::erase_if(live_, [](const Sample* sample) { return sample->call->cancelled(); });
    cpu_.account = step.account;
    if (step.kind != StepKind::kView) {
      for (int value : step.outputs) allocate(step, value);
    }
    switch (step.kind) {
      case StepKind::kView:
        view(index);
        break;
      case StepKind::kCompute:
        compute(index);
        break;
      case StepKind::kUpload:
        upload(index);
        break;
      case StepKind::kDownload:
        download(step);
        break;
      case StepKind::kDeliver:
        deliver(step);
        break;
    }
    free_after(step);
  }

  // Where in the call's outputs a value can be computed, or null.
  static std::byte* place_in_outputs(const Step& step, const Value& planned, const Sample& sample, int value) {
    if (planned.output < 0 || step.early || step.kind != StepKind::kCompute) return nullptr;
    if ((planned.place == Place::kGpu) != sample.call->delivers_to_gpu()) return nullptr;
    std::byte* place = sample.destinations[planned.output];
    // Kernels get the same whole 16-byte words as in scratch memory.
    const bool in_words = (reinterpret_cast<uintptr_t>(place) | sample.values[value].held_bytes()) % 16 == 0;
    return planned.place == Place::kCpu || in_words ? place : nullptr;
  }

  // One block holds the value for all samples that have no place for it in their outputs.
  void allocate(const Step& step, int value) {
    const Value& planned = plan_.values[value];
    std::vector<Sample*> homeless;
    for (Sample* sample : live_) {
      sample->values[value].data = place_in_outputs(step, planned, *sample, value);
      if (!sample->values[value].data) homeless.push_back(sample);
    }
    if (homeless.empty()) return;
    const auto footprint = [&](const Sample* sample) {
      return round_up<size_t>(sample->values[value].held_bytes(), 16);
    };
    size_t total = 0;
    for (const Sample* sample : homeless) total += footprint(sample);
    Buffer buffer = planned.place == Place::kGpu
                        ? lane_.gpu->scratch(total)
                        : (step.kind == StepKind::kDownload ? lane_.pinned : lane_.host).allocate(total, step.account);
    std::byte* next = buffer.data();
    for (Sample* sample : homeless) sample->values[value].data = std::exchange(next, next + footprint(sample));
    (keep_ ? keep_->emplace_back() : buffers_[value]) = std::move(buffer);
  }

  void view(size_t index) {
    const Step& step = plan_.steps[index];
    const bool routes = dynamic_cast<const Router*>(step.op.get()) != nullptr;
    for (Sample* sample : live_) {
      const Tensor& from =
          routes ? *Router::route_of(sample->work_at(plan_, index)).tensor : sample->values[step.inputs[0]];
      Tensor& to = sample->values[step.outputs[0]];
      to.data = from.data;
      to.pinned = from.pinned;
      if (to.shape == from.shape) to.held = from.held;
    }
  }

  void compute(size_t index) {
    const Step& step = plan_.steps[index];
    std::vector<AnyWork> batch;
    std::vector<const Call*> calls;
    int64_t bytes = 0;
    for (Sample* sample : live_) {
      const int64_t before = bytes;
      for (int value : step.outputs) bytes += sample->values[value].held_bytes();
      if (bytes == before) continue;
      batch.push_back(sample->work_at(plan_, index));
      calls.push_back(sample->call);
    }
    if (batch.empty()) return;

    if (step.place == Place::kGpu) {
      step.op->run_gpu_any(batch, *lane_.gpu);
    } else {
      const auto count = static_cast<int64_t>(batch.size());
      cpu_.for_ranges(count, 4 * bytes / count, [&](int64_t first, int64_t last) {
        CpuContext cpu = cpu_;
        cpu.width = static_cast<int>(std::max<int64_t>(1, cpu_.width / count));
        for (int64_t at = first; at < last; ++at) {
          // The launch may go on for other calls.
          const Activity activity({.is_unwanted = [call = calls[at]] { return call->cancelled(); }});
          batch[at].fail_alone_in([&] {
            yield_point();
            step.op->run_cpu_any(batch[at], cpu);
          });
        }
      });
    }
    for (Sample* sample : live_) {
      if (sample->failure) fail_sample(*sample, step, Error(*sample->failure));
    }
  }

  void upload(size_t index) {
    const Step& step = plan_.steps[index];
    // An early upload runs before its reader has been planned.
    const int reader = step.early || !pipeline_.narrows_regions ? -1 : plan_.values[step.outputs[0]].only_reader;
    std::vector<Copy> pageable, pinned;
    for (Sample* sample : live_) {
      const Tensor& from = sample->values[step.inputs[0]];
      const Tensor& to = sample->values[step.outputs[0]];
      if (to.held.empty()) continue;
      const bool is_read = reader >= 0 && sample->branches.takes(reader);
      const auto slices = is_read ? plan_.steps[reader].op->slices_any(sample->work_at(plan_, reader)) : std::nullopt;
      list_copies(from, to, slices, from.pinned ? pinned : pageable);
    }
    lane_.gpu->copy(pinned);
    stage_and_upload(pageable, *lane_.gpu);
  }

  void download(const Step& step) {
    std::vector<Copy> copies;
    for (Sample* sample : live_)
      list_copies(sample->values[step.inputs[0]], sample->values[step.outputs[0]], {}, copies);
    lane_.gpu->copy(copies);
    // An early launch has no step on the host after one on the GPU, and waits at its end.
    if (!keep_) lane_.gpu->synchronize();
  }

  void deliver(const Step& step) {
    std::vector<Copy> copies, uploads;
    for (Sample* sample : live_) {
      const Tensor& from = sample->values[step.inputs[0]];
      std::byte* to = sample->destinations[step.output];
      std::vector<Copy>& list = step.place == Place::kCpu && sample->call->delivers_to_gpu() ? uploads : copies;
      if (from.data != to) list.push_back({to, from.data, static_cast<size_t>(from.held_bytes())});
    }
    if (!uploads.empty()) stage_and_upload(uploads, *lane_.gpu);
    if (step.place == Place::kGpu) {
      lane_.gpu->copy(copies);
    } else {
      copy_on_host(copies, cpu_);
    }
  }

  Pipeline& pipeline_;
  const Plan& plan_;
  const Lane& lane_;
  std::vector<Buffer>* const keep_;
  // For the caller, who may have to name the step that threw.
  const Step*& running_;
  const std::span<Sample* const> samples_;
  // Those that take the running step.
  std::vector<Sample*> live_;
  // The steps that some sample took.
  std::vector<size_t> ran_;
  CpuContext cpu_;
  // By value.
  std::vector<Buffer> buffers_;
};

// What a call's own reader and stream keep until it ends, beyond its inputs. Waiting frees none of that.
int64_t kept_by_reader(const Call& call) {
  const Request& request = call.request;
  if (!request.reader) return 0;
  const int64_t loaded = call.shares->held_by(*request.reader, Share::kAhead);
  // Its blocks do not fill their chunks.
  constexpr int64_t kPartsForOneSpare = 16;
  return std::max<int64_t>(0, loaded + loaded / kPartsForOneSpare - call.input_bytes) +
         call.shares->held_by(*request.caller, Share::kSlots);
}

// A stream sends its batches in order, so those that were made after this one wait for it, and keep their memory.
bool waits_for_later_batches(const Call& call, int64_t room) {
  constexpr auto kTimeToSendEarlierOnes = std::chrono::seconds(1);
  return call.request.reader && !call.request.reader_is_lean &&
         Clock::now() - call.submitted_at > kTimeToSendEarlierOnes &&
         call.shares->held_by(*call.request.caller, Share::kAnswers) - std::ssize(call.output) > room;
}

}  // namespace

// The verdict rests on what the sample, its call and a lean reader hold, and never on time or on others' memory.
std::optional<Error> work_alone(Sample& sample, const Lane& lane, const std::function<void()>& work) {
  const Call& call = *sample.call;
  const int64_t by_call = call.held_bytes(), by_reader = kept_by_reader(call);
  const Activity activity(
      {.is_one_sample = true, .held_before = by_call + by_reader, .held_before_by_sample = sample.own_bytes});
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (!error.is_about_memory()) throw;
    const auto budget = static_cast<int64_t>(lane.host.stats().limit_bytes);
    const int64_t own = activity.refused_bytes(), by_others_in_call = by_call - sample.own_bytes;
    const int64_t needed = own + by_others_in_call;
    if (error.code == code::kOutOfMemory) {
      if (waits_for_later_batches(call, budget - needed - by_reader)) fail(kCrowded, "later batches hold its memory");
      // Its first blocks may have kept larger cached chunks from the budget, and would again at the next try.
      if (own > budget / 4) lane.host.trim({});
      throw;
    }
    if (own == 0 || by_reader == 0) {
      if (dynamic_cast<const TooLargeTogether*>(&error)) throw;
      return error;
    }
    if (!call.request.reader_is_lean && needed <= budget) fail(kCrowded, "what is loaded ahead holds its memory");
    const std::string cause = text("needs at least ", needed, " bytes of memory at once beside the ", by_reader,
                                   " that its reader holds, but the whole budget is ", budget, "; ");
    constexpr const char* kRemedy = ", or raise HEADRACE_HOST_MEMORY_LIMIT";
    if (own > by_others_in_call) return Error(code::kTooLarge, text(cause, "make it smaller", kRemedy));
    throw TooLargeTogether(text("this batch ", cause, "lower `batch_size` or `window_bytes`", kRemedy));
  }
}

void launch(std::span<Sample* const> samples, size_t first, size_t last, const Lane& lane, std::vector<Buffer>* keep) {
  const Step* step = nullptr;
  const auto run = [&] { Launch(samples, lane, keep, step).run(first, last); };
  if (samples.size() > 1) return run();
  const size_t kept = keep ? keep->size() : 0;
  const auto too_large = work_alone(*samples[0], lane, std::cref(run));
  if (!too_large) return;
  fail_sample(*samples[0], *step, *too_large);
  if (keep) keep->resize(kept);
}

}  // namespace headrace
