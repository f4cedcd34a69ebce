#pragma once

#include "ops/tensors/spans.h"

namespace headrace::tensors {

// Copies rows of bytes, in the widest words that their addresses allow. A source pitch of 0 repeats one row.
struct RowCopy {
  struct Rows {
    int64_t count, bytes, from_pitch, to_pitch;
  };

  static constexpr int64_t kLeastBytesToShift = 64;

  static RowCopy of(const Device& device, const std::byte* from, std::byte* to, Rows rows) {
    const uint64_t all = reinterpret_cast<uintptr_t>(from) | reinterpret_cast<uintptr_t>(to) | rows.bytes |
                         rows.from_pitch | rows.to_pitch | 8;
    const auto word = static_cast<int64_t>(all & -all);
    if (device.is_gpu() && word < 8 && rows.bytes >= kLeastBytesToShift) {
      const int64_t words = rows.bytes / 8 + 2;
      return {Spans(device, rows.count * words), from, to, 1, rows.bytes, rows.from_pitch, rows.to_pitch, words};
    }
    const int64_t row = rows.bytes / word;
    return {Spans(device, rows.count * row), from, to, word, row, rows.from_pitch / word, rows.to_pitch / word};
  }

  // Fills `output` with as many repeats of `pattern` as it takes.
  static RowCopy repeating(const Device& device, const std::byte* pattern, int64_t bytes, const Tensor& output) {
    return of(device, pattern, output.data, {output.held_bytes() / bytes, bytes, 0, bytes});
  }

  HR_HD int64_t count() const { return spans.count(); }

  HR_HD void operator()(int64_t index) const {
#ifdef __CUDA_ARCH__
    if (shifted_words > 0) return copy_shifted(index);
#endif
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

#ifdef __CUDA_ARCH__
  // Fills one aligned word of the target from the two that its bytes straddle in the source.
  __device__ void copy_shifted(int64_t index) const {
    const int64_t row = index / shifted_words;
    const std::byte* source = from + row * from_pitch;
    std::byte* target = to + row * to_pitch;
    const int64_t at =
        8 * (index - row * shifted_words) - static_cast<int64_t>(reinterpret_cast<uintptr_t>(target) % 8);
    if (at < 8 || at + 16 > row_words) {
      for (int64_t byte = at < 0 ? 0 : at; byte < at + 8 && byte < row_words; ++byte) target[byte] = source[byte];
      return;
    }
    const auto skew = static_cast<unsigned>(reinterpret_cast<uintptr_t>(source + at) % 8);
    const auto* words = reinterpret_cast<const uint64_t*>(source + at - skew);
    *reinterpret_cast<uint64_t*>(target + at) =
        skew == 0 ? words[0] : words[0] >> 8 * skew | words[1] << (64 - 8 * skew);
  }
#endif

  Spans spans;
  const std::byte* from;
  std::byte* to;
  int64_t word_bytes, row_words, from_pitch, to_pitch;
  // Unless 0, a GPU takes each row in so many words of 8 bytes, although its addresses allow only narrower ones.
  int64_t shifted_words = 0;
};

void copy_rows(const std::vector<RowCopy>& tasks, Device& device);

// Fills each sample's output with repeats of `pattern`.
template <class Plan>
void fill_outputs(std::span<const Work<Plan>> batch, const std::vector<std::byte>& pattern, Device& device) {
  const std::byte* from = within_reach(device, pattern.data(), pattern.size());
  std::vector<RowCopy> tasks;
  for (const Work<Plan>& work : batch)
    tasks.push_back(RowCopy::repeating(device, from, std::ssize(pattern), work.output()));
  copy_rows(tasks, device);
}

}  // namespace headrace::tensors
