#include "video/ffmpeg/demuxer.h"

#include "video/ffmpeg/container.h"

namespace headrace::video::ffmpeg {
namespace {

constexpr int kBufferBytes = 64 << 10;
// A seek may land some groups of pictures early, and then it is still quicker than starting over.
constexpr int kMostPacketsAfterSeek = 2000;

int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); }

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
  const char* name = container_of(reader_);
  const AVInputFormat* kind = name ? av().av_find_input_format(name) : nullptr;
  if (!kind) fail(code::kUnsupportedFile, "is not MP4, MOV, MKV, WebM, AVI or TS");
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

int64_t Demuxer::declared_size() { return is("matroska") ? declared_matroska_size(reader_) : 0; }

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
