#include "test/harness.h"

namespace headrace::test {
namespace {

DEVICE_TEST("lookup_table gives a key its last value, and anything else the default") {
  const Link table = {"lookup_table",
                      {{"keys", {1, 65535, 1, 0}}, {"values", {3.0, 0.25, 4.5, -8.0}}, {"default_value", 7}}};
  const Batch found = apply(
      device, {table},
      Batch{Array::of(DType::kInt64, {2, 3}, {1, 65535, 65536, -1, 0x1p32, 0}), Array::of(DType::kInt8, {2}, {-1, 2}),
            Array::of(DType::kUInt16, {}, {65535}), Array::of(DType::kUInt8, {0}, {})});
  CHECK(max_difference(found, Batch{Array::of(DType::kFloat32, {2, 3}, {4.5, 0.25, 7, 7, 7, -8}),
                                    Array::of(DType::kFloat32, {2}, {7, 7}), Array::of(DType::kFloat32, {}, {0.25}),
                                    Array::of(DType::kFloat32, {0}, {})}) == 0);
}

DEVICE_TEST("lookup_table rounds and saturates its values to dtype") {
  const Array keys = Array::of(DType::kUInt8, {3}, {0, 1, 2});
  for (DType dtype : {DType::kInt8, DType::kFloat16, DType::kUInt32, DType::kInt64}) {
    const Link table = {"lookup_table",
                        {{"keys", {0, 1}}, {"values", {2.5, -300.0}}, {"dtype", name_of(dtype).data()}}};
    CHECK(max_difference(apply(device, {table}, keys), Array::of(dtype, {3}, {2.5, -300, 0})) == 0);
  }
}

DEVICE_TEST("lookup_table maps a sequence, and only the part that a later crop keeps") {
  std::vector<double> keys, inverted;
  for (int key = 0; key < 256; ++key) keys.push_back(key), inverted.push_back(255 - key);
  const Link invert = {"lookup_table", {{"keys", keys}, {"values", inverted}, {"dtype", "uint8"}}};
  const Array clip = Array::noise(DType::kUInt8, {2, 200, 310, 3}, 1, "FHWC");
  std::vector<double> values = clip.values();
  for (double& value : values) value = 255 - value;
  const Array expected = Array::of(DType::kUInt8, clip.shape, values, "FHWC");
  CHECK(max_difference(apply(device, {invert}, clip), expected) == 0);

  const Link crop = {"crop", {{"crop", {13, 21}}, {"crop_pos_y", 0.9}}};
  CHECK(max_difference(apply(device, {invert, crop}, clip), apply(device, {crop}, expected)) == 0);
}

DEVICE_TEST("lookup_table names what is wrong") {
  const Array keys = Array::of(DType::kUInt8, {1}, {0});
  CHECK(contains(complaint(device, {{"lookup_table", {{"keys", {1, 2}}, {"values", 1}}}}, keys), "each of the 2 keys"));
  CHECK(contains(complaint(device, {{"lookup_table", {{"keys", 65536}, {"values", 1}}}}, keys), "at most 65535"));
  CHECK(contains(complaint(device, {{"lookup_table", {{"keys", -1}, {"values", 1}}}}, keys), "at least 0"));
  CHECK(contains(complaint(device, {{"lookup_table"}}, Array::of(DType::kFloat32, {1}, {0})), "takes integers"));
}

}  // namespace
}  // namespace headrace::test
