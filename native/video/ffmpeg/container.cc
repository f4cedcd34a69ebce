#include "video/ffmpeg/container.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "video/ffmpeg/library.h"

namespace headrace::video::ffmpeg {
namespace {

constexpr std::array<std::string_view, 11> kFirstBoxes = {"ftyp", "moov", "mdat", "free", "wide", "skip",
                                                          "pnot", "styp", "moof", "sidx", "uuid"};
// Plain, with a timestamp as on Blu-ray, and with error correction.
constexpr std::array<size_t, 3> kTransportPacketBytes = {188, 192, 204};
constexpr size_t kTransportPacketsToCheck = 5;

struct Signature {
  std::string_view start;
  // What follows the size in a file of chunks.
  std::string_view form;
  const char* container;
};

constexpr Signature kSignatures[] = {{"\x1a\x45\xdf\xa3", "", "matroska"},
                                     {"RIFF", "AVI", "avi"},
                                     {"RIFF", "WAVE", "wav"},
                                     {"RIFX", "WAVE", "wav"},
                                     {"RF64", "WAVE", "wav"},
                                     {"BW64", "WAVE", "wav"},
                                     {"riff\x2e\x91", "", "w64"},
                                     {"FORM", "AIF", "aiff"},
                                     {"fLaC", "", "flac"},
                                     {"OggS", "", "ogg"},
                                     {"caff", "", "caf"},
                                     {".snd", "", "au"},
                                     {"NIST_1A", "", "nistsphere"},
                                     {"#!AMR", "", "amr"},
                                     {"wvpk", "", "wv"},
                                     {"FLV\1", "", "flv"},
                                     {"GIF8", "", "gif"},
                                     {"DKIF", "", "ivf"},
                                     {"YUV4MPEG2", "", "yuv4mpegpipe"},
                                     {"\x06\x0e\x2b\x34\x02\x05\x01\x01", "", "mxf"},
                                     {"\x30\x26\xb2\x75\x8e\x66\xcf\x11", "", "asf"}};

// These are only frames or packets, end to end, so it takes several to know them.
constexpr std::array<std::string_view, 10> kWithoutSignature = {"mp3",  "aac",  "ac3",       "eac3", "mpeg",
                                                                "h264", "hevc", "mpegvideo", "m4v",  "dv"};

// FFmpeg's own guess runs the probes of hundreds of formats, and takes longer than a short clip's scan.
const char* guess_container(SourceReader& reader) {
  // FFmpeg gives 1 to what may be chance.
  constexpr int kChance = 1;
  for (const int size : {4 << 10, 32 << 10, 256 << 10}) {
    std::vector<uint8_t> head(size + AVPROBE_PADDING_SIZE);
    int got = 0;
    while (const int64_t more = reader.read(got, std::as_writable_bytes(std::span(head).subspan(got, size - got))))
      got += static_cast<int>(more);
    const AVProbeData data = {"", head.data(), got, nullptr};
    int score = 0;
    const AVInputFormat* kind = av().av_probe_input_format3(&data, 1, &score);
    const bool is_all = got == reader.size() || size == 256 << 10;
    if (kind && score > (is_all ? kChance : AVPROBE_SCORE_RETRY))
      return std::ranges::count(kWithoutSignature, kind->name) > 0 ? kind->name : nullptr;
    if (is_all) break;
  }
  return nullptr;
}

struct TransportPackets {
  size_t first;
  size_t period;
};

// The stream may have been cut at any byte.
std::optional<TransportPackets> find_transport_packets(std::string_view head) {
  for (size_t period : kTransportPacketBytes) {
    for (size_t first = 0; first < period; ++first) {
      size_t found = 0;
      while (found < kTransportPacketsToCheck && first + found * period < head.size() &&
             head[first + found * period] == 'G')
        ++found;
      if (found == kTransportPacketsToCheck) return TransportPackets{first, period};
    }
  }
  return std::nullopt;
}

// Up to `length` bytes, or fewer at the file's end.
std::string bytes_at(SourceReader& reader, int64_t offset, size_t length) {
  std::string bytes(length, 0);
  size_t got = 0;
  for (size_t more = 1; more > 0 && got < length; got += more)
    more = reader.read(offset + static_cast<int64_t>(got), std::as_writable_bytes(std::span(bytes).subspan(got)));
  bytes.resize(got);
  return bytes;
}

// Big-endian. What lies beyond the file is zero.
uint64_t number_at(SourceReader& reader, int64_t offset, int64_t length) {
  const auto wanted = static_cast<size_t>(std::clamp<int64_t>(length, 0, 8));
  std::string bytes = bytes_at(reader, offset, wanted);
  bytes.resize(wanted);
  uint64_t number = 0;
  for (uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

int64_t little_endian_at(SourceReader& reader, int64_t offset, int length) {
  return static_cast<int64_t>(__builtin_bswap64(number_at(reader, offset, length) << (64 - 8 * length)));
}

// An element of Matroska, or a box of MP4. Its content is from `start` to `end`, which is 0 if it does not say.
struct Element {
  uint64_t id = 0;
  int64_t start = 0;
  int64_t end = 0;
};

Element element_at(SourceReader& reader, int64_t offset) {
  const auto length_at = [&](int64_t at) {
    return std::countl_zero(static_cast<uint8_t>(number_at(reader, at, 1))) + 1;
  };
  const int id_length = length_at(offset), length = length_at(offset + id_length);
  if (id_length > 4 || length > 8) return {};
  const uint64_t unknown = (uint64_t{1} << 7 * length) - 1;
  const uint64_t bytes = number_at(reader, offset + id_length, length) & unknown;
  const int64_t start = offset + id_length + length;
  return {number_at(reader, offset, id_length), start, bytes == unknown ? 0 : start + static_cast<int64_t>(bytes)};
}

Element box_at(SourceReader& reader, int64_t offset) {
  const uint64_t head = number_at(reader, offset, 8);
  const bool is_large = head >> 32 == 1;
  const auto size = static_cast<int64_t>(is_large ? number_at(reader, offset + 8, 8) << 2 >> 2 : head >> 32);
  return {head & UINT32_MAX, offset + (is_large ? 16 : 8), size < 8 ? 0 : offset + size};
}

constexpr uint64_t box(std::string_view name) { return name[0] << 24 | name[1] << 16 | name[2] << 8 | name[3]; }

// Finds the first child with an ID, among the first few of its parent. An empty element stands for none.
struct Tree {
  Element child(const Element& parent, uint64_t id) const {
    constexpr int kMostChildren = 64;
    int64_t at = parent.start;
    for (int seen = 0; seen < kMostChildren && at < std::min(parent.end, reader.size()); ++seen) {
      const Element each = read(reader, at);
      if (each.id == id) return {id, each.start, each.end > 0 ? each.end : parent.end};
      if (each.end <= at) break;
      at = each.end;
    }
    return {};
  }

  Element next(const Element& parent, const Element& previous) const {
    reader.check_time();
    return child({0, std::max(previous.start, previous.end), parent.end}, previous.id);
  }

  Element root() const { return {0, 0, reader.size()}; }

  SourceReader& reader;
  Element (*read)(SourceReader&, int64_t);
};

// A header is followed by one segment, which holds the rest.
bool is_cut_matroska(SourceReader& reader) { return element_at(reader, element_at(reader, 0).end).end > reader.size(); }

// FFmpeg's index covers an MP4 that has no fragments.
bool is_cut_fragment(SourceReader& reader) {
  bool has_fragments = false;
  for (int64_t at = 0; at < reader.size();) {
    reader.check_time();
    const Element each = box_at(reader, at);
    has_fragments |= each.id == box("moof");
    if (each.end > reader.size()) return has_fragments && (each.id == box("moof") || each.id == box("mdat"));
    if (each.end <= at) break;
    at = each.end;
  }
  return false;
}

// The frames are in a `movi` list of each RIFF chunk. A recorder fills in its size when it closes the file.
bool is_cut_avi(SourceReader& reader) {
  for (int64_t at = 0; at + 12 <= reader.size();) {
    reader.check_time();
    const uint64_t id = number_at(reader, at, 4);
    const int64_t size = little_endian_at(reader, at + 4, 4);
    if (id == box("LIST") && number_at(reader, at + 8, 4) == box("movi") && at + 8 + size > reader.size())
      return size < INT32_MAX;
    if (id == 0) break;
    at += id == box("RIFF") ? 12 : 8 + size + size % 2;
  }
  return false;
}

// The header is followed by the object that holds the packets.
bool is_cut_asf(SourceReader& reader) {
  const int64_t header = little_endian_at(reader, 16, 4), packets = little_endian_at(reader, header + 16, 8);
  return packets > reader.size() - header;
}

// The size in the metadata may be left from before an edit, but then the file ends with a whole tag and its size.
bool is_cut_flv(SourceReader& reader) {
  constexpr std::string_view kName(
      "\0\x08"
      "filesize\0",
      11);
  constexpr int64_t kTagHeader = 11;
  const size_t at = bytes_at(reader, 0, 4096).find(kName);
  if (at == std::string::npos) return false;
  const auto declared = std::bit_cast<double>(number_at(reader, static_cast<int64_t>(at + kName.size()), 8));
  const int64_t end = reader.size() - 4, last = end - static_cast<int64_t>(number_at(reader, end, 4));
  const bool ends_with_tag =
      last > 0 && last + kTagHeader + static_cast<int64_t>(number_at(reader, last + 1, 3)) == end;
  return declared > static_cast<double>(reader.size()) && !ends_with_tag;
}

// The header's partition has the place of the footer's, after a key, a length of any size, and 24 bytes of fields.
bool is_cut_mxf(SourceReader& reader) {
  const auto length = static_cast<int64_t>(number_at(reader, 16, 1));
  return number_at(reader, 17 + (length > 0x80 ? length - 0x80 : 0) + 24, 8) > static_cast<uint64_t>(reader.size());
}

// A recording that was stopped lacks the mark of its end, but has whole pages.
bool is_cut_ogg(SourceReader& reader) {
  constexpr size_t kHeader = 27, kLongestPage = kHeader + 255 * 256;
  const std::string tail = bytes_at(reader, std::max<int64_t>(0, reader.size() - int64_t{kLongestPage}), kLongestPage);
  const std::string_view page = std::string_view(tail).substr(std::min(tail.size(), tail.rfind("OggS")));
  if (page.size() < kHeader) return !page.empty();
  const size_t segments = static_cast<uint8_t>(page[kHeader - 1]);
  size_t size = kHeader + segments;
  for (uint8_t segment : page.substr(kHeader, segments)) size += segment;
  return size > page.size();
}

// Some programs leave out the trailer, or write bytes after it, so only a block that runs past the end is a cut.
bool is_cut_gif(SourceReader& reader) {
  if (number_at(reader, reader.size() - 2, 2) == ';') return false;
  const auto after_palette = [&](int64_t flags_at, int64_t end) {
    const uint64_t flags = number_at(reader, flags_at, 1);
    return end + (flags & 0x80 ? int64_t{6} << (flags & 7) : 0);
  };
  int64_t at = after_palette(10, 13);
  for (uint64_t kind; (kind = number_at(reader, at, 1)) == '!' || kind == ',';) {
    at = kind == '!' ? at + 2 : after_palette(at + 9, at + 11);
    for (int64_t length = 1; length > 0; at += 1 + length) {
      reader.check_time();
      length = static_cast<int64_t>(number_at(reader, at, 1));
    }
  }
  return at > reader.size();
}

}  // namespace

const char* container_of(SourceReader& reader) {
  // What a short file lacks stays zero.
  std::array<char, 1280> bytes{};
  reader.read(0, std::as_writable_bytes(std::span(bytes)));
  const std::string_view head(bytes.data(), bytes.size());
  if (std::ranges::count(kFirstBoxes, head.substr(4, 4)) > 0) return "mov";
  for (const auto& [start, form, container] : kSignatures) {
    if (head.starts_with(start) && head.substr(8).starts_with(form)) return container;
  }
  return find_transport_packets(head) ? "mpegts" : guess_container(reader);
}

bool declares_more(SourceReader& reader, std::string_view container) {
  constexpr std::pair<std::string_view, bool (*)(SourceReader&)> kTests[] = {
      {"matroska", is_cut_matroska}, {"mov", is_cut_fragment}, {"avi", is_cut_avi}, {"asf", is_cut_asf},
      {"flv", is_cut_flv},           {"mxf", is_cut_mxf},      {"ogg", is_cut_ogg}, {"gif", is_cut_gif}};
  return std::ranges::any_of(kTests,
                             [&](auto& test) { return container.starts_with(test.first) && test.second(reader); });
}

bool ends_with_padding(SourceReader& reader, int pid) {
  constexpr int64_t kTailBytes = 64 << 10;
  constexpr uint8_t kHasField = 0x20, kHasPayload = 0x10;
  const std::string tail = bytes_at(reader, std::max<int64_t>(0, reader.size() - kTailBytes), kTailBytes);
  const std::optional<TransportPackets> found = find_transport_packets(tail);
  bool is_padded = false;
  for (size_t at = found ? found->first : tail.size(); at + 6 <= tail.size(); at += found->period) {
    const auto* packet = reinterpret_cast<const uint8_t*>(&tail[at]);
    if (((packet[1] & 0x1f) << 8 | packet[2]) != pid || !(packet[3] & kHasPayload)) continue;
    // An adaptation field that has no flags is there only to pad.
    is_padded = at + kTransportPacketBytes[0] <= tail.size() && packet[3] & kHasField && (!packet[4] || !packet[5]);
  }
  return is_padded;
}

Crop clean_aperture(SourceReader& reader, int track_id, int32_t width, int32_t height) {
  // The fields of `stsd`, and those of its first entry.
  constexpr int64_t kBeforeEntry = 8, kEntryFields = 78;
  const Tree tree{reader, box_at};
  const Element movie = tree.child(tree.root(), box("moov"));
  for (Element track = tree.child(movie, box("trak")); track.id; track = tree.next(movie, track)) {
    const int64_t header = tree.child(track, box("tkhd")).start;
    if (static_cast<int>(number_at(reader, header + (number_at(reader, header, 1) ? 20 : 12), 4)) != track_id) continue;
    Element table = track;
    for (const char* name : {"mdia", "minf", "stbl", "stsd"}) table = tree.child(table, box(name));
    const Element entry = box_at(reader, table.start + kBeforeEntry);
    const Element aperture = tree.child({0, entry.start + kEntryFields, std::min(entry.end, table.end)}, box("clap"));
    if (aperture.end - aperture.start < 32) break;
    // The width, the height, and how far their middle is from the picture's.
    const auto fraction = [&](int index) {
      const uint64_t both = number_at(reader, aperture.start + 8 * index, 8);
      return static_cast<int32_t>(both >> 32) / std::max<double>(1, static_cast<uint32_t>(both));
    };
    const auto margins = [&](int32_t extent, int index) {
      const double shown = std::floor(fraction(index)), before = std::floor(fraction(index + 2) + (extent - shown) / 2);
      if (shown < 1 || before < 0 || before + shown > extent) return Margins{};
      return Margins{static_cast<int32_t>(before), static_cast<int32_t>(extent - before - shown)};
    };
    return {margins(height, 1), margins(width, 0)};
  }
  return {};
}

Crop matroska_crop(SourceReader& reader, int videos_before) {
  constexpr uint64_t kSegment = 0x18538067, kTracks = 0x1654ae6b, kTrack = 0xae, kVideo = 0xe0;
  constexpr uint64_t kBottom = 0x54aa, kTop = 0x54bb, kLeft = 0x54cc, kRight = 0x54dd;
  const Tree tree{reader, element_at};
  const Element tracks = tree.child(tree.child(tree.root(), kSegment), kTracks);
  for (Element track = tree.child(tracks, kTrack); track.id; track = tree.next(tracks, track)) {
    const Element video = tree.child(track, kVideo);
    if (!video.id || videos_before-- > 0) continue;
    const auto margin = [&](uint64_t id) {
      const Element found = tree.child(video, id);
      return static_cast<int32_t>(std::min<uint64_t>(number_at(reader, found.start, found.end - found.start), 1 << 20));
    };
    return {Margins{margin(kTop), margin(kBottom)}, Margins{margin(kLeft), margin(kRight)}};
  }
  return {};
}

}  // namespace headrace::video::ffmpeg
