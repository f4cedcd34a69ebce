#include <cmath>
#include <numeric>

#include "ops/frame_args.h"
#include "ops/layouts.h"
#include "ops/routing/routing.h"
#include "ops/tensors/converting_rows.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

constexpr int64_t kLongestSide = 1 << 30;
constexpr size_t kMostPastes = 256, kMostPastesOfAllFrames = 1 << 16;

const ArgOptions<Ints> kInPixels = {.per_sample = true, .minimum = 0, .maximum = kLongestSide};
const ArgOptions<Floats> kInShares = {.per_sample = true, .minimum = 0, .maximum = 1};

const Arg<Ints> kIds("in_ids",
                     "The indexes in the batch of the samples to paste from. The operator must then have one input.",
                     {.per_sample = true, .minimum = 0});
const Arg<Ints> kSize(
    "output_size", "The canvas's height and width. The default is the size of the sources, which must then be equal.",
    kInPixels);
const Arg<Ints> kFrom("in_anchors", "The row and column at which each region begins in its source; by default 0.",
                      kInPixels);
const Arg<Floats> kFromShare("in_anchors_rel", "`in_anchors` as fractions of the source.", kInShares);
const Arg<Ints> kTo("out_anchors", "The row and column at which each region begins on the canvas; by default 0.",
                    kInPixels);
const Arg<Floats> kToShare("out_anchors_rel", "`out_anchors` as fractions of the canvas.", kInShares);
const Arg<Ints> kSides("shapes", "The height and width of each region; by default as much as fits.", kInPixels);
const Arg<Floats> kSidesShare("shapes_rel", "`shapes` as fractions of the source, rounded up.", kInShares);
const Arg<DType> kDType("dtype", "The output's element type. Values are converted as in `cast`.");

struct Paste {
  const Tensor* source;
  // Its place on the canvas, in one frame if there are frames; and the row and column in the source less those there.
  Box box;
  std::array<int64_t, 2> shift;
};

// Two numbers for each paste, in pixels or as shares.
class Pairs {
 public:
  Pairs(const FrameArgs& args, int64_t frame, const Arg<Ints>& pixels, const Arg<Floats>& shares, size_t pastes)
      : pixels_(args.get(pixels, frame)), shares_(args.get(shares, frame)) {
    const size_t count = pixels_.size() + shares_.size();
    if ((args.has(pixels) || args.has(shares)) && count != 2 * pastes) {
      fail_argument(args.has(pixels) ? static_cast<const ArgSpec&>(pixels) : shares,
                    "takes two numbers for each of the ", pastes, " pastes, not ", count, " in all");
    }
  }

  // DALI multiplies in float32. It rounds an anchor down, and a side up.
  std::optional<int64_t> at(size_t paste, int axis, int64_t extent, bool is_side = false) const {
    if (!pixels_.empty()) return pixels_[2 * paste + axis];
    if (shares_.empty()) return std::nullopt;
    const float exact = static_cast<float>(shares_[2 * paste + axis]) * static_cast<float>(extent);
    return static_cast<int64_t>(is_side ? std::ceil(exact) : exact);
  }

 private:
  const Ints pixels_;
  const Floats shares_;
};

// The part of a paste that lands in `held`: on the canvas, and in its source.
std::pair<Box, Box> visible_part(const Paste& paste, const Box& held) {
  Box to = paste.box, from = to;
  for (int axis = 0, rows = to.extent.rank() - 3; axis < rows + 2; ++axis) {
    const int64_t first = std::max(to.origin[axis], held.origin[axis]),
                  shift = axis < rows ? 0 : paste.shift[axis - rows];
    to.set_range(axis, first, std::max(first, std::min(to.end(axis), held.end(axis))));
    from.set_range(axis, first + shift, to.end(axis) + shift);
  }
  return {to, from};
}

// Those of each frame in turn.
using Pastes = std::vector<Paste>;

int64_t frames_of(const Shape& shape) { return shape.volume(0, shape.rank() - 3); }

class MultiPaste : public TaskOperator<Pastes> {
 public:
  explicit MultiPaste(const Args& args) : TaskOperator(args.given(kDType)) {
    args.exclusive(kFrom, {&kFromShare});
    args.exclusive(kTo, {&kToShare});
    args.exclusive(kSides, {&kSidesShare});
  }

