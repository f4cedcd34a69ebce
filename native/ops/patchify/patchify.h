#pragma once

#include "ops/element_copy.h"

namespace headrace {

// The order of the elements in a patch.
enum class PatchLayout { kCFHW, kFCHW, kFHWC };

// One sample's patches. Their order is by group of frames, row of blocks, column of blocks, and place in the block.
struct Patches {
  static constexpr int kLevels = 256;

  const uint8_t* source = nullptr;
  // For each channel, what each level becomes.
  const std::byte* table = nullptr;
  // Null where that output is not needed.
  std::byte* target = nullptr;
  int64_t* grid = nullptr;
  int32_t* mask = nullptr;
  int64_t* positions = nullptr;

  PatchLayout layout;
  int32_t element_size;
  int32_t frames, height, width, channels;
  // A patch's side in pixels and its frames, and a block's side in patches.
  int32_t side, depth, merge;
  // With those that only pad.
  int64_t padded_count = 0;

  HR_HD int32_t groups() const { return ceil_div(frames, depth); }
  HR_HD int32_t rows() const { return height / side; }
  HR_HD int32_t columns() const { return width / side; }
  HR_HD int64_t count() const { return int64_t{groups()} * rows() * columns(); }
  HR_HD int32_t length() const { return channels * depth * side * side; }

  struct Place {
    int32_t group, row, column;
  };

  HR_HD Place place_of(uint32_t patch) const {
    const uint32_t side_of_block = merge, in_block = side_of_block * side_of_block, across = columns() / merge;
    const uint32_t block = patch / in_block, within = patch - block * in_block, band = block / across;
    const uint32_t bands = rows() / merge, group = band / bands, down = within / side_of_block;
    return {static_cast<int32_t>(group), static_cast<int32_t>((band - group * bands) * merge + down),
            static_cast<int32_t>((block - band * across) * merge + within - down * merge)};
  }

  // A clip that ends within a group repeats its last frame.
  HR_HD const uint8_t* corner_of(const Place& place, int32_t frame) const {
    const int64_t index = clamp_to(place.group * depth + frame, 0, frames - 1);
    return source + ((index * height + int64_t{place.row} * side) * width + int64_t{place.column} * side) * channels;
  }
};

// Writes the outputs that describe the patches, a patch to an index.
struct PatchIndexes {
  Patches patches;

  HR_HD int64_t count() const { return patches.mask || patches.positions ? patches.padded_count : 1; }

  HR_HD void operator()(int64_t index) const {
    if (index == 0 && patches.grid) {
      patches.grid[0] = patches.groups(), patches.grid[1] = patches.rows(), patches.grid[2] = patches.columns();
    }
    const bool is_real = index < patches.count();
    if (patches.mask) patches.mask[index] = is_real;
    if (!patches.positions) return;
    const Patches::Place place = is_real ? patches.place_of(static_cast<uint32_t>(index)) : Patches::Place{0, -1, -1};
    patches.positions[2 * index] = place.column, patches.positions[2 * index + 1] = place.row;
  }
};

// The GPU's pass. An index takes the same few elements of several patches along a row of blocks, so that it finds their
// places once, and a warp's stores lie side by side. After those come the indexes that write the padding.
class PatchColumns {
 public:
  explicit PatchColumns(const Patches& patches)
      : patches_(patches),
        lanes_(patches.length() % kLanes == 0 &&
                       reinterpret_cast<uintptr_t>(patches.target) % (kLanes * patches.element_size) == 0
                   ? kLanes
                   : 1),
        bundles_(patches.length() / lanes_),
        in_block_(patches.merge * patches.merge),
        blocks_(patches.columns() / patches.merge),
        runs_(ceil_div(blocks_, kRun)),
        reading_(patches.count() / blocks_ * runs_ * bundles_),
        padding_((patches.padded_count - patches.count()) * bundles_) {}

  HR_HD int64_t count() const { return reading_ + padding_; }

  HR_HD void operator()(int64_t index) const {
    visit_size(patches_.element_size, [&](auto zero) {
      lanes_ == kLanes ? write<decltype(zero), kLanes>(index) : write<decltype(zero), 1>(index);
    });
  }

 private:
  static constexpr int kLanes = 4;
  static constexpr uint32_t kRun = 8;

  template <class Bits, int kCount>
  struct alignas(kCount * sizeof(Bits)) Bundle {
    Bits elements[kCount];
  };

  template <class Bits, int kCount>
  HR_HD void write(int64_t index) const {
    auto* target = reinterpret_cast<Bundle<Bits, kCount>*>(patches_.target);
    if (index >= reading_) {
      target[patches_.count() * bundles_ + index - reading_] = {};
      return;
    }
    // The quotient, with the remainder left behind.
    const auto divide = [](uint32_t& number, uint32_t by) {
      const uint32_t quotient = number / by;
      number -= quotient * by;
      return quotient;
    };
    auto bundle = static_cast<uint32_t>(index);
    uint32_t within = divide(bundle, bundles_), run = divide(within, in_block_);
    const uint32_t band = divide(run, runs_), first = run * kRun;
    const uint32_t patch = (band * blocks_ + first) * in_block_ + within;
    const Patches::Place place = patches_.place_of(patch);

    const uint8_t* sources[kCount];
    const Bits* tables[kCount];
    const uint32_t side = patches_.side, channels = patches_.channels;
    HR_UNROLL_ON_GPU
    for (int lane = 0; lane < kCount; ++lane) {
      uint32_t channel = bundle * kCount + lane, x = channel, frame = 0;
      if (patches_.layout == PatchLayout::kFHWC) x = divide(channel, channels);
      uint32_t y = divide(x, side);
      const uint32_t outer = divide(y, side);
      if (patches_.layout == PatchLayout::kFHWC) frame = outer;
      if (patches_.layout == PatchLayout::kCFHW) frame = outer, channel = divide(frame, patches_.depth);
      if (patches_.layout == PatchLayout::kFCHW) channel = outer, frame = divide(channel, channels);
      sources[lane] = patches_.corner_of(place, frame) + (int64_t{y} * patches_.width + x) * channels + channel;
      tables[lane] = reinterpret_cast<const Bits*>(patches_.table) + channel * Patches::kLevels;
    }

    // Every load comes before the first store, which the compiler must assume could change what they read.
    const uint32_t blocks = blocks_ - first < kRun ? blocks_ - first : kRun, step = patches_.merge * side * channels;
    const int64_t between = int64_t{in_block_} * bundles_;
    target += int64_t{patch} * bundles_ + bundle;
    uint8_t levels[kRun][kCount];
    HR_UNROLL_ON_GPU
    for (uint32_t block = 0; block < kRun; ++block) {
      HR_UNROLL_ON_GPU
      for (int lane = 0; lane < kCount; ++lane) levels[block][lane] = sources[lane][block < blocks ? block * step : 0];
    }
    HR_UNROLL_ON_GPU
    for (uint32_t block = 0; block < kRun; ++block) {
      Bundle<Bits, kCount> values;
      HR_UNROLL_ON_GPU
      for (int lane = 0; lane < kCount; ++lane) values.elements[lane] = tables[lane][levels[block][lane]];
      if (block < blocks) target[block * between] = values;
    }
  }

  Patches patches_;
  int32_t lanes_;
  uint32_t bundles_, in_block_, blocks_, runs_;
  int64_t reading_, padding_;
};

}  // namespace headrace
