#include "binding/js.h"

#include "core/convert.h"

namespace headrace::binding {

std::span<std::byte> bytes_of(Napi::Value array) {
  auto bytes = array.As<Napi::Uint8Array>();
  return {reinterpret_cast<std::byte*>(bytes.Data()), bytes.ElementLength()};
}

std::string path_of(Napi::Value value) {
  if (value.IsString()) return string_of(value);
  const std::span<std::byte> bytes = bytes_of(value);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::vector<std::string> paths_of(Napi::Value array) {
  std::vector<std::string> paths;
  each_item(array, [&](Napi::Value item) { paths.push_back(path_of(item)); });
  return paths;
}

uint64_t seed_of(Napi::Value value) {
  bool lossless = false;
  return value.As<Napi::BigInt>().Uint64Value(&lossless);
}

DType dtype_of(Napi::Value value) {
  const std::string name = string_of(value);
  const auto dtype = dtype_named(name);
  if (!dtype) fail(code::kInvalidInput, "there is no element type `", name, '`');
  return *dtype;
}

Shape shape_of(std::span<const double> extents) {
  // An empty tensor's other extents cost no memory, but would overflow index arithmetic.
  constexpr double kMostElements = 0x1p48;
  if (extents.size() > kMaxRank) fail(code::kInvalidInput, "a tensor may have at most ", kMaxRank, " dimensions");
  Shape shape;
  double elements = 1;
  for (const double extent : extents) {
    elements *= std::max(1.0, extent);
    if (!(extent >= 0) || elements > kMostElements)
      fail(code::kInvalidInput, "a tensor cannot have an extent of ", convert<int64_t>(extent));
    shape.push_back(static_cast<int64_t>(extent));
  }
  return shape;
}

Shape shape_of(Napi::Value value) {
  std::vector<double> extents;
  each_item(value, [&](Napi::Value item) { extents.push_back(number_of(item)); });
  return shape_of(extents);
}

Napi::Array failures_to_js(Napi::Env env, const std::vector<SampleFailure>& failures) {
  return map_to_js(env, failures, [&](const SampleFailure& failure) {
    return Record(env).set("index", failure.index).set("code", failure.code).set("detail", failure.detail).done();
  });
}

Napi::Error error_to_js(Napi::Env env, const Error& error) {
  Napi::Error thrown = Napi::Error::New(env, error.what());
  thrown.Set("code", to_js(env, error.code));
  if (!error.node.empty()) thrown.Set("node", error.node);
  if (!error.argument.empty()) thrown.Set("argument", error.argument);
  return thrown;
}

}  // namespace headrace::binding
