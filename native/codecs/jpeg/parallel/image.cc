#include "codecs/jpeg/parallel/image.h"

#include "codecs/jpeg/header.h"

namespace headrace::jpeg {
namespace {

// Bit positions must fit 32 bits.
constexpr size_t kLargestScan = 256 << 20;
// libjpeg's limit.
constexpr int32_t kLargestSide = 65500;

// Accepts the tables that libjpeg accepts.
bool read_code(Bytes table, bool ac, HuffmanCode& code) {
  if (table.empty()) return false;
  uint32_t next = 0, count = 0;
  for (uint32_t length = 1; length <= 16; ++length) {
    const uint32_t words = table[length - 1];
    code.offsets[length - 1] = static_cast<int32_t>(count) - static_cast<int32_t>(next);
    count += words;
    next += words;
    // No word may be all ones, which is how padding is told from data.
    if (next >= 1u << length) return false;
    code.limits[length - 1] = static_cast<uint16_t>(next << (16 - length));
    next *= 2;
  }
  if (count != table.size() - 16) return false;
  std::copy_n(table.begin() + 16, count, code.symbols);
  return ac || std::all_of(code.symbols, code.symbols + count, [](uint8_t size) { return size <= 15; });
}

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

bool read_sampling(const Header& header, Image& image) {
  const Component& luma = header.components[0];
  if (header.component_count == 1) {
    // A lone component is never interleaved, whatever its factors say.
    image.across = image.down = 1;
    return luma.across >= 1 && luma.across <= 4 && luma.down >= 1 && luma.down <= 4;
  }
  image.across = luma.across;
  image.down = luma.down;
  const auto is_plain = [](const Component& chroma) { return chroma.across == 1 && chroma.down == 1; };
  // libjpeg upsamples very narrow images by another rule.
  return header.ycbcr && is_plain(header.components[1]) && is_plain(header.components[2]) &&
         (luma.across == 1 || (luma.across == 2 && header.width > 4)) && (luma.down == 1 || luma.down == 2);
}

bool read_quantization(const Header& header, Image& image) {
  for (int index = 0; index < header.component_count; ++index) {
    const Bytes table = header.quantization[header.components[index].quantization_table];
    if (table.empty()) return false;
    const int width = static_cast<int>(table.size() / 64);
    for (int k = 0; k < 64; ++k)
      image.quantization[index][k] = static_cast<uint16_t>(big_endian(table, k * width, width));
  }
  return true;
}

// The blocks under pixels [first, last) of an axis that has one sample to `factor` pixels, with the
// neighbouring samples that upsampling reads.
std::pair<int32_t, int32_t> block_range(int32_t first, int32_t last, int32_t extent, int32_t factor) {
  const int32_t reach = factor - 1;
  const int32_t low = std::max(0, first / factor - reach) / 8;
  const int32_t high = std::min(ceil_div(extent, factor) - 1, (last - 1) / factor + reach) / 8;
  return {low, high - low + 1};
}

}  // namespace

std::optional<Image> describe_image(Bytes file, const ImageInfo& info, const DecodeTarget& target) {
  const std::optional<Header> header = plain_header(file, info);
  if (!header) return std::nullopt;
  const Bytes scan = file.subspan(header->scan_start);
  if (scan.size() > kLargestScan || std::max(info.width, info.height) > kLargestSide) return std::nullopt;

  Image image = {};
  if (!read_sampling(*header, image) || !read_quantization(*header, image) || !choose_codes(*header, false, image) ||
      !choose_codes(*header, true, image)) {
    return std::nullopt;
  }
  image.scan = scan.data();
  image.scan_bytes = static_cast<uint32_t>(scan.size());
  image.width = info.width;
  image.height = info.height;
  image.mcus_across = ceil_div(info.width, 8 * image.across);
  image.mcus = image.mcus_across * ceil_div(info.height, 8 * image.down);
  image.blocks_per_mcu = image.luma_blocks() + header->component_count - 1;
  image.mcus_per_segment = header->restart_interval ? header->restart_interval : image.mcus;
  image.segments = ceil_div(image.mcus, image.mcus_per_segment);
  // With one set of codes, a block's place in its MCU neither shows in the stream nor matters to reading it.
  constexpr uint32_t kSecondCodes = 0x55555555;
  image.turns = 2 * (image.code_order & kSecondCodes ? image.blocks_per_mcu : 1);
  // A block takes at least two bits.
  if (scan.size() * 4 < size_t{image.mcus} * image.blocks_per_mcu) return std::nullopt;

  image.target = target;
  image.plane_count = std::min(target.channels, header->component_count);
  for (int32_t plane = 0; plane < image.plane_count; ++plane) {
    const auto [x, width] = block_range(target.region.x, target.region.right(), info.width, plane ? image.across : 1);
    const auto [y, height] = block_range(target.region.y, target.region.bottom(), info.height, plane ? image.down : 1);
    image.planes[plane].blocks = {x, y, width, height};
  }
  return image;
}

void place_arrays(Image& image, const std::function<void*(size_t)>& take) {
  const auto place = [&]<class T>(T*& array, size_t count) { array = static_cast<T*>(take(count * sizeof(T))); };
  const size_t blocks = size_t{image.mcus} * image.blocks_per_mcu;
  place(image.tallies, image.chunks());
  place(image.stream, image.stream_words());
  place(image.segment_ends, image.segments);
  place(image.lookup, kCodes * kLookupSize);
  place(image.entries, image.most_pieces());
  place(image.exits, image.most_pieces());
  place(image.group_blocks, ceil_div(image.most_pieces(), kGroupPieces));
  place(image.block_starts, blocks);
  place(image.dc, blocks);
  for (Plane& plane : image.planes) place(plane.samples, size_t{plane.block_count()} * 64);
}

}  // namespace headrace::jpeg
