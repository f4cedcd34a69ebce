#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <ostream>

#include "core/error.h"
#include "core/platform.h"

namespace headrace {

inline constexpr int kMaxRank = 8;

// Extents, strides or coordinates, the outermost axis first. It is trivially copyable, so kernels can take it.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> extents) {
    for (int64_t extent : extents) push_back(extent);
  }

  template <class Extents>
  static Shape of(const Extents& extents) {
    Shape shape;
    for (int64_t extent : extents) shape.push_back(extent);
    return shape;
  }

  static Shape filled(int rank, int64_t value) {
    Shape shape;
    while (shape.rank() < rank) shape.push_back(value);
    return shape;
  }

  HR_HD int rank() const { return rank_; }
  HR_HD int64_t& operator[](int axis) { return extents_[axis]; }
  HR_HD int64_t operator[](int axis) const { return extents_[axis]; }
  const int64_t* begin() const { return extents_; }
  const int64_t* end() const { return extents_ + rank_; }

  void push_back(int64_t extent) {
    if (rank_ == kMaxRank) fail(code::kInvalidSample, "a tensor may have at most ", kMaxRank, " dimensions");
    extents_[rank_++] = extent;
  }

  // The product over axes [first, last). It saturates, so that a size limit can be checked afterwards.
  int64_t volume(int first, int last) const {
    int64_t product = 1;
    for (int axis = first; axis < last; ++axis) {
      if (__builtin_mul_overflow(product, extents_[axis], &product)) product = std::numeric_limits<int64_t>::max();
    }
    return product;
  }
  int64_t volume() const { return volume(0, rank_); }

  // In elements, for a dense row-major array of this shape.
  Shape strides() const {
    Shape result = *this;
    for (int axis = 0; axis < rank_; ++axis) result[axis] = volume(axis + 1, rank_);
    return result;
  }

  bool operator==(const Shape& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  int64_t extents_[kMaxRank] = {};
  int rank_ = 0;
};

inline std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '[';
  for (int axis = 0; axis < shape.rank(); ++axis) out << (axis ? ", " : "") << shape[axis];
  return out << ']';
}

// A rectangular part of a tensor.
struct Box {
  Shape origin;
  Shape extent;

  static Box whole(const Shape& shape) { return {Shape::filled(shape.rank(), 0), shape}; }
  static Box none(int rank) { return whole(Shape::filled(rank, 0)); }

  int64_t end(int axis) const { return origin[axis] + extent[axis]; }
  bool empty() const { return extent.volume() == 0; }
  bool operator==(const Box&) const = default;

  void set_range(int axis, int64_t first, int64_t last) {
    origin[axis] = first;
    extent[axis] = last - first;
  }

  // The outermost axis from which its elements are contiguous, in an array of that shape.
  int run_axis(const Shape& array) const {
    int axis = std::max(0, array.rank() - 1);
    while (axis > 0 && extent[axis] == array[axis]) --axis;
    return axis;
  }

  // The smallest box that holds both.
  Box joined(const Box& other) const {
    if (other.empty()) return *this;
    if (empty()) return other;
    Box result = *this;
    for (int axis = 0; axis < extent.rank(); ++axis) {
      result.set_range(axis, std::min(origin[axis], other.origin[axis]), std::max(end(axis), other.end(axis)));
    }
    return result;
  }
};

}  // namespace headrace
