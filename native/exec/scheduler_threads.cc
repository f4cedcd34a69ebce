// A scheduler's lanes and quick threads: how they wait, take turns, and pause for one another.
#include "core/health.h"
#include "core/thread_role.h"
#include "exec/scheduler.h"

namespace headrace {
namespace {

// Waking a lane takes up to 100 microseconds, a large share of a lone small call.
constexpr auto kLinger = std::chrono::microseconds(600);
// With fewer cores, polling would take one from the caller.
constexpr int kLeastThreadsToLinger = 4;
// A turn runs this long before it may be paused, and a paused one looks this often whether it is still wanted.
constexpr auto kTimeSlice = std::chrono::milliseconds(3), kPauseCheck = std::chrono::milliseconds(20);
// A quick turn that sleeps uses no CPU time, so it has this limit too.
constexpr auto kLongestQuickTurn = std::chrono::milliseconds(150);
constexpr int kMostQuickThreads = 2;
// Each keeps a thread, and its sample's memory.
constexpr int kMostPausedTurns = 64;

double cpu_seconds_of_thread() {
  timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

}  // namespace

Scheduler::Scheduler(Setup setup) : setup_(std::move(setup)) {
  for (int lane = 0; lane < setup_.lanes; ++lane) lanes_.emplace_back([this] { serve(false); });
  std::lock_guard lock(mutex_);
  for (int count = setup_.gpu ? 0 : std::min(setup_.lanes, kMostQuickThreads); count > 0; --count) start_quick_thread();
}

void Scheduler::stop() {
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  fresh_work_.notify_all();
  for (auto& lane : lanes_) lane.join();
  lanes_.clear();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return quick_threads_ == 0; });
}

std::condition_variable& Scheduler::threads_for(const Queue& queue) {
  return idle_quick_threads_ > 0 && is_fresh(queue) ? fresh_work_ : changed_;
}

void Scheduler::give_way(Turn& turn) {
  const auto now = Clock::now();
  if (setup_.gpu || now - turn.counted_until < kTimeSlice) return;
  if (turn.quick_since) return slow_down(turn, now);
  Queue& queue = *turn.queue;
  std::unique_lock lock(mutex_);
  const double seconds = seconds_between(std::exchange(turn.counted_until, now), now);
  queue.seconds_served += seconds;
  queue.seconds_used += seconds;
  Queue* other = busy_lanes_ < setup_.lanes ? nullptr : next_queue(now, &queue);
  // Two pipelines with about as many lanes would only trade them back and forth.
  if (!other || other->seconds_served >= queue.seconds_served || (other->lanes > 0 && other->lanes + 1 >= queue.lanes))
    return;
  if (other->paused.empty() && !start_thread_for_pause()) return;
  pause(turn, lock, other);
}

void Scheduler::slow_down(Turn& turn, Clock::time_point now) {
  if (cpu_seconds_of_thread() - *turn.quick_since < kQuickSeconds && now - turn.counted_until < kLongestQuickTurn)
    return;
  std::unique_lock lock(mutex_);
  // Its successor must start first, since a thread inherits its priority.
  if (stopping_ || paused_turns_ >= kMostPausedTurns || !start_quick_thread()) return;
  turn.quick_since.reset();
  turn.queue->seconds_used = kQuickSeconds;
  turn.queue->seconds_served += seconds_between(std::exchange(turn.counted_until, now), now);
  if (busy_lanes_ > setup_.lanes) pause(turn, lock, nullptr);
  // Not under the lock, which others would then wait for at a lane's priority.
  lock.unlock();
  become_compute_thread("headrace-cpu");
}

// `heir` gets its lane, unless it had none.
void Scheduler::pause(Turn& turn, std::unique_lock<std::mutex>& lock, Queue* heir) {
  Queue& queue = *turn.queue;
  Pause own;
  queue.paused.push_back(&own);
  ++paused_turns_;
  --queue.lanes;
  --busy_lanes_;
  if (heir) heir->paused.empty() ? changed_.notify_one() : resume(*heir);
  while (!own.ended.wait_for(lock, kPauseCheck, [&] { return own.is_over; })) {
    health::note_progress();
    if (!turn.is_unwanted()) continue;
    // It only has to unwind, so it need not wait for a lane.
    std::iter_swap(queue.paused.begin(), std::ranges::find(queue.paused, &own));
    resume(queue);
  }
  turn.counted_until = Clock::now();
}

void Scheduler::resume(Queue& queue) {
  Pause& pause = *queue.paused.front();
  queue.paused.pop_front();
  --paused_turns_;
  ++queue.lanes;
  ++busy_lanes_;
  pause.is_over = true;
  pause.ended.notify_one();
}

