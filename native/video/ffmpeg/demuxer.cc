#include "video/ffmpeg/demuxer.h"

#include <algorithm>
#include <cstring>

namespace headrace::video::ffmpeg {
namespace {

constexpr int kBufferBytes = 64 << 10;
// A seek may land some groups of pictures early, and then it is still quicker than starting over.
constexpr int kMostPacketsAfterSeek = 2000;

bool is_track_of(const AVStream& stream, AVMediaType type) {
  return stream.codecpar->codec_type == type && !(stream.disposition & AV_DISPOSITION_ATTACHED_PIC);
}

}  // namespace

int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) { return AVERROR(EPERM); }

int main_stream(const AVFormatContext& format, AVMediaType type) {
  // A thumbnail may be a track of its own, and come first.
  const auto merit = [](const AVStream& stream) {
    return std::tuple(stream.nb_frames != 1, (stream.disposition & AV_DISPOSITION_DEFAULT) != 0,
                      int64_t{stream.codecpar->width} * stream.codecpar->height);
  };
  int best = -1;
  for (const AVStream* each : std::span(format.streams, format.nb_streams)) {
    if (is_track_of(*each, type) && (best < 0 || merit(*each) > merit(*format.streams[best]))) best = each->index;
  }
  return best;
}

void read_orientation(const AVStream& stream, StreamInfo& info) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
  const AVPacketSideData* side = av().av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const uint8_t* data = side ? side->data : nullptr;
  const size_t size = side ? side->size : 0;
#else
  size_t size = 0;
  const uint8_t* data = av().av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
#endif
  int32_t matrix[9];
  if (!data || size < sizeof matrix) return;
  std::memcpy(matrix, data, sizeof matrix);
  info.transposed = std::abs(int64_t{matrix[1]}) > std::abs(int64_t{matrix[0]});
  info.flip_x = matrix[info.transposed ? 1 : 0] < 0;
  info.flip_y = matrix[info.transposed ? 3 : 4] < 0;
}

Crop crop_of(const AVFormatContext& format, int stream, SourceReader& header) {
  const std::string_view name = format.iformat->name;
  const AVCodecParameters& parameters = *format.streams[stream]->codecpar;
  if (name.starts_with("mov"))
    return clean_aperture(header, format.streams[stream]->id, parameters.width, parameters.height);
  if (!name.starts_with("matroska")) return {};
  const auto is_video = [](const AVStream* each) { return each->codecpar->codec_type == AVMEDIA_TYPE_VIDEO; };
  const auto before = static_cast<int>(std::count_if(format.streams, format.streams + stream, is_video));
  const Crop crop = matroska_crop(header, before);
  return crop[0].both() < parameters.height && crop[1].both() < parameters.width ? crop : Crop{};
}

void IndexCharge::update() {
  // What an HEVC track with sync groups may have in two more tables, of which FFmpeg tells nothing. Files have few.
  constexpr size_t kUnseenBytes = 256 << 20, kUsualHevcTracks = 2, kLeastBlock = 64 << 10;
  size_t bytes = 0, hevc_tracks = 0;
  for (const AVStream* each : std::span(format_.streams, format_.nb_streams)) {
    // An MP4 keeps each sample's size and times beside its entry.
    bytes += 2 * sizeof(AVIndexEntry) * av().avformat_index_get_entries_count(each);
    if (has_sync_groups_ && each->codecpar->codec_id == AV_CODEC_ID_HEVC && ++hevc_tracks > kUsualHevcTracks)
      bytes += kUnseenBytes;
  }
  if (bytes < bytes_ + kLeastBlock) return;
  blocks_.push_back(source_.stand_in(bytes - bytes_));
  bytes_ = bytes;
}

// A few bytes of an MP4's track, or of a fragment's run, can make FFmpeg build an index of 128 MiB. So each read ends
// before the next such box, and what FFmpeg has built is charged before it gets more. Bytes that only look like the
// box's name cost one more read.
size_t IndexCharge::up_to_next_table(std::span<const uint8_t> next) {
  std::string_view bytes(reinterpret_cast<const char*>(next.data()), next.size());
  // A compressed header is parsed with no read at all, so it may have only so many tracks.
  constexpr std::string_view kCompressedHeader = "dcomzlib";
  constexpr int kMostCompressedTracks = 3;
  const auto find = [&](std::string_view name, size_t from = 0) {
    const void* found =
        from < bytes.size() ? memmem(&bytes[from], bytes.size() - from, name.data(), name.size()) : nullptr;
    return found ? static_cast<size_t>(static_cast<const char*>(found) - bytes.data()) : bytes.size();
  };
  // The next read has the last bytes again, so that no name is cut in two.
  size_t length = bytes.size() > 2 * kCompressedHeader.size() ? bytes.size() - kCompressedHeader.size() : bytes.size();
  for (const char* name : {"trak", "trun"}) length = std::min(length, find(name, 1));
  bytes = bytes.substr(0, length + kCompressedHeader.size());
  has_sync_groups_ |= find("sync") < bytes.size();
  if (find(kCompressedHeader) < bytes.size()) {
    if (format_.nb_streams > kMostCompressedTracks) fail(code::kCorruptFile, "has a second, compressed header");
    format_.max_streams = kMostCompressedTracks;
  }
  return length;
}

