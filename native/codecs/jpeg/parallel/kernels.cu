#include "codecs/jpeg/parallel/blocks.h"
#include "codecs/jpeg/parallel/kernels.h"
#include "codecs/jpeg/parallel/pixels.h"
#include "codecs/jpeg/parallel/scan.h"
#include "codecs/jpeg/parallel/unstuff.h"
#include "codecs/jpeg/progressive/blocks.h"
#include "gpu/check.h"

// The grids of the stages that read the whole scan have a row for each image, as long as the largest image needs.
namespace headrace::jpeg {
namespace {

constexpr uint32_t kThreads = 256;
constexpr uint32_t kDcThreads = 1024;
constexpr uint32_t kBlockThreads = 128;
constexpr uint32_t kLookupBlocks = 10;
// A thread block makes a tile of cells, a line wide and this high. Each warp makes two rows of them at a time.
constexpr int32_t kTileCells = PixelMaker::kLineCells, kTileRows = 64;
static_assert(2 * kTileCells == 32);
static_assert(kThreads == kGroupPieces && kThreads * kStripBytes == kChunkBytes);

template <class Value>
struct Prefix {
  // Over the threads before this one, and over all.
  Value before;
  Value total;
};

// Over the lanes up to this one, for an associative `combine`. All of a warp must call it.
template <class Value, class Combine>
__device__ Value scan_warp(Value mine, Combine combine) {
#pragma unroll
  for (uint32_t distance = 1; distance < 32; distance *= 2) {
    const Value earlier = __shfl_up_sync(~0u, mine, distance);
    if (threadIdx.x % 32 >= distance) mine = combine(earlier, mine);
  }
  return mine;
}

// A scan over the thread block, for an associative `combine` whose identity is 0. All threads must call it.
template <class Value, class Combine>
__device__ Prefix<Value> scan_block(Value value, Combine combine) {
  __shared__ Value warp_totals[32];
  const uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const Value inclusive = scan_warp(value, combine), neighbour = __shfl_up_sync(~0u, inclusive, 1);
  __syncthreads();
  if (lane == 31) warp_totals[warp] = inclusive;
  __syncthreads();
  const Value warps = scan_warp<Value>(lane < blockDim.x / 32 ? warp_totals[lane] : 0, combine);
  const Value earlier_warps = __shfl_sync(~0u, warps, (warp + 31) % 32);
  return {combine(warp ? earlier_warps : 0, lane ? neighbour : 0), __shfl_sync(~0u, warps, 31)};
}

__device__ Prefix<uint64_t> sum_block(uint64_t value) {
  return scan_block(value, [](uint64_t a, uint64_t b) { return a + b; });
}

// Kept bytes and restart markers as the halves of one number, whose top bit stops the count at the scan's end.
template <class Word>
struct UntilEnded {
  static constexpr int kHalf = 4 * sizeof(Word);
  static constexpr Word kEnded = Word{1} << (2 * kHalf - 1);

  __device__ static Word packed(ChunkTally tally) {
    return tally.kept | Word{tally.restarts} << kHalf | (tally.ends ? kEnded : 0);
  }
  __device__ static uint32_t kept(Word tally) { return static_cast<uint32_t>(tally << kHalf >> kHalf); }
  __device__ static uint32_t restarts(Word tally) { return static_cast<uint32_t>((tally & ~kEnded) >> kHalf); }

