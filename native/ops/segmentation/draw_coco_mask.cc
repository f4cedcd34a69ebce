#include <cmath>

#include "ops/host_operator.h"
#include "ops/input_checks.h"

namespace headrace::segmentation {
namespace {

// COCO traces outlines on a grid five times as fine as the pixels.
constexpr int64_t kFine = 5;
constexpr double kFurthest = 1 << 20;

struct Canvas {
  int32_t* labels;
  int64_t height, width;

  // Positions count down the columns.
  void fill(int64_t first, int64_t last, int32_t label) const {
    last = std::min(last, height * width);
    for (int64_t column = first / height; first < last; first = ++column * height) {
      const int64_t end = std::min(height, last - column * height);
      for (int64_t row = first - column * height; row < end; ++row) {
        int32_t& pixel = labels[row * width + column];
        pixel = std::max(pixel, label);
      }
      if (column % 64 == 0) yield_point();
    }
  }
};

using Point = std::array<int64_t, 2>;

// Calls visit(point) for each fine point of an edge. Both directions give the same points.
void trace_edge(Point from, Point to, auto visit) {
  const int along = std::abs(to[0] - from[0]) >= std::abs(to[1] - from[1]) ? 0 : 1;
  const bool backward = from[along] > to[along];
  if (backward) std::swap(from, to);
  const int64_t length = to[along] - from[along];
  const double slope =
      length == 0 ? 0 : static_cast<double>(to[1 - along] - from[1 - along]) / static_cast<double>(length);
  for (int64_t step = 0; step <= length; ++step) {
    const int64_t gone = backward ? length - step : step;
    Point point;
    point[along] = from[along] + gone;
    point[1 - along] =
        static_cast<int64_t>(static_cast<double>(from[1 - along]) + slope * static_cast<double>(gone) + 0.5);
    visit(point);
  }
}

// Calls visit(position) wherever the outline crosses the middle of a column.
void for_each_crossing(std::span<const double> numbers, const Canvas& canvas, auto visit) {
  const auto corner = [&](size_t index) {
    const auto fine = [&](size_t at) { return static_cast<int64_t>(kFine * numbers[at % numbers.size()] + 0.5); };
    return Point{fine(2 * index), fine(2 * index + 1)};
  };
  std::optional<Point> last;
  for (size_t index = 0; index < numbers.size() / 2; ++index) {
    yield_point();
    trace_edge(corner(index), corner(index + 1), [&](const Point& point) {
      const Point before = std::exchange(last, point).value_or(point);
      const int64_t x = (point[0] < before[0] ? point[0] : point[0] - 1) - kFine / 2;
      if (point[0] == before[0] || x < 0 || x % kFine != 0 || x / kFine >= canvas.width) return;
      const int64_t y = std::max<int64_t>(0, std::min(point[1], before[1]) - kFine / 2);
      visit(x / kFine * canvas.height + std::min(ceil_div(y, kFine), canvas.height));
    });
  }
}

void fill_polygon(std::span<const double> numbers, int32_t label, const Canvas& canvas, const CpuContext& cpu) {
  size_t count = 0;
  for_each_crossing(numbers, canvas, [&](int64_t) { ++count; });
  const Buffer memory = cpu.scratch((count + 1) * sizeof(int64_t));
  int64_t *crossings = memory.as<int64_t>(), *end = crossings;
  for_each_crossing(numbers, canvas, [&](int64_t position) { *end++ = position; });
  std::sort(crossings, end);
  *end = canvas.height * canvas.width;
  for (size_t at = 0; at < count; at += 2) canvas.fill(crossings[at], crossings[at + 1], label);
}

struct Piece {
  int32_t label;
  bool is_runs;
  std::span<const double> numbers;
};

bool is_whole(double number, double most) { return number >= 0 && number <= most && number == std::trunc(number); }

void for_each_piece(const Tensor& input, const std::function<void(const Piece&)>& visit) {
  auto rest = std::span(input.as<const double>(), static_cast<size_t>(input.shape.volume())).subspan(2);
  while (!rest.empty()) {
    if (rest.size() < 3 || !is_whole(rest[0], INT32_MAX) || !is_whole(rest[1], 1) ||
        !is_whole(rest[2], static_cast<double>(rest.size() - 3)))
      fail(code::kInvalidSample,
           "a piece must begin with a label from 0, a kind of 0 or 1, and the count of its numbers");
    const Piece piece{static_cast<int32_t>(rest[0]), rest[1] == 1, rest.subspan(3, static_cast<size_t>(rest[2]))};
    const auto is_sound = [&](double number) {
      return piece.is_runs ? is_whole(number, UINT32_MAX) : std::abs(number) <= kFurthest;
    };
    if (!std::ranges::all_of(piece.numbers, is_sound) || (!piece.is_runs && piece.numbers.size() % 2 != 0))
      fail(code::kInvalidSample, "a polygon takes pairs of coordinates within 2^20, and runs take lengths from 0");
    visit(piece);
    rest = rest.subspan(3 + piece.numbers.size());
  }
}

class DrawCocoMask : public HostOperator<std::nullptr_t> {
 public:
  DrawCocoMask() : HostOperator(DType::kInt32) {}

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    require_dtype(input.dtype, DType::kFloat64);
    const double* numbers = input.as<double>();
    if (input.rank() != 1 || input.shape[0] < 2 || !is_whole(numbers[0], kFurthest) || !is_whole(numbers[1], kFurthest))
      fail(code::kInvalidSample, "it takes a list that begins with a height and a width of up to 2^20");
    for_each_piece(input, [](const Piece&) {});
    sample.set_output({*dtype_, {std::llround(numbers[0]), std::llround(numbers[1]), 1}, "HWC"});
    return nullptr;
  }

  void write(const Work<std::nullptr_t>& work, std::byte* output, CpuContext& cpu) const override {
    const Canvas canvas{reinterpret_cast<int32_t*>(output), work.output().shape[0], work.output().shape[1]};
    cpu.clear(output, static_cast<size_t>(work.output().held_bytes()));
    for_each_piece(work.input(), [&](const Piece& piece) {
      if (!piece.is_runs) return fill_polygon(piece.numbers, piece.label, canvas, cpu);
      int64_t position = 0;
      for (size_t index = 0; index < piece.numbers.size(); ++index) {
        const int64_t first = std::exchange(position, position + static_cast<int64_t>(piece.numbers[index]));
        if (index % 2 == 1) canvas.fill(first, position, piece.label);
      }
    });
  }
};

const Registration kRegistration({
    .name = "segmentation.draw_coco_mask",
    .doc =
        "Rasterizes COCO segmentations to an int32 mask of shape [height, width, 1], as `readers.coco` does for "
        "`pixelwise_masks`. The input is a float64 list of the height, the width, and then the segments. Each segment "
        "is its label, 0 for a polygon or 1 for RLE, the number of its values, and those values. Each segment covers "
        "the same pixels as in DALI. Where segments overlap, the highest label wins, whereas in DALI either can.",
    .reads_input_to_plan = true,
    .create = create<DrawCocoMask>,
});

}  // namespace
}  // namespace headrace::segmentation
