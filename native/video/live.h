#pragma once

#include "codecs/sound.h"
#include "video/job.h"

// Media that is decoded as its bytes arrive. FFmpeg's demuxers pull their bytes, so each stream has a thread to block.
namespace headrace::video {

// The bytes of one stream, and what its decoding tells of itself.
class LiveInput {
 public:
  enum Count { kSkipped, kOnGpu, kOnCpu };

  virtual ~LiveInput() = default;

  // Waits for at least one byte, and gives none at the end.
  size_t read(std::span<uint8_t> into);

  // Bytes that have been looked at. `read` gives them first.
  Bytes ahead() const { return Bytes(ahead_).subspan(passed_); }
  // Waits until at least `least` are ahead, and takes up to `most`. False if the bytes end first.
  bool look(size_t least, size_t most);
  // Waits for them where they are not ahead yet.
  void pass(size_t bytes);
  // These come next again.
  void put_back(Bytes bytes);
  // Goes on to the next `mark` that has `before` bytes before it, which then are ahead. False at the end.
  bool find(std::string_view mark, size_t before = 0);

  // Whether it has waited for bytes since this was last asked.
  virtual bool has_waited() = 0;
  // Waits while the consumer has enough samples. It throws once the stream is closed, as reading does.
  virtual void wait_for_consumer() = 0;
  virtual void count(Count what, int64_t frames) = 0;

  // It has no bytes of its own.
  Source source;
  // With one, the bytes are RTP packets as RTSP interleaves them.
  std::string sdp;
  // They come as they are recorded, so their arrival may stand for a clock that they lack.
  bool is_real_time = false;
  // A decoder that falls behind may go on at a later key frame.
  bool may_skip = false;

 private:
  virtual size_t receive(std::span<uint8_t> into) = 0;

  std::vector<uint8_t> ahead_;
  size_t passed_ = 0;
};

class PictureSink {
 public:
  virtual ~PictureSink() = default;

  // Before the first picture, and after each change. The result lasts until the next call.
  virtual const Conversion& plan(const StreamInfo& info, bool on_gpu) = 0;
  // Host memory for the picture, or null if it is not wanted. `placed` follows once it is there.
  virtual std::byte* place(double seconds) = 0;
  virtual void placed() = 0;
};

class SoundSink {
 public:
  virtual ~SoundSink() = default;

  virtual void add(const SoundRun& run) = 0;
  // That much time has no sound.
  virtual void pause(double seconds) = 0;
};

// These return at the end of the bytes. Errors complete a sentence that begins with the media's name.
void decode_live_video(LiveInput& input, PictureSink& sink, std::optional<Card> card, int cpu_threads);
void decode_live_sound(LiveInput& input, SoundSink& sink);
// Samples with no header, in the form of `layout`, up to `bytes` of them.
void read_live_samples(LiveInput& input, SoundRun layout, SoundSink& sink, size_t bytes = SIZE_MAX);
// False, with nothing read, unless the bytes begin as a WAV file that is not compressed.
bool read_live_wav(LiveInput& input, SoundSink& sink);

}  // namespace headrace::video
