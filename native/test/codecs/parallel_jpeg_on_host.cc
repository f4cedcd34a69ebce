#include "test/codecs/parallel_jpeg_on_host.h"

#include "codecs/jpeg/parallel/blocks.h"
#include "codecs/jpeg/parallel/pixels.h"
#include "codecs/jpeg/parallel/scan.h"
#include "codecs/jpeg/parallel/unstuff.h"
#include "codecs/jpeg/progressive/blocks.h"
#include "codecs/jpeg/progressive/script.h"
#include "codecs/jpeg/progressive/walker.h"

namespace headrace::test {
namespace {

using namespace jpeg;

void unstuff(Image& image) {
  uint32_t kept = 0, restarts = 0;
  for (uint32_t first = 0; first < image.scan_bytes; first += kStripBytes) {
    const Strip strip(image, first);
    const ChunkTally tally = strip.tally();
    uint8_t out[kStripBytes];
    strip.unstuff(image, kept, restarts, out);
    std::copy_n(out, std::min(tally.kept, image.scan_bytes - kept), reinterpret_cast<uint8_t*>(image.stream) + kept);
    if (tally.ends) return;
    kept += tally.kept;
    restarts += tally.restarts;
  }
}

HotData hot_data(const Image& image, uint32_t piece) { return {image.lookup, image.stream + piece * kPieceWords}; }

// Going backward, each piece and each group sees its predecessor as it was before this round, as on the GPU.
void settle(Image& image) {
  std::fill_n(image.entries, image.pieces, ~0u);
  std::fill_n(image.exits, image.pieces, 0);
  for (int pass = 0; pass < kSettlingPasses; ++pass) {
    for (uint32_t group = ceil_div(image.pieces, kGroupPieces); group-- > 0;) {
      for (bool changed = true; std::exchange(changed, false);) {
        for (uint32_t piece = std::min(image.pieces, (group + 1) * kGroupPieces); piece-- > group * kGroupPieces;) {
          const uint32_t due = piece ? Border{image.exits[piece - 1]}.state() : 0;
          if (std::exchange(image.entries[piece], due) == due) continue;
          image.exits[piece] = walk_piece(image, hot_data(image, piece), piece, {due}, Guessing{});
          changed = true;
        }
      }
    }
  }
}

bool make_pixels(auto& image) {
  int16_t coefficients[64];
  for (uint32_t index = 0; index < image.wanted_blocks(); ++index) decode_block<1>(image, index, coefficients);
  if (!image.sound()) return false;

  const PixelMaker maker(image);
  const Rect cells = PixelMaker::cells_of(image.target.region);
  for (int32_t y = cells.y; y < cells.bottom(); ++y) {
    for (int32_t left = cells.x; left < cells.right(); left += PixelMaker::kLineCells) {
      PixelMaker::Line lines[2] = {};
      for (int32_t place = 0; place < std::min(PixelMaker::kLineCells, cells.right() - left); ++place) {
        maker.make_cell(left + place, y, lines, place);
      }
      for (uint32_t at = 0; at < 64; ++at) maker.put_line(lines[at / 32], left, 2 * y + at / 32, at % 32);
    }
  }
  return true;
}

bool decode_progressive(const Script& script, const CpuContext& cpu) {
  const Buffer memory = cpu.scratch(script.bytes_with_starts());
  Progressive image = script.lay_out(memory);
  if (!Walker(image, cpu).note_starts()) return false;
  std::vector<std::vector<uint8_t>> planes;
  for (Plane& plane : image.planes) plane.samples = planes.emplace_back(plane.block_count() * 64, 0xa5).data();
  return make_pixels(image);
}

}  // namespace

bool decode_in_parallel_stages(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  if (const std::optional<Script> script = Script::read(file, info, target)) return decode_progressive(*script, cpu);
  std::optional<Image> described = describe_image(file, info, target);
  if (!described) return false;
  Image& image = *described;
  std::vector<std::vector<uint8_t>> arrays;
  // Device memory comes uncleared.
  place_arrays(image, [&](size_t bytes) { return arrays.emplace_back(bytes, 0xa5).data(); });

  for (uint32_t index = 0; index < kLookupEntries; ++index) image.lookup[index] = lookup_entry(image.codes, index);
  unstuff(image);
  settle(image);
  for (uint32_t piece = 0, block = 0; piece < image.pieces; block += Border{image.exits[piece++]}.blocks()) {
    index_piece(image, hot_data(image, piece), piece, block);
  }
  if (!image.sound()) return false;

  uint64_t sums = 0;
  for (uint32_t mcu = 0; mcu < image.mcus; ++mcu) {
    const DcSums own(image, mcu);
    own.store(sums);
    sums = DcSums::then(sums, own.total());
  }
  return make_pixels(image);
}

}  // namespace headrace::test
