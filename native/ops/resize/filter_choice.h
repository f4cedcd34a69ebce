#pragma once

#include "ops/resize/resampling.h"

namespace headrace {

// What one spatial axis of the input becomes.
struct AxisSpan {
  // In the input's pixels. The axis flips where `to` is the lesser.
  double from;
  double to;
  int64_t extent;
};

// Whether a filter near a span's end reads the pixels beyond it, as for a resize of a region, or not, as after a crop.
// It matters only under a `compat` other than DALI's, which always reads them.
enum class Beyond { kRead, kCropped };

// An operator's own arguments, and `interp_type`, `min_filter`, `mag_filter` and `antialias`.
std::vector<const ArgSpec*> with_filter_arguments(std::vector<const ArgSpec*> own);

// For a constructor: fails on a fixed filter that the `compat` lacks.
void check_filter_arguments(const Args& args);

// Sets the filters of `resampling`, from a span for each spatial axis, and those axes' extents in `output`.
void choose_filters(const Args& args, const Shape& input, std::span<const AxisSpan> spans, Beyond beyond,
                    Resampling& resampling, Shape& output);

}  // namespace headrace
