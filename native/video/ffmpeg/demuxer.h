#pragma once

#include "video/ffmpeg/container.h"
#include "video/ffmpeg/library.h"
#include "video/frame_table.h"
#include "video/source.h"

namespace headrace::video::ffmpeg {

// A clock that leaps further has been set anew. FFmpeg takes a transport stream's restart for a wrap, a day ahead.
inline constexpr double kLongestGapSeconds = 3600;
// Frames a second, for a bare stream that names no rate. FFmpeg assumes the same.
inline constexpr double kAssumedRate = 25;

// For `AVFormatContext::io_open`.
int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**);
// The index of the main video or audio stream, or -1 if the header names none.
int main_stream(const AVFormatContext& format, AVMediaType type);
void read_orientation(const AVStream& stream, StreamInfo& info);
// `header` has the file from its start.
Crop crop_of(const AVFormatContext& format, int stream, SourceReader& header);

// Stands in the budget for the index that FFmpeg has made of a container so far.
class IndexCharge {
 public:
  // The format's header need not have been read yet.
  IndexCharge(const Source& source, AVFormatContext& format) : source_(source), format_(format) {}

  // Call it before FFmpeg gets more bytes.
  void update();
  // How many of an MP4's next bytes FFmpeg may have at once.
  size_t up_to_next_table(std::span<const uint8_t> next);

 private:
  const Source& source_;
  AVFormatContext& format_;
  std::vector<Buffer> blocks_;
  size_t bytes_ = 0;
  bool has_sync_groups_ = false;
};

// The packets of a source's main video or audio stream. FFmpeg can reach no byte but the source's.
class Demuxer {
 public:
  explicit Demuxer(const Source& source, AVMediaType type = AVMEDIA_TYPE_VIDEO, std::span<const uint8_t> part = {});

  AVStream& stream() const { return *format_->streams[stream_]; }
  bool is(std::string_view format) const { return std::string_view(format_->iformat->name).starts_with(format); }
  // Such a format has no index, and its clock may jump or be missing.
  bool is_stream_of_bytes() const { return is("mpeg") || is("h264") || is("hevc") || is("m4v"); }
  int64_t size() const { return reader_.size(); }

  // Null at the end. The packet lasts until the next call.
  AVPacket* next();
  // At the end: whether that was a fault in the file, or the container names data beyond it.
  bool is_truncated();
  // A stream of bytes may end anywhere, as a capture does. This is false where its last packet is known to be whole.
  bool may_end_in_mid_packet();

  // Makes this packet the next, and gives up if it cannot be found; the demuxer is then of no more use. `earlier` is a
  // packet that begins before it in the file.
  bool seek(const PacketInfo& packet, const PacketInfo& earlier);
  // For `PacketInfo::seek_time`.
  int64_t seek_time_of(const AVPacket& packet) const;
  // Of a picture that has the size which the container names.
  Crop crop() { return crop_of(*format_, stream_, reader_); }

 private:
  static int read(void* self, uint8_t* into, int count);
  static int64_t move(void* self, int64_t offset, int whence);
  void open();
  void choose_stream();
  bool read_packet();
  // An exception cannot pass through FFmpeg, so it waits here.
  void rethrow() const;

  const AVMediaType type_;
  SourceReader reader_;
  int64_t offset_ = 0;
  std::optional<Error> fault_;
  const Source& source_;
  std::optional<IndexCharge> index_;
  bool is_mp4_ = false;
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> format_;
  Owned<AVPacket> packet_;
  int stream_ = -1;
  int64_t end_of_packets_ = 0;
  bool holds_next_ = false;
  bool broke_off_ = false;
};

}  // namespace headrace::video::ffmpeg