  __device__ Word operator()(Word earlier, Word later) const { return earlier & kEnded ? earlier : earlier + later; }
};
using InChunk = UntilEnded<uint32_t>;
using InScan = UntilEnded<uint64_t>;

__device__ Strip own_strip(const Image& image, uint32_t chunk) {
  return {image, chunk * kChunkBytes + threadIdx.x * kStripBytes};
}

// The first few thread blocks of each row fill in the image's lookup tables instead.
__global__ void __launch_bounds__(kThreads) jpeg_tally_kernel(Image* images) {
  Image& image = images[blockIdx.y];
  if (blockIdx.x < kLookupBlocks) {
    for (uint32_t index = blockIdx.x * kThreads + threadIdx.x; index < kLookupEntries;
         index += kLookupBlocks * kThreads) {
      image.lookup[index] = lookup_entry(image.codes, index);
    }
    return;
  }
  const uint32_t chunk = blockIdx.x - kLookupBlocks;
  if (chunk >= image.chunks()) return;
  // A guess at how each group ends, for the next group to start from.
  if (const uint32_t border = (chunk + 1) * kGroupPieces; threadIdx.x == 0 && border <= image.most_pieces()) {
    image.exits[border - 1] = 0;
  }
  const uint32_t total = scan_block(InChunk::packed(own_strip(image, chunk).tally()), InChunk{}).total;
  if (threadIdx.x > 0) return;
  image.tallies[chunk] = {InChunk::kept(total), static_cast<uint16_t>(InChunk::restarts(total)),
                          (total & InChunk::kEnded) != 0};
}

__global__ void __launch_bounds__(kThreads) jpeg_unstuff_kernel(Image* images) {
  __shared__ alignas(16) uint8_t kept[kChunkBytes + 16];
  __shared__ uint64_t earlier;
  Image& image = images[blockIdx.y];
  const uint32_t chunk = blockIdx.x;
  if (chunk >= image.chunks()) return;
  const Strip strip = own_strip(image, chunk);
  if (threadIdx.x < 32) {
    // The order is of no account here: either an earlier chunk ended the scan, or all of them count.
    uint64_t sum = 0;
    for (uint32_t other = threadIdx.x; other < chunk; other += 32)
      sum = InScan{}(sum, InScan::packed(image.tallies[other]));
    sum = scan_warp(sum, InScan{});
    if (threadIdx.x == 31) earlier = sum;
  }
  const auto [before, total] = scan_block(InChunk::packed(strip.tally()), InChunk{});
  if (earlier & InScan::kEnded) return;

  // The bytes are staged with the alignment that they will have, and so go out 16 at a time.
  const uint32_t first = InScan::kept(earlier), skew = first % 16;
  if (!(before & InChunk::kEnded)) {
    strip.unstuff(image, first + InChunk::kept(before), InScan::restarts(earlier) + InChunk::restarts(before),
                  kept + skew + InChunk::kept(before));
  }
  __syncthreads();
  // The zeros that stand in for bytes past the file's end have no room in the stream.
  const uint32_t end = skew + min(InChunk::kept(total), image.scan_bytes - first);
  uint8_t* stream = reinterpret_cast<uint8_t*>(image.stream) + first - skew;
  const uint32_t body = round_up(skew, 16u), tail = max(body, end / 16 * 16);
  if (const uint32_t at = body + 16 * threadIdx.x; at < tail)
    *reinterpret_cast<uint4*>(stream + at) = *reinterpret_cast<const uint4*>(kept + at);
  if (const uint32_t at = threadIdx.x < body ? threadIdx.x : tail + threadIdx.x - body; at >= skew && at < end)
    stream[at] = kept[at];
}

// A group's tables and bits, in shared memory. A warp waits for any of its lanes' loads, and at every symbol some
// lane needs a new word, so from global memory each step would take a cache miss.
struct StagedGroup {
  // A piece's last symbol may end in the next word. What a reader loads beyond that it never uses. The number is odd,
  // which spreads the rows over the banks.
  static constexpr uint32_t kRowWords = kPieceWords + 1;

  __device__ static const StagedGroup& load(const Image& image, uint32_t first_piece) {
    extern __shared__ uint4 memory[];
    auto& group = *reinterpret_cast<StagedGroup*>(memory);
    for (uint32_t at = threadIdx.x; at < sizeof lookup / 16; at += kThreads)
      memory[at] = reinterpret_cast<const uint4*>(image.lookup)[at];
    const uint32_t* stream = image.stream + first_piece * kPieceWords;
    const uint32_t left = image.stream_words() - first_piece * kPieceWords;
#pragma unroll 11
    for (uint32_t at = threadIdx.x; at < kGroupPieces * kRowWords; at += kThreads) {
      group.rows[at] = __ldg(stream + min(at - at / kRowWords, left - 1));
    }
    __syncthreads();
    return group;
  }

  __device__ HotData of(uint32_t piece_in_group) const { return {lookup, rows + piece_in_group * kRowWords}; }

