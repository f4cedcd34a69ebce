#pragma once

#include <cmath>

#include "ops/host_operator.h"

namespace headrace::boxes {

// A box of 2 or 3 axes, x first. The z of a flat one runs from 0 to 1.
struct Bounds {
  std::array<double, 3> low = {0, 0, 0}, high = {1, 1, 1};

  double size(int axis) const { return high[axis] - low[axis]; }
  double centre(int axis) const { return (low[axis] + high[axis]) / 2; }
  double volume() const { return std::max(0., size(0)) * std::max(0., size(1)) * std::max(0., size(2)); }

  // Each side is moved into `frame`.
  Bounds within(const Bounds& frame) const {
    Bounds part;
    for (int axis = 0; axis < 3; ++axis) {
      part.low[axis] = clamp_to(low[axis], frame.low[axis], frame.high[axis]);
      part.high[axis] = clamp_to(high[axis], frame.low[axis], frame.high[axis]);
    }
    return part;
  }

  // In coordinates that run from 0 to 1 across `frame`.
  Bounds relative_to(const Bounds& frame) const {
    Bounds moved;
    for (int axis = 0; axis < 3; ++axis) {
      moved.low[axis] = (low[axis] - frame.low[axis]) / frame.size(axis);
      moved.high[axis] = (high[axis] - frame.low[axis]) / frame.size(axis);
    }
    return moved;
  }
};

// What a box's numbers mean: x, y and z start it, X, Y and Z end it, and W, H and D are its sizes.
class BoxLayout {
 public:
  // `letters` may be empty, for corners or, without `by_corners`, a corner and sizes.
  BoxLayout(const Tensor& boxes, const ArgSpec& arg, const std::string& letters, bool by_corners = true)
      : axes_(boxes.rank() == 2 && boxes.shape[1] == 6 ? 3 : 2) {
    constexpr int64_t kMostBoxes = 1 << 16;
    const bool is_table = boxes.rank() == 2 && boxes.shape[1] == 2 * axes_ && is_floating(boxes.dtype);
    if (!(is_table || (boxes.rank() > 0 && boxes.shape[0] == 0)) || boxes.shape[0] > kMostBoxes) {
      fail(code::kInvalidSample, "it takes up to ", kMostBoxes,
           " floating boxes, of shape [boxes, 4] or [boxes, 6], but got ", name_of(boxes.dtype), boxes.shape);
    }
    const std::string corners = axes_ == 2 ? "xyXY" : "xyzXYZ", sizes = axes_ == 2 ? "xyWH" : "xyzWHD";
    const std::string& given = !letters.empty() ? letters : by_corners ? corners : sizes;
    has_sizes_ = std::ranges::is_permutation(given, sizes);
    if (!has_sizes_ && !std::ranges::is_permutation(given, corners))
      fail_argument(arg, "must have the letters of ", corners, " or of ", sizes, " for boxes of shape ", boxes.shape);
    for (int at = 0; at < 2 * axes_; ++at) places_[at] = given.find((has_sizes_ ? sizes : corners)[at]);
  }

  int axes() const { return axes_; }

  std::vector<Bounds> read(const Tensor& boxes) const {
    const Floats numbers = numbers_in(boxes);
    std::vector<Bounds> all;
    for (size_t first = 0; first < numbers.size(); first += 2 * axes_) {
      Bounds& box = all.emplace_back();
      for (int axis = 0; axis < axes_; ++axis) {
        box.low[axis] = numbers[first + places_[axis]];
        box.high[axis] = numbers[first + places_[axes_ + axis]] + (has_sizes_ ? box.low[axis] : 0);
        if (!std::isfinite(box.size(axis)) || box.size(axis) < 0) {
          fail(code::kInvalidSample, "box ", all.size() - 1, " runs from ", box.low[axis], " to ", box.high[axis],
               "; check whether the boxes are corners (`ltrb`) or a corner and sizes");
        }
      }
    }
    return all;
  }

  // Sets the next output.
  void write(const Planning& sample, const std::vector<Bounds>& all, PlannedOutputs& results) const {
    Floats numbers(all.size() * 2 * axes_);
    for (size_t index = 0; index < all.size(); ++index) {
      double* box = &numbers[index * 2 * axes_];
      for (int axis = 0; axis < axes_; ++axis) {
        box[places_[axis]] = all[index].low[axis];
        box[places_[axes_ + axis]] = has_sizes_ ? all[index].size(axis) : all[index].high[axis];
      }
    }
    results.add(sample, {DType::kFloat32, {std::ssize(all), 2 * axes_}, ""}, numbers);
  }

 private:
  const int axes_;
  bool has_sizes_;
  std::array<size_t, 6> places_ = {};
};

inline void check_labels(const Tensor& labels, size_t boxes) {
  if (labels.rank() > 0 && labels.shape[0] == static_cast<int64_t>(boxes)) return;
  fail(code::kInvalidSample, "it takes a label for each of the ", boxes, " boxes, but got shape ", labels.shape);
}

// The extents of `arg`, x first, where `letters` names their axes by W, H and D. Other axes are passed over.
inline Floats extents_by_letters(const Args& args, const Arg<Ints>& arg, const std::string& letters, int axes) {
  const Ints given = args.get(arg);
  Floats extents;
  for (char letter : std::string_view("WHD", axes)) {
    const size_t place = letters.find(letter);
    if (place >= given.size())
      fail_argument(arg, "has ", given.size(), " numbers, and under the `shape_layout` ", letters, " none is ", letter);
    extents.push_back(static_cast<double>(given[place]));
  }
  return extents;
}

}  // namespace headrace::boxes
