#include "exec/scheduler.h"

#include "core/health.h"
#include "exec/cpu_stage.h"
#include "exec/timeline.h"

namespace headrace {
namespace {

// Samples that keep a GPU's lanes fed. A launch takes more than this from a large call.
constexpr size_t kEnoughForGpu = 64;
// Of a GPU's lanes, for a pipeline without readers. Its calls may be small, and gather into launches while they wait.
constexpr int kLanesForCalls = 4;
// What one pipeline may hold for calls that wait on the CPU's lanes, in outputs and again in handovers.
constexpr size_t kSharesOfBudget = 8;

// The one wait for memory: whatever finds none is tried again at its pipeline's turns, until its patience ends.
bool may_wait_for_memory(Call& call, const Error& error, Clock::duration usual_patience) {
  if (error.code != code::kOutOfMemory) return false;
  // Requests wait for their share whenever clients send faster than the engine works, which is no shortage.
  if (call.shares && !call.waits_behind_requests) call.shares->note_shortage();
  if (!call.short_of_memory_since) call.short_of_memory_since = Clock::now();
  return Clock::now() - *call.short_of_memory_since < call.request.patience.value_or(usual_patience);
}

// A sample that failed late must leave no trace, but it may have shaped the others' padding, or left a gap in
// device memory.
bool must_run_again(const Call& call) {
  if (!call.skips_bad_samples() || call.error || call.cancelled()) return false;
  return (call.failures_seen_across_batch && call.failures() > *call.failures_seen_across_batch) ||
         (call.delivers_to_gpu() && call.failures() > call.failures_at_layout);
}

}  // namespace

Scheduler::Queue& Scheduler::queue_of(const Pipeline& pipeline) {
  const auto known = std::ranges::find(queues_, &pipeline, &Queue::pipeline);
  if (known != queues_.end()) return *known;
  // A newcomer starts level with the least served, so idle time earns no credit.
  const auto least = std::ranges::min_element(queues_, {}, &Queue::seconds_served);
  return queues_.emplace_front(Queue{&pipeline, least == queues_.end() ? 0 : least->seconds_served});
}

void Scheduler::submit(std::unique_ptr<Call> call) {
  std::unique_lock lock(mutex_);
  Queue& queue = queue_of(*call->pipeline);
  (call->request.lease ? queue.borrowers : queue.unplanned).push_back(call.get());
  queue.calls.emplace(call.get(), std::move(call));
  if (lingering_.exchange(false)) return;
  std::condition_variable& threads = threads_for(queue);
  lock.unlock();
  threads.notify_one();
}

int64_t Scheduler::share_of_budget() const {
  return static_cast<int64_t>(setup_.host.stats().limit_bytes / kSharesOfBudget);
}

// Planning takes the output's memory, so it runs only as far ahead as keeps the lanes fed. But calls that wait for the
// CPU are overtaken while there is room, since the next may not need it.
bool Scheduler::can_plan(const Queue& queue, Clock::time_point now) const {
  const size_t enough = setup_.gpu ? kEnoughForGpu : static_cast<size_t>(setup_.lanes);
  if (queue.unplanned.empty() || queue.ready.size() >= enough || now < queue.plan_after) return false;
  return queue.unsent.size() + queue.away < enough || queue.waiting_output_bytes < share_of_budget();
}

void Scheduler::queue_sample(Queue& queue, Sample& sample) {
  if (!sample.awaits_cpu) return queue.ready.push_back(&sample);
  queue.unsent.push_back(&sample);
  if (sample.call->awaiting_cpu++ == 0) queue.waiting_output_bytes += std::ssize(sample.call->output);
}

void Scheduler::send_to_cpu(Queue& queue, Clock::time_point now) {
  if (queue.unsent.empty() || now < queue.send_after) return;
  for (const int64_t share = share_of_budget(); !queue.unsent.empty() && queue.handover_bytes < share;) {
    Sample* sample = queue.unsent.front();
    queue.unsent.pop_front();
    ++queue.away;
    sample->was_sent = true;
    queue.handover_bytes += sample->handover_bytes;
    setup_.cpu->receive({sample, this});
  }
}

void Scheduler::receive(Visitor visitor) {
  std::unique_lock lock(mutex_);
  Queue& queue = queue_of(*visitor.sample->call->pipeline);
  queue.visitors.push_back(visitor);
  if (lingering_.exchange(false)) return;
  std::condition_variable& threads = threads_for(queue);
  lock.unlock();
  threads.notify_one();
}

// Samples come back one by one, and a launch for each would cost more than it does. So they gather until that would
// delay a call, or hold memory that the rest are waiting for.
void Scheduler::take_back(Sample& sample, const std::optional<Error>& error) {
  std::lock_guard lock(mutex_);
  Call& call = *sample.call;
  Queue& queue = queue_of(*call.pipeline);
  --queue.away;
  if (error && !call.error && may_wait_for_memory(call, *error, setup_.memory_wait)) {
    queue.handover_bytes -= sample.handover_bytes;
    queue.unsent.push_front(&sample);
    queue.send_after = Clock::now() + kRetryPause;
  } else {
    if (!call.error) call.error = error;
    if (!error) call.short_of_memory_since.reset();
    if (--call.awaiting_cpu == 0) queue.waiting_output_bytes -= std::ssize(call.output);
    queue.back.push_back(&sample);
    queue.back_bytes += sample.handover_bytes;
    const bool gathers = call.awaiting_cpu > 0 && queue.away > 0 && queue.back.size() < setup_.launch_size.samples &&
                         queue.back_bytes < share_of_budget() / 4;
    if (gathers) return;
  }
  queue.ready.insert(queue.ready.end(), queue.back.begin(), queue.back.end());
  queue.back.clear();
  queue.back_bytes = 0;
  // Under the lock, since this scheduler may be destroyed as soon as it has its last sample back.
  changed_.notify_one();
}

bool Scheduler::has_work(const Queue& queue, Clock::time_point now) const {
  return can_lend(queue, now) || can_plan(queue, now) || !queue.visitors.empty() ||
         (!queue.ready.empty() && now >= queue.launch_after);
}

bool Scheduler::is_fresh(const Queue& queue) {
  return queue.seconds_used < kQuickSeconds && queue.lanes == 0 && queue.paused.empty();
}

Scheduler::Queue* Scheduler::next_fresh_queue(Clock::time_point now) {
  Queue* next = nullptr;
  for (Queue& queue : queues_) {
    if (is_fresh(queue) && has_work(queue, now) && (!next || queue.seconds_used < next->seconds_used)) next = &queue;
  }
  return next;
}

// For a lane, which leaves a fresh queue to a quick thread if one is idle.
Scheduler::Queue* Scheduler::next_queue(Clock::time_point now, const Queue* except) {
  Queue* next = nullptr;
  for (Queue& queue : queues_) {
    if (&queue == except || (next && queue.seconds_served >= next->seconds_served)) continue;
    if (!queue.paused.empty()) {
      next = &queue;
      continue;
    }
    // A GPU's launches are long, so one lane is kept for whichever other pipeline comes.
    const int on_gpu = std::min(setup_.lanes - 1, queue.pipeline->plan.has_readers ? setup_.lanes : kLanesForCalls);
    const int most_lanes = setup_.gpu ? on_gpu : queue.pipeline->threads;
    if (most_lanes > 0 && queue.lanes >= most_lanes) continue;
    if (has_work(queue, now) && &threads_for(queue) == &changed_) next = &queue;
  }
  return next;
}

bool Scheduler::Turn::is_unwanted() const {
  if (call || visitor.sample) return (call ? call : visitor.sample->call)->cancelled();
  return std::ranges::all_of(samples, [](const Sample* sample) { return sample->call->cancelled(); });
}

Scheduler::Turn Scheduler::take_turn(Queue& queue, Clock::time_point now) {
  ++queue.lanes;
  ++busy_lanes_;
  Turn turn{.queue = &queue, .counted_until = now};
  if (can_lend(queue, now)) {
    // In order, but one that has been cancelled or has waited long enough need not stay behind the first.
    auto next = std::ranges::find_if(queue.borrowers, [&](const Call* call) {
      return call->cancelled() || now - call->submitted_at >= call->request.patience.value_or(setup_.memory_wait);
    });
    if (next == queue.borrowers.end()) next = queue.borrowers.begin();
    turn.call = *next;
    queue.borrowers.erase(next);
    queue.lend_after = Clock::time_point::max();
    return turn;
  }
  if (!queue.visitors.empty()) {
    turn.visitor = queue.visitors.front();
    queue.visitors.pop_front();
    return turn;
  }
  if (can_plan(queue, now)) {
    turn.call = queue.unplanned.front();
    queue.unplanned.pop_front();
    return turn;
  }
  LaunchSize room = setup_.launch_size;
  // A step in a branch costs a launch as much as any other, and only some samples take it.
  if (setup_.gpu && !queue.pipeline->plan.readers.empty()) room.samples *= 2;
  while (!queue.ready.empty() && turn.samples.size() < room.samples) {
    Sample* sample = queue.ready.front();
    room.working_bytes -= sample->working_bytes;
    room.transfer_bytes -= sample->transfer_bytes;
    if (!turn.samples.empty() && (room.working_bytes < 0 || room.transfer_bytes < 0 || sample->runs_alone)) break;
    turn.samples.push_back(sample);
    queue.ready.pop_front();
    if (sample->runs_alone) break;
  }
  return turn;
}

std::optional<Error> Scheduler::work(const Turn& turn, Lane lane, std::unique_ptr<GpuLane>& gpu_lane) const {
  try {
    const health::Step step;
    if (turn.call && turn.call->request.lease) {
      if (!turn.call->cancelled()) take_lease(*turn.call, lane);
      return std::nullopt;
    }
    if (setup_.gpu && !gpu_lane) gpu_lane = setup_.gpu->open_lane(setup_.pinned);
    lane.gpu = gpu_lane.get();
    if (turn.call) {
      if (turn.call->cancelled()) return std::nullopt;
      const auto start = Clock::now();
      prepare(*turn.call, lane);
      if (const auto& timeline = turn.call->request.timeline) timeline->add(Timeline::kPlan, start, Clock::now());
      turn.call->pipeline->count([&](PipelineStats& stats) {
        stats.wait_seconds += seconds_between(turn.call->submitted_at, start);
        stats.plan_seconds += seconds_since(start);
      });
      return std::nullopt;
    }
    const Plan& plan = turn.queue->pipeline->plan;
    const size_t first = plan.early_steps, last = plan.steps.size();
    if (Sample* sample = turn.visitor.sample) {
      if (sample->call->cancelled()) return std::nullopt;
      run_cpu_stages(*sample, first, last, lane);
      sample->awaits_cpu = false;
      return std::nullopt;
    }
    std::vector<Sample*> wanted = turn.samples;
    // One that still awaits the CPU has met an error there, which its call has taken.
    std::erase_if(wanted, [](const Sample* sample) {
      return sample->failure || sample->awaits_cpu || sample->call->cancelled();
    });
    if (!wanted.empty()) launch(wanted, first, last, lane);
    for (Sample* sample : wanted) sample->awaits_cpu = !confirm_launch(*sample, first, last);
    return std::nullopt;
  } catch (...) {
    if (turn.call) turn.call->kept.clear();
    return current_error();
  }
}

void Scheduler::after_planning(Queue& queue, Call& call, const std::optional<Error>& error, std::vector<Call*>& ended) {
  const bool waits = error && may_wait_for_memory(call, *error, setup_.memory_wait);
  if (call.request.lease) {
    queue.lend_after = waits ? Clock::now() + kRetryPause : Clock::time_point{};
    if (waits) {
      // Another share may have room.
      queue.borrowers.push_front(&call);
      std::stable_partition(queue.borrowers.begin(), queue.borrowers.end(), [&](const Call* other) {
        return other->request.lease->share != call.request.lease->share;
      });
      return;
    }
  } else if (waits) {
    // Other callers may go ahead, but its own caller's later answers would only take up the memory that it waits for.
    queue.unplanned.push_front(&call);
    std::stable_partition(queue.unplanned.begin(), queue.unplanned.end(),
                          [&](const Call* other) { return other->request.caller != call.request.caller; });
    queue.plan_after = Clock::now() + kRetryPause;
    return;
  }
  call.error = error;
  for (Sample& sample : call.samples) {
    if (error || sample.failure || call.cancelled()) continue;
    queue_sample(queue, sample);
    ++call.unfinished;
  }
  if (call.unfinished == 0) ended.push_back(&call);
}

void Scheduler::after_launch(const Turn& turn, const std::optional<Error>& error, std::vector<Call*>& ended) {
  Queue& queue = *turn.queue;
  const bool shared = turn.samples.size() > 1;
  for (auto next = turn.samples.rbegin(); next != turn.samples.rend(); ++next) {
    Sample& sample = **next;
    Call& call = *sample.call;
    if (error && !call.error && (shared || may_wait_for_memory(call, *error, setup_.memory_wait))) {
      sample.runs_alone = true;
      queue.ready.push_front(&sample);
      if (!shared) queue.launch_after = Clock::now() + kRetryPause;
      continue;
    }
    if (!call.error) call.error = error;
    if (!error) call.short_of_memory_since.reset();
    if (std::exchange(sample.was_sent, false)) queue.handover_bytes -= sample.handover_bytes;
    if (sample.awaits_cpu && !call.error && !call.cancelled()) {
      queue_sample(queue, sample);
      continue;
    }
    if (--call.unfinished > 0) continue;
    if (must_run_again(call)) {
      queue.unplanned.push_front(&call);
    } else {
      ended.push_back(&call);
    }
  }
}

std::vector<std::unique_ptr<Call>> Scheduler::end_turn(const Turn& turn, const std::optional<Error>& error) {
  Queue& queue = *turn.queue;
  std::vector<Call*> ended;
  if (turn.call) {
    after_planning(queue, *turn.call, error, ended);
  } else if (!turn.visitor.sample) {
    after_launch(turn, error, ended);
  }
  std::vector<std::unique_ptr<Call>> calls;
  for (Call* call : ended) calls.push_back(std::move(queue.calls.extract(call).mapped()));
  --queue.lanes;
  --busy_lanes_;
  if (queue.calls.empty() && queue.visitors.empty() && queue.lanes == 0 && queue.paused.empty()) {
    queues_.remove_if([&](const Queue& other) { return &other == &queue; });
  }
  return calls;
}

bool Scheduler::is_retrying(Clock::time_point now) const {
  return std::ranges::any_of(queues_, [&](const Queue& queue) {
    return now < std::max({queue.plan_after, queue.launch_after, queue.send_after, queue.lend_after});
  });
}

}  // namespace headrace
