#pragma once

#include "core/convert.h"
#include "ops/remap/walk.h"

namespace headrace {

// One sample's work on the GPU. Each index stands for a bundle of up to four elements along one axis, such as a
// pixel's channels: they share the divisions that locate them, and their loads are in flight together.
// `Index` is signed, and holds the count of elements on either side.
template <class Index>
class RemapTask {
 public:
  // `channels` and `table` are copies of the walk's and the remap's, on the device that runs the task.
  RemapTask(const Walk& walk, const WalkChannel* channels, const std::byte* table)
      : in_(walk.in),
        out_(walk.out),
        channels_(channels),
        table_(table ? table + walk.table_offset : nullptr),
        table_stride_(walk.table_stride),
        rank_(static_cast<int>(walk.axes.size())),
        bundled_(choose_bundled_axis(walk)),
        out_size_(size_of(walk.out_dtype)),
        in_dtype_(walk.in_dtype),
        out_dtype_(walk.out_dtype),
        change_(walk.change) {
    for (int index = 0; index < rank_; ++index) {
      const auto& axis = walk.axes[index];
      axes_[index] = {Index(axis.extent),    Index(axis.first),      Index(axis.last),
                      Index(axis.in_stride), Index(axis.out_stride), Index(axis.channel_stride)};
      steps_[index] = static_cast<Unsigned>(index == bundled_ ? ceil_div<int64_t>(axis.extent, kBundle) : axis.extent);
      count_ *= static_cast<int64_t>(steps_[index]);
    }
    // On the innermost axis a bundle is spread out, so that neighbouring threads write neighbouring elements.
    const bool innermost = bundled_ == rank_ - 1;
    between_bundles_ = innermost ? 1 : kBundle;
    within_bundle_ = innermost ? static_cast<Index>(steps_[bundled_]) : 1;
  }

  HR_HD int64_t count() const { return count_; }

  HR_HD void operator()(int64_t index) const {
    const Place place = locate(static_cast<Unsigned>(index));
    if (change_ == ValueChange::kLookUp) {
      visit_size(out_size_, [&](auto zero) { look_up<decltype(zero)>(place); });
    } else if (change_ == ValueChange::kNone) {
      visit_size(out_size_, [&](auto zero) { move<decltype(zero)>(place); });
    } else if (in_dtype_ == DType::kUInt8 && out_dtype_ == DType::kFloat16) {
      convert_known<uint8_t, Half, uint16_t>(place);
    } else if (in_dtype_ == DType::kUInt8 && out_dtype_ == DType::kFloat32) {
      convert_known<uint8_t, float, uint32_t>(place);
    } else if (in_dtype_ == DType::kFloat32 && out_dtype_ == DType::kFloat16) {
      convert_known<float, Half, uint16_t>(place);
    } else if (in_dtype_ == DType::kFloat32 && out_dtype_ == DType::kBFloat16) {
      convert_known<float, BFloat16, uint16_t>(place);
    } else if (in_dtype_ == DType::kFloat32 && out_dtype_ == DType::kFloat32) {
      convert_known<float, float, uint32_t>(place);
    } else if (in_dtype_ == DType::kFloat32 && out_dtype_ == DType::kUInt8) {
      convert_known<float, uint8_t, uint8_t>(place);
    } else {
      convert_any(place);
    }
  }

 private:
  using Unsigned = std::make_unsigned_t<Index>;
  static constexpr int kBundle = 4;

  // A bundle, by its offsets over all the other axes and its first position on its own.
  struct Place {
    Index in = 0;
    Index out = 0;
    Index channel = 0;
    Index position = 0;
    bool reads = true;
  };

  struct Element {
    Index in;
    Index out;
    Index channel;
    bool exists;
    bool reads;
  };

  // A short innermost axis, else the other axis along which the input's elements lie closest.
  static int choose_bundled_axis(const Walk& walk) {
    const int innermost = static_cast<int>(walk.axes.size()) - 1;
    if (walk.axes[innermost].extent <= kBundle) return innermost;
    int best = 0;
    for (int index = 1; index < innermost; ++index) {
      if (std::abs(walk.axes[index].in_stride) <= std::abs(walk.axes[best].in_stride)) best = index;
    }
    return best;
  }

