#pragma once

#include "ops/resize/geometry.h"
#include "ops/resize/library_size.h"

// The sizes to which models' own processors resize an image.
namespace headrace {

enum class SizeRule {
  kTransformers,
  kSam,
  kJanus,
  kIdefics3,
  kPixtral,
  kDpt,
  kVilt,
  kYolos,
  kQwen2Vl,
  kQwen3Vl,
  kSiglip2,
  kGemma4
};
enum class SizeRounding { kNearest, kUp, kDown };

template <>
struct EnumWords<SizeRule> {
  static std::span<const EnumWord> words();
};

template <>
struct EnumWords<SizeRounding> {
  static std::span<const EnumWord> words();
};

inline const Arg<SizeRule> kSizeRule(
    "size_rule", "Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).");
inline const Arg<int64_t> kSizeMultiple(
    "size_multiple",
    "Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`.",
    {.fallback = 1, .minimum = 1, .maximum = kLargestResized});
inline const Arg<SizeRounding> kSizeRounding(
    "size_rounding", "How a side is rounded to `size_multiple`, for a `size_rule` that takes a size.",
    {.fallback = SizeRounding::kNearest});
inline const Arg<int64_t> kMinSize("min_size", "The minimum length of a side, for a `size_rule` that takes a size.",
                                   {.fallback = 0, .minimum = 0, .maximum = kLargestResized});
inline const Arg<int64_t> kMinPixels(
    "min_pixels", "Upscales a smaller image to at least this many pixels. Use it in place of a size.", {.minimum = 0});
inline const Arg<int64_t> kMaxPixels(
    "max_pixels", "Downscales a larger image to at most this many pixels. Use it in place of a size.",
    {.per_sample = true, .minimum = 1});
inline const Arg<int64_t> kFrameMultiple(
    "frame_multiple",
    "The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames.",
    {.fallback = 1, .minimum = 1, .maximum = kLargestResized});

// For a constructor: fails on an argument that the rule would ignore, or lacks.
void check_size_rule(const Args& args, bool has_size);

// `asked` is what the other arguments come to, and `frames` a clip's length. It fails where the model's processor does.
library_size::Size size_by_rule(const Args& args, const library_size::Size& image, const library_size::Size& asked,
                                std::optional<int64_t> frames);

}  // namespace headrace
