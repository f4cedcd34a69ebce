#pragma once

#include "video/convert_cpu.h"
#include "video/ffmpeg/library.h"

namespace headrace::video::ffmpeg {

// libavcodec on the calling thread, with its pictures in the source's pool where the codec allows that.
class Decoder {
 public:
  using Receive = std::function<void(const AVFrame&)>;

  Decoder(const AVCodecParameters& parameters, const Source& source);

  // For when only the number and order of the pictures matter.
  void neglect_pixels();
  // Lets it pass over the pictures from now on that no other depends on.
  void skip_unreferenced(bool skip);

  // Hands over the pictures that are then ready; all of them, if `packet` is null. False if the packet is damaged.
  bool send(const AVPacket* packet, const Receive& receive);
  // After it has handed over all, it can go on at a key frame.
  void restart();

  // In place of `send`: hands over the size and format of the packet's picture, with no pixels, and decodes nothing.
  void announce(const AVPacket& packet, const Receive& receive);

 private:
  static int allocate(AVCodecContext* codec, AVFrame* frame, int);
  void lay_out(AVFrame& frame);
  void cover_state(int64_t pixels, int64_t picture_bytes);

  const Source& source_;
  std::optional<Error> fault_;
  const Receive* announce_ = nullptr;
  Buffer state_;
  Owned<AVCodecContext> codec_;
  Owned<AVFrame> frame_;
};

// Throws for a codec that is not offered, or frames that are too large.
const AVCodec& codec_for(const AVCodecParameters& parameters, const Source& source);
Codec codec_of(AVCodecID id);

}  // namespace headrace::video::ffmpeg
