#include "codecs/sound_length.h"

#include <algorithm>
#include <charconv>

namespace headrace {
namespace {

// A program that writes to a pipe cannot go back to fill in the size, so it declares one near the largest.
constexpr uint64_t kLeastPlaceholder = 1'000'000'000;

// Where a file's samples begin, and how many bytes it declares them to take.
struct Declared {
  uint64_t start = 0;
  uint64_t bytes = 0;
};

// What lies beyond the file is zero.
uint64_t number_at(Bytes file, uint64_t at, int length, bool is_big_endian) {
  if (at + length > file.size()) return 0;
  uint64_t number = 0;
  for (int index = 0; index < length; ++index)
    number = number << 8 | file[at + (is_big_endian ? index : length - 1 - index)];
  return number;
}

struct ChunkLayout {
  uint64_t first;
  int name_bytes;
  int size_bytes;
  bool is_big_endian;
  uint64_t alignment;
  bool size_includes_header = false;
};

Declared find_chunk(Bytes file, std::string_view name, const ChunkLayout& layout) {
  const uint64_t header = layout.name_bytes + layout.size_bytes;
  for (uint64_t at = layout.first; at + header <= file.size();) {
    const uint64_t size = number_at(file, at + layout.name_bytes, layout.size_bytes, layout.is_big_endian) -
                          (layout.size_includes_header ? header : 0);
    if (has_text_at(file, at, name)) return {at + header, size};
    if (size > file.size()) break;
    at += header + (size + layout.alignment - 1) / layout.alignment * layout.alignment;
  }
  return {};
}

Declared wav_samples(Bytes file) {
  const ChunkLayout layout = {12, 4, 4, has_text_at(file, 0, "RIFX"), 2};
  // If the size of the whole is right, only that of the samples is wrong.
  if (number_at(file, 4, 4, layout.is_big_endian) + 8 == file.size()) return {};
  Declared samples = find_chunk(file, "data", layout);
  if (samples.start > 0 && has_text_at(file, 12, "ds64")) samples.bytes = number_at(file, 28, 8, false);
  return samples;
}

Declared sphere_samples(Bytes file) {
  constexpr size_t kHeaderBytes = 1024;
  const std::string_view header(reinterpret_cast<const char*>(file.data()), std::min(file.size(), kHeaderBytes));
  const auto field = [&](std::string_view name) {
    uint32_t value = 0;
    if (const size_t at = header.find(name); at != header.npos)
      std::from_chars(header.data() + at + name.size(), header.data() + header.size(), value);
    return uint64_t{value};
  };
  const uint64_t bytes = field("\nsample_count -i ") * field("\nsample_n_bytes -i ");
  // Some corpora count the samples of all channels together.
  if (header.find("embedded-") != header.npos || kHeaderBytes + bytes == file.size()) return {};
  return {kHeaderBytes, bytes * field("\nchannel_count -i ")};
}

Declared declared_samples(Bytes file) {
  if (has_text_at(file, 8, "WAVE")) return wav_samples(file);
  if (has_text_at(file, 0, "riff\x2e\x91")) return find_chunk(file, "data", {40, 16, 8, false, 8, true});
  if (has_text_at(file, 0, "FORM")) return find_chunk(file, "SSND", {12, 4, 4, true, 2});
  if (has_text_at(file, 0, "caff")) return find_chunk(file, "data", {8, 4, 8, true, 1});
  if (has_text_at(file, 0, ".snd")) return {number_at(file, 4, 4, true), number_at(file, 8, 4, true)};
  return has_text_at(file, 0, "NIST_1A") ? sphere_samples(file) : Declared{};
}

bool is_truncated_wavpack(Bytes file) {
  uint64_t at = 0;
  while (has_text_at(file, at, "wvpk")) at += 8 + number_at(file, at + 4, 4, false);
  return at > file.size();
}

// The number of frames that the first frame's Xing, Info or VBRI header declares, or 0.
uint64_t declared_mp3_frames(Bytes file) {
  constexpr size_t kVbri = 36;
  if (has_text_at(file, kVbri, "VBRI")) return number_at(file, kVbri + 14, 4, true);
  // It follows the side information, whose size depends on the version and the channels.
  for (const size_t at : {13, 21, 36}) {
    if ((has_text_at(file, at, "Xing") || has_text_at(file, at, "Info")) && number_at(file, at + 4, 4, true) & 1)
      return number_at(file, at + 8, 4, true);
  }
  return 0;
}

// Editors leave a stale count but whole frames, and a recorded stream ends in mid-frame but has no count.
bool is_truncated_mp3(Bytes file) {
  uint64_t at = 0;
  for (uint64_t left = declared_mp3_frames(file); left > 0 && at < file.size(); --left) {
    const size_t size = mpeg_frame_bytes(file.subspan(at));
    if (size == 0) return file[at] == 0xff && file.size() - at < 4;
    at += size;
  }
  return at > file.size();
}

}  // namespace

bool is_truncated_sound(Bytes file) {
  if (has_text_at(file, 0, "wvpk")) return is_truncated_wavpack(file);
  if (mpeg_frame_bytes(file) > 0) return is_truncated_mp3(file);
  const auto [start, bytes] = declared_samples(file);
  // Some programs count the header among the samples, or leave out the byte that pads them.
  return bytes < kLeastPlaceholder && bytes > 0 && start + bytes > file.size() + 1 && bytes != file.size() &&
         bytes + 8 != file.size();
}

size_t mpeg_frame_bytes(Bytes frame) {
  // For layers 1 to 3 of MPEG-1; and then for layer 1, and layers 2 and 3, of MPEG-2 and 2.5.
  constexpr uint16_t kKilobits[5][15] = {{0, 32, 64, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 416, 448},
                                         {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
                                         {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
                                         {0, 32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256},
                                         {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}};
  constexpr size_t kRates[3] = {44100, 48000, 32000};
  if (frame.size() < 4 || big_endian(frame, 0, 2) >> 5 != 0x7ff) return 0;
  const int version = frame[1] >> 3 & 3, layer = 4 - (frame[1] >> 1 & 3);
  const int bitrate = frame[2] >> 4, rate = frame[2] >> 2 & 3, padding = frame[2] >> 1 & 1;
  if (version == 1 || layer == 4 || bitrate == 0 || bitrate == 15 || rate == 3) return 0;
  const bool is_mpeg1 = version == 3;
  const size_t bits = size_t{1000} * kKilobits[is_mpeg1 ? layer - 1 : layer == 1 ? 3 : 4][bitrate];
  const size_t hertz = kRates[rate] >> (is_mpeg1 ? 0 : version == 2 ? 1 : 2);
  if (layer == 1) return (12 * bits / hertz + padding) * 4;
  return (layer == 3 && !is_mpeg1 ? 72 : 144) * bits / hertz + padding;
}

}  // namespace headrace
