#include "video/sound_track.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "codecs/sound_length.h"
#include "video/ffmpeg/demuxer.h"
#include "video/ffmpeg/live_packets.h"

namespace headrace::video {
namespace {

using namespace ffmpeg;

// Of one frame, over all its channels. FLAC's largest has half as many.
constexpr int kMostSamplesInAFrame = 1 << 20;
// The tables and buffers of the hungriest decoder.
constexpr size_t kDecoderBytes = 1 << 20;
constexpr size_t kMostFlacBytesAtOnce = 8 << 20;

// Each decoder is code that a file can reach, so those of games and other rarities are left out.
bool is_sound_offered(AVCodecID id) {
  constexpr std::array kOffered = {
      AV_CODEC_ID_AAC,        AV_CODEC_ID_AAC_LATM,     AV_CODEC_ID_AC3,          AV_CODEC_ID_ADPCM_G722,
      AV_CODEC_ID_ADPCM_G726, AV_CODEC_ID_ADPCM_G726LE, AV_CODEC_ID_ADPCM_IMA_QT, AV_CODEC_ID_ADPCM_IMA_WAV,
      AV_CODEC_ID_ADPCM_MS,   AV_CODEC_ID_ADPCM_SWF,    AV_CODEC_ID_ALAC,         AV_CODEC_ID_AMR_NB,
      AV_CODEC_ID_AMR_WB,     AV_CODEC_ID_DTS,          AV_CODEC_ID_EAC3,         AV_CODEC_ID_FLAC,
      AV_CODEC_ID_GSM,        AV_CODEC_ID_GSM_MS,       AV_CODEC_ID_MP1,          AV_CODEC_ID_MP2,
      AV_CODEC_ID_MP3,        AV_CODEC_ID_NELLYMOSER,   AV_CODEC_ID_OPUS,         AV_CODEC_ID_SHORTEN,
      AV_CODEC_ID_SPEEX,      AV_CODEC_ID_VORBIS,       AV_CODEC_ID_WAVPACK,      AV_CODEC_ID_WMALOSSLESS,
      AV_CODEC_ID_WMAPRO,     AV_CODEC_ID_WMAV1,        AV_CODEC_ID_WMAV2,        AV_CODEC_ID_WMAVOICE};
  const bool is_pcm = id >= AV_CODEC_ID_PCM_S16LE && id < AV_CODEC_ID_ADPCM_IMA_QT;
  return is_pcm || std::ranges::count(kOffered, id) > 0;
}

// A file, or one link of an Ogg file that is several, end to end.
struct Link {
  Bytes bytes;
  // If all its sound is in one Ogg page, the number of samples that this names.
  std::optional<int64_t> samples_in_only_page = {};
  // The file goes on with a part of a page.
  bool is_truncated = false;
};

// Up to its last whole page. FFmpeg would stop at its end, and pass over a damaged page in silence.
Link first_ogg_link(Bytes file) {
  constexpr size_t kHeader = 27, kChecksum = 22;
  constexpr uint8_t kBegins = 2, kZeros[4] = {};
  const AVCRC* table = av().av_crc_get_table(AV_CRC_32_IEEE);
  size_t at = 0;
  int64_t position = 0, pages_of_sound = 0;
  const auto link = [&] { return Link{file.first(at), pages_of_sound == 1 ? std::optional(position) : std::nullopt}; };
  for (bool past_beginnings = false; has_text_at(file, at, "OggS") && at + kHeader <= file.size();) {
    const Bytes page = file.subspan(at);
    if (page[5] & kBegins && past_beginnings) return link();
    past_beginnings |= !(page[5] & kBegins);
    size_t size = kHeader + page[kHeader - 1];
    if (size > page.size()) break;
    for (uint8_t segment : page.subspan(kHeader, size - kHeader)) size += segment;
    if (size > page.size()) break;
    const uint32_t head = av().av_crc(table, av().av_crc(table, 0, page.data(), kChecksum), kZeros, 4);
    if (av().av_crc(table, head, &page[kChecksum + 4], size - kChecksum - 4) != big_endian(page, kChecksum, 4))
      fail(code::kCorruptFile, "is damaged: a page's checksum is wrong");
    const auto named = static_cast<int64_t>(uint64_t{little_endian(page, 10, 4)} << 32 | little_endian(page, 6, 4));
    if (named > 0) position = named, ++pages_of_sound;
    at += size;
  }
  const std::string_view rest(reinterpret_cast<const char*>(file.data()) + at, file.size() - at);
  if (rest.find("OggS", 1) != rest.npos) fail(code::kCorruptFile, "is damaged: a page is broken");
  if (at == 0) fail(code::kCorruptFile, "is truncated in its header");
  Link last = link();
  last.is_truncated = !rest.empty() && std::string_view("OggS").starts_with(rest.substr(0, 4));
  return last;
}

// What follows a FLAC file's blocks of metadata.
Bytes flac_frames(Bytes file) {
  size_t at = 4;
  for (bool is_last = false; !is_last && at + 4 <= file.size(); at += 4 + big_endian(file, at + 1, 3))
    is_last = file[at] & 0x80;
  return file.subspan(std::min(at, file.size()));
}

// Where MP3 files were joined, their tags lie between frames.
bool is_tag(const AVPacket& packet) {
  const Bytes bytes(packet.data, static_cast<size_t>(packet.size));
  return has_text_at(bytes, 0, "ID3") || has_text_at(bytes, 0, "TAG") || has_text_at(bytes, 0, "APETAGEX");
}

// The decoders of these codecs would make up the rest of a frame in which a capture ends.
bool is_part_of_frame(const AVPacket& packet, AVCodecID id) {
  const Bytes bytes(packet.data, static_cast<size_t>(packet.size));
  if (id == AV_CODEC_ID_MP1 || id == AV_CODEC_ID_MP2 || id == AV_CODEC_ID_MP3)
    return mpeg_frame_bytes(bytes) > bytes.size();
  uint8_t version = 0;
  uint16_t size = 0;
  return (id == AV_CODEC_ID_AC3 || id == AV_CODEC_ID_EAC3) &&
         av().av_ac3_parse_header(bytes.data(), bytes.size(), &version, &size) >= 0 && size > bytes.size();
}

// FFmpeg 5 reads a RIFX file's header as big-endian, but not its samples.
AVCodecID big_endian_codec(AVCodecID id) {
  constexpr std::pair<AVCodecID, AVCodecID> kPairs[] = {{AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S16BE},
                                                        {AV_CODEC_ID_PCM_S24LE, AV_CODEC_ID_PCM_S24BE},
                                                        {AV_CODEC_ID_PCM_S32LE, AV_CODEC_ID_PCM_S32BE},
                                                        {AV_CODEC_ID_PCM_F32LE, AV_CODEC_ID_PCM_F32BE},
                                                        {AV_CODEC_ID_PCM_F64LE, AV_CODEC_ID_PCM_F64BE}};
  for (const auto& [little, big] : kPairs) {
    if (id == little) return big;
  }
  return id;
}

SoundRun run_of(const AVFrame& frame) {
  const auto format = static_cast<AVSampleFormat>(frame.format);
  const auto run = [&](SampleType type, AVSampleFormat planar) {
    return SoundRun{type,
                    frame.ch_layout.nb_channels,
                    frame.sample_rate,
                    frame.nb_samples,
                    format == planar ? nullptr : frame.data[0],
                    format == planar ? frame.extended_data : nullptr};
  };
  switch (av().av_get_packed_sample_fmt(format)) {
    case AV_SAMPLE_FMT_U8:
      return run(SampleType::kUInt8, AV_SAMPLE_FMT_U8P);
    case AV_SAMPLE_FMT_S16:
      return run(SampleType::kInt16, AV_SAMPLE_FMT_S16P);
    case AV_SAMPLE_FMT_S32:
      return run(SampleType::kInt32, AV_SAMPLE_FMT_S32P);
    case AV_SAMPLE_FMT_FLT:
      return run(SampleType::kFloat32, AV_SAMPLE_FMT_FLTP);
    case AV_SAMPLE_FMT_DBL:
      return run(SampleType::kFloat64, AV_SAMPLE_FMT_DBLP);
    default:
      fail(code::kUnsupportedFile, "has samples of 64-bit integers");
  }
}

// With `keeps_padding`, it leaves cutting the end to the caller.
Owned<AVCodecContext> open_decoder(const AVCodecParameters& parameters, AVRational time_base, bool keeps_padding) {
  const AVCodecID id = parameters.codec_id;
  // The reference decoder is the faster, and FFmpeg's own differs from it in speech.
  const AVCodec* kind = id == AV_CODEC_ID_OPUS ? av().avcodec_find_decoder_by_name("libopus") : nullptr;
  if (!kind && is_sound_offered(id)) kind = av().avcodec_find_decoder(id);
  if (!kind) fail(code::kUnsupportedFile, "is coded as ", av().avcodec_get_name(id), "; convert it to FLAC");
  Owned<AVCodecContext> codec = own(av().avcodec_alloc_context3(kind));
  if (av().avcodec_parameters_to_context(codec.get(), &parameters) < 0) throw std::bad_alloc();
  codec->thread_count = 1;
  codec->pkt_timebase = time_base;
  codec->max_samples = kMostSamplesInAFrame;
  if (keeps_padding) codec->flags2 |= AV_CODEC_FLAG2_SKIP_MANUAL;
  if (id == AV_CODEC_ID_OPUS) codec->request_sample_fmt = AV_SAMPLE_FMT_FLT;
  if (id == AV_CODEC_ID_FLAC) codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
  if (const int status = av().avcodec_open2(codec.get(), kind, nullptr); status < 0)
    fail(code::kCorruptFile, "is damaged: its decoder does not start (", reason(status), ")");
  return codec;
}

class Track {
 public:
  Track(const Source& source, const Link& link, bool may_be_truncated)
      : source_(source), may_be_truncated_(may_be_truncated), demuxer_(source, AVMEDIA_TYPE_AUDIO, link.bytes) {
    AVCodecParameters& parameters = *demuxer_.stream().codecpar;
    if (has_text_at(link.bytes, 0, "RIFX")) parameters.codec_id = big_endian_codec(parameters.codec_id);
    const Bytes extra(parameters.extradata, static_cast<size_t>(parameters.extradata_size));
    header.channels = parameters.ch_layout.nb_channels;
    header.rate = parameters.sample_rate;
    if (parameters.codec_id == AV_CODEC_ID_VORBIS) end_ = link.samples_in_only_page;
    if (demuxer_.is("flac") && extra.size() >= 18) {
      header.rate = static_cast<int>(big_endian(extra, 10, 3) >> 4);
      header.channels = (extra[12] >> 1 & 7) + 1;
      const int64_t length = int64_t{extra[13] & 15} << 32 | big_endian(extra, 14, 4);
      if (length > 0 && !may_be_truncated) header.length = length;
      if (header.length && link.bytes.size() <= kMostFlacBytesAtOnce) all_frames_ = flac_frames(link.bytes);
    }
    if (demuxer_.is("ogg") && parameters.codec_id == AV_CODEC_ID_OPUS && extra.size() >= 16) {
      const uint32_t recorded = little_endian(extra, 12, 4);
      for (int rate : {24000, 16000, 12000, 8000}) {
        if (recorded > 0 && recorded <= static_cast<uint32_t>(rate)) header.recorded_rate = rate;
      }
    }
  }

