#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace headrace {

// Fills `to` exactly, or throws `corrupt_file`. `codec` is "snappy", "zstd" or "gzip".
void decompress(std::string_view codec, std::span<const std::byte> from, std::span<std::byte> to);

}  // namespace headrace
