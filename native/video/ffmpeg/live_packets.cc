#include "video/ffmpeg/live_packets.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace headrace::video::ffmpeg {
namespace {

constexpr int kBufferBytes = 32 << 10;
constexpr size_t kWindowBytes = 256 << 10;
// Before the container is known, and from one packet to the next.
constexpr size_t kMostBytesWithoutPacket = 32 << 20;
// The buffers of FFmpeg's reader and parser, and a small index.
constexpr size_t kDemuxerBytes = 256 << 10;

// Whether the bytes are from the middle of a WebM or MP4 stream.
bool lacks_its_header(std::string_view bytes) {
  using namespace std::string_view_literals;
  const size_t cluster = bytes.find("\x1f\x43\xb6\x75");
  if (cluster != bytes.npos && cluster + 13 < bytes.size()) {
    const char first_child = bytes[cluster + 5 + std::countl_zero(static_cast<uint8_t>(bytes[cluster + 4]))];
    if (first_child == '\xe7' || first_child == '\xbf') return true;
  }
  return bytes.find("moof\0\0\0\x10mfhd"sv) != bytes.npos;
}

// FFmpeg does not mark them in RTP. After the marker and the profile, a frame says that it is new, and that it is a
// key.
bool is_vp9_key_frame(const AVPacket& packet) {
  const bool has_last_profile = (packet.data[0] & 0x30) == 0x30;
  return (packet.data[0] & (has_last_profile ? 0xc6 : 0xcc)) == 0x80;
}

// What the units of H.264 or HEVC with start codes say of themselves.
struct Units {
  Units(const AVPacket& packet, bool is_hevc) {
    const Bytes bytes(packet.data, static_cast<size_t>(packet.size));
    const std::string_view start("\0\0\1", 3);
    begin_cleanly = text_of(bytes).substr(0, 4).find(start) != start.npos;
    for (size_t at = 0; (at = text_of(bytes).find(start, at)) != start.npos && (at += 3) + 2 < bytes.size();) {
      const int type = is_hevc ? bytes[at] >> 1 & 63 : bytes[at] & 31;
      if (is_hevc ? type < 32 : type == 1 || type == 5) pictures += bytes[at + 1 + is_hevc] >> 7;
      is_key |= is_hevc ? type >= 16 && type <= 23 : type == 5 || (type == 6 && has_recovery_point(bytes, at + 1));
    }
  }

  static bool has_recovery_point(Bytes bytes, size_t at) {
    constexpr uint8_t kRecoveryPoint = 6, kEnd = 0x80;
    while (at + 1 < bytes.size() && bytes[at] < kEnd && bytes[at] != kRecoveryPoint && bytes[at + 1] != 0xff)
      at += 2 + bytes[at + 1];
    return at < bytes.size() && bytes[at] == kRecoveryPoint;
  }

  bool begin_cleanly;
  int pictures = 0;
  bool is_key = false;
};

}  // namespace

LivePackets::LivePackets(LiveInput& input, AVMediaType type)
    : input_(input),
      type_(type),
      parameters_(own(av().avcodec_parameters_alloc())),
      packet_(own(av().av_packet_alloc())),
      joined_(own(av().av_packet_alloc())) {}

AVPacket* LivePackets::next() {
  is_of_new_kind = follows_gap = false;
  AVPacket* packet = nullptr;
  while (!packet) {
    if (format_ && format_->flags & AVFMT_FLAG_NOPARSE) {
      packet = read_picture() ? joined_.get() : nullptr;
    } else if (format_ && read_packet()) {
      packet = packet_.get();
    }
    if (!packet && !open_next()) return nullptr;
  }
  bytes_since_packet_ = 0;
  size_t size = 0;
  if (const uint8_t* extra = av().av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
      extra && !std::ranges::equal(Bytes(extra, size), Bytes(parameters_->extradata, parameters_->extradata_size))) {
    AVCodecParameters changed = *format_->streams[stream_]->codecpar;
    changed.extradata = const_cast<uint8_t*>(extra);
    changed.extradata_size = static_cast<int>(size);
    if (av().avcodec_parameters_copy(parameters_.get(), &changed) < 0) throw std::bad_alloc();
    is_of_new_kind = true;
  }
  // Each demuxer would leave out the encoder's delay again.
  if (std::exchange(is_first_of_fragment_, false) && !is_of_new_kind) av().av_packet_free_side_data(packet);
  if (parameters_->codec_id == AV_CODEC_ID_VP9 && is_vp9_key_frame(*packet)) packet->flags |= AV_PKT_FLAG_KEY;
  set_times(*packet);
  return packet;
}