Demuxer::Demuxer(const Source& source, AVMediaType type, std::span<const uint8_t> part)
    : type_(type), reader_(source, std::as_bytes(part)), source_(source), packet_(own(av().av_packet_alloc())) {
  if (reader_.size() == 0) fail(code::kCorruptFile, "is empty");
  auto* buffer = static_cast<uint8_t*>(av().av_malloc(kBufferBytes));
  if (buffer) io_.reset(av().avio_alloc_context(buffer, kBufferBytes, 0, this, read, nullptr, move));
  if (!io_) {
    av().av_free(buffer);
    throw std::bad_alloc();
  }
  open();
  index_->update();
  choose_stream();
}

void Demuxer::open() {
  const char* name = container_of(reader_);
  const AVInputFormat* kind = name ? av().av_find_input_format(name) : nullptr;
  if (!kind) {
    fail(code::kUnsupportedFile, "is not ", type_ == AVMEDIA_TYPE_AUDIO ? "WAV, FLAC, Ogg, MP3, " : "",
         "MP4, MKV, WebM, AVI, TS or another known container");
  }
  // FFmpeg frees this if it fails.
  AVFormatContext* format = own(av().avformat_alloc_context()).release();
  format->pb = io_.get();
  format->io_open = refuse_to_open;
  index_.emplace(source_, *format);
  is_mp4_ = std::string_view(name) == "mov";
  const int status = av().avformat_open_input(&format, "", kind, nullptr);
  format_.reset(format);
  rethrow();
  if (status < 0) fail(code::kCorruptFile, "is truncated or damaged: its header cannot be read (", reason(status), ")");
}

void Demuxer::choose_stream() {
  stream_ = main_stream(*format_, type_);
  // Some containers name a stream only with its first packet.
  while (stream_ < 0 && format_->ctx_flags & AVFMTCTX_NOHEADER && read_packet()) {
    holds_next_ = packet_->size > 0 && is_track_of(*format_->streams[packet_->stream_index], type_);
    if (holds_next_) stream_ = packet_->stream_index;
  }
  // FLV's reader stops expecting streams once it has met both, which may be before it gives a packet of this one.
  if (stream_ < 0) stream_ = main_stream(*format_, type_);
  if (stream_ < 0) fail(code::kUnsupportedFile, "has no ", type_ == AVMEDIA_TYPE_AUDIO ? "audio" : "video", " stream");
  for (AVStream* each : std::span(format_->streams, format_->nb_streams)) {
    if (each->index != stream_) each->discard = AVDISCARD_ALL;
  }
}

bool Demuxer::read_packet() {
  reader_.check_time();
  av().av_packet_unref(packet_.get());
  const int status = av().av_read_frame(format_.get(), packet_.get());
  rethrow();
  // Many demuxers have a code of their own for the end of the bytes. The others know where their data should end.
  const bool knows_its_end = is("mov") || is("matroska") || is("avi") || is("mpegts");
  broke_off_ = status < 0 && status != AVERROR_EOF && (knows_its_end || !io_->eof_reached);
  if (status >= 0) end_of_packets_ = packet_->pos + packet_->size;
  return status >= 0;
}

AVPacket* Demuxer::next() {
  if (std::exchange(holds_next_, false)) return packet_.get();
  while (read_packet()) {
    // AVI marks a dropped frame with an empty packet, which would tell a decoder that the stream has ended.
    if (packet_->stream_index == stream_ && packet_->size > 0) return packet_.get();
  }
  return nullptr;
}

bool Demuxer::seek(const PacketInfo& wanted, const PacketInfo& earlier) {
  const bool by_bytes = is_stream_of_bytes();
  // A packet of an MPEG program may begin in the middle of a pack.
  const int64_t position = is("mpegts") ? wanted.position : earlier.position;
  holds_next_ = false;
  const int status = by_bytes ? av().av_seek_frame(format_.get(), stream_, position, AVSEEK_FLAG_BYTE)
                              : av().av_seek_frame(format_.get(), stream_, wanted.seek_time, AVSEEK_FLAG_BACKWARD);
  rethrow();
  for (int passed = 0; status >= 0 && wanted.position >= 0 && passed < kMostPacketsAfterSeek; ++passed) {
    const AVPacket* packet = next();
    // An edit list may go back in the file, and use a packet again at another time.
    if (!packet || (packet->pos > wanted.position && !is("mov"))) break;
    if (packet->pos == wanted.position && packet->size == wanted.size &&
        (by_bytes || seek_time_of(*packet) == wanted.seek_time))
      return holds_next_ = true;
  }
  return false;
}

int64_t Demuxer::seek_time_of(const AVPacket& packet) const {
  return is("avi") || is("asf") || is("flv") || packet.pts == AV_NOPTS_VALUE ? packet.dts : packet.pts;
}

bool Demuxer::is_truncated() {
  const AVIndexEntry* last =
      av().avformat_index_get_entry(&stream(), av().avformat_index_get_entries_count(&stream()) - 1);
  return broke_off_ || (last && last->pos > size() - last->size) || (is("yuv4mpeg") && end_of_packets_ < size()) ||
         declares_more(reader_, format_->iformat->name);
}

bool Demuxer::may_end_in_mid_packet() {
  return is_stream_of_bytes() && !(is("mpegts") && ends_with_padding(reader_, stream().id));
}

int Demuxer::read(void* opaque, uint8_t* into, int count) {
  auto& self = *static_cast<Demuxer*>(opaque);
  try {
    self.reader_.check_time();
    self.index_->update();
    int64_t got = self.reader_.read(self.offset_, std::as_writable_bytes(std::span(into, static_cast<size_t>(count))));
    if (self.is_mp4_) got = self.index_->up_to_next_table({into, static_cast<size_t>(got)});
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