  uint16_t lookup[kLookupEntries];
  uint32_t rows[kGroupPieces * kRowWords + BitReader::kSlackWords];
};

// Walks a group's pieces until each starts as its predecessor ends. Fewer are out of step each round, and those are
// dealt to the first threads, so that warps stay full.
__global__ void __launch_bounds__(kThreads, 4) jpeg_settle_kernel(Image* images, bool first_pass) {
  // borders[i] comes before the group's piece i.
  __shared__ uint32_t borders[kGroupPieces + 1];
  __shared__ uint32_t queue[kGroupPieces];
  __shared__ uint32_t queued;
  Image& image = images[blockIdx.y];
  const uint32_t base = blockIdx.x * kGroupPieces, mine = threadIdx.x, piece = base + mine;
  if (base >= image.pieces || (!first_pass && base == 0)) return;
  const bool real = piece < image.pieces;

  constexpr uint32_t kNeverWalked = ~0u;
  uint32_t entry = first_pass || !real ? kNeverWalked : image.entries[piece];
  borders[mine + 1] = first_pass || !real ? 0 : image.exits[piece];
  // The group before may be at work on its last piece. Any of its values will do, as the next pass or the indexing
  // checks it; but by taking the latest in every round, a correction mostly crosses the border within this pass.
  const auto look_back = [&] { return borders[0] = base == 0 ? 0 : __ldcg(image.exits + base - 1); };
  if (mine == 0) queued = 0;
  if (!__syncthreads_or(mine == 0 && Border{look_back()}.state() != entry)) return;
  const StagedGroup& staged = StagedGroup::load(image, base);

  while (true) {
    const uint32_t due = Border{borders[mine]}.state();
    const bool stale = real && due != entry;
    if (stale) queue[atomicAdd(&queued, 1)] = mine << 16 | (entry = due);
    const uint32_t count = __syncthreads_count(stale);
    if (count == 0) break;
    if (mine == 0) queued = 0;
    if (mine < count) {
      const uint32_t job = queue[mine], walked = job >> 16;
      borders[walked + 1] = walk_piece(image, staged.of(walked), base + walked, {job & 0xffff}, Guessing{});
      if (walked == kGroupPieces - 1) __stcg(image.exits + base + walked, borders[walked + 1]);
    }
    if (mine == 0) look_back();
    __syncthreads();
  }
  if (real) {
    image.entries[piece] = entry;
    image.exits[piece] = borders[mine + 1];
  }
  const uint64_t blocks = sum_block(Border{borders[mine + 1]}.blocks()).total;
  if (mine == 0) image.group_blocks[blockIdx.x] = static_cast<uint32_t>(blocks);
}

__global__ void __launch_bounds__(kThreads, 4) jpeg_index_kernel(Image* images) {
  Image& image = images[blockIdx.y];
  const uint32_t base = blockIdx.x * kGroupPieces, piece = base + threadIdx.x;
  if (base >= image.pieces) return;
  const bool real = piece < image.pieces;
  // One scan serves both sums: the earlier groups' blocks in the upper half, this group's in the lower.
  uint64_t blocks = real ? Border{image.exits[piece]}.blocks() : 0;
  for (uint32_t group = threadIdx.x; group < blockIdx.x; group += kThreads)
    blocks += uint64_t{image.group_blocks[group]} << 32;
  const auto prefix = sum_block(blocks);
  const StagedGroup& staged = StagedGroup::load(image, base);
  if (real)
    index_piece(image, staged.of(threadIdx.x), piece,
                static_cast<uint32_t>(prefix.total >> 32) + static_cast<uint32_t>(prefix.before));
}

__global__ void __launch_bounds__(kDcThreads) jpeg_dc_kernel(Image* images) {
  const Image& image = images[blockIdx.y];
  if (!image.sound()) return;
  const uint32_t mcus = image.wanted_mcu_rows() * image.mcus_across;
  uint64_t carried = 0;
  for (uint32_t base = 0; base < mcus; base += kDcThreads) {
    const uint32_t mcu = base + threadIdx.x;
    const DcSums own(image, min(mcu, mcus - 1));
    const auto prefix = scan_block(own.total(), [](uint64_t a, uint64_t b) { return DcSums::then(a, b); });
    if (mcu < mcus) own.store(DcSums::then(carried, prefix.before));
    carried = DcSums::then(carried, prefix.total);
  }
}

// The image that this thread block is for. Regions differ too much for a row of the grid each.
template <class AnyImage>
__device__ AnyImage& own_image(AnyImage* images, uint32_t count, uint32_t Frame::*first) {
  uint32_t low = 0;
  // A warp narrows it down 32 ways at a time.
  for (uint32_t step = 1u << (31 - __clz(max(count, 2u) - 1)) / 5 * 5; step > 0; step /= 32) {
    const uint32_t tried = low + threadIdx.x % 32 * step;
    low += step * (__popc(__ballot_sync(~0u, tried < count && images[tried].*first <= blockIdx.x)) - 1);
  }
  return images[low];
}

// A thread takes a block from its bits to its samples, so coefficients never reach device memory.
template <class AnyImage>
__global__ void __launch_bounds__(kBlockThreads, 6) jpeg_blocks_kernel(AnyImage* images, uint32_t count) {
  __shared__ int16_t coefficients[64 * kBlockThreads];
  AnyImage& image = own_image(images, count, &Frame::first_run);
  const uint32_t index = (blockIdx.x - image.first_run) * kBlockThreads + threadIdx.x;
  // Threads of different warps pair up in a word, which gives each lane a bank of its own.
  const uint32_t column = threadIdx.x / 64 * 64 + threadIdx.x % 32 * 2 + threadIdx.x / 32 % 2;
  if (index < image.wanted_blocks() && image.sound()) decode_block<kBlockThreads>(image, index, coefficients + column);
}

template <class AnyImage>
__global__ void __launch_bounds__(kThreads) jpeg_pixels_kernel(const AnyImage* __restrict__ images, uint32_t count) {
  const AnyImage& image = own_image(images, count, &Frame::first_tile);
  const uint32_t tile = blockIdx.x - image.first_tile;
  if (tile == 0 && threadIdx.x == 0) *image.verdict = image.sound();
  if (!image.sound()) return;
  const Rect cells = PixelMaker::cells_of(image.target.region);
  const int32_t across = ceil_div(cells.width, kTileCells), tile_y = tile / across;
  const int32_t left = cells.x + (tile - tile_y * across) * kTileCells, top = cells.y + tile_y * kTileRows;
  const int32_t warp = threadIdx.x / 32, lane = threadIdx.x % 32, place = lane % kTileCells, half = lane / kTileCells;
  __shared__ PixelMaker::Line lines[kThreads / 32][4];
  const PixelMaker maker(image);
  for (int32_t y = top + 2 * warp; y < min(cells.bottom(), top + kTileRows); y += kThreads / kTileCells) {
    if (left + place < cells.right() && y + half < cells.bottom()) {
      maker.make_cell(left + place, y + half, lines[warp] + 2 * half, place);
    }
    __syncwarp();
#pragma unroll
    for (int32_t row = 0; row < 4; ++row) maker.put_line(lines[warp][row], left, 2 * y + row, lane);
    __syncwarp();
  }
}

// The stages that baseline and progressive files share.
template <class AnyImage>
class LastStages {
 public:
  LastStages(std::vector<AnyImage>& images, GpuContext& gpu) : count_(static_cast<uint32_t>(images.size())) {
    for (Frame& frame : images) {
      const Rect cells = PixelMaker::cells_of(frame.target.region);
      frame.first_run = std::exchange(runs_, runs_ + ceil_div(frame.wanted_blocks(), kBlockThreads));
      frame.first_tile = tiles_;
      tiles_ += ceil_div(cells.width, kTileCells) * ceil_div(cells.height, kTileRows);
    }
    uploaded = const_cast<AnyImage*>(gpu.upload(images));
  }