  void decode(const std::function<void(const SoundRun&)>& receive) {
    const Buffer own_memory = source_.pool->stand_in(kDecoderBytes + all_frames_.size(), source_.account);
    const Owned<AVCodecContext> codec =
        open_decoder(*demuxer_.stream().codecpar, demuxer_.stream().time_base, end_.has_value());
    const Owned<AVFrame> frame = own(av().av_frame_alloc());
    const bool may_end_anywhere =
        demuxer_.is_stream_of_bytes() || demuxer_.is("mp3") || demuxer_.is("ac3") || demuxer_.is("eac3");
    int64_t length = 0;
    // The first fault since the last good frame.
    int fault = 0;
    for (bool ended = false; !ended;) {
      const AVPacket* packet = next_packet();
      ended = !packet;
      if (packet && may_end_anywhere && is_part_of_frame(*packet, codec->codec_id)) {
        fault = AVERROR_INVALIDDATA;
        continue;
      }
      int status = av().avcodec_send_packet(codec.get(), packet);
      while (status >= 0 && (status = av().avcodec_receive_frame(codec.get(), frame.get())) >= 0) {
        if (fault < 0 && length > 0) {
          fail(code::kCorruptFile, demuxer_.is_truncated() ? "is truncated or damaged" : "is damaged", " after ",
               length, " samples");
        }
        fault = 0;
        if (end_) frame->nb_samples = static_cast<int>(std::min<int64_t>(frame->nb_samples, *end_ - length));
        length += frame->nb_samples;
        if (header.length && length > *header.length)
          fail(code::kCorruptFile, "is damaged: it has more than the ", *header.length, " samples that it names");
        receive(run_of(*frame));
      }
      if (status != AVERROR(EAGAIN) && status != AVERROR_EOF && !(packet && is_tag(*packet))) fault = status;
    }
    if (fault == AVERROR_PATCHWELCOME && length == 0)
      fail(code::kUnsupportedFile, "uses a part of ", codec->codec->name, " that the server's FFmpeg lacks");
    if (header.length && length < *header.length)
      fail(code::kCorruptFile, "is damaged or truncated: it has ", length, " of its ", *header.length, " samples");
    if (fault < 0 && length == 0) fail(code::kCorruptFile, "is damaged: none of it decodes (", reason(fault), ")");
    if (!may_be_truncated_ && demuxer_.is_truncated()) fail(code::kCorruptFile, kTruncatedSound);
  }

