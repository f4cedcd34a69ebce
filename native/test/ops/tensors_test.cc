#include "test/harness.h"

namespace headrace::test {
namespace {

using enum DType;

Array table() { return Array::of(kUInt8, {2, 3}, {1, 2, 3, 5, 8, 11}, "HW"); }

std::string shown(const std::string& device, const std::vector<Link>& links, const Array& sample = table()) {
  const Array out = apply(device, links, sample);
  std::string all = text(name_of(out.dtype), out.shape, out.layout);
  for (double value : out.values()) all += text(' ', value);
  return all;
}

DEVICE_TEST("reductions give known values, types and layouts") {
  const Constant means{kFloat32, {2}, {2, 8}};
  CHECK(shown(device, {{"reductions.sum"}}) == "uint64[] 30");
  CHECK(shown(device, {{"reductions.sum", {{"axes", Floats{}}}}}) == "uint64[2, 3]HW 1 2 3 5 8 11");
  CHECK(shown(device, {{"reductions.min", {{"axis_names", "H"}}}}) == "uint8[3]W 1 2 3");
  CHECK(shown(device, {{"reductions.max", {{"axes", -1}, {"keep_dims", 1}}}}) == "uint8[2, 1]HW 3 11");
  CHECK(shown(device, {{"reductions.mean_square", {{"axes", 0}}}}) == "float32[3]W 13 34 65");
  CHECK(shown(device, {{"reductions.std_dev", {{"axes", 1}, {"ddof", 1}}, {means}}}) == "float32[2]H 1 3");
  CHECK(shown(device, {{"reductions.max"}}, Array::of(kFloat32, {3}, {NAN, -2, NAN})) == "float32[] -2");
  CHECK(shown(device, {{"reductions.sum", {{"axes", {0, 2}}}}}, Array::of(kInt8, {1 << 30, 2, 0}, {})) ==
        "int64[2] 0 0");
}

DEVICE_TEST("long sums keep their small terms, and are the same to the bit on both devices") {
  Floats terms(100'001, 1);
  terms[0] = 0x1p26;
  CHECK(apply(device, {{"reductions.sum"}}, Array::of(kFloat32, {100'001}, terms)).at(0) == 0x1p26 + 100'000);

  const Batch batch = {Array::noise(kFloat32, {70, 2, 300, 3}, 1), Array::noise(kUInt8, {3, 5, 67, 41}, 2)};
  for (const Array& sample : batch) {
    const Shape& shape = sample.shape;
    Floats wanted(shape[1] * shape[3]);
    for (int64_t at = 0; at < shape.volume(); ++at) {
      wanted[at / shape.volume(2, 4) % shape[1] * shape[3] + at % shape[3]] +=
          sample.at(at) * sample.at(at) / (shape[0] * shape[2]);
    }
    const Link squares{"reductions.mean_square", {{"axes", {0, 2}}, {"dtype", "float64"}}};
    const Array out = apply(device, {squares}, sample);
    CHECK(max_difference(out, Array::of(kFloat64, {shape[1], shape[3]}, wanted)) < 1e-8);
    if (device == "gpu") CHECK((out.bytes == apply("cpu", {squares}, sample).bytes));
  }
}

DEVICE_TEST("normalize uses the sample's statistics, or the given ones") {
  CHECK(shown(device, {{"normalize", {{"axis_names", "W"}, {"ddof", 1}}}}) == "float32[2, 3]HW -1 0 1 -1 0 1");
  CHECK(shown(device, {{"normalize", {{"axes", 0}, {"scale", 200}, {"shift", 100}, {"dtype", "uint8"}}}}) ==
        "uint8[2, 3]HW 0 0 0 255 255 255");
  CHECK(shown(device, {{"normalize", {{"mean", 1}, {"stddev", 0}, {"epsilon", 4}}}}) ==
        "float32[2, 3]HW 0 0.5 1 2 3.5 5");
  CHECK(shown(device, {{"normalize", {{"shift", 7}}}}, Array::of(kFloat32, {3}, {0.1, 0.1, 0.1})) ==
        "float32[3] 7 7 7");

  Builder graph(device);
  const ValueRef input = graph.input();
  const ValueRef means = graph.add("constant", {}, {{"fdata", {1, 5}}, {"shape", {2, 1}}});
  graph.output(graph.add("normalize", {input}, {{"mean", means}, {"stddev", 1}}));
  graph.output(graph.add("constant", {}, {{"idata", 300}, {"shape", 3}, {"dtype", "uint8"}}));
  const Result result = run(graph.graph, {{table()}});
  CHECK(result.outputs.at(0).at(0).values() == Floats{0, 1, 2, 0, 3, 6});
  CHECK(result.outputs.at(1).at(0).values() == Floats{255, 255, 255});
}

DEVICE_TEST("axes are joined, added and dropped with their letters") {
  const Constant column{kUInt8, {2, 1}, {4, 14}}, zeros{kUInt8, {2, 3}, Floats(6)};
  CHECK(shown(device, {{"cat", {{"axis_name", "W"}}, {column}}}) == "uint8[2, 4]HW 1 2 3 4 5 8 11 14");
  CHECK(shown(device, {{"stack", {{"axis", -2}, {"axis_name", "N"}}, {zeros}}}) ==
        "uint8[2, 2, 3]HNW 1 2 3 0 0 0 5 8 11 0 0 0");
  const Link expand{"expand_dims", {{"axes", {3, 0}}, {"new_axis_names", "CF"}}};
  CHECK(shown(device, {expand, {"squeeze", {{"axis_names", "F"}}}, {"copy"}}) == "uint8[2, 3, 1]HWC 1 2 3 5 8 11");
  CHECK(shown(device, {{"flip", {}}, {"shapes"}}, Array::noise(kUInt8, {4, 5, 3}, 1)) == "int64[3] 4 5 3");
  const Link hot{"one_hot", {{"num_classes", 3}, {"axis_name", "C"}}};
  CHECK(shown(device, {hot}, Array::of(kInt32, {1, 1}, {2})) == "float32[3]C 0 0 1");
  CHECK(shown(device, {hot}, Array::of(kInt32, {3}, {-1, 1, 3}, "N")) == "float32[3, 3]NC 0 0 0 0 1 0 0 0 0");
}

DEVICE_TEST("comparisons give bool, whatever the signs, and combine bit by bit") {
  const Constant five{kInt32, {}, {5}}, huge{kUInt64, {}, {0x1p63}}, mask{kBool, {3}, {0, 1, 1}};
  CHECK(shown(device, {{"math.geq", {}, {five}}}) == "bool[2, 3]HW 0 0 0 1 1 1");
  CHECK(shown(device, {{"math.lt", {}, {five}}, {"math.bitxor", {}, {mask}}}) == "bool[2, 3]HW 1 0 0 0 1 1");
  CHECK(shown(device, {{"math.bitand", {}, {five}}, {"math.plus"}}) == "int32[2, 3]HW 1 0 1 5 0 1");
  CHECK(shown(device, {{"math.lt", {}, {huge}}}, Array::of(kInt64, {2}, {-0x1p63, 1})) == "bool[2] 1 1");
  CHECK(shown(device, {{"math.neq", {}, {five}}}, Array::of(kFloat32, {2}, {NAN, 5})) == "bool[2] 1 0");
}

DEVICE_TEST("tensor operators name what is wrong") {
  const std::pair<Link, std::string_view> cases[] = {
      {{"reductions.sum", {{"axes", 2}}}, "only 2 axes"},
      {{"reductions.sum", {{"axes", {1, -1}}}}, "twice"},
      {{"reductions.rms", {{"axis_names", "C"}}}, "\"HW\" lacks"},
      {{"reductions.variance", {{"axes", 0}}, {Constant{kFloat32, {2}, {0, 0}}}}, "shape [3]"},
      {{"normalize", {{"batch", 1}, {"mean", ValueRef{0}}}}, "where `batch` is true"},
      {{"normalize", {{"axes", 0}, {"mean", ValueRef{0}}}}, "shape [1, 3]"},
      {{"cat", {}, {Constant{kInt8, {1, 3}, Floats(3)}}}, "cast one"},
      {{"cat", {}, {Constant{kUInt8, {3}, Floats(3)}}}, "only the joined axis"},
      {{"stack", {}, {Constant{kUInt8, {1, 3}, Floats(3)}}}, "one shape"},
      {{"squeeze", {{"axes", 0}}}, "extent 1"},
      {{"expand_dims", {{"axes", 3}}}, "axis 3"},
      {{"one_hot", {{"axis_name", "AB"}}}, "one letter"},
      {{"math.bitor", {}, {Constant{kFloat32, {}, {1}}}}, "not float32"},
  };
  for (const auto& [link, part] : cases) {
    const std::string message = complaint(device, {link}, table());
    CHECK_MESSAGE(contains(message, part), message);
  }
}

}  // namespace
}  // namespace headrace::test
