#pragma once

#include <condition_variable>
#include <deque>
#include <variant>

#include "exec/engine.h"
#include "video/live.h"

// A live stream's bytes become samples here, which then run through their pipeline like any caller's.
namespace headrace::live {

// What becomes of a sequence or window that the media's end leaves short.
enum class LastPolicy { kPartial, kPad, kDrop };

struct VideoOptions {
  int64_t length;
  int64_t step;
  // 0 for every frame.
  double fps;
  std::vector<GivenArg> resize;
  bool may_use_gpu;
};

struct AudioOptions {
  double window_seconds;
  double step_seconds;
  // 0 for the stream's own.
  int sample_rate;
  bool downmix;
  // For bytes that have no header.
  std::optional<SoundRun> raw;
};

struct MediaOptions {
  std::variant<VideoOptions, AudioOptions> kind;
  LastPolicy last;
  // Older samples make way for newer ones, where the stream would otherwise wait for its consumer.
  bool drops;
  double first_seconds;
  std::string sdp;
  bool is_real_time;
};

struct MediaSample {
  Buffer data;
  Shape shape;
  // Of each frame, or of a window's start.
  std::vector<double> seconds;
  Shares::Claim claim = {};
};

// Counts are since the last.
struct Taken {
  // Of one shape. There are none at the end.
  std::vector<MediaSample> samples;
  int64_t dropped = 0;
  std::array<int64_t, 3> counts = {};
  // How far the decoding has come.
  double seconds = 0;
  std::optional<Error> error;
};

// One media, from its first byte to its end, on a thread of its own. Any thread may call it, and callbacks come on any.
class Media : public video::LiveInput {
 public:
  static std::shared_ptr<Media> open(Engine& engine, std::shared_ptr<Pipeline> pipeline, std::shared_ptr<Caller> caller,
                                     MediaOptions options);

  // The bytes must stay untouched until `done`. None end the media.
  void write(Bytes bytes, std::function<void()> done);
  // Up to a batch, once there is a sample or the media has ended. One at a time.
  void take(std::function<void(Taken)> done);
  // By the time of `done`, it holds no memory.
  void close(std::function<void()> done);

  Media(Engine& engine, std::shared_ptr<Pipeline> pipeline, std::shared_ptr<Caller> caller, MediaOptions options);

  // The rest is for its own thread.
  const MediaOptions options;
  // For a sample or a part of one. Throws for what is over the limits on a result.
  Buffer allocate(int64_t bytes, bool pinned = false);
  // Books what the stream holds for as long as it lasts, so that streams leave room for other work.
  void reserve(int64_t bytes);
  void deliver(MediaSample sample);
  void reach(double seconds) { seconds_ = seconds; }
  void wait_for_consumer() override;

 private:
  struct Piece {
    Bytes bytes;
    std::function<void()> done;
  };

  void run();
  void decode();
  size_t receive(std::span<uint8_t> into) override;
  bool has_waited() override { return std::exchange(has_waited_, false); }
  void count(Count what, int64_t frames) override;
  void stop_if_unwanted() const;
  bool is_full(size_t spare_samples) const;
  void hand_over();
  Shares::Want want(int64_t bytes) const;

  Engine& engine_;
  std::shared_ptr<Pipeline> pipeline_;
  const std::shared_ptr<Caller> caller_;
  const size_t batch_size_;
  AccountRef sample_account_;
  Shares::Claim reserved_;
  bool has_waited_ = false;
  std::atomic<double> seconds_{0};
  std::atomic<bool> is_closed_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Piece> pieces_;
  bool bytes_have_ended_ = false;
  std::deque<MediaSample> ready_;
  Taken next_;
  std::function<void(Taken)> taker_;
  // How much longer it waits for a consumer that has not caught up, before it drops.
  Clock::duration patience_;
  bool has_ended_ = false;
  std::function<void()> closer_;
};

void give_sequences(Media& media, const VideoOptions& options, std::optional<video::Card> card, int cpu_threads);
void give_windows(Media& media, const AudioOptions& options);

}  // namespace headrace::live
