#include "test/harness.h"

namespace headrace::test {
namespace {

Array image() { return Array::noise(DType::kUInt8, {4, 6, 2}, 1, "HWC"); }

std::string described(const std::string& device, const Link& link) {
  const Array out = apply(device, {link}, image());
  CHECK((out.bytes == image().bytes));
  return text(name_of(out.dtype), out.shape, out.layout);
}

DEVICE_TEST("reshape works out the shape and keeps the bytes") {
  CHECK(described(device, {"reshape", {{"shape", {-1, 4}}}}) == "uint8[12, 4]");
  CHECK(described(device, {"reshape", {{"shape", {2, 12, 2}}}}) == "uint8[2, 12, 2]HWC");
  CHECK(described(device, {"reshape", {{"layout", ""}}}) == "uint8[4, 6, 2]");
  CHECK(described(device, {"reshape", {{"rel_shape", {0.625, -1}}}}) == "uint8[3, 16]");
  CHECK(described(device, {"reshape", {{"rel_shape", {1, 1, 1, -1}}}}) == "uint8[4, 6, 2, 1]");
  CHECK(described(device, {"reshape", {{"src_dims", {-1, 0, 1, 2}}, {"layout", "FHWC"}}}) == "uint8[1, 4, 6, 2]FHWC");
  CHECK(described(device, {"reshape", {{"src_dims", {-1, 1}}, {"rel_shape", {4, 2}}}}) == "uint8[4, 12]");
  CHECK(described(device, {"reshape", {}, {Constant{DType::kInt32, {2}, {3, -1}}}}) == "uint8[3, 16]");
}

DEVICE_TEST("reinterpret reads the same bytes as another type") {
  CHECK(described(device, {"reinterpret", {{"dtype", "int16"}}}) == "int16[4, 6, 1]HWC");
  CHECK(described(device, {"reinterpret", {{"dtype", "float32"}, {"shape", {-1, 2}}}}) == "float32[6, 2]");
  const std::vector<Link> links = {{"reinterpret", {{"dtype", "uint8"}}}, {"cast", {{"dtype", "int32"}}}};
  CHECK(apply(device, links, Array::of(DType::kUInt16, {}, {0x0102})).values() == Floats{2, 1});
}

DEVICE_TEST("a sequence can be treated as a volume, and back") {
  const Array out = apply(device,
                          {{"reinterpret", {{"layout", "DHWC"}}},
                           {"flip", {{"depthwise", 1}, {"horizontal", 0}}},
                           {"reshape", {{"layout", "FHWC"}}},
                           {"crop", {{"crop", {1, 1}}, {"crop_pos_x", 1}}}},
                          Array::of(DType::kUInt8, {2, 1, 2, 1}, {1, 2, 3, 4}, "FHWC"));
  CHECK(out.layout == "FHWC");
  CHECK(out.values() == Floats{4, 2});
}

DEVICE_TEST("reshape and reinterpret name what is wrong") {
  const auto says = [&](const Link& link, std::string_view part) {
    return contains(complaint(device, {link}, image()), part);
  };
  CHECK(says({"reshape", {{"shape", {5, -1}}}}, "48 bytes"));
  CHECK(says({"reshape", {{"shape", {0, -1}}}}, "48 bytes"));
  CHECK(says({"reshape", {{"shape", {0x1p32, 0x1p32, -1}}}}, "48 bytes"));
  CHECK(says({"reshape", {{"shape", {-1, -1}}}}, "one negative"));
  CHECK(says({"reshape", {{"shape", Floats(9, 1)}}}, "at most 8"));
  CHECK(says({"reshape", {{"shape", 48}, {"rel_shape", 12}}}, "together"));
  CHECK(says({"reshape", {{"shape", 48}, {"layout", "HW"}}}, "2 axes"));
  CHECK(says({"reshape", {{"rel_shape", {1, 1, 1, 1}}}}, "src_dims"));
  CHECK(says({"reshape", {{"rel_shape", 1e300}}}, "too large"));
  CHECK(says({"reshape", {{"src_dims", 3}}}, "axis 3"));
  CHECK(says({"reshape", {}, {Constant{DType::kFloat32, {1}, {48}}}}, "integers"));
  CHECK(says({"reinterpret", {{"dtype", "int32"}}}, "give a `shape`"));
}

}  // namespace
}  // namespace headrace::test
