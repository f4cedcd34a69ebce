#pragma once

#include <atomic>
#include <bit>

#include "ops/row_kernel.h"

namespace headrace::boxes {

// Anchors are four arrays, of left, top, right and bottom, so that loops over them vectorize.
struct Matching {
  const float* anchors;
  int64_t anchor_count;
  // Left, top, right and bottom of each.
  const float* boxes;
  // For each box: the bits of its largest IoU, and below them the last anchor that has it. They start as 0.
  unsigned long long* best;

  HR_HD float corner(int64_t anchor, int which) const { return anchors[which * anchor_count + anchor]; }

  // Ties decide matches, so this keeps to DALI's order of operations.
  template <int kMost>
  HR_HD void overlaps(int64_t box, int64_t first, int count, float (&ious)[kMost]) const {
    const float left = boxes[4 * box], top = boxes[4 * box + 1], right = boxes[4 * box + 2],
                bottom = boxes[4 * box + 3];
    const float area = (right - left) * (bottom - top);
    for (int index = 0; index < count; ++index) {
      const float l = corner(first + index, 0), t = corner(first + index, 1);
      const float r = corner(first + index, 2), b = corner(first + index, 3);
      const float width = (r < right ? r : right) - (l > left ? l : left);
      const float height = (b < bottom ? b : bottom) - (t > top ? t : top);
      const float shared = width * height, iou = shared / (area + (r - l) * (b - t) - shared);
      ious[index] = (width > 0) & (height > 0) & (iou > 0) ? iou : 0;
    }
  }
};

// A row is a box, and finds its best anchor.
struct RankingAnchors {
  static constexpr int kOnGpu = 16;

  int64_t rows, width;
  Matching matching;

  template <int kMost>
  HR_HD void run(int64_t box, int64_t first, int count) const {
    float ious[kMost];
    matching.overlaps(box, first, count, ious);
    unsigned long long best = 0;
    for (int index = 0; index < count; ++index) {
#ifdef __CUDA_ARCH__
      const unsigned long long bits = __float_as_uint(ious[index]);
#else
      const unsigned long long bits = std::bit_cast<uint32_t>(ious[index]);
#endif
      const unsigned long long rank = bits << 32 | static_cast<unsigned long long>(first + index);
      best = rank > best ? rank : best;
    }
#ifdef __CUDA_ARCH__
    atomicMax(matching.best + box, best);
#else
    const std::atomic_ref so_far(matching.best[box]);
    for (auto seen = so_far.load(); seen < best && !so_far.compare_exchange_weak(seen, best);) continue;
#endif
  }
};

// The one row is the anchors, each of which takes its best box.
struct EncodingAnchors {
  struct Options {
    float criteria, scale, means[4], deviations[4];
    bool as_offsets;
  };

  int64_t rows, width;
  Matching matching;
  int64_t box_count;
  const void* labels;
  DType label_dtype;
  float* out_boxes;
  int32_t* out_labels;
  Options options;

  template <int kMost>
  HR_HD void run(int64_t, int64_t first, int count) const {
    float ious[kMost], highest[kMost];
    int32_t matches[kMost];
    for (int index = 0; index < count; ++index) highest[index] = 0, matches[index] = 0;
    for (int32_t box = 0; box < box_count; ++box) {
      matching.overlaps(box, first, count, ious);
      // Every box gets its best anchor, however little they overlap.
      const int64_t own = static_cast<uint32_t>(matching.best[box]) - first;
      for (int index = 0; index < count; ++index) {
        const float iou = index == own ? 2 : ious[index];
        matches[index] = iou >= highest[index] ? box : matches[index];
        highest[index] = iou >= highest[index] ? iou : highest[index];
      }
    }
    for (int index = 0; index < count; ++index) {
      const int64_t anchor = first + index;
      if (highest[index] > options.criteria) {
        write_match(*this, anchor, matches[index]);
        continue;
      }
      out_labels[anchor] = 0;
      for (int axis = 0; axis < 2; ++axis) {
        const float low = matching.corner(anchor, axis), high = matching.corner(anchor, axis + 2);
        out_boxes[4 * anchor + axis] = options.as_offsets ? 0 : 0.5f * (low + high);
        out_boxes[4 * anchor + axis + 2] = options.as_offsets ? 0 : high - low;
      }
    }
  }

  static HR_HD_OUT_OF_LINE void write_match(const EncodingAnchors& job, int64_t anchor, int64_t box) {
    const Options& given = job.options;
    job.out_labels[anchor] = load_as<int32_t>(job.labels, job.label_dtype, box);
    for (int axis = 0; axis < 2; ++axis) {
      const float low = job.matching.boxes[4 * box + axis], high = job.matching.boxes[4 * box + axis + 2];
      float centre = 0.5f * (low + high), size = high - low;
      if (given.as_offsets) {
        const float from = job.matching.corner(anchor, axis), to = job.matching.corner(anchor, axis + 2);
        const float anchor_size = (to - from) * given.scale;
        const float shift = (centre * given.scale - 0.5f * (from + to) * given.scale) / anchor_size;
        centre = (shift - given.means[axis]) / given.deviations[axis];
        size = (logf(size * given.scale / anchor_size) - given.means[axis + 2]) / given.deviations[axis + 2];
      }
      job.out_boxes[4 * anchor + axis] = centre;
      job.out_boxes[4 * anchor + axis + 2] = size;
    }
  }
};

}  // namespace headrace::boxes
