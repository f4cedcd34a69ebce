#include "ops/patchify/patchify.h"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "core/convert.h"
#include "ops/layouts.h"
#include "ops/task_operator.h"

namespace headrace {

template <>
struct EnumWords<PatchLayout> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "cfhw"}, {1, "fchw"}, {2, "fhwc"}};
    return all;
  }
};

namespace {

constexpr int64_t kMostChannels = 16;
// A larger result would not stay in the caches. Its patches are put together on the stack, and then streamed out.
constexpr int64_t kMostCachedBytes = 4 << 20, kMostStagedBytes = 16 << 10, kStreamedBytes = 16;

const Arg<int64_t> kPatchSize("patch_size", "A patch's height and width.",
                              {.required = true, .minimum = 1, .maximum = 1024});
const Arg<int64_t> kDepth(
    "temporal_patch_size",
    "The number of frames in a patch. An image, or a video's last frame, is repeated to fill the patch.",
    {.fallback = 1, .minimum = 1, .maximum = 16});
const Arg<int64_t> kMergeSize("merge_size",
                              "Orders the patches so that each block of `merge_size` × `merge_size` is contiguous.",
                              {.fallback = 1, .minimum = 1, .maximum = 64});
const Arg<PatchLayout> kPatchLayout("patch_layout", "The order of a patch's channels, frames, rows and columns.",
                                    {.fallback = PatchLayout::kCFHW});
const Arg<int64_t> kMaxPatches("max_patches", "Pads with zeros to this many patches. A sample with more fails.",
                               {.minimum = 1, .maximum = INT32_MAX});
const Arg<double> kScale("scale", "What each value is multiplied by.", {.fallback = 1});
const Arg<Floats> kMean("mean", "What to subtract after `scale`: one value, or one for each channel.",
                        {.fallback = Floats{0}});
const Arg<Floats> kStd("std", "What to divide by after `mean`: one value, or one for each channel.",
                       {.fallback = Floats{1}});
const Arg<DType> kDType("dtype", "The patches' element type.", {.fallback = DType::kFloat32});

// Copies a finished patch past the caches, which spares reading each line before it is written. It goes a piece at a
// time between the next patch's lookups, so that these do not wait for the memory.
struct Outflow {
  static constexpr int64_t kPiece = 128;

  const std::byte* source = nullptr;
  std::byte* target = nullptr;
  int64_t left = 0;

  void flow(int64_t bytes) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<uint32_t, kStreamedBytes / 4> words;
    if (left < bytes) return;
    HR_UNROLL_ON_CPU
    for (int64_t at = 0; at < bytes; at += 4 * hn::Lanes(words)) {
      hn::Stream(hn::LoadU(words, reinterpret_cast<const uint32_t*>(source + at)), words,
                 reinterpret_cast<uint32_t*>(target + at));
    }
    source += bytes, target += bytes, left -= bytes;
  }
};

// A square of one channel of one frame. Loops of a constant length are twice as fast.
template <class Bits, class Side, class Channels>
void look_up_plane(const uint8_t* source, int64_t pitch, Side side, Channels channels, const Bits* table,
                   Bits* __restrict target, Outflow& shared) {
  Outflow outflow = shared;
  for (int32_t y = 0; y < side; ++y, source += pitch, target += side) {
    for (int32_t x = 0; x < side; ++x) target[x] = table[source[x * channels]];
    outflow.flow(Outflow::kPiece);
  }
  shared = outflow;
}

template <int32_t kValue>
constexpr std::integral_constant<int32_t, kValue> kFixed;

