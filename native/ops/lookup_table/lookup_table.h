#pragma once

#include "ops/math/broadcast.h"

namespace headrace {

// One sample's work. The table is already in the output's type, so its entries are only copied.
struct Lookup {
  // The entry after the last key holds the default. A negative key turns into a huge one.
  template <class Key>
  HR_HD uint64_t entry_of(Key key) const {
    if constexpr (std::is_integral_v<Key>) {
      return static_cast<uint64_t>(key) < default_entry ? static_cast<uint64_t>(key) : default_entry;
    } else {
      return default_entry;
    }
  }

  math::Broadcast input;
  const std::byte* table;
  uint64_t default_entry;
  std::byte* output;
  int entry_bytes;
};

void look_up_on_gpu(std::span<const Lookup> batch, GpuContext& gpu);

}  // namespace headrace
