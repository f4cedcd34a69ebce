#include "test/harness.h"

namespace headrace::test {
namespace {

DEVICE_TEST("transforms compose in order") {
  const Array shift = Array::of(DType::kFloat32, {2, 3}, {1, 0, 3, 0, 1, 4});
  const auto after = [&](const Link& link) { return apply(device, {link}, shift).values(); };
  CHECK(after({"transforms.translation", {{"offset", {1, 2}}}}) == Floats{1, 0, 4, 0, 1, 6});
  CHECK(after({"transforms.scale", {{"scale", 2}, {"center", {1, 0}}}}) == Floats{2, 0, 5, 0, 2, 8});
  CHECK(after({"transforms.scale", {{"scale", 2}, {"reverse_order", 1}}}) == Floats{2, 0, 3, 0, 2, 4});
  CHECK(after({"transforms.rotation", {{"angle", 90}}}) == Floats{0, -1, -4, 1, 0, 3});
  CHECK(after({"transforms.shear", {{"angles", {45, 0}}}}) == Floats{1, 1, 7, 0, 1, 4});
  CHECK(after({"transforms.crop", {{"from_start", 3}, {"from_end", {5, 2}}}}) == Floats{0.5, 0, 0, 0, -1, -1});
  CHECK(after({"transforms.combine", {}, {float_constant({2, 3}, {0, 1, 0, 1, 0, 0})}}) == Floats{0, 1, 4, 1, 0, 3});
}

DEVICE_TEST("coord_transform and bb_flip move points and boxes") {
  const Link summed{"coord_transform", {{"MT", {1, 100, 0.5}}, {"dtype", "uint8"}}};
  CHECK(apply(device, {summed}, Array::counting({2, 2})).values() == Floats{101, 255});
  const Link scaled{"coord_transform", {{"M", 2}, {"T", {1, 0, -1}}}};
  CHECK(apply(device, {scaled}, Array::counting({3}, "", DType::kInt16)).values() == Floats{1, 2, 3});
  const Array box = Array::of(DType::kFloat32, {1, 4}, {0.125, 0.25, 0.5, 0.625});
  CHECK(apply(device, {{"bb_flip"}}, box).values() == Floats{0.375, 0.25, 0.5, 0.625});
  CHECK(apply(device, {{"bb_flip", {{"ltrb", 1}, {"vertical", 1}}}}, box).values() == Floats{0.5, 0.375, 0.875, 0.75});
}

DEVICE_TEST("geometry names what is wrong") {
  const auto reason = [&](const Link& link) { return complaint(device, {link}, Array::counting({2, 2, 3}, "HWC")); };
  CHECK(contains(reason({"transforms.scale", {{"scale", 2}}}), "[n, n + 1]"));
  CHECK(contains(reason({"coord_transform", {{"M", {1, 2}}}}), "rows of 3"));
  CHECK(contains(reason({"bb_flip"}), "four floating numbers"));
}

}  // namespace
}  // namespace headrace::test