  void queue(cudaStream_t stream) const {
    jpeg_blocks_kernel<<<runs_, kBlockThreads, 0, stream>>>(uploaded, count_);
    jpeg_pixels_kernel<AnyImage><<<tiles_, kThreads, 0, stream>>>(uploaded, count_);
    check_launch("decoding JPEGs");
  }

  // The stages leave their findings in this copy.
  AnyImage* uploaded;

 private:
  uint32_t count_, runs_ = 0, tiles_ = 0;
};

}  // namespace

void queue_decoding(std::vector<Progressive>& images, GpuContext& gpu) { LastStages(images, gpu).queue(gpu.stream()); }

void queue_decoding(std::vector<Image>& images, GpuContext& gpu) {
  uint32_t chunks = 0, groups = 0;
  for (const Image& image : images) {
    chunks = std::max(chunks, image.chunks());
    groups = std::max(groups, ceil_div(image.most_pieces(), kGroupPieces));
  }
  const LastStages last_stages(images, gpu);
  Image* uploaded = last_stages.uploaded;
  const auto grid = [&](uint32_t width) { return dim3(width, static_cast<uint32_t>(images.size())); };
  const cudaStream_t stream = gpu.stream();
  constexpr int kStagedBytes = sizeof(StagedGroup);
  // A lane's thread keeps to one GPU.
  thread_local const bool may_stage =
      !cudaFuncSetAttribute(jpeg_settle_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kStagedBytes) &&
      !cudaFuncSetAttribute(jpeg_index_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kStagedBytes);
  if (!may_stage) fail(code::kInternal, "this GPU has too little shared memory for the JPEG decoder");

  jpeg_tally_kernel<<<grid(kLookupBlocks + chunks), kThreads, 0, stream>>>(uploaded);
  jpeg_unstuff_kernel<<<grid(chunks), kThreads, 0, stream>>>(uploaded);
  for (int pass = 0; pass < std::min<int>(kSettlingPasses, groups); ++pass) {
    jpeg_settle_kernel<<<grid(groups), kThreads, kStagedBytes, stream>>>(uploaded, pass == 0);
  }
  jpeg_index_kernel<<<grid(groups), kThreads, kStagedBytes, stream>>>(uploaded);
  jpeg_dc_kernel<<<grid(1), kDcThreads, 0, stream>>>(uploaded);
  last_stages.queue(stream);
}

}  // namespace headrace::jpeg
