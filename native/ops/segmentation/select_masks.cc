#include <map>
#include <ranges>

#include "ops/host_operator.h"

namespace headrace::segmentation {
namespace {

const Arg<bool> kReindex("reindex_masks", "Renumbers the masks by their positions in the first input.",
                         {.fallback = false});

class SelectMasks : public PlannedOperator {
  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int output) const override {
    return inputs[1 + output];
  }

  PlannedOutputs plan(const Planning& sample) const override {
    constexpr int64_t kMostNumbers = 1 << 20;
    const Tensor &ids = sample.input(), &polygons = sample.input(1), &vertices = sample.input(2);
    if (is_floating(ids.dtype) || is_floating(polygons.dtype) || polygons.rank() != 2 || polygons.shape[1] != 3 ||
        vertices.rank() != 2) {
      fail(code::kInvalidSample,
           "it takes whole ids, whole polygons of shape [polygons, 3] and vertices of two axes, but got ",
           name_of(ids.dtype), ", ", name_of(polygons.dtype), polygons.shape, " and ", vertices.shape);
    }
    if (std::max({ids.shape.volume(), polygons.shape.volume(), vertices.shape[0]}) > kMostNumbers)
      fail(code::kInvalidSample, "it takes at most ", kMostNumbers, " ids, vertices, and numbers of polygons");
    const Floats table = numbers_in(polygons), wanted = numbers_in(ids);
    std::multimap<double, size_t> by_mask;
    for (size_t first = 0; first < table.size(); first += 3) by_mask.emplace(table[first], first);

    Floats kept;
    Ints rows;
    for (size_t place = 0; place < wanted.size(); ++place) {
      const auto [own, others] = by_mask.equal_range(wanted[place]);
      for (const auto& [id, first] : std::ranges::subrange(own, others)) {
        const double start = table[first + 1], end = table[first + 2], count = static_cast<double>(rows.size());
        if (start < 0 || end < start || end > static_cast<double>(vertices.shape[0]))
          fail(code::kInvalidSample, "a polygon has vertices ", start, " to ", end, ", of ", vertices.shape[0]);
        if (count + end - start > static_cast<double>(vertices.shape[0]))
          fail(code::kInvalidSample, "the polygons of mask ", id, " share vertices with others");
        kept.insert(kept.end(),
                    {sample.args.get(kReindex) ? static_cast<double>(place) : id, count, count + end - start});
        for (double row = start; row < end; ++row) rows.push_back(static_cast<int64_t>(row));
      }
      by_mask.erase(own, others);
    }
    PlannedOutputs results;
    results.add(sample, {polygons.dtype, {std::ssize(kept) / 3, 3}, ""}, kept);
    results.add_rows(sample, vertices, rows);
    return results;
  }
};

const Registration kRegistration({
    .name = "segmentation.select_masks",
    .doc = "Selects the polygons and vertices of the given masks, in the given order. The inputs are the mask ids, "
           "and the polygons and vertices from `readers.coco`. It keeps every polygon of a mask, whereas DALI "
           "keeps only the last. An id without polygons, such as a crowd's, is not an error.",
    .min_inputs = 3,
    .max_inputs = 3,
    .outputs = 2,
    .args = {&kReindex},
    .reads_input_to_plan = true,
    .create = create<SelectMasks>,
});

}  // namespace
}  // namespace headrace::segmentation
