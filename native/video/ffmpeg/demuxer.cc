#include "video/ffmpeg/demuxer.h"

#include <algorithm>
#include <array>
#include <bit>

namespace headrace::video::ffmpeg {
namespace {

constexpr int kBufferBytes = 64 << 10;
// None of these refers to other files. Playlists and the like are refused before they are parsed.
constexpr std::array<std::string_view, 4> kFormats = {"mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm", "avi", "mpegts"};
// A seek may land some groups of pictures early, and then it is still quicker than starting over.
constexpr int kMostPacketsAfterSeek = 2000;

int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); }

// Where the content of the EBML element at `offset` ends, or 0 if it does not say. Its ID has four bytes.
int64_t element_end(SourceReader& reader, int64_t offset) {
  std::array<uint8_t, 8> size{};
  reader.read(offset + 4, std::as_writable_bytes(std::span(size)));
  if (size[0] == 0) return 0;
  const int length = std::countl_zero(size[0]) + 1;
  const uint64_t unknown = (uint64_t{1} << 7 * length) - 1;
  uint64_t bytes = 0;
  for (int at = 0; at < length; ++at) bytes = (bytes << 8 | size[at]) & unknown;
  return bytes == unknown ? 0 : offset + 4 + length + static_cast<int64_t>(bytes);
}

}  // namespace

Demuxer::Demuxer(const Source& source) : reader_(source), packet_(own(av().av_packet_alloc())) {
  if (reader_.size() == 0) fail(code::kCorruptFile, "is empty");
  auto* buffer = static_cast<uint8_t*>(av().av_malloc(kBufferBytes));
  if (buffer) io_.reset(av().avio_alloc_context(buffer, kBufferBytes, 0, this, read, nullptr, move));
  if (!io_) {
    av().av_free(buffer);
    throw std::bad_alloc();
  }
  open();
  choose_stream();
}

void Demuxer::open() {
  const AVInputFormat* kind = nullptr;
  av().av_probe_input_buffer2(io_.get(), &kind, "", nullptr, 0, 0);
  rethrow();
  if (!kind || std::ranges::count(kFormats, kind->name) == 0) {
    fail(code::kUnsupportedFile, "is not MP4, MOV, MKV, WebM, AVI or TS", kind ? text(", but ", kind->name) : "");
  }
  // FFmpeg frees this if it fails.
  AVFormatContext* format = own(av().avformat_alloc_context()).release();
  format->pb = io_.get();
  format->io_open = refuse_to_open;
  const int status = av().avformat_open_input(&format, "", kind, nullptr);
  format_.reset(format);
  rethrow();
  if (status < 0) fail(code::kCorruptFile, "is truncated or damaged: its header cannot be read (", reason(status), ")");
}

void Demuxer::choose_stream() {
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    const bool is_video =
        stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
    if (is_video && stream_ < 0) {
      stream_ = stream->index;
    } else {
      stream->discard = AVDISCARD_ALL;
    }
  }
  if (stream_ < 0) fail(code::kUnsupportedFile, "has no video stream");
}

AVPacket* Demuxer::next() {
  if (std::exchange(holds_next_, false)) return packet_.get();
  while (true) {
    reader_.check_time();
    av().av_packet_unref(packet_.get());
    const int status = av().av_read_frame(format_.get(), packet_.get());
    rethrow();
    if (status < 0) {
      broke_off_ = status != AVERROR_EOF;
      return nullptr;
    }
    // AVI marks a dropped frame with an empty packet, which would tell a decoder that the stream has ended.
    if (packet_->stream_index == stream_ && packet_->size > 0) return packet_.get();
  }
}

bool Demuxer::seek(const PacketInfo& wanted) {
  const int status = is("mpegts") ? av().av_seek_frame(format_.get(), stream_, wanted.position, AVSEEK_FLAG_BYTE)
                                  : av().av_seek_frame(format_.get(), stream_, wanted.seek_time, AVSEEK_FLAG_BACKWARD);
  rethrow();
  for (int passed = 0; status >= 0 && wanted.position >= 0 && passed < kMostPacketsAfterSeek; ++passed) {
    const AVPacket* packet = next();
    if (!packet || packet->pos > wanted.position) break;
    if (packet->pos == wanted.position && packet->size == wanted.size) return holds_next_ = true;
  }
  return false;
}

// A header is followed by one segment, which holds the rest.
int64_t Demuxer::declared_size() { return is("matroska,webm") ? element_end(reader_, element_end(reader_, 0)) : 0; }

int Demuxer::read(void* opaque, uint8_t* into, int count) {
  auto& self = *static_cast<Demuxer*>(opaque);
  try {
    self.reader_.check_time();
    const int64_t got =
        self.reader_.read(self.offset_, std::as_writable_bytes(std::span(into, static_cast<size_t>(count))));
    self.offset_ += got;
    return got > 0 ? static_cast<int>(got) : AVERROR_EOF;
  } catch (...) {
    self.fault_ = current_error();
    return AVERROR_EXIT;
  }
}

int64_t Demuxer::move(void* opaque, int64_t offset, int whence) {
  auto& self = *static_cast<Demuxer*>(opaque);
  if (whence & AVSEEK_SIZE) return self.size();
  return (whence & ~AVSEEK_FORCE) == SEEK_SET && offset >= 0 ? self.offset_ = offset : AVERROR(EINVAL);
}

void Demuxer::rethrow() const {
  if (fault_) throw *fault_;
}

}  // namespace headrace::video::ffmpeg
