#include <cmath>
#include <numeric>

#include "ops/layouts.h"
#include "ops/routing/routing.h"
#include "ops/tensors/converting_rows.h"
#include "ops/tensors/row_copy.h"

namespace headrace::tensors {
namespace {

constexpr int64_t kLongestSide = 1 << 30;
constexpr size_t kMostPastes = 256;

const ArgOptions<Ints> kInPixels = {.per_sample = true, .minimum = 0, .maximum = kLongestSide};
const ArgOptions<Floats> kInShares = {.per_sample = true, .minimum = 0, .maximum = 1};

const Arg<Ints> kIds("in_ids", "The samples of the batch to paste from. There is then one input.",
                     {.per_sample = true, .minimum = 0});
const Arg<Ints> kSize("output_size", "The canvas's height and width; by default those that all its sources have.",
                      kInPixels);
const Arg<Ints> kFrom("in_anchors", "The row and column at which each region begins in its source; by default 0.",
                      kInPixels);
const Arg<Floats> kFromShare("in_anchors_rel", "The same, as shares of the source.", kInShares);
const Arg<Ints> kTo("out_anchors", "The row and column at which each begins on the canvas; by default 0.", kInPixels);
const Arg<Floats> kToShare("out_anchors_rel", "The same, as shares of the canvas.", kInShares);
const Arg<Ints> kSides("shapes", "The height and width of each; by default as much as fits.", kInPixels);
const Arg<Floats> kSidesShare("shapes_rel", "The same, as shares of the source, rounded up.", kInShares);
const Arg<DType> kDType("dtype", "The output's element type, converted to as by `cast`.");

struct Paste {
  const Tensor* source;
  // Its place on the canvas, and the row and column in the source less those there.
  Box box;
  std::array<int64_t, 2> shift;
};

// Two numbers for each paste, in pixels or as shares.
class Pairs {
 public:
  Pairs(const Args& args, const Arg<Ints>& pixels, const Arg<Floats>& shares, size_t pastes)
      : pixels_(args.get(pixels)), shares_(args.get(shares)) {
    const size_t count = pixels_.size() + shares_.size();
    if ((args.has(pixels) || args.has(shares)) && count != 2 * pastes) {
      fail_argument(args.has(pixels) ? static_cast<const ArgSpec&>(pixels) : shares,
                    "takes two numbers for each of the ", pastes, " pastes, not ", count, " in all");
    }
  }

  // DALI multiplies in float32. It rounds anchors down, and sides up.
  std::optional<int64_t> at(size_t paste, int axis, int64_t extent, bool rounds_up = false) const {
    if (!pixels_.empty()) return pixels_[2 * paste + axis];
    if (shares_.empty()) return std::nullopt;
    const float exact = static_cast<float>(shares_[2 * paste + axis]) * static_cast<float>(extent);
    return static_cast<int64_t>(rounds_up ? std::ceil(exact) : exact);
  }

 private:
  const Ints pixels_;
  const Floats shares_;
};

// The part of a paste that lands in `held`: on the canvas, and in its source.
std::pair<Box, Box> visible_part(const Paste& paste, const Box& held) {
  Box to = paste.box, from = to;
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t first = std::max(to.origin[axis], held.origin[axis]);
    to.set_range(axis, first, std::max(first, std::min(to.end(axis), held.end(axis))));
    from.set_range(axis, first + paste.shift[axis], to.end(axis) + paste.shift[axis]);
  }
  return {to, from};
}

using Pastes = std::vector<Paste>;

class MultiPaste : public TaskOperator<Pastes> {
 public:
  explicit MultiPaste(const Args& args) : TaskOperator(args.given(kDType)) {
    args.exclusive(kFrom, {&kFromShare});
    args.exclusive(kTo, {&kToShare});
    args.exclusive(kSides, {&kSidesShare});
  }

  void widen(const TensorType& output, Box& held) const override { held.set_range(2, 0, output.shape[2]); }

 protected:
  virtual std::vector<const Tensor*> sources_of(const Planning& sample) const {
    std::vector<const Tensor*> sources;
    for (int input = 0; input < sample.input_count(); ++input) sources.push_back(&sample.input(input));
    return sources;
  }

