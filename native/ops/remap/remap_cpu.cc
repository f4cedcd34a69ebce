#include <numeric>

#include "ops/remap/lines.h"
#include "ops/remap/planes.h"

namespace headrace {
namespace {

using Axis = WalkAxis<int64_t>;

constexpr int kCacheLine = 64;

// The innermost axis that stays in one channel and is long enough to pay for a call; else the longest such.
Axis take_line_axis(std::vector<Axis>& axes) {
  static constexpr int64_t kLongEnough = 16;
  const auto worth = [](const Axis& axis) { return axis.channel_stride ? 0 : std::min(axis.extent, kLongEnough); };
  const auto best = std::max_element(axes.rbegin(), axes.rend(), [&](auto& a, auto& b) { return worth(a) < worth(b); });
  if (worth(*best) == 0) return {};
  const Axis axis = *best;
  axes.erase(std::next(best).base());
  return axis;
}

// Cuts a walk into lines, and orders them so that neighbours share cache lines on both sides.
class LineWalker {
 public:
  LineWalker(const RemapJob& job, Walk walk)
      : walk_(std::move(walk)), in_size_(size_of(walk_.in_dtype)), out_size_(size_of(walk_.out_dtype)) {
    along_ = take_line_axis(walk_.axes);
    const bool dense = along_.in_stride == 1 && along_.out_stride == 1;
    // A line that takes each element from another cache line is kept short, which tiles a transposition.
    const bool scattered = std::max(std::abs(along_.in_stride) * in_size_, along_.out_stride * out_size_) >= kCacheLine;
    length_ = std::min<int64_t>(along_.extent, dense ? 32768 : scattered ? 64 : 1024);
    order_loops();
    if (job.remap.table) table_ = job.remap.table->entries.data() + walk_.table_offset;
    if (!dense) tabulate_if_quicker(job.output.held.extent.volume());
  }

  int64_t line_count() const {
    int64_t count = 1;
    for (const Loop& loop : loops_) count *= loop.axis.extent;
    return count;
  }

  int64_t bytes_in_a_line() const { return length_ * (in_size_ + out_size_); }

  void run(int64_t first_line, int64_t last_line) const {
    const auto depth = static_cast<int>(loops_.size());
    int64_t positions[kMaxRank + 1];
    int64_t rest = first_line;
    for (int level = depth - 1; level >= 0; --level) {
      positions[level] = rest % loops_[level].axis.extent;
      rest /= loops_[level].axis.extent;
    }
    for (int64_t line = first_line; line < last_line; ++line) {
      run_line(positions);
      for (int level = depth - 1; level >= 0 && ++positions[level] == loops_[level].axis.extent; --level) {
        positions[level] = 0;
      }
    }
  }

 private:
  struct Loop {
    Axis axis;
    // It counts the lines along `along_`, rather than the positions of another axis.
    bool counts_pieces;
  };

  void order_loops() {
    const int64_t pieces = ceil_div(along_.extent, length_);
    loops_.push_back({{pieces, 0, pieces, along_.in_stride * length_, along_.out_stride * length_, 0}, true});
    for (const Axis& axis : walk_.axes) loops_.push_back({axis, false});
    const auto reach = [](const Loop& loop) { return std::min(std::abs(loop.axis.in_stride), loop.axis.out_stride); };
    std::sort(loops_.begin(), loops_.end(), [&](const Loop& a, const Loop& b) { return reach(a) > reach(b); });
  }

  // Looking a byte up beats gathering it for vector arithmetic, once there are enough to pay for the table.
  void tabulate_if_quicker(int64_t elements) {
    constexpr int kEntries = ChannelTable::kEntries;
    const auto channels = static_cast<int64_t>(walk_.channels.size());
    const bool computes = walk_.change == ValueChange::kNormalize || walk_.change == ValueChange::kConvert;
    if (!computes || in_size_ != 1 || channels > 16 || elements < 4 * kEntries * channels) return;
    uint8_t values[kEntries];
    std::iota(values, values + kEntries, uint8_t{0});
    own_table_.resize(static_cast<size_t>(channels * kEntries * out_size_));
    for (int64_t channel = 0; channel < channels; ++channel) {
      std::byte* entries = own_table_.data() + channel * kEntries * out_size_;
      write({reinterpret_cast<const std::byte*>(values), 1, entries, 1, kEntries}, channel);
    }
    table_ = own_table_.data();
    walk_.table_stride = kEntries;
    walk_.change = ValueChange::kLookUp;
  }

  void run_line(const int64_t* positions) const {
    int64_t begin = 0, in = 0, out = 0, channel = 0;
    bool reads = true;
    for (const auto& [axis, counts_pieces] : loops_) {
      const int64_t position = *positions++;
      if (counts_pieces) {
        begin = position * length_;
        continue;
      }
      out += position * axis.out_stride;
      channel += position * axis.channel_stride;
      reads = reads && axis.reads(position);
      if (reads) in += (position - axis.first) * axis.in_stride;
    }
    const int64_t end = std::min(begin + length_, along_.extent);
    const int64_t first = reads ? std::clamp(along_.first, begin, end) : end;
    const int64_t last = std::clamp(along_.last, first, end);
    const auto part = [&](int64_t from, int64_t to, const std::byte* source) {
      return Line{source, along_.in_stride, walk_.out + (out + from * along_.out_stride) * out_size_, along_.out_stride,
                  to - from};
    };
    if (begin < first) fill_line(part(begin, first, nullptr), out_size_, walk_.channels[channel].fill);
    if (first < last) {
      write(part(first, last, walk_.in + (in + (first - along_.first) * along_.in_stride) * in_size_), channel);
    }
    if (last < end) fill_line(part(last, end, nullptr), out_size_, walk_.channels[channel].fill);
  }

  void write(const Line& line, int64_t channel) const {
    switch (walk_.change) {
      case ValueChange::kNone:
        return move_line(line, out_size_);
      case ValueChange::kLookUp:
        return look_up_line(line, out_size_, table_ + channel * walk_.table_stride * out_size_);
      case ValueChange::kNormalize:
        return convert_line(line, walk_.in_dtype, walk_.out_dtype, &walk_.channels[channel].normalization);
      case ValueChange::kConvert:
        return convert_line(line, walk_.in_dtype, walk_.out_dtype, nullptr);
    }
  }

  Walk walk_;
  const int in_size_;
  const int out_size_;
  Axis along_;
  int64_t length_;
  std::vector<Loop> loops_;
  std::vector<std::byte> own_table_;
  const std::byte* table_ = nullptr;
};

}  // namespace

void remap_on_cpu(const RemapJob& job, const CpuContext& cpu) {
  Walk walk(job);
  if (transpose_pixels(walk, cpu)) return;
  const LineWalker walker(job, std::move(walk));
  cpu.for_ranges(walker.line_count(), walker.bytes_in_a_line(),
                 [&](int64_t first, int64_t last) { walker.run(first, last); });
}

}  // namespace headrace
