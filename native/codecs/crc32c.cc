#include "codecs/crc32c.h"

#include <array>
#include <cstring>

namespace headrace {
namespace {

constexpr auto kTable = [] {
  constexpr uint32_t kReversedPolynomial = 0x82f63b78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? kReversedPolynomial : 0);
  }
  return table;
}();

uint32_t extend_by_table(uint32_t crc, std::span<const std::byte> bytes) {
  for (std::byte byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ static_cast<uint32_t>(byte)) & 0xff];
  return crc;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) uint32_t extend_by_instruction(uint64_t crc, std::span<const std::byte> bytes) {
  for (uint64_t word; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    crc = __builtin_ia32_crc32di(crc, word);
  }
  return extend_by_table(static_cast<uint32_t>(crc), bytes);
}
#endif

}  // namespace

uint32_t crc32c_by_table(std::span<const std::byte> bytes) { return ~extend_by_table(~0u, bytes); }

uint32_t crc32c(std::span<const std::byte> bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return ~extend_by_instruction(~0u, bytes);
#endif
  return crc32c_by_table(bytes);
}

}  // namespace headrace
