#pragma once

#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace headrace {

// The service shows these names to its callers: see src/addon/types.ts.
namespace code {
inline constexpr std::string_view kInvalidSpec = "invalid_spec";
inline constexpr std::string_view kNoGpu = "no_gpu";
inline constexpr std::string_view kInvalidInput = "invalid_input";
inline constexpr std::string_view kBadSamples = "bad_samples";
inline constexpr std::string_view kRaggedOutput = "ragged_output";
inline constexpr std::string_view kTooLarge = "too_large";
inline constexpr std::string_view kOutOfMemory = "out_of_memory";
inline constexpr std::string_view kCancelled = "cancelled";
inline constexpr std::string_view kPipelineClosed = "pipeline_closed";
inline constexpr std::string_view kInternal = "internal";
inline constexpr std::string_view kUnhealthy = "unhealthy";

// These fail one sample alone.
inline constexpr std::string_view kInvalidSample = "invalid_sample";
inline constexpr std::string_view kInvalidArgument = "invalid_argument";
inline constexpr std::string_view kCorruptImage = "corrupt_image";
inline constexpr std::string_view kUnsupportedImage = "unsupported_image";
inline constexpr std::string_view kTooManyPixels = "too_many_pixels";

// These fail one file alone.
inline constexpr std::string_view kFileNotFound = "file_not_found";
inline constexpr std::string_view kUnreadableFile = "unreadable_file";
inline constexpr std::string_view kCorruptFile = "corrupt_file";
inline constexpr std::string_view kUnsupportedFile = "unsupported_file";
inline constexpr std::string_view kDeadlineExceeded = "deadline_exceeded";
inline constexpr std::string_view kFileChanged = "file_changed";
inline constexpr std::string_view kOutsideDataRoots = "outside_data_roots";
inline constexpr std::string_view kNoDirectIo = "no_direct_io";
}  // namespace code

// Refers to anything that a stream can write. There are hundreds of messages, and a stream in each is slow to compile.
class TextPart {
 public:
  template <class T>
  TextPart(const T& value)
      : value_(&value), write_([](std::ostream& out, const void* at) { out << *static_cast<const T*>(at); }) {}
  TextPart(const char* letters) : value_(letters), write_(write_letters) {}

  static std::string join(std::initializer_list<TextPart> parts);

 private:
  static void write_letters(std::ostream& out, const void* letters);

  const void* value_;
  void (*write_)(std::ostream&, const void*);
};

template <class... Parts>
std::string text(const Parts&... parts) {
  return TextPart::join({parts...});
}

// The message gives the cause and, where there is one, the remedy.
struct Error : std::runtime_error {
  Error(std::string_view error_code, const std::string& message) : std::runtime_error(message), code(error_code) {}

  bool is_about_memory() const { return code == code::kOutOfMemory || code == code::kTooLarge; }
  bool fails_one_sample() const { return !is_about_memory() && code != code::kInternal; }

  std::string_view code;
  std::string node;
  std::string argument;
};

[[noreturn]] void throw_error(std::string_view code, std::initializer_list<TextPart> parts);

template <class... Parts>
[[noreturn]] void fail(std::string_view code, const Parts&... parts) {
  throw_error(code, {parts...});
}

// For use in a catch block: whatever was thrown, as an Error.
Error current_error();

}  // namespace headrace
