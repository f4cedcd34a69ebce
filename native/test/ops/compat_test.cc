#include <hwy/targets.h>

#include "ops/resize/pillow_words.h"
#include "test/harness.h"

namespace headrace::test {
namespace {

Array row_of(const Floats& values) { return Array::of(DType::kUInt8, {1, std::ssize(values), 1}, values); }

Arguments under(const char* compat, Arguments args) {
  args.emplace("compat", compat);
  return args;
}

DEVICE_TEST("compat gives the pixels of Pillow and OpenCV") {
  const Array image = Array::of(DType::kUInt8, {2, 6, 1}, {0, 255, 30, 200, 90, 10, 250, 5, 60, 255, 0, 140});
  const auto resized = [&](const char* compat, const char* filter) {
    return apply(device, {{"resize", under(compat, {{"size", {3, 4}}, {"interp_type", filter}})}}, image);
  };
  const auto exactly = [&](const char* filter) { return resized("torchvision", filter).values(); };
  const auto nearly = [&](const char* filter, const Floats& wanted) {
    return max_difference(resized("opencv", filter), Array::of(DType::kUInt8, {3, 4, 1}, wanted)) <= 1;
  };
  CHECK(exactly("nearest") == Floats{0, 30, 200, 10, 250, 60, 255, 140, 250, 60, 255, 140});
  CHECK(exactly("linear") == Floats{96, 124, 144, 40, 127, 94, 146, 64, 158, 63, 148, 88});
  CHECK(exactly("cubic") == Floats{93, 132, 148, 31, 129, 90, 154, 58, 165, 47, 159, 84});
  CHECK(exactly("lanczos3") == Floats{94, 146, 140, 29, 129, 95, 152, 53, 163, 43, 163, 77});
  CHECK(exactly("box") == Floats{128, 30, 145, 10, 128, 60, 128, 140, 128, 60, 128, 140});
  CHECK(exactly("hamming") == Floats{71, 95, 167, 32, 127, 72, 175, 67, 182, 49, 182, 101});
  CHECK(nearly("nearest", {0, 255, 200, 90, 0, 255, 200, 90, 250, 5, 255, 0}));
  CHECK(nearly("linear", {64, 86, 172, 30, 126, 66, 182, 68, 189, 46, 191, 105}));
  CHECK(nearly("cubic", {55, 77, 194, 18, 129, 45, 204, 62, 203, 14, 214, 106}));
  CHECK(nearly("area", {85, 105, 163, 37, 127, 73, 166, 65, 168, 42, 170, 93}));
}

DEVICE_TEST("compat gives the same bytes from every kernel, and under a crop") {
  for (const Shape& shape : {Shape{61, 83, 3}, Shape{9, 5, 3}, Shape{47, 30, 1}}) {
    const Array image = Array::noise(DType::kUInt8, shape, 1);
    Arguments args = under("torchvision", {{"size", {21, 34}}, {"interp_type", "lanczos3"}});
    const Link resize{"resize", args}, crop{"crop", {{"crop", {7, 9}}}};
    args.emplace("dtype", "int16");
    const Array wanted = apply("cpu", {{"resize", args}}, image);
    for (int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      CHECK(apply(device, {resize}, image).values() == wanted.values());
    }
    hwy::SetSupportedTargetsForTest(0);
    CHECK(apply(device, {resize, crop}, image).values() == apply("cpu", {crop}, wanted).values());
  }
}

TEST_CASE("compat: what the GPU's threads do gives the CPU's bytes") {
  const auto each = [](const auto& task) {
    for (int64_t index = 0; index < task.count(); ++index) task(index);
  };
  for (const Shape& shape : {Shape{2, 61, 84, 3}, Shape{4, 9, 5, 3}, Shape{4, 47, 31, 1}}) {
    Array image = Array::noise(DType::kUInt8, shape, 2, "FHWC");
    const Array wanted =
        apply("cpu", {{"resize", under("torchvision", {{"size", 19}, {"interp_type", "cubic"}})}}, image);
    Array got = Array::noise(DType::kUInt8, wanted.shape, 3);
    const auto axis = [](int64_t extent) {
      return AxisFilter::make(Filter::kCubic, true, extent, 0, extent / 19., true);
    };
    const ResampleTask task({1, 2, {{}, axis(shape[1]), axis(shape[2])}},
                            {image, Box::whole(shape), image.bytes.data()},
                            {got, Box::whole(got.shape), got.bytes.data()});
    PillowTable tables[] = {{task, 1}, {task, 2}};
    std::vector<std::vector<int32_t>> memory;
    for (PillowTable& table : tables) {
      table.firsts = memory.emplace_back(table.positions).data();
      table.weights = memory.emplace_back(table.weight_bytes() / 4).data();
      each(table);
    }
    std::vector<uint32_t> between(shape[0] * shape[1] * 19);
    each(PillowAcross(task, tables[1], between.data()));
    each(PillowDown(task, tables[0], between.data()));
    CHECK(got.bytes == wanted.bytes);
  }
}

TEST_CASE("compat: leaping over a repeated sum lands where adding does") {
  int wrong = 0;
  for (double step : {2. / 3, 8. / 7, 0.1, 0.4, 10. / 3, 6. / 55}) {
    double sum = step / 2;
    for (int count = 0; count < 5000; ++count, sum += step)
      wrong += floor_of_repeated_sum(step / 2, step, count) != std::floor(sum);
  }
  CHECK(wrong == 0);
}

DEVICE_TEST("compat rounds sizes and crops as each library does") {
  const auto shape = [&](const char* compat, const Arguments& args) {
    return apply(device, {{"resize", under(compat, args)}}, Array::noise(DType::kUInt8, {30, 47, 1}, 1)).shape;
  };
  CHECK(shape("torchvision", {{"resize_shorter", 17}}) == Shape{17, 26, 1});
  CHECK(shape("opencv", {{"resize_shorter", 17}}) == Shape{17, 27, 1});
  CHECK(shape("torchvision", {{"resize_shorter", 20}, {"max_size", 26}}) == Shape{16, 26, 1});
  CHECK(shape("transformers", {{"resize_shorter", 20}, {"max_size", 26}}) == Shape{17, 25, 1});
  CHECK(shape("transformers", {{"size_multiple", 4}, {"max_pixels", 400}}) == Shape{12, 24, 1});

  const auto cropped = [&](const char* compat, double width) {
    return apply(device, {{"crop", under(compat, {{"crop", {1, width}}})}}, row_of({1, 2, 3, 4})).values();
  };
  CHECK(cropped("torchvision", 3) == Floats{1, 2, 3});
  CHECK(cropped("torchvision", 1) == Floats{3});
  CHECK(cropped("transformers", 1) == Floats{2});
  CHECK(cropped("torchvision", 5) == Floats{1, 2, 3, 4, 0});
  CHECK(cropped("transformers", 5) == Floats{0, 1, 2, 3, 4});
  const Link normalize{"crop_mirror_normalize", under("torchvision", {{"crop", {1, 2}}, {"mean", 4}, {"std", 2}})};
  CHECK(apply(device, {normalize}, row_of({10})).values() == Floats{3, -2});
}

DEVICE_TEST("compat: the operators that are built on resize") {
  const Array row = row_of({10, 20, 30, 40});
  const Link mirrored{"resize_crop_mirror",
                      {{"size", {1, 8}}, {"crop", {1, 4}}, {"mirror", 1}, {"interp_type", "nearest"}}};
  CHECK(apply(device, {mirrored}, row).values() == Floats{30, 30, 20, 20});
  CHECK(apply(device, {{"random_resized_crop", {{"size", {1, 2}}}}}, row_of({7, 7, 7})).values() == Floats{7, 7});
  const Constant boxes{DType::kFloat32, {2, 4}, {2, 0, 9, 1, 0, 0, 2, 1}};
  CHECK(apply(device, {{"crop_boxes", {{"size", {1, 2}}}, {boxes}}}, row).values() == Floats{30, 40, 10, 20});

  Builder builder(device);
  const ValueRef boxed = builder.add("letterbox", {builder.input()}, {{"size", {4, 2}}, {"interp_type", "area"}});
  const Result result = run(builder.output(boxed).output({boxed.node, 1}).output({boxed.node, 2}).graph, {{row}});
  REQUIRE(result.outputs.size() == 3);
  CHECK(result.outputs[0][0].values() == Floats{114, 114, 15, 35, 114, 114, 114, 114});
  CHECK(result.outputs[1][0].values() == Floats{0.5, 1});
  CHECK(result.outputs[2][0].values() == Floats{0, 1});
}

TEST_CASE("compat refuses what a library cannot do") {
  const auto says = [](const Link& link, std::string_view part) {
    return contains(complaint("cpu", {link}, row_of({1, 2})), part);
  };
  CHECK(says({"resize", under("opencv", {{"size", 2}, {"interp_type", "box"}})},
             "use one of nearest, linear, cubic, area"));
  CHECK(says({"resize", under("torchvision", {{"size", 2}, {"roi_start", 0}, {"roi_end", 2}})}, "keep it inside"));
  CHECK(says({"resize", {{"size", 2}, {"max_pixels", 9}}}, "cannot be given together"));
  CHECK(says({"decoders.image", under("torchvision", {{"reduce_to", 8}})}, "changes the pixels"));
  CHECK(says({"crop_boxes", {{"size", 2}}, {Constant{DType::kFloat32, {3}, {0, 0, 1}}}}, "shape [N, 4]"));
  CHECK(says({"crop_boxes", {{"size", 2}}, {Constant{DType::kFloat32, {4}, {1, 0, 0, 1}}}}, "box 0 runs from 1 to 0"));
}

}  // namespace
}  // namespace headrace::test
