#include <map>
#include <numeric>

#include "core/convert.h"
#include "ops/host_operator.h"
#include "ops/slow_planning.h"

namespace headrace {
namespace {

enum class BoxFormat { kAnchorShape, kStartEnd, kBox };

}  // namespace

template <>
struct EnumWords<BoxFormat> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> words = {{0, "anchor_shape"}, {1, "start_end"}, {2, "box"}};
    return words;
  }
};

namespace segmentation {
namespace {

const Arg<int64_t> kForeground("foreground",
                               "If it is not 0, picks only among foreground pixels, provided that the mask has any.",
                               {.fallback = 0, .per_sample = true});
const Arg<double> kThreshold("threshold", "Pixels above this value are foreground.",
                             {.fallback = 0, .per_sample = true});
const Arg<int64_t> kValue("value", "Pixels equal to this value are foreground. Use it in place of `threshold`.",
                          {.per_sample = true});

const Arg<double> kChance("foreground_prob", "The probability of returning an object's box instead of the whole mask.",
                          {.fallback = 1, .per_sample = true, .minimum = 0, .maximum = 1});
const Arg<int64_t> kBackground("background", "The background's label.", {.fallback = 0, .per_sample = true});
const Arg<Ints> kClasses("classes", "The labels to pick from, by default all except the background.",
                         {.per_sample = true});
const Arg<Floats> kWeights(
    "class_weights",
    "The relative probability of each of `classes`. Without `classes`, the weights are for labels 1, 2 and so on.",
    {.per_sample = true, .minimum = 0, .maximum = 1e30});
const Arg<bool> kIgnoreClass(
    "ignore_class",
    "Makes all objects equally likely. By default a class is picked first, and then one of its objects.",
    {.fallback = false});
const Arg<Ints> kLeastSize("threshold", "The minimum size of a box on each axis.", {.per_sample = true});
const Arg<int64_t> kLargest("k_largest", "Picks only among this many of the largest boxes.", {.minimum = 1});
const Arg<BoxFormat> kFormat(
    "format", "`anchor_shape` and `start_end` give two outputs. `box` gives one, with the start followed by the end.",
    {.fallback = BoxFormat::kAnchorShape});
const Arg<bool> kOutputClass("output_class", "Adds a last output: the object's label, or the background's.",
                             {.fallback = false});

// Elements [first, last) of a row, which have one value.
struct Run {
  int64_t row, first, last;
  double value;
};

// The end of the run that begins at `first`.
int64_t end_of_run(const Tensor& mask, int64_t first, int64_t limit) {
  return visit_size(size_of(mask.dtype), [&]<class Bits>(Bits) {
    const Bits* all = mask.as<Bits>();
    return std::find_if(all + first, all + limit, [own = all[first]](Bits other) { return other != own; }) - all;
  });
}

// A row runs along the last axis. Masks are mostly long runs, so this is much less work than a visit to each element.
void for_each_run(const Tensor& mask, const std::function<void(const Run&)>& visit) {
  const int64_t width = mask.shape[mask.rank() - 1];
  for (int64_t row = 0, start = 0, steps = 0; start < mask.shape.volume(); ++row, start += width) {
    for (int64_t first = start, last; first < start + width; first = last) {
      if (++steps % 256 == 0) yield_point();
      last = end_of_run(mask, first, start + width);
      visit({row, first - start, last - start, load_as<double>(mask.data, mask.dtype, first)});
    }
  }
}

// The same elements without their last axes of one, such as a channel, which would make every run one element long.
Tensor in_long_rows(Tensor mask) {
  int rank = mask.rank();
  while (rank > 1 && mask.shape[rank - 1] == 1) --rank;
  mask.shape = Shape::of(std::span(mask.shape.begin(), rank));
  return mask;
}

Shape position_of(int64_t index, const Shape& shape) {
  Shape position = shape;
  for (int axis = shape.rank() - 1; axis >= 0; index /= shape[axis--]) position[axis] = index % shape[axis];
  return position;
}

class MaskSearch : public PlannedOperator, public SlowPlanning {
 public:
  using PlannedOperator::PlannedOperator;

  bool plans_slowly(const Tensor& input) const override { return input.shape.volume() > 1 << 14; }

 protected:
  static const Tensor& mask_of(const Planning& sample) {
    const Tensor& mask = sample.input();
    if (mask.rank() > 0 && mask.shape.volume() > 0 && mask.shape.volume() <= INT32_MAX) return mask;
    fail(code::kInvalidSample, "it takes a mask with at least one axis, and 1 to 2^31 - 1 elements, not shape ",
         mask.shape);
  }
};

class RandomMaskPixel : public MaskSearch {
 public:
  explicit RandomMaskPixel(const Args& args) : MaskSearch(DType::kInt64) { args.exclusive(kValue, {&kThreshold}); }

