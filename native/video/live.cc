#include "video/live.h"

#include <algorithm>

namespace headrace::video {
namespace {

constexpr size_t kStepBytes = 32 << 10;

}  // namespace

size_t LiveInput::read(std::span<uint8_t> into) {
  const size_t count = std::min(into.size(), ahead().size());
  if (count == 0) return receive(into);
  std::copy_n(ahead().data(), count, into.data());
  pass(count);
  return count;
}

bool LiveInput::look(size_t least, size_t most) {
  if (ahead().size() >= least) return true;
  ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<ptrdiff_t>(std::exchange(passed_, 0)));
  for (size_t had; (had = ahead_.size()) < least;) {
    ahead_.resize(std::min(most, had + kStepBytes));
    ahead_.resize(had + receive(std::span(ahead_).subspan(had)));
    if (ahead_.size() == had) return false;
  }
  return true;
}

void LiveInput::pass(size_t bytes) {
  while (bytes > 0 && look(1, std::min(bytes, kStepBytes))) {
    const size_t count = std::min(bytes, ahead().size());
    passed_ += count;
    bytes -= count;
  }
  if (ahead().empty() && ahead_.capacity() > 2 * kStepBytes) ahead_ = std::vector<uint8_t>(), passed_ = 0;
}

void LiveInput::put_back(Bytes bytes) {
  ahead_.insert(ahead_.begin() + static_cast<ptrdiff_t>(passed_), bytes.begin(), bytes.end());
}

bool LiveInput::find(std::string_view mark, size_t before) {
  const size_t least = before + mark.size();
  while (look(least, kStepBytes)) {
    const size_t at =
        std::string_view(reinterpret_cast<const char*>(ahead().data()), ahead().size()).find(mark, before);
    pass(at == mark.npos ? ahead().size() - least + 1 : at - before);
    if (at != mark.npos) return true;
  }
  return false;
}

void read_live_samples(LiveInput& input, SoundRun layout, SoundSink& sink, size_t bytes) {
  const size_t unit = static_cast<size_t>(layout.channels) * bytes_of(layout.type);
  while (bytes >= unit && input.look(unit, unit + kStepBytes)) {
    const size_t count = std::min(bytes, input.ahead().size()) / unit;
    layout.length = static_cast<int64_t>(count);
    layout.interleaved = input.ahead().data();
    sink.add(layout);
    input.pass(count * unit);
    bytes -= count * unit;
  }
}

// FFmpeg would hold back the first 128 KiB, which is four seconds of speech, to see whether they are a disguised codec.
bool read_live_wav(LiveInput& input, SoundSink& sink) {
  constexpr size_t kMostHeaderBytes = 256 << 10;
  // A program that writes to a pipe names no size, or about the largest.
  constexpr uint32_t kUnknownSize = 0x7f000000;
  const auto header = [&]() -> std::optional<SoundRun> {
    if (!input.look(4, kStepBytes) || !(has_text_at(input.ahead(), 0, "RIFF") || has_text_at(input.ahead(), 0, "RF64")))
      return std::nullopt;
    size_t at = 12;
    while (at < kMostHeaderBytes && input.look(at + 8, at + 8) && !has_text_at(input.ahead(), at, "data"))
      at += 8 + round_up<size_t>(little_endian(input.ahead(), at + 4, 4), 2);
    return find_wav_samples(input.ahead());
  };
  std::optional<SoundRun> run = header();
  if (!run) return false;
  // Some recorders send a whole file every few seconds.
  do {
    const auto start = static_cast<size_t>(run->interleaved - input.ahead().data());
    const uint32_t size = little_endian(input.ahead(), start - 4, 4);
    input.pass(start);
    read_live_samples(input, *run, sink, size == 0 || size >= kUnknownSize ? SIZE_MAX : size);
  } while (input.find("WAVE", 8) && (run = header()));
  return true;
}

}  // namespace headrace::video