bool LivePackets::open_next() {
  for (;;) {
    format_.reset();
    index_.reset();
    if (!input_.sdp.empty()) return !has_opened_ && open("sdp");
    const char* container = fragments_ ? "mov" : find_container();
    if (!container) return false;
    if (!fragments_ && std::string_view(container) == "mov") fragments_.emplace(input_);
    if (fragments_ && !fragments_->next()) return false;
    if (!fragments_) recording_.emplace(input_, container);
    follows_gap |= !fragments_ || fragments_->follows_damage();
    if (open(container)) return true;
    follows_gap = true;
    if (!fragments_ && !recording_->is_followed_by_header()) input_.pass(1);
  }
}

// Null at the end. A stream without a header may have been joined anywhere, so the search goes on through it.
const char* LivePackets::find_container() {
  constexpr size_t kSignatureBytes = 12, kTagHeaderBytes = 10;
  // Enough frames or packets to know a format that has no signature.
  constexpr size_t kGuessBytes = 1000;
  while (input_.look(kTagHeaderBytes, kWindowBytes) && has_text_at(input_.ahead(), 0, "ID3"))
    input_.pass(id3_tag_bytes(input_.ahead()));
  size_t passed = 0;
  for (bool has_more = input_.look(kSignatureBytes, kWindowBytes); !input_.ahead().empty();) {
    const std::string_view head = text_of(input_.ahead());
    if (type_ == AVMEDIA_TYPE_VIDEO && passed == 0 && !has_opened_) {
      if (head.starts_with("\xff\xd8\xff")) return "mjpeg";
      const size_t first = head.find_first_not_of("\r\n");
      if (first < 4 && head.substr(first).starts_with("--") && head.find("\r\n\r\n\xff\xd8") != head.npos)
        return "mpjpeg";
    }
    if (head.starts_with("#EXTM3U")) fail(code::kUnsupportedFile, "is a playlist; send the stream that it names");
    Source window;
    window.memory = std::as_bytes(input_.ahead());
    window.deadline_seconds = INFINITY;
    SourceReader reader(window);
    const char* found = container_of(reader);
    if (found && is_among(found, "mp3", "aac", "ac3", "eac3") &&
        (type_ == AVMEDIA_TYPE_VIDEO || (has_more && head.size() < kGuessBytes)))
      found = nullptr;
    if (found) return found;
    if (!has_opened_ && lacks_its_header(head))
      fail(code::kCorruptFile, "lacks its header; send a WebM or MP4 stream from its first byte");
    if (!has_more || passed > kMostBytesWithoutPacket) break;
    if (head.size() >= kWindowBytes) input_.pass(kWindowBytes / 2), passed += kWindowBytes / 2;
    has_more = input_.look(input_.ahead().size() + 1, kWindowBytes);
  }
  if (input_.ahead().empty() || (has_opened_ && passed <= kMostBytesWithoutPacket)) return nullptr;
  fail(code::kUnsupportedFile, "is not ",
       type_ == AVMEDIA_TYPE_AUDIO ? "WAV, Ogg, MP3, AAC, WebM, MP4, TS or another known container; for samples with "
                                     "no header, set `pcm_dtype` and `pcm_rate`"
                                   : "H.264, HEVC, Motion JPEG, TS, WebM, MP4, FLV or another known container");
}

Owned<AVIOContext> LivePackets::make_io(bool by_packets) {
  const auto read = [](void* opaque, uint8_t* into, int size) {
    auto& self = *static_cast<LivePackets*>(opaque);
    try {
      const size_t count = self.fault_ ? 0 : self.read_bytes({into, static_cast<size_t>(size)});
      return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
    } catch (...) {
      // An exception cannot pass through FFmpeg.
      self.fault_ = current_error();
      return AVERROR_EOF;
    }
  };
  auto* buffer = static_cast<uint8_t*>(av().av_malloc(kBufferBytes));
  // One that is writable is read without its buffer, a packet at a time.
  AVIOContext* io =
      buffer ? av().avio_alloc_context(buffer, kBufferBytes, by_packets, this, read, nullptr, nullptr) : nullptr;
  if (!io) av().av_free(buffer);
  return own(io);
}