 private:
  PlannedOutputs plan(const Planning& sample) const override {
    const Tensor mask = in_long_rows(mask_of(sample));
    const std::optional<int64_t> value = sample.args.given(kValue);
    const double threshold = static_cast<float>(sample.args.get(kThreshold));
    const auto length_of = [&](const Run& run) {
      return (value ? run.value == static_cast<double>(*value) : run.value > threshold) ? run.last - run.first : 0;
    };
    int64_t count = 0;
    if (sample.args.get(kForeground)) for_each_run(mask, [&](const Run& run) { count += length_of(run); });
    int64_t index = sample.random.below(0, count > 0 ? count : mask.shape.volume());
    if (int64_t left = index; count > 0) {
      for_each_run(mask, [&](const Run& run) {
        if (left >= 0 && left < length_of(run)) index = run.row * mask.shape[mask.rank() - 1] + run.first + left;
        left -= length_of(run);
      });
    }
    const Shape position = position_of(index, sample.input().shape);
    PlannedOutputs results;
    results.add(sample, {*dtype_, {position.rank()}, ""}, Floats(position.begin(), position.end()));
    return results;
  }
};

struct Object {
  double label;
  std::array<int32_t, kMaxRank> start, end;

  int64_t volume(int rank) const {
    int64_t product = 1;
    for (int axis = 0; axis < rank; ++axis) product *= end[axis] - start[axis];
    return product;
  }
};

// The boxes of the groups of equal labels that touch along some axis. All that it keeps lies in pool memory.
class Objects {
 public:
  Objects(const Tensor& whole, const std::function<bool(double)>& counts, const CpuContext& cpu) {
    const Tensor mask = in_long_rows(whole);
    size_t count = 0;
    for_each_run(mask, [&](const Run& run) { count += counts(run.value); });
    const Buffer memory = cpu.scratch(count * sizeof(Piece));
    pieces_ = {memory.as<Piece>(), count};
    count = 0;
    for_each_run(mask, [&](const Run& run) {
      if (counts(run.value)) pieces_[count] = {run, count, 0}, ++count;
    });
    for (int axis = 0; axis < mask.rank() - 1; ++axis)
      join_along(mask.shape.volume(axis + 1, mask.rank() - 1), mask.shape[axis]);

    count = 0;
    for (size_t index = 0; index < pieces_.size(); ++index) count += pieces_[index].parent == index;
    memory_ = cpu.scratch(count * sizeof(Object));
    all = {memory_.as<Object>(), count};
    count = 0;
    for (size_t index = 0; index < pieces_.size(); ++index) {
      if (index % 4096 == 0) yield_point();
      const Run& run = pieces_[index].run;
      const int64_t start = run.row * mask.shape[mask.rank() - 1];
      const Shape first = position_of(start + run.first, whole.shape),
                  last = position_of(start + run.last - 1, whole.shape);
      // A group's root is its first piece.
      const size_t root = root_of(index);
      if (root == index) {
        all[pieces_[index].object = count++] = {run.value, {}, {}};
        all[count - 1].start.fill(INT32_MAX);
      }
      Object& object = all[pieces_[root].object];
      for (int axis = 0; axis < whole.rank(); ++axis) {
        object.start[axis] = std::min(object.start[axis], static_cast<int32_t>(first[axis]));
        object.end[axis] = std::max(object.end[axis], static_cast<int32_t>(last[axis] + 1));
      }
    }
  }

  std::span<Object> all;

 private:
  struct Piece {
    Run run;
    size_t parent, object;
  };

  size_t root_of(size_t index) {
    while (pieces_[index].parent != index) index = pieces_[index].parent = pieces_[pieces_[index].parent].parent;
    return index;
  }

  // Joins each piece with those that it touches `step` rows earlier, on an axis of that `extent`.
  void join_along(int64_t step, int64_t extent) {
    for (size_t index = 0, behind = 0; index < pieces_.size(); ++index) {
      if (index % 4096 == 0) yield_point();
      const Run& run = pieces_[index].run;
      if (run.row / step % extent == 0) continue;
      const int64_t row = run.row - step;
      while (std::pair(pieces_[behind].run.row, pieces_[behind].run.last) <= std::pair(row, run.first)) ++behind;
      for (size_t other = behind; pieces_[other].run.row == row && pieces_[other].run.first < run.last; ++other) {
        if (pieces_[other].run.value != run.value) continue;
        const size_t a = root_of(other), b = root_of(index);
        pieces_[std::max(a, b)].parent = std::min(a, b);
      }
    }
  }

  // Only while it is built.
  std::span<Piece> pieces_;
  Buffer memory_;
};

// Which labels are objects, and how likely each class is.
struct Classes {
  explicit Classes(const Args& args)
      : background(args.get(kBackground)), is_listed(args.has(kClasses) || args.has(kWeights)) {
    Ints labels = args.get(kClasses);
    const Floats given = args.has(kWeights) ? args.get(kWeights) : Floats(labels.size(), 1);
    for (int64_t label = 1; !args.has(kClasses) && labels.size() < given.size(); ++label) {
      if (label != background) labels.push_back(label);
    }
    if (labels.size() != given.size())
      fail_argument(kWeights, "has ", given.size(), " numbers for ", labels.size(), " classes");
    if (std::ranges::count(labels, background) > 0) {
      if (args.has(kBackground)) fail_argument(kBackground, "is among `classes`");
      background = std::ranges::min(labels) - 1;
    }
    for (size_t index = 0; index < labels.size(); ++index) weights[static_cast<double>(labels[index])] += given[index];
  }

