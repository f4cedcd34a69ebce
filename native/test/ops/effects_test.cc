#include "test/harness.h"

namespace headrace::test {
namespace {

// Runs `op` with `numbers` as an argument that has a value for each frame.
Result run_by_frame(const std::string& device, const Link& link, const char* name, const Array& clip,
                    const Array& numbers, const std::optional<Link>& after = {}) {
  Builder builder(device);
  std::vector<NodeInput> inputs = {builder.input(clip.layout)};
  inputs.insert(inputs.end(), link.more_inputs.begin(), link.more_inputs.end());
  Arguments args = link.args;
  args.emplace(name, builder.add("per_frame", {builder.input()}));
  const ValueRef result = builder.add(link.op, inputs, args);
  builder.output(after ? builder.add(after->op, {result}, after->args) : result);
  return run(builder.graph, {{clip}, {numbers}});
}

Floats values_by_frame(const std::string& device, const Link& link, const char* name, const Array& clip,
                       const Array& numbers, const std::optional<Link>& after = {}) {
  return run_by_frame(device, link, name, clip, numbers, after).outputs.at(0).at(0).values();
}

Array floats_of(Shape shape, const Floats& values) { return Array::of(DType::kFloat32, shape, values); }
Array file_of(std::string_view bytes) { return Array::file({bytes.begin(), bytes.end()}); }

DEVICE_TEST("an argument may have a value for each frame") {
  const Array clip = Array::of(DType::kUInt8, {3, 1, 3, 1}, {0, 40, 0, 0, 40, 0, 0, 40, 0}, "FHWC");
  const Array factors = floats_of({3}, {1, 2, 3});
  CHECK(values_by_frame(device, {"brightness"}, "brightness", clip, factors) == Floats{0, 40, 0, 0, 80, 0, 0, 120, 0});
  const Link later = {"slice", {{"start", {1, 1}}, {"shape", {2, 1}}, {"axes", {0, 2}}}};
  CHECK(values_by_frame(device, {"brightness"}, "brightness", clip, factors, later) == Floats{80, 120});
  CHECK(values_by_frame(device, {"gaussian_blur", {{"sigma", 0.8493218}}}, "window_size", clip,
                        floats_of({3}, {1, 3, 1})) == Floats{0, 40, 0, 20, 20, 20, 0, 40, 0});
  CHECK(values_by_frame(device, {"laplacian", {{"smoothing_size", 1}}}, "scale", clip, factors) ==
        Floats{80, 0, 80, 160, 0, 160, 240, 0, 240});
  const Array columns = floats_of({3, 2}, {0, 0, 0, 1, 0, 2});
  const Link filter = {"experimental.filter", {{"border", "constant"}}, {float_constant({1, 3}, {0, 1, 0})}};
  CHECK(values_by_frame(device, filter, "anchor", clip, columns) == Floats{40, 0, 0, 0, 40, 0, 0, 0, 40});
  CHECK(values_by_frame(device, {"multi_paste"}, "in_anchors", clip, columns) == Floats{0, 40, 0, 40, 0, 0, 0, 0, 0});
  const Array shares = floats_of({3, 2}, {1, 0.3, 1, 0.34, 1, 1});
  CHECK(values_by_frame(device, {"multi_paste"}, "shapes_rel", clip, shares) == Floats{0, 0, 0, 0, 40, 0, 0, 40, 0});
  const Result wrong = run_by_frame(device, {"brightness"}, "brightness", clip, floats_of({2}, {1, 2}));
  CHECK(contains(wrong.error ? wrong.error->what() : "", "has values for 2 frames, but there are 3"));
}

DEVICE_TEST("frames are extracted and rearranged") {
  const Array clip = Array::counting({4, 3}, "FW");
  CHECK(apply(device, {{"sequence_rearrange", {{"new_order", {3, 0, 3}}}}}, clip).values() ==
        Floats{9, 10, 11, 0, 1, 2, 9, 10, 11});
  Builder builder(device);
  const ValueRef flipped = builder.add("cast", {builder.input("FW")}, {{"dtype", "int16"}});
  const ValueRef frames = builder.add("element_extract", {flipped}, {{"element_map", {2, 3, 1}}});
  builder.output(frames).output({frames.node, 2});
  const Result result = run(builder.graph, {{clip}});
  CHECK(result.outputs.at(0).at(0).values() == Floats{6, 7, 8});
  CHECK(result.outputs.at(1).at(0).values() == Floats{3, 4, 5});
  CHECK(apply(device, {{"per_frame"}, {"get_property", {{"key", "layout"}}}}, Array::counting({2, 2})).values() ==
        Floats{'F', '*'});
}

DEVICE_TEST("tensors are filled and broadcast") {
  const Array column = Array::of(DType::kInt16, {2, 1}, {-1, 300});
  CHECK(apply(device, {{"full", {{"shape", {2, 2, 2}}}}}, column).values() ==
        Floats{-1, -1, 300, 300, -1, -1, 300, 300});
  CHECK(apply(device, {{"full_like", {}, {float_constant({3}, {-4, 1.6, 900})}}}, Array::counting({2, 3})).values() ==
        Floats{0, 2, 255, 0, 2, 255});
  CHECK(apply(device, {{"ones_like", {{"dtype", "float16"}}}}, Array::counting({6})).values() == Floats(6, 1));
  CHECK(apply(device, {{"zeros_like"}}, column).values() == Floats{0, 0});
}

DEVICE_TEST("normalize takes its statistics over a batch, and leaves out the odd sample") {
  const Link link = {"normalize", {{"batch", 1}, {"axes", 0}}};
  const Batch batch = {floats_of({1, 3}, {7, 7, 7}), floats_of({1, 2}, {0, 5}), floats_of({0, 2}, {}),
                       floats_of({3, 2}, {4, 5, 4, 5, 0, 5})};
  Graph graph = chain(device, {link, {"cast", {{"dtype", "int8"}}}});
  graph.skip_bad_samples = true;
  const Result result = run(graph, {batch});
  REQUIRE(result.failures.size() == 1);
  CHECK(result.failures[0].index == 0);
  CHECK(result.outputs.at(0).at(0).values() == Floats{-1, 0});
  CHECK(result.outputs.at(0).at(2).values() == Floats{1, 0, 1, 0, -1, 0});
}

DEVICE_TEST("displacements move and mask pixels") {
  const Array image = Array::of(DType::kUInt8, {2, 3, 1}, {10, 20, 30, 40, 50, 60}, "HWC");
  const Link water = {"water", {{"ampl_x", 0}, {"ampl_y", 1}, {"freq_y", 0}, {"fill_value", 7}}};
  CHECK(apply(device, {water}, image).values() == Floats{40, 50, 60, 7, 7, 7});
  CHECK(apply(device, {{"grid_mask", {{"tile", 2}}}}, image).values() == Floats{0, 20, 0, 40, 50, 60});
  CHECK(apply(device, {{"sphere", {{"mask", 0}}}}, image).bytes == image.bytes);
  const Link remap = {"experimental.remap",
                      {{"pixel_origin", "center"}},
                      {float_constant({1, 4}, {0.5, 2.5, 1e30, NAN}), float_constant({1, 4}, {0.5, 1, 0, 0})}};
  CHECK(apply(device, {remap}, image).values() == Floats{30, 30, 0, 0});
}

DEVICE_TEST("shot noise has the mean and variance of Poisson's law") {
  constexpr int64_t kCount = 40'000;
  for (double mean : {0.0, 0.4, 9.5, 10.5, 5000.0}) {
    double sum = 0, squares = 0;
    for (double count :
         apply(device, {{"noise.shot", {{"factor", 1}}}}, floats_of({kCount}, Floats(kCount, mean))).values())
      sum += count - mean, squares += (count - mean) * (count - mean);
    CHECK(std::abs(sum / kCount) <= 4 * std::sqrt(mean / kCount));
    CHECK(std::abs(squares / kCount - mean) <= 0.04 * mean);
  }
}

DEVICE_TEST("salt and pepper replace whole pixels") {
  const Array image = Array::of(DType::kInt8, {2, 1000}, Floats(2000, 5), "CW");
  const Floats levels = apply(device, {{"noise.salt_and_pepper", {{"prob", 0.5}}}}, image).values();
  CHECK(std::equal(levels.begin(), levels.begin() + 1000, levels.begin() + 1000));
  for (double level : {127, -128}) CHECK(std::abs(std::ranges::count(levels, level) - 500) < 120);
}

DEVICE_TEST("a camera's mosaic and its JPEG keep a plain colour") {
  Floats mosaic, colours;
  for (int at = 0; at < 6 * 8; ++at) {
    mosaic.push_back(std::array{200, 100, 100, 50}[at / 8 % 2 * 2 + at % 2]);
    colours.insert(colours.end(), {200, 100, 50});
  }
  for (const char* algorithm : {"bilinear_ocv", "edgeaware_ocv", "default_npp"}) {
    const Link debayer = {"experimental.debayer", {{"blue_position", {0, 0}}, {"algorithm", algorithm}}};
    CHECK(apply(device, {debayer}, Array::of(DType::kUInt8, {6, 8}, mosaic)).values() == colours);
  }
  const Array plain = Array::of(DType::kUInt8, {6, 8, 3}, colours, "HWC");
  CHECK(max_difference(apply(device, {{"jpeg_compression_distortion", {{"quality", 100}}}}, plain), plain) <= 1);
  CHECK(max_difference(apply(device, {{"jpeg_compression_distortion", {{"quality", 1}}}}, plain), plain) > 5);
}

DEVICE_TEST("spectra and cepstra are taken along any axis") {
  const Array waves = floats_of({4, 2}, {1, 1, 1, -1, 1, 1, 1, -1});
  CHECK(max_difference(apply(device, {{"power_spectrum", {{"axis", 0}}}}, waves),
                       floats_of({3, 2}, {16, 0, 0, 0, 0, 16})) < 1e-5);
  CHECK(max_difference(apply(device, {{"mfcc", {{"n_mfcc", 1}}}}, waves), floats_of({1, 2}, {4, 0})) < 1e-5);
  CHECK(apply(device, {{"mfcc", {{"n_mfcc", 1}, {"axis", 1}}}}, waves).values() == Floats{2, 0, 2, 0});
}

DEVICE_TEST("tensor_resize takes any axes") {
  const Link twice = {"experimental.tensor_resize", {{"scales", 2}, {"axes", -1}}};
  CHECK(apply(device, {twice}, floats_of({2}, {0, 4})).values() == Floats{0, 1, 3, 4});
  const Array deep = apply(device, {twice}, Array::counting({2, 2, 2, 1, 1}));
  CHECK(deep.values() == Floats{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7});
}

DEVICE_TEST("arrays are decoded and inflated") {
  using namespace std::string_literals;
  const std::string header = "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 2), }\n";
  const std::string npy = "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + "\0\1\0\2\0\3\1\0"s;
  CHECK(apply(device, {{"decoders.numpy"}}, file_of(npy)).values() == Floats{1, 3, 2, 256});
  for (size_t length = 0; length < npy.size(); ++length)
    CHECK(contains(complaint(device, {{"decoders.numpy"}}, file_of(npy.substr(0, length))), "the .npy file"));
  const Link inflate = {"experimental.inflate", {{"shape", 2}, {"chunk_offsets", {0, 3}}}};
  CHECK(apply(device, {inflate}, file_of("\x20\1\2\x20\3\4")).values() == Floats{1, 2, 3, 4});
  CHECK(contains(complaint(device, {inflate}, file_of("\x20\1\2\x10\3")), "does not give its 2 bytes"));
}

DEVICE_TEST("effects name what is wrong") {
  const std::pair<Link, std::string_view> cases[] = {
      {{"per_frame"}, "must be the frames"},
      {{"full", {{"shape", {3, 3, 3}}}}, "does not broadcast"},
      {{"laplacian", {{"window_size", 4}}}, "must be odd"},
      {{"laplacian", {{"scale", 2}, {"normalized_kernel", 1}}}, "`normalized_kernel`"},
      {{"experimental.debayer", {{"blue_position", {0, 0}}}}, "one channel with even sides"},
      {{"jpeg_compression_distortion"}, "it takes RGB"},
      {{"experimental.remap", {}, {float_constant({1, 1}, {0}), float_constant({1}, {0})}}, "both maps"},
      {{"experimental.tensor_resize"}, "or else `scales`"},
      {{"get_property", {{"key", "colour"}}}, "`source_info`"},
      {{"mfcc"}, "takes float32"},
  };
  for (const auto& [link, words] : cases)
    CHECK_MESSAGE(contains(complaint(device, {link}, Array::counting({2, 3, 2}, "HWC")), words), link.op);
  CHECK(contains(complaint(device, {{"sequence_rearrange", {{"new_order", 2}}}}, Array::counting({2})), "only 2"));
  CHECK(contains(complaint(device, {{"io.file.read"}}, file_of("/etc")), "outside HEADRACE_DATA_ROOTS"));
}

}  // namespace
}  // namespace headrace::test
