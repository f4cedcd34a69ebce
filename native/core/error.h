#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace headrace {

// The service shows these names to its callers: see src/engine/addon-types.ts.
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

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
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

template <class... Parts>
[[noreturn]] void fail(std::string_view code, const Parts&... parts) {
  throw Error(code, text(parts...));
}

// For use in a catch block: whatever was thrown, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {code::kOutOfMemory, "the system is out of memory; try again later"};
  } catch (const std::exception& error) {
    return {code::kInternal, error.what()};
  }
}

}  // namespace headrace