  double weight_of(double label) const {
    if (!is_listed) return label != static_cast<double>(background);
    const auto found = weights.find(label);
    return found == weights.end() ? 0 : found->second;
  }

  int64_t background;
  const bool is_listed;
  std::map<double, double> weights;
};

class RandomObjectBox : public MaskSearch {
 public:
  explicit RandomObjectBox(const Args& args) : MaskSearch(DType::kInt32) {
    if (!args.get(kIgnoreClass)) return;
    args.exclusive(kIgnoreClass, {&kClasses, &kWeights});
    if (args.get(kOutputClass)) fail_argument(kOutputClass, "cannot be true together with `ignore_class`");
  }

 private:
  // The objects of one class, which is drawn by its weight among the classes that have any.
  static std::span<Object> of_one_class(std::span<Object> objects, const Classes& classes, RandomSequence& draws) {
    std::ranges::sort(objects, {}, &Object::label);
    std::span<Object> chosen;
    double total = 0;
    while (!objects.empty()) {
      const size_t count = std::ranges::upper_bound(objects, objects[0].label, {}, &Object::label) - objects.begin();
      const double weight = classes.weight_of(objects[0].label);
      if (draws.unit() * (total += weight) < weight) chosen = objects.first(count);
      objects = objects.subspan(count);
    }
    return chosen;
  }

  static std::optional<Object> draw(const Planning& sample, const Classes& classes) {
    const Args& args = sample.args;
    const int rank = sample.input().rank();
    const Ints least = args.get(kLeastSize);
    if (!least.empty() && std::ssize(least) != rank)
      fail_argument(kLeastSize, "takes a number for each of ", rank, " axes");
    RandomSequence draws(sample.random);
    if (draws.unit() >= args.get(kChance)) return std::nullopt;
    const Objects found(
        sample.input(), [&](double label) { return classes.weight_of(label) > 0; }, *sample.cpu);
    const auto too_small = std::ranges::remove_if(found.all, [&](const Object& object) {
      for (size_t axis = 0; axis < least.size(); ++axis) {
        if (object.end[axis] - object.start[axis] < least[axis]) return true;
      }
      return false;
    });
    std::span<Object> objects = found.all.first(found.all.size() - too_small.size());
    if (!args.get(kIgnoreClass)) objects = of_one_class(objects, classes, draws);
    if (objects.empty()) return std::nullopt;
    const auto place =
        objects.begin() + draws.below(std::min(std::ssize(objects), args.given(kLargest).value_or(INT64_MAX)));
    std::ranges::nth_element(objects, place, {}, [&](const Object& object) { return -object.volume(rank); });
    return *place;
  }

  PlannedOutputs plan(const Planning& sample) const override {
    const Tensor& mask = mask_of(sample);
    if (is_floating(mask.dtype))
      fail(code::kInvalidSample, "it takes whole labels, not ", name_of(mask.dtype), "; cast first");
    const Classes classes(sample.args);
    const std::optional<Object> object = draw(sample, classes);
    const BoxFormat format = sample.args.get(kFormat);
    Floats start, end;
    for (int axis = 0; axis < mask.rank(); ++axis) {
      start.push_back(object ? object->start[axis] : 0);
      end.push_back(object ? object->end[axis] : static_cast<int32_t>(mask.shape[axis]));
      if (format == BoxFormat::kAnchorShape) end.back() -= start.back();
    }
    if (format == BoxFormat::kBox) start.insert(start.end(), end.begin(), end.end());
    PlannedOutputs results;
    results.add(sample, {*dtype_, {std::ssize(start)}, ""}, start);
    if (format != BoxFormat::kBox) results.add(sample, {*dtype_, {std::ssize(end)}, ""}, end);
    results.add(sample, {*dtype_, {}, ""}, {object ? object->label : static_cast<double>(classes.background)});
    results.pad_to(sample, 3);
    return results;
  }
};

const Registration kRegistrations[] = {
    Registration({
        .name = "segmentation.random_mask_pixel",
        .doc = "Returns the int64 coordinates of a random pixel of a mask. All pixels are equally likely, as in DALI.",
        .args = {&kForeground, &kThreshold, &kValue, &kSeed},
        .reads_input_to_plan = true,
        .create = create<RandomMaskPixel>,
    }),
    Registration({
        .name = "segmentation.random_object_bbox",
        .doc = "Picks a random object in a label mask and returns its int32 bounding box, with DALI's distribution. An "
               "object is a connected component of one label, and diagonal neighbours are not connected. If there is "
               "no object, the box covers the whole mask.",
        .outputs = 3,
        .args = {&kChance, &kBackground, &kClasses, &kWeights, &kIgnoreClass, &kLeastSize, &kLargest, &kFormat,
                 &kOutputClass, &kSeed},
        .ignored = {"cache_objects"},
        .reads_input_to_plan = true,
        .create = create<RandomObjectBox>,
    }),
};

}  // namespace
}  // namespace segmentation
}  // namespace headrace
