#pragma once

#include "ops/cpu_stage.h"
#include "ops/decoders/arrange.h"
#include "ops/schema.h"

namespace headrace {

struct Handover;

// How far a file has come on its way through the GPU.
struct GpuProgress {
  std::shared_ptr<const Handover> handover;
  // Of the launch that has it, whose files share one block of them.
  std::shared_ptr<const uint8_t> verdict;
  bool declined = false;
};

struct DecodePlan {
  ImageInfo info;
  // The part of the upright image that is the output.
  Rect window;
  mutable GpuProgress progress = {};
};

inline const Arg<bool> kAdjustOrientation(
    "adjust_orientation",
    "Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` "
    "it is on by default only for TIFF, as in torchvision.");

// The header of the sample's file, heeding `kAdjustOrientation` and `kCompat`.
ImageInfo image_info_of(const Planning& sample);

// Decodes an image, or the window of it that a subclass chooses.
class ImageDecoder : public OperatorOf<DecodePlan>, public CpuStage {
 public:
  explicit ImageDecoder(const Args& args);

  // Adds what all image decoders share.
  static Schema complete(Schema schema);
  void widen(const TensorType& output, Box& held) const override { held.set_range(2, 0, output.shape[2]); }

 protected:
  virtual ImageInfo scaled(const Planning&, const ImageInfo& info) const { return info; }
  virtual Rect window(const Planning&, int32_t width, int32_t height) const { return {0, 0, width, height}; }

 private:
  DecodePlan plan(const Planning& sample) const final;
  void run_cpu(const Work<DecodePlan>& work, CpuContext& cpu) const final;
  void run_gpu(std::span<const Work<DecodePlan>> batch, GpuContext& gpu) const final;

  bool awaits_cpu(const AnyWork& any) const final;
  void run_cpu_stage(const AnyWork& any, const CpuContext& cpu, Pool& pinned) const final;
  bool confirm_launch(const AnyWork& any) const final;

  void check_request(const ImageInfo& info) const;
  // Its `from` has no pixels yet.
  Arrange arrangement(const Work<DecodePlan>& work) const;

  bool composites(const ImageInfo& info) const { return !background_.empty() && info.channels % 2 == 0; }

  const ColourSpace colour_;
  const Ints background_;
  const bool follows_pillow_;
};

}  // namespace headrace
