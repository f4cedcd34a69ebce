#include "video/ffmpeg/live_parts.h"

#include <algorithm>
#include <cstring>

namespace headrace::video::ffmpeg {
namespace {

constexpr size_t kSearchBytes = 32 << 10;
constexpr size_t kMostHeaderBytes = 16 << 20;

}  // namespace

std::optional<Fragments::Box> Fragments::peek() {
  if (!input_.look(8, 8)) return std::nullopt;
  Box box{std::string(text_of(input_.ahead()).substr(4, 4)), big_endian(input_.ahead(), 0, 4)};
  if (box.size == 1 && input_.look(16, 16))
    box.size = uint64_t{big_endian(input_.ahead(), 8, 4)} << 32 | big_endian(input_.ahead(), 12, 4);
  if (box.size == 0 && box.type == "mdat") box.size = INT64_MAX;
  const bool is_named = std::ranges::all_of(box.type, [](char letter) { return letter >= ' ' && letter <= '~'; });
  const uint64_t most = box.type == "mdat" ? INT64_MAX : kMostHeaderBytes;
  return is_named && box.size >= 8 && box.size <= most ? std::optional(box) : std::nullopt;
}

void Fragments::pass(uint64_t bytes) {
  input_.pass(bytes);
  position_ += static_cast<int64_t>(bytes);
}

bool Fragments::next() {
  replayed_ = 0;
  // A demuxer that has given up may have left its fragment unread, or the rest of a box.
  const bool is_unread = !header_.empty() && is_at_own_fragment();
  follows_damage_ = std::exchange(left_in_box_, 0) > 0 || is_unread;
  if (is_unread) pass(1);
  if (std::exchange(header_is_new_, false)) forget_samples_in_header();
  while (input_.look(8, 8)) {
    const std::optional<Box> box = peek();
    if (header_.empty() || (box && is_among(box->type, "ftyp", "moov"))) return read_header(), true;
    if (box && box->type == "moof") return start_ = position_ - std::ssize(header_), true;
    const bool is_known = box && is_among(box->type, "styp", "sidx", "prft", "emsg", "free", "mfra", "uuid");
    follows_damage_ |= !is_known;
    pass(is_known ? box->size : 1);
    if (!is_known) input_.look(8, kSearchBytes);
  }
  return false;
}

void Fragments::read_header() {
  header_.clear();
  for (std::string type; type != "moov";) {
    const std::optional<Box> box = peek();
    if (box && box->type == "mdat") {
      fail(code::kUnsupportedFile, "is an MP4 with its index at the end, which cannot be decoded as it arrives; ",
           "write it with `-movflags frag_keyframe+empty_moov`, or send it whole to `decoders.video`");
    }
    if (box && box->type == "moof")
      fail(code::kCorruptFile, "lacks its header; send an MP4 stream from its first byte");
    const bool fits = box && header_.size() + box->size <= kMostHeaderBytes;
    if (fits) header_cover_ = input_.source.stand_in(2 * (header_.size() + box->size));
    if (!fits || !input_.look(box->size, box->size))
      fail(code::kCorruptFile, "has a header that is damaged, cut short, or over ", kMostHeaderBytes, " bytes");
    header_.insert(header_.end(), input_.ahead().begin(), input_.ahead().begin() + static_cast<ptrdiff_t>(box->size));
    input_.pass(box->size);
    type = box->type;
  }
  start_ = 0;
  position_ = std::ssize(header_);
  header_is_new_ = true;
}

// A header may list the first fragment's samples itself.
void Fragments::forget_samples_in_header() {
  for (const char* table : {"stts", "ctts", "stss", "stsc", "stsz", "stco", "co64"}) {
    for (size_t at = 0; (at = text_of(header_).find(table, at)) != std::string_view::npos;)
      std::memcpy(&header_[at], "free", 4);
  }
}

size_t Fragments::read(std::span<uint8_t> into, IndexCharge& index) {
  // With fewer, a box's name could be cut in two.
  constexpr uint64_t kLeastBytes = 32;
  const auto give = [&](Bytes bytes) {
    const size_t count = index.up_to_next_table(bytes.first(std::min(bytes.size(), into.size())));
    std::copy_n(bytes.data(), count, into.data());
    return count;
  };
  if (replayed_ < header_.size()) {
    const size_t count = give(header().subspan(replayed_));
    return replayed_ += count, count;
  }
  if (left_in_box_ == 0) {
    const std::optional<Box> box = peek();
    if (!box || !(is_at_own_fragment() || is_among(box->type, "mdat", "free", "wide", "skip", "uuid"))) return 0;
    left_in_box_ = box->size;
    is_in_samples_ = box->type == "mdat";
  }
  into = into.first(std::min<uint64_t>(into.size(), left_in_box_));
  if (!is_in_samples_) input_.look(std::min(kLeastBytes, left_in_box_), kSearchBytes);
  const size_t count = is_in_samples_ ? input_.read(into) : give(input_.ahead());
  if (!is_in_samples_) input_.pass(count);
  left_in_box_ -= count;
  position_ += static_cast<int64_t>(count);
  return count;
}

Recording::Recording(LiveInput& input, std::string_view container) : input_(input) {
  constexpr size_t kSignatureBytes = 16, kTransportPacketBytes = 188;
  mark_ = container == "matroska" ? 0x1a : container == "flv" ? 'F' : container == "ogg" ? 'O' : 0;
  window_bytes_ = mark_ ? kSignatureBytes : 0;
  if (container == "mpegts") mark_ = 'G', window_bytes_ = kTransportPacketBytes;
}

size_t Recording::read(std::span<uint8_t> into) {
  const size_t count = is_followed_by_header_ ? 0 : input_.read(into);
  if (window_bytes_ == 0 || count == 0) return count;
  unexamined_.insert(unexamined_.end(), into.data(), into.data() + count);
  Bytes rest = unexamined_;
  for (;; rest = rest.subspan(1)) {
    rest = rest.subspan(std::min(rest.size(), text_of(rest).find(static_cast<char>(mark_))));
    if (rest.size() < window_bytes_) break;
    if (!begins_anew(rest.first(window_bytes_))) continue;
    is_followed_by_header_ = true;
    input_.put_back(rest);
    return count - std::min(count, rest.size());
  }
  unexamined_.erase(unexamined_.begin(), unexamined_.end() - std::ssize(rest));
  return count;
}

// Each signature is long enough that coded pictures do not have it by chance.
bool Recording::begins_anew(Bytes window) {
  using namespace std::string_view_literals;
  const std::string_view text = text_of(window);
  if (mark_ == 'G') return changes_tracks(window);
  // Every track of an Ogg file has a first page, and these come together.
  if (text.starts_with("OggS\0\0"sv)) has_begun_ = true;
  if (text.starts_with("OggS\0\2\0\0\0\0"sv)) return has_begun_;
  const bool is_header = (text.starts_with("\x1a\x45\xdf\xa3") && text.find("\x42\x86\x81\x01") != text.npos) ||
                         (text.starts_with("FLV\1") && text.substr(5).starts_with("\0\0\0\x09\0\0\0\0"sv));
  return is_header && std::exchange(has_begun_, true);
}

// Of a packet that holds a program's whole map.
bool Recording::changes_tracks(Bytes packet) {
  constexpr uint8_t kBeginsUnit = 0x40, kHasAdaptation = 0x20, kProgramMap = 2;
  constexpr size_t kTableHeader = 12, kEntry = 5, kChecksum = 4, kMostPrograms = 64;
  const size_t pointer = packet[3] & kHasAdaptation ? 5 + packet[4] : 4;
  if (!(packet[1] & kBeginsUnit) || pointer + 1 + kTableHeader > packet.size() || packet[pointer] != 0) return false;
  const Bytes table = packet.subspan(pointer + 1);
  const auto length_at = [&](size_t at) { return size_t{big_endian(table, at, 2) & 0xfff}; };
  const size_t size = 3 + length_at(1);
  if (table[0] != kProgramMap || size < kTableHeader + kChecksum || size > table.size()) return false;
  const AVCRC* checksums = av().av_crc_get_table(AV_CRC_32_IEEE);
  if (av().av_crc(checksums, UINT32_MAX, table.data(), size) != 0 || programs_.size() > kMostPrograms) return false;
  uint32_t tracks = 0;
  for (size_t at = kTableHeader + length_at(10); at + kEntry + kChecksum <= size; at += kEntry + length_at(at + 3))
    tracks = av().av_crc(checksums, tracks, &table[at], 3);
  return programs_.try_emplace(big_endian(table, 3, 2), tracks).first->second != tracks;
}

}  // namespace headrace::video::ffmpeg