  void widen(const TensorType& output, Box& held) const override {
    const int last = output.shape.rank() - 1;
    held.set_range(last, 0, output.shape[last]);
  }

 protected:
  virtual std::vector<const Tensor*> sources_of(const Planning& sample) const {
    std::vector<const Tensor*> sources;
    for (int input = 0; input < sample.input_count(); ++input) sources.push_back(&sample.input(input));
    return sources;
  }

 private:
  static TensorType canvas_for(const Planning& sample, const std::vector<const Tensor*>& sources) {
    const Layout layout = resolve_layout(sample.input(), {"HWC", "FHWC"});
    const int rows = axis_of(layout, 'H');
    Shape canvas = sources.empty() ? sample.input().shape : sources[0]->shape;
    for (const Tensor* source : sources) {
      resolve_layout(*source, {layout});
      if (source->shape[rows + 2] != canvas[rows + 2] || frames_of(source->shape) != frames_of(canvas)) {
        fail(code::kInvalidSample, "its sources differ in their channels or frames: ", canvas, " and ", source->shape);
      }
      if (source->shape != canvas && !sample.args.has(kSize))
        fail_argument(kSize, "is needed, since the sources have shapes ", canvas, " and ", source->shape);
    }
    if (sample.args.has(kSize)) {
      const Ints size = sample.args.get(kSize);
      if (size.size() != 2) fail_argument(kSize, "takes a height and a width, not ", size.size(), " numbers");
      canvas[rows] = size[0], canvas[rows + 1] = size[1];
    }
    return {sample.input().dtype, canvas, layout};
  }

  static void add_pastes(const FrameArgs& args, int64_t frame, const std::vector<const Tensor*>& sources,
                         const Shape& canvas, Pastes& pastes) {
    const size_t count = sources.size();
    const Pairs from(args, frame, kFrom, kFromShare, count), to(args, frame, kTo, kToShare, count),
        sides(args, frame, kSides, kSidesShare, count);
    const int rows = canvas.rank() - 3;
    for (size_t index = 0; index < count; ++index) {
      const Shape& source = sources[index]->shape;
      Paste& paste = pastes.emplace_back(Paste{sources[index], Box::whole(canvas), {}});
      if (rows > 0) paste.box.set_range(0, frame, frame + 1);
      for (int axis = 0; axis < 2; ++axis) {
        const int64_t extent = source[rows + axis], start = from.at(index, axis, extent).value_or(0);
        const int64_t place = to.at(index, axis, canvas[rows + axis]).value_or(0);
        const int64_t room = std::min(extent - start, canvas[rows + axis] - place),
                      side = sides.at(index, axis, extent, true).value_or(room);
        if (room < 0 || side > room) {
          fail(code::kInvalidSample, "paste ", index, " takes ", std::max<int64_t>(side, 0),
               axis ? " columns" : " rows", " from ", start, " of ", source, " to ", place, " of ", canvas,
               ", which reaches outside");
        }
        paste.box.set_range(rows + axis, place, place + side);
        paste.shift[axis] = start - place;
      }
    }
  }

  Pastes plan(const Planning& sample) const override {
    const std::vector<const Tensor*> sources = sources_of(sample);
    const TensorType canvas = canvas_for(sample, sources);
    const FrameArgs args(sample.args, canvas, {&kFrom, &kFromShare, &kTo, &kToShare, &kSides, &kSidesShare});
    const int64_t frames = frames_of(canvas.shape);
    if (frames > static_cast<int64_t>(kMostPastesOfAllFrames / std::max<size_t>(1, sources.size())))
      fail(code::kInvalidSample, "its ", frames, " frames would take over ", kMostPastesOfAllFrames, " pastes");
    Pastes pastes;
    for (int64_t frame = 0; frame < frames; ++frame) add_pastes(args, frame, sources, canvas.shape, pastes);
    sample.set_output({dtype_for(sample), canvas.shape, canvas.layout});
    return pastes;
  }

