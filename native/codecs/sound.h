#pragma once

#include <optional>

#include "codecs/bytes.h"
#include "core/dtype.h"

namespace headrace {

// All are little-endian.
enum class SampleType { kUInt8, kInt16, kInt24, kInt32, kFloat32, kFloat64 };

int bytes_of(SampleType type);

// A stretch of sound, as a file or a decoder lays it out. Its samples may lie at any address.
struct SoundRun {
  SampleType type;
  int channels;
  int rate;
  int64_t length;
  // One of these is null.
  const uint8_t* interleaved;
  const uint8_t* const* planes = nullptr;
};

// The samples of a WAV file that is not compressed. One that was cut short or never closed gives what it holds.
std::optional<SoundRun> find_wav_samples(Bytes file);

// Writes the run interleaved, or its channels' mean, as int16 or int32 at full range, or as float32 from -1 to 1.
void store_samples(const SoundRun& run, bool downmix, DType dtype, std::byte* to);

// What follows any ID3v2 tags, which programs put before files of every format.
Bytes after_id3_tags(Bytes file);
// Of the tag that the file begins with, or 0.
size_t id3_tag_bytes(Bytes file);

}  // namespace headrace
