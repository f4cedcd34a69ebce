#include <set>

#include "test/harness.h"

namespace headrace::test {
namespace {

// For each of `count` samples with the same inputs, the first `outputs` outputs of one operator.
std::vector<Batch> outputs_for(const std::string& device, const char* op, const Batch& inputs, const Arguments& args,
                               int outputs, size_t count = 1) {
  Builder builder(device);
  std::vector<NodeInput> sources;
  std::vector<Batch> batches, samples(count);
  for (const Array& input : inputs) sources.push_back(builder.input(input.layout)), batches.emplace_back(count, input);
  const ValueRef node = builder.add(op, sources, args);
  for (int output = 0; output < outputs; ++output) builder.output({node.node, output});
  const Result result = run(builder.graph, batches);
  if (result.error) FAIL(std::string(result.error->what()));
  for (const Batch& output : result.outputs) {
    for (size_t at = 0; at < count; ++at) samples[at].push_back(output.at(at));
  }
  return samples;
}

Array box_table(const Floats& numbers) { return Array::of(DType::kFloat32, {std::ssize(numbers) / 4, 4}, numbers); }
Array int_list(const Floats& numbers) { return Array::of(DType::kInt32, {std::ssize(numbers)}, numbers); }

DEVICE_TEST("box_encoder gives each box its best anchor, and others that overlap enough") {
  const Arguments anchors = {{"anchors", {0, 0, .5, .5, 0, 0, .5, .75, .5, .5, 1, 1, .5, 0, 1, .5}}};
  const Batch found =
      outputs_for(device, "box_encoder", {box_table({0, 0, .5, .5, .75, .75, 1, 1}), int_list({4, 9})}, anchors, 2)[0];
  CHECK(found[1].values() == Floats{4, 4, 9, 0});
  CHECK(found[0].values() == Floats{.25, .25, .5, .5, .25, .25, .5, .5, .875, .875, .25, .25, .75, .25, .5, .5});
  CHECK(outputs_for(device, "box_encoder", {box_table({}), int_list({})}, anchors, 2)[0][1].values() == Floats(4));
}

GPU_TEST("box_encoder matches as on the CPU") {
  const auto corners = [](int64_t count, uint64_t seed) {
    Floats numbers = Array::noise(DType::kFloat32, {count, 4}, seed).values();
    for (size_t at = 0; at < numbers.size(); ++at)
      numbers[at] = (numbers[at] + 1) / 512 + (at % 4 > 1 ? numbers[at - 2] : 0);
    return numbers;
  };
  const Batch inputs = {box_table(corners(23, 1)), Array::noise(DType::kInt32, {23}, 2)};
  const Arguments args = {{"anchors", corners(1003, 3)}, {"offset", 1}, {"stds", {0.5, 0.5, 2, 2}}};
  CHECK(max_difference(outputs_for("gpu", "box_encoder", inputs, args, 2, 3)[2],
                       outputs_for("cpu", "box_encoder", inputs, args, 2)[0]) < 1e-5);
}

DEVICE_TEST("random_bbox_crop keeps the boxes whose centres lie in its window, with their labels") {
  const Array boxes = box_table({.1, .1, .3, .3, .6, .5, .9, .9});
  const Arguments args = {
      {"scaling", {0.3, 0.8}}, {"aspect_ratio", {0.5, 2}}, {"allow_no_crop", 0}, {"output_bbox_indices", 1}};
  std::set<Floats> seen;
  for (const Batch& crop : outputs_for(device, "random_bbox_crop", {boxes, int_list({10, 11})}, args, 5, 40)) {
    Floats kept, labels, moved;
    for (int box = 0; box < 2; ++box) {
      const auto share = [&](int at) { return (boxes.at(4 * box + at) - crop[0].at(at % 2)) / crop[1].at(at % 2); };
      if (std::abs(share(0) + share(2) - 1) > 1 || std::abs(share(1) + share(3) - 1) > 1) continue;
      kept.push_back(box), labels.push_back(10 + box);
      for (int at = 0; at < 4; ++at) moved.push_back(std::clamp(share(at), 0., 1.));
    }
    CHECK(max_difference(crop[2], box_table(moved)) < 1e-5);
    CHECK(crop[3].values() == labels);
    CHECK(crop[4].values() == kept);
    seen.insert(kept);
  }
  CHECK(seen == std::set<Floats>{{0}, {1}, {0, 1}});
  const Arguments hopeless = {{"thresholds", 1}, {"allow_no_crop", 0}, {"scaling", {0.9, 1}}};
  CHECK(outputs_for(device, "random_bbox_crop", {boxes}, hopeless, 2)[0][1].at(0) >= 0.9);
  CHECK(contains(complaint(device, {{"random_bbox_crop"}}, box_table({10, 20, 30, 40})), "`ratio`"));
}

DEVICE_TEST("ssd_random_crop cuts an image and its box alike") {
  Floats levels(100 * 100);
  for (int row = 40; row < 60; ++row) std::fill_n(levels.begin() + 100 * row + 20, 40, 1);
  const Batch inputs = {Array::of(DType::kUInt8, {100, 100, 1}, levels, "HWC"), box_table({.2, .4, .6, .6}),
                        int_list({5})};
  std::set<int64_t> widths;
  for (const Batch& crop : outputs_for(device, "ssd_random_crop", inputs, {{"num_attempts", 9}}, 3, 12)) {
    const Floats all = crop[0].values();
    const int64_t first = std::ranges::find(all, 1) - all.begin(), height = crop[0].shape[0], width = crop[0].shape[1];
    CHECK(std::abs(crop[1].at(0) * width - first % width) <= 1);
    CHECK(std::abs(crop[1].at(1) * height - first / width) <= 1);
    CHECK(crop[2].values() == Floats{5});
    widths.insert(width);
  }
  CHECK(widths.size() > 3);
}

DEVICE_TEST("boxes and points follow paste, rotate and flip") {
  const Array box = box_table({0, 0, .5, .25});
  CHECK(apply(device, {{"bbox_paste", {{"ratio", 2}, {"paste_x", 1}, {"ltrb", 1}}}}, box).values() ==
        Floats{.5, .25, .75, .375});
  const Array turned = apply(device, {{"bbox_rotate", {{"angle", 90}, {"input_shape", {40, 80}}}}}, box);
  CHECK(max_difference(turned, box_table({0, .5, .25, 1})) < 1e-6);
  const Arguments off_canvas = {{"angle", 90}, {"input_shape", {10, 80}}, {"keep_size", 1}};
  CHECK(outputs_for(device, "bbox_rotate", {box_table({0, 0, .2, 1, .45, 0, .55, 1}), int_list({1, 2})}, off_canvas,
                    2)[0][1]
            .values() == Floats{2});
  CHECK(apply(device, {{"coord_flip", {{"layout", "yx"}}}}, Array::of(DType::kFloat32, {1, 2}, {.125, .25})).values() ==
        Floats{.125, .75});
}

DEVICE_TEST("windows are drawn within their bounds") {
  const Arguments around = {{"crop_shape", {4, 2}}, {"roi_start", {1, 3}}, {"roi_shape", {2, 3}}};
  std::set<Floats> anchors;
  for (const Batch& crop : outputs_for(device, "roi_random_crop", {Array::counting({9, 9})}, around, 1, 50))
    anchors.insert(crop[0].values());
  CHECK(anchors == std::set<Floats>{{0, 3}, {0, 4}, {1, 3}, {1, 4}});
  const Arguments quarter = {{"random_area", {0.25, 0.25}}, {"random_aspect_ratio", {4, 4}}};
  CHECK(outputs_for(device, "random_crop_generator", {int_list({20, 80, 3})}, quarter, 2)[0][1].values() ==
        Floats{10, 40});
}

DEVICE_TEST("pixels and objects are drawn from a mask") {
  const Array mask = Array::of(DType::kUInt8, {3, 5, 1}, {1, 0, 1, 0, 2, 1, 1, 1, 2, 0, 0, 0, 0, 2, 1});
  const auto drawn = [&](const char* op, const Arguments& args) {
    std::set<Floats> all;
    for (const Batch& result : outputs_for(device, op, {mask}, args, 1, 60)) all.insert(result[0].values());
    return all;
  };
  CHECK(drawn("segmentation.random_mask_pixel", {{"foreground", 1}, {"value", 2}}) ==
        std::set<Floats>{{0, 4, 0}, {1, 3, 0}, {2, 3, 0}});
  const char* op = "segmentation.random_object_bbox";
  CHECK(drawn(op, {{"format", "box"}, {"classes", 1}}) == std::set<Floats>{{0, 0, 0, 2, 3, 1}, {2, 4, 0, 3, 5, 1}});
  CHECK(drawn(op, {{"format", "box"}, {"k_largest", 1}}) == std::set<Floats>{{0, 0, 0, 2, 3, 1}, {1, 3, 0, 3, 4, 1}});
  CHECK(drawn(op, {{"format", "box"}, {"threshold", {3, 1, 1}}}) == std::set<Floats>{{0, 0, 0, 3, 5, 1}});
}

DEVICE_TEST("polygons are selected and drawn") {
  const Batch inputs = {int_list({2, 1, 0}), Array::of(DType::kInt32, {2, 3}, {0, 0, 1, 2, 1, 3}),
                        Array::counting({3, 2})};
  const Batch kept = outputs_for(device, "segmentation.select_masks", inputs, {{"reindex_masks", 1}}, 2)[0];
  CHECK(kept[0].values() == Floats{0, 0, 2, 2, 2, 3});
  CHECK(kept[1].values() == Floats{2, 3, 4, 5, 0, 1});
  const Batch split = {int_list({5}), Array::of(DType::kInt32, {3, 3}, {5, 0, 1, 6, 1, 2, 5, 2, 3}), inputs[2]};
  CHECK(outputs_for(device, "segmentation.select_masks", split, {}, 2)[0][1].values() == Floats{0, 1, 4, 5});
  const Floats pieces = {2, 4, 7, 0, 8, 1, 0, 3, 0, 3, 1, 1, 1, 5, 1, 2, 3, 4};
  const auto list = [](const Floats& numbers) { return Array::of(DType::kFloat64, {std::ssize(numbers)}, numbers); };
  CHECK(apply(device, {{"segmentation.draw_coco_mask"}}, list(pieces)).values() == Floats{0, 7, 7, 5, 0, 5, 5, 0});
  CHECK(
      contains(complaint(device, {{"segmentation.draw_coco_mask"}}, list({2, 4, 7, 0, 8, 1})), "count of its numbers"));
}

}  // namespace
}  // namespace headrace::test
