#include <charconv>
#include <cmath>
#include <cstring>

#include "binding/background.h"
#include "binding/exports.h"
#include "core/convert.h"

namespace headrace::binding {
namespace {

// The longest is a double such as -2.2250738585072014e-308.
constexpr size_t kLongestValue = 24;

char* write_word(std::string_view word, char* out) { return std::ranges::copy(word, out).out; }

template <class T>
char* write_value(T value, char* out) {
  if constexpr (std::is_integral_v<T>) {
    return std::to_chars(out, out + kLongestValue, value).ptr;
  } else if constexpr (std::is_same_v<T, Bool>) {
    return write_word(convert<uint8_t>(value) ? "true" : "false", out);
  } else {
    const double number = convert<double>(value);
    if (!std::isfinite(number)) return write_word("null", out);
    // Or 100000 would become 1e+05.
    if (number == std::trunc(number) && std::abs(number) < 1e15) return write_value(static_cast<int64_t>(number), out);
    return std::to_chars(out, out + kLongestValue, number).ptr;
  }
}

// Text, or a copy of a tensor's bytes, whose lease may end while they are being written.
struct Part {
  std::string bytes;
  std::optional<DType> dtype;
};

std::vector<Part> parts_of(Napi::Value list) {
  std::vector<Part> parts;
  each_item(list, [&](Napi::Value item) {
    if (item.IsString()) return parts.push_back({string_of(item), std::nullopt});
    const auto tensor = item.As<Napi::Object>();
    const std::span<std::byte> data = bytes_of(tensor.Get("data"));
    parts.push_back({{reinterpret_cast<const char*>(data.data()), data.size()}, dtype_of(tensor.Get("dtype"))});
  });
  return parts;
}

void append_values(DType dtype, std::string_view bytes, std::string& json) {
  visit_dtype(dtype, [&](auto value) {
    const size_t before = json.size();
    json.resize(before + bytes.size() / sizeof value * (kLongestValue + 1));
    char* out = json.data() + before;
    for (size_t at = 0; at + sizeof value <= bytes.size(); at += sizeof value) {
      std::memcpy(&value, bytes.data() + at, sizeof value);
      if (at > 0) *out++ = ',';
      out = write_value(value, out);
    }
    json.resize(static_cast<size_t>(out - json.data()));
  });
}

std::string json_of(const std::vector<Part>& parts) {
  std::string json;
  for (const auto& [bytes, dtype] : parts) dtype ? append_values(*dtype, bytes, json) : void(json += bytes);
  return json;
}

Napi::Value format_json(const Napi::CallbackInfo& info) { return buffer_to_js(info.Env(), json_of(parts_of(info[0]))); }

Napi::Value format_json_aside(const Napi::CallbackInfo& info) {
  const auto work = [parts = std::make_shared<std::vector<Part>>(parts_of(info[0]))] { return json_of(*parts); };
  return on_storage_thread(Napi::Object::New(info.Env()), work, buffer_to_js, 0, process().json_threads);
}

}  // namespace

void export_json(Napi::Object exports) {
  export_function<format_json>(exports, "formatJson");
  export_function<format_json_aside>(exports, "formatJsonAside");
}

}  // namespace headrace::binding