// False where only a part of the stream is damaged.
bool LivePackets::open(const char* container) {
  cover(0);
  io_ = make_io(false);
  if (fragments_) io_->pos = fragments_->start();
  AVDictionary* options = nullptr;
  const auto set = [&](const char* name, const char* value) { av().av_dict_set(&options, name, value, 0); };
  set("probesize", "1000000");
  set("indexmem", "65536");
  set("max_streams", "64");
  set("protocol_whitelist", "none");
  set("sdp_flags", "custom_io");
  set("reorder_queue_size", "0");
  if (type_ == AVMEDIA_TYPE_VIDEO && is_among(container, "sdp", "mpegts")) set("fflags", "+noparse");
  // FFmpeg frees this if it fails.
  AVFormatContext* format = own(av().avformat_alloc_context()).release();
  format->pb = io_.get();
  format->io_open = refuse_to_open;
  index_.emplace(input_.source, *format);
  head_.clear();
  is_opening_ = true;
  const int status = av().avformat_open_input(&format, "", av().av_find_input_format(container), &options);
  is_opening_ = false;
  av().av_dict_free(&options);
  format_.reset(format);
  if (fault_) throw *fault_;
  if (status < 0 && has_opened_) return false;
  if (status < 0) fail(code::kCorruptFile, "is truncated or damaged: its header cannot be read (", reason(status), ")");
  if (!input_.sdp.empty()) format_->pb = (io_ = make_io(true)).get();
  index_->update();
  if (!choose_stream()) {
    if (has_opened_) return false;
    fail(code::kUnsupportedFile, "has no ", type_ == AVMEDIA_TYPE_AUDIO ? "audio" : "video", " stream");
  }
  note_parameters();
  head_ = std::vector<uint8_t>();
  is_first_of_fragment_ = fragments_.has_value();
  return has_opened_ = true;
}

bool LivePackets::choose_stream() {
  stream_ = main_stream(*format_, type_);
  holds_next_ = false;
  // Some containers name a stream only with its first packet.
  if (stream_ < 0 && format_->ctx_flags & AVFMTCTX_NOHEADER && (holds_next_ = read_packet()))
    stream_ = packet_->stream_index;
  if (stream_ < 0) return false;
  for (AVStream* each : std::span(format_->streams, format_->nb_streams)) {
    if (each->index != stream_) each->discard = AVDISCARD_ALL;
  }
  const AVCodecID codec = format_->streams[stream_]->codecpar->codec_id;
  if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC) format_->flags &= ~AVFMT_FLAG_NOPARSE;
  return true;
}

void LivePackets::note_parameters() {
  const AVStream& stream = *format_->streams[stream_];
  const AVCodecParameters &now = *stream.codecpar, &before = *parameters_;
  if (now.codec_id == before.codec_id && now.width == before.width && now.sample_rate == before.sample_rate &&
      std::ranges::equal(Bytes(now.extradata, now.extradata_size), Bytes(before.extradata, before.extradata_size)) &&
      has_opened_ && fragments_)
    return;
  if (av().avcodec_parameters_copy(parameters_.get(), &now) < 0) throw std::bad_alloc();
  is_of_new_kind = true;
  info_ = {};
  read_orientation(stream, info_);
  Source header;
  header.memory = std::as_bytes(fragments_ ? fragments_->header() : Bytes(head_));
  header.deadline_seconds = INFINITY;
  SourceReader reader(header);
  std::ranges::copy(crop_of(*format_, stream_, reader), info_.crop);
}

bool LivePackets::read_packet() {
  constexpr int kMostFaultsInARow = 64;
  if (std::exchange(holds_next_, false)) return true;
  for (int faults = 0; faults < kMostFaultsInARow;) {
    av().av_packet_unref(packet_.get());
    const size_t read_before = bytes_since_packet_;
    const int status = av().av_read_frame(format_.get(), packet_.get());
    if (fault_) throw *fault_;
    if (status == AVERROR_EOF) break;
    if (status < 0) {
      follows_gap |= status != AVERROR(EAGAIN);
      if (io_->eof_reached) break;
      faults = bytes_since_packet_ == read_before ? faults + 1 : 0;
      continue;
    }
    AVStream& stream = *format_->streams[packet_->stream_index];
    const bool is_wanted = stream_ < 0 ? stream.codecpar->codec_type == type_ : stream.index == stream_;
    if (!is_wanted && stream_ >= 0) stream.discard = AVDISCARD_ALL;
    if (is_wanted && packet_->size > 0) return true;
  }
  return false;
}