template <class Bits>
void write_patch(const Patches& patches, const Patches::Place& place, Bits* __restrict target, Outflow& outflow) {
  const int32_t side = patches.side, channels = patches.channels, plane = side * side;
  const int64_t pitch = int64_t{patches.width} * channels;
  const auto* table = reinterpret_cast<const Bits*>(patches.table);
  const bool frames_are_inner = patches.layout == PatchLayout::kCFHW;
  const int32_t between_frames = frames_are_inner ? plane : plane * channels;
  for (int32_t frame = 0; frame < patches.depth; ++frame, target += between_frames) {
    const uint8_t* corner = patches.corner_of(place, frame);
    const bool repeats = frame > 0 && corner == patches.corner_of(place, frame - 1);
    for (int32_t channel = 0; channel < channels; ++channel) {
      const Bits* levels = table + channel * Patches::kLevels;
      Bits* own = target + channel * (frames_are_inner ? plane * patches.depth : plane);
      if (repeats) {
        std::copy_n(own - between_frames, plane, own);
      } else if (patches.layout == PatchLayout::kFHWC) {
        for (int32_t y = 0; y < side; ++y) {
          HR_UNROLL_ON_CPU
          for (int32_t at = channel; at < side * channels; at += channels)
            target[y * side * channels + at] = levels[corner[y * pitch + at]];
        }
      } else if (channels == 3 && side == 14) {
        look_up_plane(corner + channel, pitch, kFixed<14>, kFixed<3>, levels, own, outflow);
      } else if (channels == 3 && side == 16) {
        look_up_plane(corner + channel, pitch, kFixed<16>, kFixed<3>, levels, own, outflow);
      } else {
        look_up_plane(corner + channel, pitch, side, channels, levels, own, outflow);
      }
    }
  }
}

void write_on_cpu(const Patches& patches, CpuContext& cpu) {
  const int64_t bytes = int64_t{patches.length()} * patches.element_size;
  const bool streams = patches.count() * bytes > kMostCachedBytes && bytes <= kMostStagedBytes &&
                       (reinterpret_cast<uintptr_t>(patches.target) | bytes) % kStreamedBytes == 0;
  cpu.for_ranges(patches.count(), 2 * bytes, [&](int64_t first, int64_t last) {
    alignas(64) std::byte staged[2][kMostStagedBytes];
    Outflow outflow;
    for (int64_t patch = first; patch < last; ++patch) {
      std::byte* target = patches.target + patch * bytes;
      visit_size(patches.element_size, [&](auto zero) {
        write_patch(patches, patches.place_of(static_cast<uint32_t>(patch)),
                    reinterpret_cast<decltype(zero)*>(streams ? staged[patch % 2] : target), outflow);
      });
      outflow.flow(outflow.left);
      if (streams) outflow = {staged[patch % 2], target, bytes};
    }
    outflow.flow(outflow.left);
    if (streams) hwy::FlushStream();
  });
  cpu.clear(patches.target + patches.count() * bytes, (patches.padded_count - patches.count()) * bytes);
}

class Patchify : public TaskOperator<Patches> {
 public:
  explicit Patchify(const Args& args) : TaskOperator(args.get(kDType)) {
    const Floats mean = args.get(kMean), deviation = args.get(kStd);
    channels_ = std::ssize(mean) > 1 ? std::ssize(mean) : std::ssize(deviation);
    for (const Arg<Floats>* arg : {&kMean, &kStd}) {
      const int64_t count = std::ssize(args.get(*arg));
      if (count != 1 && (count != channels_ || count < 1 || count > kMostChannels)) {
        fail_argument(*arg, "takes one value, or one for each of up to ", kMostChannels, " channels, not ", count);
      }
    }
    if (std::ranges::count(deviation, 0)) fail_argument(kStd, "must not be 0");
    Floats values;
    for (int64_t channel = 0; channel < (channels_ > 1 ? channels_ : kMostChannels); ++channel) {
      const auto own = [&](const Floats& all) { return static_cast<float>(all[all.size() > 1 ? channel : 0]); };
      for (int level = 0; level < Patches::kLevels; ++level) {
        values.push_back((static_cast<float>(level * args.get(kScale)) - own(mean)) / own(deviation));
      }
    }
    table_ = stored_as(*dtype_, values);
  }

  std::optional<DType> output_dtype(std::span<const std::optional<DType>>, int output) const override {
    return output == 0 ? dtype_ : output == 2 ? DType::kInt32 : DType::kInt64;
  }

  // An output is computed whole, or not at all.
  void widen(const TensorType& output, Box& held) const override { held = Box::whole(output.shape); }

  size_t table_bytes() const override { return table_.size(); }

