#pragma once

#include "core/convert.h"
#include "ops/remap/walk.h"

namespace headrace {

// The commonest work on the GPU: uint8 pixels of three channels into floats of up to 32 bits, normalized or looked up,
// or into uint8, either in planes or still interleaved. Each index stands for four neighbouring pixels, which cost one
// division and three stores.
class PixelTask {
 public:
  // Given that each side has under 2^31 elements.
  static bool takes(const Walk& walk) {
    const auto& axes = walk.axes;
    const bool computes = walk.change == ValueChange::kNormalize || walk.change == ValueChange::kLookUp;
    const bool to_floats = is_floating(walk.out_dtype) && walk.out_dtype != DType::kFloat64;
    const bool to_bytes = walk.out_dtype == DType::kUInt8 && walk.change != ValueChange::kNormalize;
    return (to_bytes || (computes && to_floats)) && walk.in_dtype == DType::kUInt8 &&
           (axes.size() == 2 || axes.size() == 3) && channels_of(walk).extent == kChannels &&
           (walk.channels.size() == 1 || channels_of(walk).channel_stride == 1) && row_of(walk).extent % kPixels == 0 &&
           reinterpret_cast<uintptr_t>(walk.out) % (kPixels * size_of(walk.out_dtype)) == 0 &&
           std::none_of(axes.begin(), axes.end(), [](const auto& axis) { return axis.pads(); });
  }

  // `table` is a copy of the remap's, on the device that runs the task.
  PixelTask(const Walk& walk, const std::byte* table)
      : in_(reinterpret_cast<const uint8_t*>(walk.in)),
        out_(walk.out),
        table_(table ? table + walk.table_offset : nullptr),
        table_stride_(walk.channels.size() > 1 ? walk.table_stride : 0),
        groups_in_a_row_(static_cast<uint32_t>(row_of(walk).extent / kPixels)),
        groups_(static_cast<uint32_t>(walk.axes[0].extent * walk.axes[0].out_stride / (kChannels * kPixels))),
        channel_stride_(static_cast<int32_t>(channels_of(walk).in_stride)),
        row_stride_(static_cast<int32_t>(walk.axes[!interleaves(walk)].in_stride)),
        pixel_stride_(static_cast<int32_t>(row_of(walk).in_stride)),
        interleaves_(interleaves(walk)),
        out_dtype_(walk.out_dtype) {
    for (size_t channel = 0; channel < kChannels; ++channel) {
      normalization_[channel] = walk.channels[channel % walk.channels.size()].normalization;
    }
  }

  HR_HD int64_t count() const { return groups_; }

  HR_HD void operator()(int64_t index) const {
    if (out_dtype_ == DType::kFloat16) {
      write<Half>(static_cast<uint32_t>(index));
    } else if (out_dtype_ == DType::kBFloat16) {
      write<BFloat16>(static_cast<uint32_t>(index));
    } else if (out_dtype_ == DType::kUInt8) {
      write<uint8_t>(static_cast<uint32_t>(index));
    } else {
      write<float>(static_cast<uint32_t>(index));
    }
  }

 private:
  static constexpr int kChannels = 3;
  static constexpr int kPixels = 4;

  static bool interleaves(const Walk& walk) { return walk.axes.back().extent == kChannels; }
  static const WalkAxis<int64_t>& channels_of(const Walk& walk) {
    return interleaves(walk) ? walk.axes.back() : walk.axes[0];
  }
  static const WalkAxis<int64_t>& row_of(const Walk& walk) { return walk.axes.rbegin()[interleaves(walk)]; }

  template <class Out>
  struct alignas(kPixels * sizeof(Out)) Group {
    Out elements[kPixels];
  };

  // Every load comes before the first store, which the compiler must assume could change what they read.
  template <class Out>
  HR_HD void write(uint32_t index) const {
    const uint32_t row = index / groups_in_a_row_, column = (index - row * groups_in_a_row_) * kPixels;
    const uint8_t* first =
        in_ + (static_cast<int32_t>(row) * row_stride_ + static_cast<int32_t>(column) * pixel_stride_);
    uint8_t values[kChannels][kPixels];
    for (int channel = 0; channel < kChannels; ++channel) {
      for (int pixel = 0; pixel < kPixels; ++pixel)
        values[channel][pixel] = first[channel * channel_stride_ + pixel * pixel_stride_];
    }
    Group<Out> groups[kChannels];
    const auto compute = [&](auto change) {
      for (int channel = 0; channel < kChannels; ++channel) {
        for (int pixel = 0; pixel < kPixels; ++pixel)
          groups[channel].elements[pixel] = change(values[channel][pixel], channel);
      }
    };
    if (const auto* table = reinterpret_cast<const Out*>(table_)) {
      compute([&](uint8_t value, int channel) { return table[channel * table_stride_ + value]; });
    } else if constexpr (std::is_same_v<Out, uint8_t>) {
      compute([](uint8_t value, int) { return value; });
    } else {
      compute([&](uint8_t value, int channel) { return convert<Out>(normalized(value, normalization_[channel])); });
    }
    auto* out = reinterpret_cast<Group<Out>*>(out_);
    if (interleaves_) {
      for (int part = 0; part < kChannels; ++part) {
        Group<Out> mixed;
        for (int at = part * kPixels; at < (part + 1) * kPixels; ++at)
          mixed.elements[at % kPixels] = groups[at % kChannels].elements[at / kChannels];
        out[index * kChannels + part] = mixed;
      }
      return;
    }
    const uint32_t between_planes = groups_;
    for (int channel = 0; channel < kChannels; ++channel) out[index + channel * between_planes] = groups[channel];
  }

  const uint8_t* in_;
  std::byte* out_;
  const std::byte* table_;
  int32_t table_stride_;
  uint32_t groups_in_a_row_;
  uint32_t groups_;
  // In the input.
  int32_t channel_stride_;
  int32_t row_stride_;
  int32_t pixel_stride_;
  bool interleaves_;
  Normalization normalization_[kChannels];
  DType out_dtype_;
};

}  // namespace headrace
