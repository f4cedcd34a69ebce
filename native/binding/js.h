#pragma once

#include <napi.h>

#include "exec/request.h"

// Conversions between the engine's plain types and JavaScript's.
namespace headrace::binding {

template <class T>
Napi::Value to_js(Napi::Env env, const T& value) {
  if constexpr (std::is_convertible_v<T, Napi::Value>) {
    return value;
  } else if constexpr (std::is_same_v<T, bool>) {
    return Napi::Boolean::New(env, value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return Napi::Number::New(env, static_cast<double>(value));
  } else if constexpr (std::is_same_v<T, DType>) {
    return to_js(env, name_of(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    const std::string_view chars = value;
    return Napi::String::New(env, chars.empty() ? "" : chars.data(), chars.size());
  } else {
    Napi::Array array = Napi::Array::New(env);
    uint32_t index = 0;
    for (const auto& item : value) array.Set(index++, to_js(env, item));
    return array;
  }
}

template <class Range, class Convert>
Napi::Array map_to_js(Napi::Env env, const Range& items, Convert&& convert) {
  Napi::Array array = Napi::Array::New(env);
  uint32_t index = 0;
  for (const auto& item : items) array.Set(index++, convert(item));
  return array;
}

// Builds an object a field at a time. An empty optional leaves its field out.
class Record {
 public:
  explicit Record(Napi::Env env) : object_(Napi::Object::New(env)) {}

  template <class T>
  Record& set(const char* name, const T& value) {
    object_.Set(name, to_js(object_.Env(), value));
    return *this;
  }

  template <class T>
  Record& set(const char* name, const std::optional<T>& value) {
    return value ? set(name, *value) : *this;
  }

  Napi::Value done() const { return object_; }

 private:
  Napi::Object object_;
};

inline Napi::Value buffer_to_js(Napi::Env env, const std::string& bytes) {
  return Napi::Buffer<char>::Copy(env, bytes.data(), bytes.size());
}

inline int64_t int_of(Napi::Value value) { return value.As<Napi::Number>().Int64Value(); }
inline size_t count_of(Napi::Value value) { return static_cast<size_t>(int_of(value)); }
inline double number_of(Napi::Value value) { return value.As<Napi::Number>().DoubleValue(); }
inline std::string string_of(Napi::Value value) { return value.As<Napi::String>().Utf8Value(); }

template <class Visit>
void each_item(Napi::Value array, Visit&& visit) {
  const auto items = array.As<Napi::Array>();
  for (uint32_t index = 0, count = items.Length(); index < count; ++index) visit(items.Get(index));
}

std::span<std::byte> bytes_of(Napi::Value array);
// A path that is not UTF-8 comes as bytes, and any other as a string.
std::string path_of(Napi::Value value);
std::vector<std::string> paths_of(Napi::Value array);
uint64_t seed_of(Napi::Value value);
DType dtype_of(Napi::Value value);
Shape shape_of(std::span<const double> extents);
Shape shape_of(Napi::Value value);

Napi::Array failures_to_js(Napi::Env env, const std::vector<SampleFailure>& failures);
Napi::Error error_to_js(Napi::Env env, const Error& error);

// Exports `Body`, with the engine's errors thrown as coded JavaScript errors.
template <Napi::Value (*Body)(const Napi::CallbackInfo&)>
void export_function(Napi::Object exports, const char* name) {
  const auto guarded = [](const Napi::CallbackInfo& info) {
    try {
      return Body(info);
    } catch (const Error& error) {
      throw error_to_js(info.Env(), error);
    }
  };
  exports.Set(name, Napi::Function::New(exports.Env(), guarded, name));
}

}  // namespace headrace::binding