 private:
  Patches plan(const Planning& sample) const override {
    const Args& args = sample.args;
    const Tensor& input = sample.input();
    const bool is_clip = resolve_layout(input, {"HWC", "FHWC"}) == "FHWC";
    const int64_t* extents = input.shape.begin() + is_clip;
    if (input.dtype != DType::kUInt8) fail(code::kInvalidSample, "it takes uint8, and normalizes by itself");
    if (input.shape.volume() == 0 || input.shape.volume() > INT32_MAX || extents[2] > kMostChannels) {
      fail(code::kInvalidSample, "it takes 1 to ", INT32_MAX, " elements in up to ", kMostChannels,
           " channels, not shape ", input.shape);
    }
    if (channels_ > 1 && extents[2] != channels_) {
      fail(code::kInvalidSample, "`mean` and `std` are for ", channels_, " channels, not ", extents[2]);
    }
    const auto narrow = [](int64_t number) { return static_cast<int32_t>(number); };
    Patches patches{.layout = args.get(kPatchLayout),
                    .element_size = size_of(*dtype_),
                    .frames = narrow(is_clip ? input.shape[0] : 1),
                    .height = narrow(extents[0]),
                    .width = narrow(extents[1]),
                    .channels = narrow(extents[2]),
                    .side = narrow(args.get(kPatchSize)),
                    .depth = narrow(args.get(kDepth)),
                    .merge = narrow(args.get(kMergeSize))};
    if (const int32_t block = patches.side * patches.merge; patches.height % block || patches.width % block) {
      fail(code::kInvalidSample, "the height and width must be multiples of ", block, ", not ", patches.height, " and ",
           patches.width, "; resize it first");
    }
    patches.padded_count = args.given(kMaxPatches).value_or(patches.count());
    if (patches.count() > patches.padded_count) {
      fail(code::kInvalidSample, "it has ", patches.count(), " patches, but `max_patches` is ", patches.padded_count);
    }
    if (patches.count() * patches.length() > UINT32_MAX) fail(code::kTooLarge, "its patches have over 2^32 elements");
    sample.set_output({*dtype_, {patches.padded_count, patches.length()}, ""});
    sample.set_output({DType::kInt64, {3}, ""}, 1);
    sample.set_output({DType::kInt32, {patches.padded_count}, ""}, 2);
    sample.set_output({DType::kInt64, {patches.padded_count, 2}, ""}, 3);
    return patches;
  }

  Box needs(const Work<Patches>& work, int) const override {
    return work.output().held.empty() ? Box::none(work.input().rank()) : Box::whole(work.input().shape);
  }

  void run(std::span<const Work<Patches>> batch, Device& device) const override {
    const std::byte* table = device.is_gpu() ? device.share(table_) : table_.data();
    std::vector<PatchColumns> columns;
    std::vector<PatchIndexes> indexes;
    for (const auto& work : batch) {
      const auto wanted = [&](int output) {
        return work.output(output).held.empty() ? nullptr : work.output(output).data;
      };
      Patches patches = work.plan;
      patches.source = work.input().as<uint8_t>();
      patches.table = table;
      patches.target = wanted(0);
      patches.grid = reinterpret_cast<int64_t*>(wanted(1));
      patches.mask = reinterpret_cast<int32_t*>(wanted(2));
      patches.positions = reinterpret_cast<int64_t*>(wanted(3));
      if (patches.grid || patches.mask || patches.positions) indexes.push_back({patches});
      if (patches.target && device.is_gpu()) columns.emplace_back(patches);
      if (patches.target && !device.is_gpu()) write_on_cpu(patches, device.cpu());
    }
    if constexpr (kHasCuda) {
      if (device.is_gpu()) launch_tasks(columns, device.gpu());
    }
    device.run(indexes, 32);
  }

  // How many channels the arguments are for, or 1 for any number.
  int64_t channels_;
  std::vector<std::byte> table_;
};

const Registration kRegistration({
    .name = "patchify",
    .doc = "Splits a uint8 image (HWC) or video (FHWC) into patches, one in each row, and normalizes them in the same "
           "pass. `scale` is applied in float64, and `mean` and `std` in float32. The other outputs are the grid's "
           "size as int64 `[frames, rows, columns]`, an int32 mask that is 0 for padding, and each patch's position as "
           "int64 `[column, row]`, which is -1 for padding.",
    .outputs = 4,
    .args = {&kPatchSize, &kDepth, &kMergeSize, &kPatchLayout, &kMaxPatches, &kScale, &kMean, &kStd, &kDType},
    .computes_regions = true,
    .create = create<Patchify>,
});

}  // namespace
}  // namespace headrace
