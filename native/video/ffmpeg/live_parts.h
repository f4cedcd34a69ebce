#pragma once

#include <map>

#include "video/ffmpeg/demuxer.h"
#include "video/live.h"

// These cut a live stream into the parts that each get a demuxer of their own.
namespace headrace::video::ffmpeg {

inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

template <class... Names>
bool is_among(std::string_view name, Names... names) {
  return ((name == names) || ...);
}

// The boxes of an MP4 stream, a fragment at a time behind a copy of the header. FFmpeg keeps an entry for every sample
// that it has met, so one demuxer could not follow a camera for days.
class Fragments {
 public:
  explicit Fragments(LiveInput& input) : input_(input) {}

  // Goes to the next header or fragment. False at the end.
  bool next();
  Bytes header() const { return header_; }
  // Where the header must seem to begin, for the offsets in the fragment to hold.
  int64_t start() const { return start_; }
  // Whether bytes were lost before it.
  bool follows_damage() const { return follows_damage_; }
  // Gives none at the fragment's end.
  size_t read(std::span<uint8_t> into, IndexCharge& index);

 private:
  struct Box {
    std::string type;
    uint64_t size;
  };

  // Nothing where the bytes are no box.
  std::optional<Box> peek();
  bool is_at_own_fragment() const { return !header_is_new_ && position_ == start_ + std::ssize(header_); }
  void pass(uint64_t bytes);
  void read_header();
  void forget_samples_in_header();

  LiveInput& input_;
  std::vector<uint8_t> header_;
  Buffer header_cover_;
  bool header_is_new_ = false;
  bool follows_damage_ = false;
  int64_t start_ = 0;
  int64_t position_ = 0;
  size_t replayed_ = 0;
  uint64_t left_in_box_ = 0;
  bool is_in_samples_ = false;
};

// The bytes of another container, up to where a sender begins anew: with a header, or in a transport stream with other
// tracks. FFmpeg would go on looking for the old tracks, and give nothing more.
class Recording {
 public:
  Recording(LiveInput& input, std::string_view container);

  // It holds no byte back, so the demuxer may meet the first few of the next header.
  size_t read(std::span<uint8_t> into);
  bool is_followed_by_header() const { return is_followed_by_header_; }

 private:
  bool begins_anew(Bytes window);
  bool changes_tracks(Bytes packet);

  LiveInput& input_;
  // The first byte of what `begins_anew` looks for, and how many it needs.
  uint8_t mark_ = 0;
  size_t window_bytes_ = 0;
  std::vector<uint8_t> unexamined_;
  bool has_begun_ = false;
  bool is_followed_by_header_ = false;
  // A hash of each program's tracks.
  std::map<uint32_t, uint32_t> programs_;
};

}  // namespace headrace::video::ffmpeg