  SoundHeader header;

 private:
  const AVPacket* next_packet() {
    if (all_frames_.empty()) return demuxer_.next();
    if (only_packet_) return nullptr;
    only_packet_ = own(av().av_packet_alloc());
    only_packet_->data = const_cast<uint8_t*>(all_frames_.data());
    only_packet_->size = static_cast<int>(all_frames_.size());
    return only_packet_.get();
  }

  const Source& source_;
  const bool may_be_truncated_;
  Demuxer demuxer_;
  // Searching a FLAC file for its frames takes about as long as decoding them, and the decoder finds them by itself.
  Bytes all_frames_;
  Owned<AVPacket> only_packet_;
  // FFmpeg cuts too much from the end of Vorbis that has only one page.
  std::optional<int64_t> end_;
};

}  // namespace

void decode_sound(const Source& source, bool may_be_truncated,
                  const std::function<bool(const SoundHeader&)>& wants_samples,
                  const std::function<void(const SoundRun&)>& receive) {
  const SourceReader clock(source);
  std::optional<SoundRun> first;
  const auto take = [&](const SoundRun& run) {
    clock.check_time();
    if (run.rate < 1 || run.channels < 1) fail(code::kCorruptFile, "is damaged: it has no rate, or no channels");
    if (!first) first = run;
    if (run.rate != first->rate || run.channels != first->channels) {
      fail(code::kUnsupportedFile, "changes from ", first->channels, " channels at ", first->rate, " Hz to ",
           run.channels, " at ", run.rate, " Hz; split it there");
    }
    receive(run);
  };

  Bytes rest = after_id3_tags({reinterpret_cast<const uint8_t*>(source.memory.data()), source.memory.size()});
  if (rest.empty()) fail(code::kCorruptFile, source.memory.empty() ? "is empty" : "is truncated in its tags");
  bool is_first = true;
  do {
    clock.check_time();
    const Link link = has_text_at(rest, 0, "OggS") ? first_ogg_link(rest) : Link{rest};
    if (!may_be_truncated && (link.is_truncated || is_truncated_sound(link.bytes)))
      fail(code::kCorruptFile, kTruncatedSound);
    Track track(source, link, may_be_truncated);
    if (std::exchange(is_first, false) && !wants_samples(track.header)) return;
    track.decode(take);
    rest = rest.subspan(link.bytes.size());
    // What is left of a cut page begins no link.
  } while (has_text_at(rest, 0, std::string_view("OggS\0\2", 6)));
}

void decode_live_sound(LiveInput& input, SoundSink& sink) {
  // A shorter one may be the jitter of a recorder's clock.
  constexpr double kShortestPause = 0.25;
  const Buffer own_memory = input.source.stand_in(kDecoderBytes);
  LivePackets packets(input, AVMEDIA_TYPE_AUDIO);
  Owned<AVCodecContext> codec;
  const Owned<AVFrame> frame = own(av().av_frame_alloc());
  SoundRun last = {};
  // When the next packet is due, by the stream's clock.
  double due = NAN;
  const auto decode = [&](const AVPacket* packet) {
    int status = av().avcodec_send_packet(codec.get(), packet);
    while (status >= 0 && (status = av().avcodec_receive_frame(codec.get(), frame.get())) >= 0) {
      sink.add(last = run_of(*frame));
      due += static_cast<double>(last.length) / last.rate;
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF;
  };
  while (const AVPacket* packet = packets.next()) {
    if (packets.is_of_new_kind) {
      if (codec) decode(nullptr);
      codec = open_decoder(packets.parameters(), {1, static_cast<int>(LivePackets::kTicksASecond)}, false);
    }
    if (packet->pts != AV_NOPTS_VALUE) {
      const double seconds = static_cast<double>(packet->pts) / LivePackets::kTicksASecond;
      if (seconds - due > kShortestPause && seconds - due <= kLongestGapSeconds) sink.pause(seconds - due);
      due = seconds;
    }
    if (decode(packet) || is_tag(*packet)) continue;
    input.count(LiveInput::kSkipped, 1);
    if (last.length == 0) continue;
    // Silence in its place keeps the later samples at their times.
    const std::vector<uint8_t> silence(static_cast<size_t>(last.length * last.channels), 0x80);
    sink.add({SampleType::kUInt8, last.channels, last.rate, last.length, silence.data()});
    due += static_cast<double>(last.length) / last.rate;
  }
  if (codec) decode(nullptr);
}

}  // namespace headrace::video
