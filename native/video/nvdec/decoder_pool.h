#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "core/clock.h"
#include "video/nvdec/convert_gpu.h"
#include "video/nvdec/library.h"

namespace headrace::video::nvdec {

// Pictures that can be mapped at once, so that their conversions need not be waited for one by one.
inline constexpr int kMappedPictures = 4;

// Making one takes some 50 ms, and changing its size some 5.
class Decoder {
 public:
  // `largest` is the size that it can later be changed to.
  Decoder(const CUVIDEOFORMAT& format, unsigned largest_width, unsigned largest_height);
  Decoder(const Decoder&) = delete;
  ~Decoder();

  CUvideodecoder handle() const { return handle_; }
  const CUVIDDECODECREATEINFO& settings() const { return settings_; }

  bool is_of_kind(const CUVIDEOFORMAT& format) const;
  bool can_take(const CUVIDEOFORMAT& format) const;
  bool is_sized_for(const CUVIDEOFORMAT& format) const;
  void resize_for(const CUVIDEOFORMAT& format);
  // The shown part of a mapped picture, which begins at `left` and `top`.
  Surface surface_at(unsigned long long address, int64_t pitch, int64_t left, int64_t top) const;

  Clock::time_point idle_since;

 private:
  CUVIDDECODECREATEINFO settings_ = {};
  CUvideodecoder handle_ = nullptr;
};

// One card's idle decoders. Call it with that card current.
class DecoderPool {
 public:
  explicit DecoderPool(size_t most_idle) : most_idle_(most_idle) {}

  // Throws for a format that the card does not take.
  std::unique_ptr<Decoder> take(const CUVIDEOFORMAT& format);
  void put_back(std::unique_ptr<Decoder> decoder);
  // For the caller to destroy.
  std::list<std::unique_ptr<Decoder>> take_unused(Clock::duration idle);

 private:
  const size_t most_idle_;
  std::mutex mutex_;
  // The last used first.
  std::list<std::unique_ptr<Decoder>> idle_;
};

// Files and live streams share it.
DecoderPool& idle_decoders(int card);

cudaVideoCodec codec_for(Codec codec);

// The card's video engines, or 0 if they cannot be used.
int count_engines();

}  // namespace headrace::video::nvdec
