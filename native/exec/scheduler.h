#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <thread>
#include <unordered_map>

#include "exec/call.h"

namespace headrace {

// When a launch is full. It always takes at least one sample.
struct LaunchSize {
  size_t samples;
  int64_t working_bytes;
  int64_t transfer_bytes;
};

// One device's threads ("lanes"). A free lane turns to the pipeline that has had the least time, and plans its next
// call or launches its waiting samples, whoever sent them. So nothing waits for a batch to fill, and batches grow by
// themselves under load. On a GPU each lane has a stream, and one lane's copies overlap another's kernels.
//
// On the CPU a long turn is paused at a yield point if another pipeline is owed its lane. Its thread then sleeps, and
// another takes the lane, so no more long turns compute at once than there are lanes.
//
// The CPU's lanes have a low priority, so on a busy machine they wait long for a core. A pipeline that was idle
// therefore gets its first milliseconds on a *quick* thread, of normal priority, which needs no free lane. If the turn
// lasts, that thread becomes a lane until the turn ends, and a new one takes its place: no thread can regain a
// priority.
//
// A GPU's scheduler sends the samples that await a CpuStage to the CPU's, where they take their pipeline's turns. It
// launches the others meanwhile. Its lock is taken before the CPU's, never after.
class Scheduler {
 public:
  struct Setup {
    int lanes;
    LaunchSize launch_size;
    Pool& host;
    Pool& pinned;
    ThreadPool& threads;
    // Both are null for the CPU. The CPU's scheduler must outlast a GPU's.
    Gpu* gpu;
    Scheduler* cpu;
    Clock::duration memory_wait;
    std::function<void(std::unique_ptr<Call>)> finish;
  };

  explicit Scheduler(Setup setup);
  ~Scheduler() { stop(); }

  void submit(std::unique_ptr<Call> call);
  // Finishes the calls that it has. No more may come.
  void stop();

 private:
  static constexpr auto kRetryPause = std::chrono::milliseconds(2);
  // What a pipeline may use on quick threads before it is idle again: a few photos.
  static constexpr double kQuickSeconds = 0.025;

  // A sample of a GPU's scheduler, on the CPU's.
  struct Visitor {
    Sample* sample = nullptr;
    Scheduler* home = nullptr;
  };

  struct Pause {
    std::condition_variable ended;
    bool is_over = false;
  };

  struct Queue {
    const Pipeline* pipeline;
    double seconds_served;
    // Since it was last idle. A quick turn counts by its CPU time.
    double seconds_used = 0;
    std::deque<Call*> unplanned = {};
    std::deque<Sample*> ready = {};
    std::unordered_map<Call*, std::unique_ptr<Call>> calls = {};
    // Its turns that are running, and those that have given way.
    int lanes = 0;
    std::deque<Pause*> paused = {};
    // After memory ran short.
    Clock::time_point plan_after = {};
    Clock::time_point launch_after = {};
    Clock::time_point send_after = {};
    Clock::time_point lend_after = {};
    // Calls that only ask for memory. They wait apart, so that they never hold up the calls that would free some.
    std::deque<Call*> borrowers = {};

    // On the CPU.
    std::deque<Visitor> visitors = {};
    // On a GPU, a sample that awaits the CPU is unsent, then away, then back, and then ready.
    std::deque<Sample*> unsent = {};
    size_t away = 0;
    std::vector<Sample*> back = {};
    // The handovers of those that are back, and of all that were sent and are not yet launched.
    int64_t back_bytes = 0;
    int64_t handover_bytes = 0;
    // The outputs of their calls.
    int64_t waiting_output_bytes = 0;
  };

  // One lane's turn at a queue: a call to plan, samples to launch, or a visitor.
  struct Turn {
    Queue* queue = nullptr;
    Call* call = nullptr;
    std::vector<Sample*> samples = {};
    Visitor visitor = {};
    // How far its time is in the queue's `seconds_served`.
    Clock::time_point counted_until = {};
    // While it is quick: its thread's CPU time at its start.
    std::optional<double> quick_since = {};

    bool is_unwanted() const;
  };

  Queue& queue_of(const Pipeline& pipeline);
  int64_t share_of_budget() const;
  void serve(bool is_quick);
  void wait_for_work(std::unique_lock<std::mutex>& lock, bool is_quick, Clock::time_point now);
  std::condition_variable& threads_for(const Queue& queue);
  bool wake_others(Clock::time_point now);
  bool is_retrying(Clock::time_point now) const;
  void linger(std::unique_lock<std::mutex>& lock);
  bool can_plan(const Queue& queue, Clock::time_point now) const;
  bool has_work(const Queue& queue, Clock::time_point now) const;
  static bool is_fresh(const Queue& queue);
  Queue* next_fresh_queue(Clock::time_point now);
  Queue* next_queue(Clock::time_point now, const Queue* except = nullptr);
  void give_way(Turn& turn);
  void slow_down(Turn& turn, Clock::time_point now);
  void pause(Turn& turn, std::unique_lock<std::mutex>& lock, Queue* heir);
  void resume(Queue& queue);
  bool start_quick_thread();
  bool start_thread_for_pause();
  static bool can_lend(const Queue& queue, Clock::time_point now) {
    return !queue.borrowers.empty() && now >= queue.lend_after;
  }
  Turn take_turn(Queue& queue, Clock::time_point now);
  std::optional<Error> work(const Turn& turn, Lane lane, std::unique_ptr<GpuLane>& gpu_lane) const;
  void after_planning(Queue& queue, Call& call, const std::optional<Error>& error, std::vector<Call*>& ended);
  void after_launch(const Turn& turn, const std::optional<Error>& error, std::vector<Call*>& ended);
  std::vector<std::unique_ptr<Call>> end_turn(const Turn& turn, const std::optional<Error>& error);

  void queue_sample(Queue& queue, Sample& sample);
  void send_to_cpu(Queue& queue, Clock::time_point now);
  void receive(Visitor visitor);
  void take_back(Sample& sample, const std::optional<Error>& error);

  const Setup setup_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable fresh_work_;
  std::list<Queue> queues_;
  // They are detached, and count until they end, also as lanes.
  int quick_threads_ = 0;
  int idle_quick_threads_ = 0;
  int busy_lanes_ = 0;
  int paused_turns_ = 0;
  // A lane is polling for the next call, which clears this instead of waking another.
  std::atomic<bool> lingering_{false};
  bool stopping_ = false;
  std::vector<std::thread> lanes_;
};

}  // namespace headrace
