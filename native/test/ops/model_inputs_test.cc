#include "ops/patchify/patchify.h"
#include "test/harness.h"

namespace headrace::test {
namespace {

DEVICE_TEST("compat torch gives the same bytes from every kernel, and under a crop") {
  for (const Shape& shape : {Shape{2, 61, 83, 3}, Shape{1, 9, 5, 3}, Shape{1, 470, 4, 1}}) {
    const Array clip = Array::noise(DType::kUInt8, shape, 1, "FHWC");
    const Array real = Array::noise(DType::kFloat32, shape, 1, "FHWC");
    Arguments args = {{"compat", "torch"}, {"size", {21, 34}}, {"interp_type", "cubic"}};
    const Link resize{"resize", args}, crop{"crop", {{"crop", {7, 9}}}};
    // Another output type takes the general passes.
    args.emplace("dtype", "float64");
    for (const Array& input : {clip, real}) {
      const Array wanted = apply("cpu", {{"resize", args}}, input);
      CHECK(apply(device, {resize}, input).values() == wanted.values());
      CHECK(apply(device, {resize, crop}, input).values() == apply("cpu", {crop}, wanted).values());
    }
  }
}

DEVICE_TEST("compat torch gives the same bytes from every kernel at any width, also with Lanczos") {
  for (const int64_t channels : {1, 3}) {
    const Array image = Array::noise(DType::kUInt8, {13, 45, channels}, 1, "HWC");
    for (const char* filter : {"nearest", "linear", "lanczos3"}) {
      for (const double width : {1, 2, 11, 33, 70}) {
        Arguments args = {{"compat", "torch"}, {"size", {9, width}}, {"interp_type", filter}};
        const Array got = apply(device, {{"resize", args}}, image);
        args.emplace("dtype", "float64");
        CHECK(got.values() == apply("cpu", {{"resize", args}}, image).values());
      }
    }
  }
}

DEVICE_TEST("patchify orders blocks, repeats the last frame, normalizes and pads") {
  const Array image = Array::counting({2, 4, 1});
  const auto patched = [&](const Array& input, Arguments args) {
    args.emplace("patch_size", 1);
    return apply(device, {{"patchify", args}}, input).values();
  };
  CHECK(patched(image, {{"merge_size", 2}}) == Floats{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(patched(image, {{"scale", 2}, {"mean", 2}, {"std", 4}, {"max_patches", 9}}) ==
        Floats{-0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 0});
  const Array clip = Array::counting({3, 1, 1, 2}, "FHWC");
  CHECK(patched(clip, {{"temporal_patch_size", 2}}) == Floats{0, 2, 1, 3, 4, 4, 5, 5});
  CHECK(patched(clip, {{"temporal_patch_size", 2}, {"patch_layout", "fchw"}}) == Floats{0, 1, 2, 3, 4, 5, 4, 5});
  CHECK(contains(complaint(device, {{"patchify", {{"patch_size", 3}}}}, image), "multiples of 3"));
  CHECK(contains(complaint(device, {{"patchify", {{"patch_size", 1}, {"max_patches", 7}}}}, image), "has 8 patches"));
}

DEVICE_TEST("patchify gives the same values in a result too large for the caches") {
  const Array image = Array::noise(DType::kUInt8, {448, 420, 3}, 4);
  const auto as = [&](const char* dtype) {
    return apply(device,
                 {{"patchify", {{"patch_size", 14}, {"temporal_patch_size", 2}, {"dtype", dtype}}},
                  {"cast", {{"dtype", "uint8"}}}},
                 image);
  };
  CHECK((as("float32").bytes == as("uint8").bytes));
}

TEST_CASE("patchify: what the GPU's threads do gives the CPU's bytes") {
  std::vector<uint32_t> table(3 * Patches::kLevels);
  for (uint32_t at = 0; at < table.size(); ++at) table[at] = at % Patches::kLevels + 1000 * (at / Patches::kLevels);
  const char* const names[] = {"cfhw", "fchw", "fhwc"};
  for (int layout = 0; layout < 3; ++layout) {
    for (int side : {2, 3}) {
      const Array clip = Array::noise(DType::kUInt8, {4, 4 * side, 22 * side, 3}, 3, "FHWC");
      const Arguments args = {{"patch_size", side}, {"temporal_patch_size", 3},      {"merge_size", 2},
                              {"dtype", "uint32"},  {"patch_layout", names[layout]}, {"mean", {0, -1000, -2000}},
                              {"max_patches", 180}};
      const Array wanted = apply("cpu", {{"patchify", args}}, clip);
      std::vector<std::byte> got(wanted.bytes.size(), std::byte{1});
      const PatchColumns task({.source = reinterpret_cast<const uint8_t*>(clip.bytes.data()),
                               .table = reinterpret_cast<const std::byte*>(table.data()),
                               .target = got.data(),
                               .layout = static_cast<PatchLayout>(layout),
                               .element_size = 4,
                               .frames = 4,
                               .height = 4 * side,
                               .width = 22 * side,
                               .channels = 3,
                               .side = side,
                               .depth = 3,
                               .merge = 2,
                               .padded_count = 180});
      for (int64_t index = 0; index < task.count(); ++index) task(index);
      CHECK((got == wanted.bytes));
    }
  }
}

DEVICE_TEST("tiles cuts images and clips, and adds a thumbnail") {
  const Array image = Array::counting({2, 4, 1});
  const auto cut = [&](const Array& input, const char* thumbnail) {
    return apply(device, {{"tiles", {{"size", 2}, {"thumbnail", thumbnail}, {"interp_type", "nearest"}}}}, input);
  };
  CHECK(cut(image, "none").values() == Floats{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(cut(image, "first").values() == Floats{1, 3, 5, 7, 0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(cut(image, "last").values() == Floats{0, 1, 4, 5, 2, 3, 6, 7, 1, 3, 5, 7});
  CHECK(cut(Array::counting({2, 2, 1}), "last").shape == Shape{1, 2, 2, 1});
  const Array tiles = cut(Array::counting({2, 2, 4, 1}, "FHWC"), "none");
  CHECK(tiles.shape == Shape{2, 2, 2, 2, 1});
  CHECK(tiles.values() == Floats{0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15});
}

DEVICE_TEST("resize_to_grid chooses a canvas for a clip, and fills what is left with black") {
  const Arguments args = {{"rule", "llava_next"}, {"canvases", {1, 1, 3, 2, 9, 9}}};
  const Array canvas =
      apply(device, {{"resize_to_grid", args}}, Array::of(DType::kUInt8, {2, 1, 2, 1}, {1, 2, 3, 4}, "FHWC"));
  CHECK(canvas.values() == Floats{0, 0, 1, 2, 0, 0, 0, 0, 3, 4, 0, 0});
}

TEST_CASE("an argument that a model's rule would ignore or lacks is refused") {
  const auto says = [](const Link& link, std::string_view part) {
    return contains(complaint("cpu", {link}, Array::counting({4, 4, 3})), part);
  };
  CHECK(says({"resize", {{"size", 2}, {"min_size", 2}}}, "is only for a `size_rule`"));
  CHECK(says({"resize", {{"size_rule", "sam"}, {"size_multiple", 2}}}, "needs `size`"));
  CHECK(says({"resize", {{"size_rule", "siglip2"}, {"size_multiple", 2}}}, "`max_pixels`"));
  CHECK(says({"resize", {{"size", 2}, {"compat", "torch"}, {"antialias", 0}}}, "must be true"));
  CHECK(says({"resize_to_grid", {{"rule", "llama4"}}}, "`tile_size`"));
  CHECK(says({"resize_to_grid", {{"rule", "idefics3"}, {"tile_size", 2}, {"max_tiles", 2}}}, "would be ignored"));
  CHECK(says({"tiles", {{"size", 2}, {"min_crop_size", 2}}}, "needs `max_crops`"));
}

}  // namespace
}  // namespace headrace::test