bool Scheduler::start_quick_thread() try {
  std::thread([this] {
    serve(true);
    std::lock_guard lock(mutex_);
    if (--quick_threads_ == 0) changed_.notify_all();
  }).detach();
  ++quick_threads_;
  // It looks for work as soon as it runs, so lanes can leave it some already.
  ++idle_quick_threads_;
  return true;
} catch (const std::exception&) {
  return false;
}

// Whether there is a thread for the lane that one more paused turn would leave.
bool Scheduler::start_thread_for_pause() {
  if (std::ssize(lanes_) > setup_.lanes + paused_turns_) return true;
  if (stopping_ || paused_turns_ >= kMostPausedTurns) return false;
  try {
    lanes_.emplace_back([this] { serve(false); });
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

void Scheduler::linger(std::unique_lock<std::mutex>& lock) {
  if (setup_.threads.widest() < kLeastThreadsToLinger || !queues_.empty() || lingering_.exchange(true)) return;
  lock.unlock();
  for (const auto until = Clock::now() + kLinger; lingering_ && Clock::now() < until;) std::this_thread::yield();
  lock.lock();
  lingering_ = false;
}

// Gives whether work waits for a lane.
bool Scheduler::wake_others(Clock::time_point now) {
  if (idle_quick_threads_ > 0 && next_fresh_queue(now)) fresh_work_.notify_one();
  const bool more = next_queue(now) != nullptr;
  if (more && busy_lanes_ < setup_.lanes) changed_.notify_one();
  return more;
}

void Scheduler::wait_for_work(std::unique_lock<std::mutex>& lock, bool is_quick, Clock::time_point now) {
  wake_others(now);
  std::condition_variable& news = is_quick ? fresh_work_ : changed_;
  idle_quick_threads_ += is_quick;
  is_retrying(now) || stopping_ ? void(news.wait_for(lock, kRetryPause)) : news.wait(lock);
  idle_quick_threads_ -= is_quick;
}

void Scheduler::serve(bool is_quick) {
  if (setup_.gpu || is_quick) {
    pthread_setname_np(pthread_self(), is_quick ? "headrace-quick" : "headrace-gpu");
  } else {
    become_compute_thread("headrace-cpu");
  }
  std::unique_ptr<GpuLane> gpu_lane;
  try {
    // Now, so that the driver's memory does not creep up as load first reaches each lane.
    if (setup_.gpu) gpu_lane = setup_.gpu->open_lane(setup_.pinned);
  } catch (...) {
    // Each turn tries again, and has a caller to tell.
  }
  std::unique_lock lock(mutex_);
  idle_quick_threads_ -= is_quick;
  while (!stopping_ || !queues_.empty()) {
    const auto start = Clock::now();
    for (Queue& each : queues_) send_to_cpu(each, start);
    Queue* queue = is_quick ? next_fresh_queue(start) : busy_lanes_ < setup_.lanes ? next_queue(start) : nullptr;
    if (!queue) {
      wait_for_work(lock, is_quick, start);
      continue;
    }

    if (!queue->paused.empty()) {
      resume(*queue);
      continue;
    }

    Turn turn = take_turn(*queue, start);
    const bool more = wake_others(start);
    // Threads inside a sample pay only while cores would otherwise idle.
    int width = setup_.threads.widest();
    if (!setup_.gpu) width = std::max(1, width / (busy_lanes_ + static_cast<int>(more ? queue->ready.size() + 1 : 0)));
    if (queue->pipeline->threads > 0) width = std::min(width, std::max(1, queue->pipeline->threads / queue->lanes));
    const bool alone =
        busy_lanes_ == 1 && !more && std::ranges::none_of(queues_, [](const Queue& each) { return each.away > 0; });
    Lane lane{setup_.host, setup_.pinned, setup_.threads, nullptr, width, alone};

    lock.unlock();
    if (is_quick) turn.quick_since = cpu_seconds_of_thread();
    const std::optional<Error> error = [&] {
      const Activity activity({[&turn] { return turn.is_unwanted(); }, [this, &turn] { give_way(turn); }});
      return work(turn, lane, gpu_lane);
    }();
    const double seconds = seconds_since(turn.counted_until);
    const double used = turn.quick_since ? cpu_seconds_of_thread() - *turn.quick_since : seconds;
    const bool has_slowed_down = is_quick && !turn.quick_since;
    lock.lock();

    queue->seconds_served += seconds;
    queue->seconds_used += used;
    auto ended = end_turn(turn, error);
    if (ended.empty() && !turn.visitor.sample && !has_slowed_down) continue;
    if (!ended.empty() || has_slowed_down) wake_others(Clock::now());
    // An idle lane must take over the timer of a retry.
    if (has_slowed_down) changed_.notify_one();
    lock.unlock();
    if (turn.visitor.sample) turn.visitor.home->take_back(*turn.visitor.sample, error);
    for (auto& call : ended) setup_.finish(std::move(call));
    if (has_slowed_down) return;
    lock.lock();
    if (lane.alone) linger(lock);
  }
}

}  // namespace headrace
