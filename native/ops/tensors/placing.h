#pragma once

#include "ops/tensors/spans.h"

namespace headrace::tensors {

// Copies rows of bytes, in the widest words that their addresses allow. A source pitch of 0 repeats one row.
struct RowCopy {
  static constexpr int64_t kCost = Spans::kOnCpu * 8;

  struct Rows {
    int64_t count, bytes, from_pitch, to_pitch;
  };

  static RowCopy of(const Device& device, const std::byte* from, std::byte* to, Rows rows) {
    const uint64_t all = reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to) | rows.bytes |
                         rows.from_pitch | rows.to_pitch | 8;
    const auto word = static_cast<int64_t>(all & -all);
    const int64_t row = rows.bytes / word;
    return {Spans(device, rows.count * row), from, to, word, row, rows.from_pitch / word, rows.to_pitch / word};
  }

  // Fills `output` with as many repeats of `pattern` as it takes.
  static RowCopy repeating(const Device& device, const std::byte* pattern, int64_t bytes, const Tensor& output) {
    return of(device, pattern, output.data, {output.held_bytes() / bytes, bytes, 0, bytes});
  }

  HR_HD int64_t count() const { return spans.count(); }

  HR_HD void operator()(int64_t index) const {
    const int64_t first = spans.first(index), last = spans.last(index);
    if (word_bytes == 8) return copy<uint64_t>(first, last);
    if (word_bytes == 4) return copy<uint32_t>(first, last);
    if (word_bytes == 2) return copy<uint16_t>(first, last);
    copy<uint8_t>(first, last);
  }

  template <class Word>
  HR_HD void copy(int64_t first, int64_t last) const {
    const Word* source = reinterpret_cast<const Word*>(from);
    Word* target = reinterpret_cast<Word*>(to);
    if (row_words == 1) {
      for (int64_t row = first; row < last; ++row) target[row * to_pitch] = source[row * from_pitch];
      return;
    }
    for (int64_t row = first / row_words; first < last; first = ++row * row_words) {
      const int64_t start = row * row_words, end = std::min(row_words, last - start);
      for (int64_t at = first - start; at < end; ++at) target[row * to_pitch + at] = source[row * from_pitch + at];
    }
  }

  Spans spans;
  const std::byte* from;
  std::byte* to;
  int64_t word_bytes, row_words, from_pitch, to_pitch;
};

// Sets the element of each label's class, in an output of shape [outer, classes, inner].
struct ClassMarking {
  HR_HD int64_t count() const { return label_count; }

  HR_HD void operator()(int64_t index) const {
    const double label = load_as<double>(labels, label_dtype, index);
    if (!(label > -1 && label < static_cast<double>(classes))) return;
    const int64_t outer = index / inner;
    store_as(output, dtype, (outer * classes + static_cast<int64_t>(label)) * inner + index % inner, on_value);
  }

  const std::byte* labels;
  std::byte* output;
  DType label_dtype, dtype;
  int64_t label_count, classes, inner;
  double on_value;
};

}  // namespace headrace::tensors
