#pragma once

#include "codecs/sound.h"
#include "video/source.h"

namespace headrace::video {

// What a file's header says of its sound.
struct SoundHeader {
  // Only where the format makes it exact; decoding then gives that many samples, or fails.
  std::optional<int64_t> length;
  int channels = 0;
  int rate = 0;
  // Opus always decodes at 48 kHz. In Ogg, this is the lowest of Opus's own rates that holds what was recorded.
  std::optional<int> recorded_rate;
};

// Decodes the main sound track of a file in memory, unless `wants_samples` says that the header is enough. All runs
// have the same rate and channels, which are in WAV's order. Damage is an error, except before the first sample and
// after the last, where captures have it. So is an end before the one that the file declares, unless
// `may_be_truncated`.
void decode_sound(const Source& source, bool may_be_truncated,
                  const std::function<bool(const SoundHeader&)>& wants_samples,
                  const std::function<void(const SoundRun&)>& receive);

}  // namespace headrace::video
