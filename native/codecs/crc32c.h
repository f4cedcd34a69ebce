#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace headrace {

// Castagnoli's CRC, which guards TFRecord files.
uint32_t crc32c(std::span<const std::byte> bytes);
// The same without the processor's instruction.
uint32_t crc32c_by_table(std::span<const std::byte> bytes);

}  // namespace headrace