  HR_HD Place locate(Unsigned rest) const {
    Place place;
    for (int index = rank_ - 1; index >= 0; --index) {
      const Unsigned steps = steps_[index];
      Unsigned outer = 0;
      if (rest >= steps) outer = steps == 1 ? rest : rest / steps;
      const auto position = static_cast<Index>(rest - outer * steps);
      rest = outer;
      if (index == bundled_) {
        place.position = position * between_bundles_;
        continue;
      }
      const WalkAxis<Index>& axis = axes_[index];
      place.out += position * axis.out_stride;
      place.channel += position * axis.channel_stride;
      place.reads = place.reads && axis.reads(position);
      if (place.reads) place.in += (position - axis.first) * axis.in_stride;
    }
    return place;
  }

  HR_HD Element element_of(const Place& place, int member) const {
    const WalkAxis<Index>& axis = axes_[bundled_];
    const Index position = place.position + member * within_bundle_;
    const bool exists = position < axis.extent, reads = place.reads && axis.reads(position);
    return {reads ? place.in + (position - axis.first) * axis.in_stride : 0,
            exists ? place.out + position * axis.out_stride : 0, place.channel + position * axis.channel_stride, exists,
            reads};
  }

  // Every load comes before the first store, which the compiler must assume could change what they read.
  template <class In, class Bits, class Change>
  HR_HD void transfer(const Place& place, Change change) const {
    Element elements[kBundle];
    In values[kBundle];
    Bits results[kBundle];
    for (int member = 0; member < kBundle; ++member) {
      elements[member] = element_of(place, member);
      values[member] = elements[member].reads ? reinterpret_cast<const In*>(in_)[elements[member].in] : In{};
    }
    for (int member = 0; member < kBundle; ++member) {
      const Element& element = elements[member];
      results[member] = element.reads    ? change(values[member], element.channel)
                        : element.exists ? static_cast<Bits>(channels_[element.channel].fill)
                                         : Bits{};
    }
    Bits* out = reinterpret_cast<Bits*>(out_);
    for (int member = 0; member < kBundle; ++member) {
      if (elements[member].exists) out[elements[member].out] = results[member];
    }
  }

  template <class Bits>
  HR_HD void move(const Place& place) const {
    transfer<Bits, Bits>(place, [](Bits bits, Index) { return bits; });
  }

  template <class Bits>
  HR_HD void look_up(const Place& place) const {
    transfer<uint8_t, Bits>(place, [this](uint8_t value, Index channel) {
      return reinterpret_cast<const Bits*>(table_)[int64_t{channel} * table_stride_ + value];
    });
  }

  template <class In, class Out, class Bits>
  HR_HD void convert_known(const Place& place) const {
    const bool normalizes = change_ == ValueChange::kNormalize;
    transfer<In, Bits>(place, [&](float value, Index channel) {
      return same_bits<Bits>(convert<Out>(normalizes ? normalized(value, channels_[channel].normalization) : value));
    });
  }

  HR_HD void convert_any(const Place& place) const {
    const bool normalizes = change_ == ValueChange::kNormalize;
    for (int member = 0; member < kBundle; ++member) {
      const Element element = element_of(place, member);
      if (!element.exists) return;
      const WalkChannel& channel = channels_[element.channel];
      if (!element.reads) {
        visit_size(out_size_, [&](auto zero) {
          reinterpret_cast<decltype(zero)*>(out_)[element.out] = static_cast<decltype(zero)>(channel.fill);
        });
        continue;
      }
      visit_carrier(normalizes ? DType::kFloat32 : in_dtype_, [&](auto carrier) {
        auto value = load_as<decltype(carrier)>(in_, in_dtype_, element.in);
        if constexpr (std::is_same_v<decltype(carrier), float>) {
          if (normalizes) value = normalized(value, channel.normalization);
        }
        store_as(out_, out_dtype_, element.out, value);
      });
    }
  }

  const std::byte* in_;
  std::byte* out_;
  const WalkChannel* channels_;
  const std::byte* table_;
  int64_t count_ = 1;
  WalkAxis<Index> axes_[kMaxRank] = {};
  // How many values each axis gives to an index.
  Unsigned steps_[kMaxRank] = {};
  Index between_bundles_;
  Index within_bundle_;
  int table_stride_;
  int rank_;
  int bundled_;
  int out_size_;
  DType in_dtype_;
  DType out_dtype_;
  ValueChange change_;
};

}  // namespace headrace
