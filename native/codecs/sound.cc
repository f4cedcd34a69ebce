#include "codecs/sound.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/convert.h"

namespace headrace {
namespace {

constexpr size_t kChunkHeader = 8;
constexpr int kSampleBytes[] = {1, 2, 3, 4, 4, 8};

std::optional<SoundRun> read_wav_format(Bytes chunk) {
  constexpr uint32_t kIntegers = 1, kFloats = 3, kExtensible = 0xfffe;
  if (chunk.size() < 16) return std::nullopt;
  uint32_t codec = little_endian(chunk, 0, 2);
  if (codec == kExtensible && chunk.size() >= 40) codec = little_endian(chunk, 24, 4);
  const uint32_t channels = little_endian(chunk, 2, 2), rate = little_endian(chunk, 4, 4);
  const uint32_t bytes = (little_endian(chunk, 14, 2) + 7) / 8;
  const bool is_known = codec == kIntegers ? bytes >= 1 && bytes <= 4 : codec == kFloats && (bytes == 4 || bytes == 8);
  if (!is_known || channels == 0 || rate == 0 || rate > INT32_MAX || little_endian(chunk, 12, 2) != channels * bytes)
    return std::nullopt;
  const SampleType type = codec == kIntegers ? static_cast<SampleType>(bytes - 1)
                          : bytes == 4       ? SampleType::kFloat32
                                             : SampleType::kFloat64;
  return SoundRun{type, static_cast<int>(channels), static_cast<int>(rate), 0, nullptr};
}

bool starts_with_chunk(Bytes bytes) {
  return bytes.size() >= kChunkHeader && little_endian(bytes, 4, 4) <= bytes.size() - kChunkHeader &&
         std::ranges::all_of(bytes.first(4), [](uint8_t letter) { return letter >= ' ' && letter <= '~'; });
}

// An integer comes at the top of an int32.
template <SampleType kType>
auto load_sample(const uint8_t* from, int64_t index) {
  const auto load = [&]<class Stored>(Stored value) {
    std::memcpy(&value, from + index * sizeof value, sizeof value);
    return value;
  };
  if constexpr (kType == SampleType::kUInt8) return (from[index] - 128) << 24;
  if constexpr (kType == SampleType::kInt16) return load(int16_t{}) << 16;
  if constexpr (kType == SampleType::kInt24)
    return from[3 * index] << 8 | from[3 * index + 1] << 16 | from[3 * index + 2] << 24;
  if constexpr (kType == SampleType::kInt32) return load(int32_t{});
  if constexpr (kType == SampleType::kFloat32) return load(float{});
  if constexpr (kType == SampleType::kFloat64) return static_cast<float>(load(double{}));
}

template <class To>
To scaled(int32_t sample) {
  if constexpr (std::is_integral_v<To>) return static_cast<To>(sample >> (32 - 8 * sizeof(To)));
  return static_cast<To>(static_cast<float>(sample) * 0x1p-31f);
}

template <class To>
To scaled(float sample) {
  return convert<To>(std::is_integral_v<To> ? sample * static_cast<float>(std::numeric_limits<To>::max()) : sample);
}

template <SampleType kType, class To>
void store_typed(const SoundRun run, bool downmix, To* __restrict to) {
  const int channels = run.channels;
  if (channels == 1 || (run.interleaved && !downmix)) {
    const uint8_t* from = run.interleaved ? run.interleaved : run.planes[0];
    for (int64_t index = 0; index < run.length * channels; ++index)
      to[index] = scaled<To>(load_sample<kType>(from, index));
    return;
  }
  constexpr int64_t kBlock = 256;
  const float share = 1.f / static_cast<float>(channels);
  const int64_t step = run.interleaved ? channels : 1;
  for (int64_t first = 0; first < run.length; first += kBlock) {
    const int64_t count = std::min(kBlock, run.length - first);
    float sums[kBlock] = {};
    for (int channel = 0; channel < channels; ++channel) {
      const uint8_t* from = run.interleaved ? run.interleaved + channel * bytes_of(kType) : run.planes[channel];
      const auto at = [&](int64_t index) { return load_sample<kType>(from, (first + index) * step); };
      if (downmix) {
        for (int64_t index = 0; index < count; ++index) sums[index] += scaled<float>(at(index)) * share;
      } else {
        for (int64_t index = 0; index < count; ++index)
          to[(first + index) * channels + channel] = scaled<To>(at(index));
      }
    }
    for (int64_t index = 0; downmix && index < count; ++index) to[first + index] = scaled<To>(sums[index]);
  }
}

template <class To>
void store_as_type(const SoundRun& run, bool downmix, std::byte* to) {
  using enum SampleType;
  constexpr std::array kStores = {store_typed<kUInt8, To>, store_typed<kInt16, To>,   store_typed<kInt24, To>,
                                  store_typed<kInt32, To>, store_typed<kFloat32, To>, store_typed<kFloat64, To>};
  kStores[static_cast<size_t>(run.type)](run, downmix, reinterpret_cast<To*>(to));
}

}  // namespace

int bytes_of(SampleType type) { return kSampleBytes[static_cast<int>(type)]; }

std::optional<SoundRun> find_wav_samples(Bytes file) {
  if (!(has_text_at(file, 0, "RIFF") || has_text_at(file, 0, "RF64")) || !has_text_at(file, 8, "WAVE"))
    return std::nullopt;
  std::optional<SoundRun> run;
  std::optional<uint64_t> long_size;
  for (size_t at = 12; at + kChunkHeader <= file.size();) {
    const Bytes rest = file.subspan(at + kChunkHeader);
    uint64_t size = little_endian(file, at + 4, 4);
    if (has_text_at(file, at, "ds64") && rest.size() >= 16)
      long_size = uint64_t{little_endian(rest, 12, 4)} << 32 | little_endian(rest, 8, 4);
    if (has_text_at(file, at, "fmt ")) run = read_wav_format(rest.first(std::min(size, rest.size())));
    if (has_text_at(file, at, "data")) {
      if (!run) break;
      size = long_size.value_or(size);
      // A recorder writes the size when it closes the file.
      if (size > rest.size() || (size == 0 && !starts_with_chunk(rest))) size = rest.size();
      run->length = static_cast<int64_t>(size) / (run->channels * bytes_of(run->type));
      run->interleaved = rest.data();
      return run;
    }
    at += kChunkHeader + size + size % 2;
  }
  return std::nullopt;
}

void store_samples(const SoundRun& run, bool downmix, DType dtype, std::byte* to) {
  (dtype == DType::kInt16   ? store_as_type<int16_t>
   : dtype == DType::kInt32 ? store_as_type<int32_t>
                            : store_as_type<float>)(run, downmix, to);
}

size_t id3_tag_bytes(Bytes file) {
  constexpr size_t kHeader = 10;
  constexpr uint8_t kHasFooter = 0x10;
  if (file.size() < kHeader || !has_text_at(file, 0, "ID3")) return 0;
  size_t size = 0;
  for (uint8_t byte : file.subspan(6, 4)) size = size << 7 | (byte & 0x7f);
  return size + (file[5] & kHasFooter ? 2 : 1) * kHeader;
}

Bytes after_id3_tags(Bytes file) {
  while (const size_t size = id3_tag_bytes(file)) file = file.subspan(std::min(file.size(), size));
  return file;
}

}  // namespace headrace
