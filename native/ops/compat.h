#pragma once

#include "ops/argument.h"

namespace headrace {

enum class Compat { kDali, kTorchvision, kTransformers, kOpenCv, kTorch };

template <>
struct EnumWords<Compat> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {
        {0, "dali"}, {1, "torchvision"}, {2, "transformers"}, {3, "opencv"}, {4, "torch"}};
    return all;
  }
};

// List this among an operator's arguments, and its nodes get the spec's `compat` unless they give their own.
inline const Arg<Compat> kCompat("compat",
                                 "The library whose pixels and rounding to match. The default is the spec's `compat`.",
                                 {.fallback = Compat::kDali});

// PyTorch's pipelines also open their files with Pillow, and its resize is Pillow's with other weights.
inline bool follows_pillow(Compat compat) { return compat != Compat::kDali && compat != Compat::kOpenCv; }

// On Pillow images or on tensors, torchvision has the same rules for sizes and crops.
inline bool sizes_like_torchvision(Compat compat) { return compat == Compat::kTorchvision || compat == Compat::kTorch; }

}  // namespace headrace