// FFmpeg's parser gives a picture only once the next has begun, which costs a frame's time. But RTP marks a picture's
// last packet, and nearly every transport stream has one picture in each PES packet.
bool LivePackets::read_picture() {
  // A muxer may split a picture that does not fit a PES packet's 16-bit length.
  constexpr int kLargestWholePiece = 60'000;
  constexpr int64_t kPicturesToTrust = 4, kPicturesToForget = 1000;
  const bool is_rtp = !input_.sdp.empty();
  av().av_packet_unref(joined_.get());
  for (int pictures = 0; read_packet();) {
    const Units units(*packet_, parameters_->codec_id == AV_CODEC_ID_HEVC);
    const bool has_new_time = packet_->pts != AV_NOPTS_VALUE && packet_->pts != joined_->pts;
    const bool begins = units.begin_cleanly && (has_new_time || (!is_rtp && units.pictures > 0));
    if ((holds_next_ = begins && pictures > 0)) break;
    const bool is_piece = units.pictures == 0 && joined_->size < kLargestWholePiece;
    pictures_in_one_piece_ = is_piece ? -kPicturesToForget : pictures_in_one_piece_ + 1;
    const bool is_last =
        is_rtp ? rtp_marker_ : pictures_in_one_piece_ > kPicturesToTrust && packet_->size < kLargestWholePiece;
    pictures += units.pictures;
    packet_->flags = (packet_->flags & AV_PKT_FLAG_CORRUPT) | (units.is_key ? AV_PKT_FLAG_KEY : 0);
    join(*packet_);
    if (!is_rtp && (pictures > 1 || (has_new_time && !units.begin_cleanly))) format_->flags &= ~AVFMT_FLAG_NOPARSE;
    if ((is_last && pictures > 0) || !(format_->flags & AVFMT_FLAG_NOPARSE)) break;
  }
  return joined_->size > 0;
}

void LivePackets::join(AVPacket& piece) {
  const int had = joined_->size;
  if (had == 0) return av().av_packet_move_ref(joined_.get(), &piece);
  if (av().av_grow_packet(joined_.get(), piece.size) < 0) throw std::bad_alloc();
  std::copy_n(piece.data, piece.size, joined_->data + had);
  joined_->flags |= piece.flags;
}

void LivePackets::set_times(AVPacket& packet) {
  constexpr double kFurthest = 4e18;
  const double tick = av_q2d(format_->streams[stream_]->time_base) * kTicksASecond;
  for (int64_t* time : {&packet.pts, &packet.dts, &packet.duration}) {
    const double scaled = static_cast<double>(*time) * tick;
    *time = *time != AV_NOPTS_VALUE && std::abs(scaled) < kFurthest ? std::llround(scaled) : AV_NOPTS_VALUE;
  }
  // FFmpeg only guesses the times that a bare stream or an MPEG program leaves out.
  if (format_->iformat->flags & AVFMT_NOTIMESTAMPS || is("m4v") || (is("mpeg") && !is("mpegts")))
    packet.pts = packet.dts = AV_NOPTS_VALUE;
  if (input_.is_real_time && (is("mjpeg") || is("mpjpeg")))
    packet.pts = packet.dts = std::llround(seconds_since(began_) * kTicksASecond);
}

void LivePackets::cover(size_t packet_bytes) {
  const size_t bytes = kDemuxerBytes + 2 * packet_bytes;
  if (bytes <= cover_.size()) return;
  cover_.reset();
  cover_ = input_.source.stand_in(round_up(bytes, kDemuxerBytes));
}

size_t LivePackets::read_bytes(std::span<uint8_t> into) {
  if (bytes_since_packet_ > kMostBytesWithoutPacket)
    fail(code::kCorruptFile, "is damaged: it has no packet within ", kMostBytesWithoutPacket, " bytes");
  if (is_opening_ && !input_.sdp.empty()) {
    const size_t count = input_.sdp.copy(reinterpret_cast<char*>(into.data()), into.size(), sdp_read_);
    return sdp_read_ += count, count;
  }
  index_->update();
  const size_t count = fragments_   ? fragments_->read(into, *index_)
                       : recording_ ? recording_->read(into)
                                    : read_rtp(into);
  cover(bytes_since_packet_ += count);
  if (is_opening_ && !fragments_ && head_.size() < kWindowBytes)
    head_.insert(head_.end(), into.data(), into.data() + count);
  return count;
}

size_t LivePackets::read_rtp(std::span<uint8_t> into) {
  constexpr size_t kPrefix = 4, kRtpHeader = 12;
  while (input_.look(kPrefix, kBufferBytes)) {
    const size_t size = big_endian(input_.ahead(), 2, 2);
    if (!input_.look(kPrefix + size, kPrefix + size + kBufferBytes)) break;
    input_.pass(kPrefix);
    if (size < kRtpHeader || size > into.size()) {
      input_.pass(size);
      continue;
    }
    const auto number = static_cast<uint16_t>(big_endian(input_.ahead(), 2, 2));
    follows_gap |= std::exchange(next_rtp_number_, number + 1).value_or(number) != number;
    rtp_marker_ = input_.ahead()[1] >> 7;
    return input_.read(into.first(size));
  }
  return 0;
}

}  // namespace headrace::video::ffmpeg