  // Other samples' inputs are there already.
  Box needs(const Work<Pastes>& work, int input) const override {
    Box box = Box::none(work.input(input).rank());
    for (const Paste& paste : work.plan) {
      if (paste.source == &work.input(input)) box = box.joined(visible_part(paste, work.output().held).second);
    }
    return box;
  }

  static void add_task(const Paste& paste, const Tensor& output, const Device& device, std::vector<RowCopy>& copies,
                       std::vector<ConvertingRows>& conversions) {
    const Tensor& source = *paste.source;
    const auto [to, from] = visible_part(paste, output.held);
    if (to.empty()) return;
    const int from_size = size_of(source.dtype), to_size = size_of(output.dtype), axis = output.rank() - 3;
    const std::byte* first = source.data + source.offset_of(from.origin) * from_size;
    std::byte* target = output.data + output.offset_of(to.origin) * to_size;
    const int64_t rows = to.extent[axis], width = to.extent.volume(axis + 1, axis + 3);
    const int64_t from_pitch = source.strides()[axis] * from_size, to_pitch = output.strides()[axis] * to_size;
    if (source.dtype == output.dtype) {
      copies.push_back(RowCopy::of(device, first, target, {rows, width * to_size, from_pitch, to_pitch}));
    } else {
      conversions.push_back(
          {Spans(device, width), first, target, rows, from_pitch, to_pitch, source.dtype, output.dtype});
    }
  }

  // A later paste covers an earlier one, so each has a run of its own.
  void run(std::span<const Work<Pastes>> batch, Device& device) const override {
    const std::byte* zeros = device.share(std::vector<std::byte>(8));
    std::vector<RowCopy> copies;
    size_t rounds = 0;
    for (const Work<Pastes>& work : batch) {
      const Tensor& output = work.output();
      const auto covers = [&](const Paste& paste) { return visible_part(paste, output.held).first == output.held; };
      const int64_t word = std::gcd<int64_t>(output.held_bytes(), 8);
      if (std::ranges::none_of(work.plan, covers)) copies.push_back(RowCopy::repeating(device, zeros, word, output));
      rounds = std::max(rounds, work.plan.size() / frames_of(output.shape));
    }
    copy_rows(copies, device);
    for (size_t round = 0; round < rounds; ++round) {
      std::vector<ConvertingRows> conversions;
      copies.clear();
      for (const Work<Pastes>& work : batch) {
        const size_t in_a_frame = work.plan.size() / frames_of(work.output().shape);
        for (size_t at = round; round < in_a_frame && at < work.plan.size(); at += in_a_frame)
          add_task(work.plan[at], work.output(), device, copies, conversions);
      }
      copy_rows(copies, device);
      device.run(conversions, Spans::kOnCpu * 16);
    }
  }
};

class PasteFromBatch : public MultiPaste, public AcrossSamples {
 public:
  using MultiPaste::MultiPaste;

  bool reads_others_input() const override { return true; }

 private:
  std::vector<const Tensor*> sources_of(const Planning& sample) const override {
    const Ints ids = sample.args.get(kIds);
    if (sample.input_count() > 1) fail_argument(kIds, "goes with one input, not ", sample.input_count());
    if (ids.size() > kMostPastes) fail_argument(kIds, "names at most ", kMostPastes, " samples, not ", ids.size());
    std::vector<const Tensor*> sources;
    for (int64_t id : ids) sources.push_back(&in_batch(sample).input_of(kIds, id));
    return sources;
  }
};

const Registration kRegistration({
    .name = "multi_paste",
    .doc = "Pastes a region of each input, in order, onto a canvas of zeros. With `in_ids`, the regions come from "
           "other samples of the batch, as in `permute_batch`. For sequences, anchors and shapes can have a value for "
           "each frame. Only the pasted regions are computed. The result equals DALI's.",
    .max_inputs = 64,
    .args = {&kSize, &kFrom, &kFromShare, &kTo, &kToShare, &kSides, &kSidesShare, &kIds, &kDType},
    .computes_regions = true,
    .create = [](const Args& args) { return args.has(kIds) ? create<PasteFromBatch>(args) : create<MultiPaste>(args); },
});

}  // namespace
}  // namespace headrace::tensors
