#pragma once

#include <memory>

#include "video/job.h"

namespace headrace::video::nvdec {

// One live stream on a GPU's video engine, for one thread.
class LiveDecoder {
 public:
  // Pictures go by the numbers of their packets.
  class Client {
   public:
    virtual ~Client() = default;

    // Of the picture in the packet that is being sent. Nothing if that does not decode by itself.
    virtual std::optional<StreamInfo> describe() = 0;
    virtual const Conversion& plan(const StreamInfo& info, bool on_gpu) = 0;
    virtual std::byte* place(int64_t number) = 0;
    virtual void placed() = 0;
    virtual void damaged(int64_t number) = 0;
  };

  virtual ~LiveDecoder() = default;

  // Takes a whole picture with start codes, or no bytes to hand over all that it holds. False if the card does not take
  // the stream or has failed; the decoder is then of no more use. What the client throws passes through.
  virtual bool send(std::span<const uint8_t> picture, int64_t number) = 0;
};

// Null where the card has no engine for that. Call it only under kHasCuda.
std::unique_ptr<LiveDecoder> open_live(Codec codec, const Card& card, const Source& source,
                                       LiveDecoder::Client& client);

}  // namespace headrace::video::nvdec
