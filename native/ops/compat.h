#pragma once

#include "ops/argument.h"

namespace headrace {

enum class Compat { kDali, kTorchvision, kTransformers, kOpenCv };

template <>
struct EnumWords<Compat> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "dali"}, {1, "torchvision"}, {2, "transformers"}, {3, "opencv"}};
    return all;
  }
};

// List this among an operator's arguments, and its nodes get the spec's `compat` unless they give their own.
inline const Arg<Compat> kCompat("compat", "Whose pixels and rounding to follow; by default the spec's `compat`.",
                                 {.fallback = Compat::kDali});

inline bool follows_pillow(Compat compat) { return compat == Compat::kTorchvision || compat == Compat::kTransformers; }

}  // namespace headrace
