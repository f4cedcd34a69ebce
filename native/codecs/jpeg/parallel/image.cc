#include "codecs/jpeg/parallel/image.h"

namespace headrace::jpeg {
namespace {

// Bit positions must fit 32 bits.
constexpr size_t kLargestScan = 256 << 20;

// Takes the first component's code and at most one other.
bool choose_codes(const Header& header, bool ac, Image& image) {
  HuffmanCode* codes = image.codes + 2 * ac;
  Bytes chosen[2];
  for (int index = 0; index < header.component_count; ++index) {
    const Component& component = header.components[index];
    const Bytes table = header.huffman[ac][ac ? component.ac_table : component.dc_table];
    const bool second = index > 0 && !std::ranges::equal(table, chosen[0]);
    if (chosen[second].empty() && !read_code(chosen[second] = table, ac, codes[second])) return false;
    if (!std::ranges::equal(table, chosen[second])) return false;
    const uint32_t end = image.luma_blocks() + index;
    for (uint32_t block = index ? end - 1 : 0; block < end; ++block)
      image.code_order |= (2u * ac + second) << 2 * (2 * block + ac);
  }
  return true;
}

Phases phases_of(const Image& image) {
  // With one set of codes, a block's place in its MCU neither shows in the stream nor matters to reading it.
  constexpr uint32_t kSecondCodes = 0x55555555;
  const uint32_t count = image.code_order & kSecondCodes ? image.blocks_per_mcu : 1;
  Phases phases = {};
  for (uint32_t phase = 1; phase <= count; ++phase) {
    const uint32_t dc = code_at(image.code_order, 2 * phase - 2), ac = code_at(image.code_order, 2 * phase - 1);
    phases.next.set(phase, phase % count + 1);
    phases.dc_table.set(phase, dc * kLookupSize / Phases::kUnit);
    phases.ac_table.set(phase, ac * kLookupSize / Phases::kUnit);
    phases.leap_table.set(phase, kFirstLeap / Phases::kUnit + ac - 2);
  }
  return phases;
}

}  // namespace

std::optional<Image> describe_image(Bytes file, const ImageInfo& info, const DecodeTarget& target) {
  const std::optional<Header> header = matching_header(file, info);
  if (!header || !header->plain) return std::nullopt;
  const Bytes scan = file.subspan(header->scan_start);
  Image image = {};
  if (scan.size() > kLargestScan || !describe_frame(*header, target, image) || !choose_codes(*header, false, image) ||
      !choose_codes(*header, true, image)) {
    return std::nullopt;
  }
  image.scan = scan.data();
  image.scan_bytes = static_cast<uint32_t>(scan.size());
  image.mcus_per_segment = header->restart_interval ? header->restart_interval : image.mcus;
  image.segments = ceil_div(image.mcus, image.mcus_per_segment);
  image.phases = phases_of(image);
  // A block takes at least two bits.
  if (scan.size() * 4 < size_t{image.mcus} * image.blocks_per_mcu) return std::nullopt;
  return image;
}

void place_arrays(Image& image, const std::function<void*(size_t)>& take) {
  const auto place = [&]<class T>(T*& array, size_t count) { array = static_cast<T*>(take(count * sizeof(T))); };
  const size_t blocks = size_t{image.mcus} * image.blocks_per_mcu;
  place(image.tallies, image.chunks());
  place(image.stream, image.stream_words());
  place(image.segment_ends, image.segments);
  place(image.lookup, kLookupEntries);
  place(image.entries, image.most_pieces());
  place(image.exits, image.most_pieces());
  place(image.group_blocks, ceil_div(image.most_pieces(), kGroupPieces));
  place(image.blocks, blocks);
  for (Plane& plane : image.planes) place(plane.samples, size_t{plane.block_count()} * 64);
}

}  // namespace headrace::jpeg