 private:
  static Shape canvas_for(const Planning& sample, const std::vector<const Tensor*>& sources) {
    resolve_layout(sample.input(), {"HWC"});
    Shape canvas = sources.empty() ? sample.input().shape : sources[0]->shape;
    for (const Tensor* source : sources) {
      resolve_layout(*source, {"HWC"});
      if (source->shape[2] != canvas[2])
        fail(code::kInvalidSample, "its sources differ in their channels: ", canvas, " and ", source->shape);
      if (source->shape != canvas && !sample.args.has(kSize))
        fail_argument(kSize, "is needed, since the sources have shapes ", canvas, " and ", source->shape);
    }
    if (!sample.args.has(kSize)) return canvas;
    const Ints size = sample.args.get(kSize);
    if (size.size() != 2) fail_argument(kSize, "takes a height and a width, not ", size.size(), " numbers");
    return {size[0], size[1], canvas[2]};
  }

  Pastes plan(const Planning& sample) const override {
    const std::vector<const Tensor*> sources = sources_of(sample);
    const Shape canvas = canvas_for(sample, sources);
    const Pairs from(sample.args, kFrom, kFromShare, sources.size()), to(sample.args, kTo, kToShare, sources.size()),
        sides(sample.args, kSides, kSidesShare, sources.size());
    Pastes pastes;
    for (const Tensor* source : sources) {
      const size_t index = pastes.size();
      Paste& paste = pastes.emplace_back(Paste{source, Box::whole(canvas), {}});
      for (int axis = 0; axis < 2; ++axis) {
        const int64_t extent = source->shape[axis], start = from.at(index, axis, extent).value_or(0);
        const int64_t place = to.at(index, axis, canvas[axis]).value_or(0);
        const int64_t room = std::min(extent - start, canvas[axis] - place),
                      side = sides.at(index, axis, extent, true).value_or(room);
        if (room < 0 || side > room) {
          fail(code::kInvalidSample, "paste ", index, " takes ", std::max<int64_t>(side, 0),
               axis ? " columns" : " rows", " from ", start, " of ", source->shape, " to ", place, " of ", canvas,
               ", which reaches outside");
        }
        paste.box.set_range(axis, place, place + side);
        paste.shift[axis] = start - place;
      }
    }
    sample.set_output({dtype_for(sample), canvas, "HWC"});
    return pastes;
  }

  // Other samples' inputs are there already.
  Box needs(const Work<Pastes>& work, int input) const override {
    Box box = Box::none(3);
    for (const Paste& paste : work.plan) {
      if (paste.source == &work.input(input)) box = box.joined(visible_part(paste, work.output().held).second);
    }
    return box;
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
      rounds = std::max(rounds, work.plan.size());
    }
    copy_rows(copies, device);
    for (size_t round = 0; round < rounds; ++round) {
      std::vector<ConvertingRows> conversions;
      copies.clear();
      for (const Work<Pastes>& work : batch) {
        if (round >= work.plan.size()) continue;
        const Tensor &source = *work.plan[round].source, &output = work.output();
        const auto [to, from] = visible_part(work.plan[round], output.held);
        if (to.empty()) continue;
        const int from_size = size_of(source.dtype), to_size = size_of(output.dtype);
        const std::byte* first = source.data + source.offset_of(from.origin) * from_size;
        std::byte* target = output.data + output.offset_of(to.origin) * to_size;
        const int64_t rows = to.extent[0], width = to.extent.volume(1, 3);
        const int64_t from_pitch = source.strides()[0] * from_size, to_pitch = output.strides()[0] * to_size;
        if (source.dtype == output.dtype) {
          copies.push_back(RowCopy::of(device, first, target, {rows, width * to_size, from_pitch, to_pitch}));
        } else {
          conversions.push_back(
              {Spans(device, width), first, target, rows, from_pitch, to_pitch, source.dtype, output.dtype});
        }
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
    .doc = "Pastes a region of each input onto a canvas of zeros, in their order; or, with `in_ids`, regions of other "
           "samples of the batch, which it reads as `permute_batch` does. Only what is pasted is computed. The result "
           "equals DALI's.",
    .max_inputs = 64,
    .args = {&kSize, &kFrom, &kFromShare, &kTo, &kToShare, &kSides, &kSidesShare, &kIds, &kDType},
    .computes_regions = true,
    .create = [](const Args& args) { return args.has(kIds) ? create<PasteFromBatch>(args) : create<MultiPaste>(args); },
});

}  // namespace
}  // namespace headrace::tensors
