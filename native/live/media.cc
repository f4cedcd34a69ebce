#include "live/media.h"

#include <thread>

#include "core/thread_role.h"

namespace headrace::live {
namespace {

using namespace std::chrono_literals;

// Bytes come in bursts, which a consumer that keeps up on the whole must not pay for.
constexpr Clock::duration kPatienceWithConsumer = 200ms;
constexpr Clock::duration kPatienceWithMemory = 3s;
// Nobody wakes it when its caller's thread dies, or others free memory.
constexpr Clock::duration kLookAgain = 250ms;
constexpr size_t kMostReadyBytes = 64 << 20;

}  // namespace

Media::Media(Engine& engine, std::shared_ptr<Pipeline> pipeline, std::shared_ptr<Caller> caller, MediaOptions given)
    : options(std::move(given)),
      engine_(engine),
      pipeline_(std::move(pipeline)),
      caller_(std::move(caller)),
      batch_size_(static_cast<size_t>(pipeline_->batch_size)),
      sample_account_(engine.account_for(*pipeline_, caller_, "live samples")),
      patience_(kPatienceWithConsumer) {
  source.pool = &engine.host_pool();
  source.account = engine.account_for(*pipeline_, caller_, "live decoder");
  source.max_pixels = pipeline_->limits.max_pixels;
  source.cancelled = [this] { return is_closed_ || caller_->ended() || pipeline_->cancelled; };
  source.waits_for_memory = [this](Clock::time_point since) {
    engine_.shares().note_shortage();
    std::this_thread::sleep_for(5ms);
    return Clock::now() - since < kPatienceWithMemory && !source.is_unwanted();
  };
  sdp = options.sdp;
  is_real_time = options.is_real_time;
  may_skip = options.drops;
}

std::shared_ptr<Media> Media::open(Engine& engine, std::shared_ptr<Pipeline> pipeline, std::shared_ptr<Caller> caller,
                                   MediaOptions given) {
  const auto media = std::make_shared<Media>(engine, std::move(pipeline), std::move(caller), std::move(given));
  try {
    std::thread([media] { media->run(); }).detach();
  } catch (const std::system_error&) {
    fail(code::kOutOfMemory, "the server can start no thread for another live stream; try again later");
  }
  return media;
}

void Media::run() {
  become_compute_thread("headrace-live");
  std::optional<Error> error;
  try {
    decode();
  } catch (...) {
    error = current_error();
  }
  reserved_.reset();
  pipeline_.reset();
  std::lock_guard lock(mutex_);
  has_ended_ = true;
  next_.error = error;
  for (const Piece& piece : std::exchange(pieces_, {})) piece.done();
  if (is_closed_) ready_.clear();
  hand_over();
  if (closer_) std::exchange(closer_, nullptr)();
}

void Media::decode() {
  const auto* pictures = std::get_if<VideoOptions>(&options.kind);
  if (!pictures) return give_windows(*this, std::get<AudioOptions>(options.kind));
  std::optional<video::Card> card;
  if (Gpu* gpu = pictures->may_use_gpu ? engine_.gpu_for(*pipeline_, *caller_) : nullptr) {
    gpu->use();
    card = {gpu->info().index, &gpu->pool()};
  }
  give_sequences(*this, *pictures, card, engine_.threads());
}

void Media::write(Bytes bytes, std::function<void()> done) {
  std::lock_guard lock(mutex_);
  bytes_have_ended_ |= bytes.empty();
  if (bytes_have_ended_ || has_ended_) {
    done();
  } else {
    pieces_.push_back({bytes, std::move(done)});
  }
  changed_.notify_one();
}

void Media::take(std::function<void(Taken)> done) {
  std::lock_guard lock(mutex_);
  if (ready_.empty()) patience_ = kPatienceWithConsumer;
  const bool makes_room = !ready_.empty();
  taker_ = std::move(done);
  hand_over();
  if (makes_room) changed_.notify_one();
}

void Media::close(std::function<void()> done) {
  std::lock_guard lock(mutex_);
  is_closed_ = true;
  ready_.clear();
  if (has_ended_) return done();
  closer_ = std::move(done);
  changed_.notify_one();
}

void Media::stop_if_unwanted() const {
  if (source.is_unwanted()) fail(code::kCancelled, "is not needed any more");
}

size_t Media::receive(std::span<uint8_t> into) {
  std::unique_lock lock(mutex_);
  for (; stop_if_unwanted(), pieces_.empty() && !bytes_have_ended_; has_waited_ = true)
    changed_.wait_for(lock, kLookAgain);
  size_t count = 0;
  while (!pieces_.empty() && count < into.size()) {
    Bytes& bytes = pieces_.front().bytes;
    const size_t length = std::min(bytes.size(), into.size() - count);
    std::copy_n(bytes.data(), length, into.data() + count);
    count += length;
    if (!(bytes = bytes.subspan(length)).empty()) break;
    pieces_.front().done();
    pieces_.pop_front();
  }
  return count;
}

void Media::count(Count what, int64_t frames) {
  std::lock_guard lock(mutex_);
  next_.counts[what] += frames;
}

// Where memory is tight, each stream keeps one sample ready.
bool Media::is_full(size_t spare_samples) const {
  if (ready_.size() <= spare_samples) return false;
  const size_t count = ready_.size() - spare_samples;
  return count >= batch_size_ || count * ready_.back().data.size() >= kMostReadyBytes ||
         engine_.shares().was_refused(Share::kAhead, kLookAgain);
}

void Media::wait_for_consumer() {
  std::unique_lock lock(mutex_);
  while (stop_if_unwanted(), is_full(0) && !(options.drops && patience_ <= 0s)) {
    const auto since = Clock::now();
    changed_.wait_for(lock, options.drops ? patience_ : kLookAgain);
    if (options.drops) patience_ -= Clock::now() - since;
  }
}

Shares::Want Media::want(int64_t bytes) const {
  return {Share::kAhead, pipeline_->owner, caller_, static_cast<size_t>(bytes)};
}

void Media::reserve(int64_t bytes) {
  reserved_.reset();
  if (static_cast<size_t>(bytes) > source.pool->stats().limit_bytes / 2) {
    fail(code::kTooLarge, "needs ", bytes, " bytes for its decoder and one sample, which is over half of the budget; ",
         "make its samples smaller, or raise HEADRACE_HOST_MEMORY_LIMIT");
  }
  reserved_ = source.patiently([&] { return engine_.shares().take(want(bytes)); });
}

Buffer Media::allocate(int64_t bytes, bool pinned) {
  if (bytes > pipeline_->limits.max_output_bytes) {
    fail(code::kTooLarge, "has samples of ", bytes, " bytes, over the limit of ", pipeline_->limits.max_output_bytes,
         "; make them smaller, or raise HEADRACE_MAX_OUTPUT_BYTES");
  }
  Pool& pool = pinned || pipeline_->plan.uses_gpu ? engine_.pinned_pool() : engine_.host_pool();
  return source.patiently([&] { return pool.allocate(static_cast<size_t>(bytes), sample_account_); });
}

void Media::deliver(MediaSample sample) {
  const Shares::Want wanted = want(std::ssize(sample.data));
  try {
    sample.claim = engine_.shares().take(wanted);
  } catch (const Error&) {
    // The refusal is noted, and streams then work less far ahead.
    sample.claim = engine_.shares().take_anyway(wanted);
  }
  for (double& seconds : sample.seconds) seconds += seconds < 0 ? 0 : options.first_seconds;
  std::lock_guard lock(mutex_);
  ready_.push_back(std::move(sample));
  for (; options.drops && patience_ <= 0s && is_full(1); ++next_.dropped) ready_.pop_front();
  hand_over();
}

void Media::hand_over() {
  if (!taker_ || (ready_.empty() && !has_ended_)) return;
  Taken taken = std::exchange(next_, {});
  if (!ready_.empty()) next_.error = std::exchange(taken.error, std::nullopt);
  taken.seconds = options.first_seconds + seconds_;
  auto& samples = taken.samples;
  while (!ready_.empty() && samples.size() < batch_size_ && (samples.empty() || samples[0].shape == ready_[0].shape)) {
    samples.push_back(std::move(ready_.front()));
    ready_.pop_front();
  }
  std::exchange(taker_, nullptr)(std::move(taken));
}

}  // namespace headrace::live
