#include "video/ffmpeg/library.h"

#include <dlfcn.h>

#include <optional>

#include "core/error.h"

namespace headrace::video::ffmpeg {
namespace {

// The other two libraries come with it, and their symbols are found through it.
constexpr const char* kName = "libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR);

std::optional<Library> load() {
  void* handle = dlopen(kName, RTLD_NOW | RTLD_LOCAL);
  if (!handle) return std::nullopt;
  Library library;
#define HR_FIND(name) \
  if (!(library.name = reinterpret_cast<decltype(library.name)>(dlsym(handle, #name)))) return std::nullopt;
  HR_FFMPEG_FUNCTIONS(HR_FIND)
#undef HR_FIND
  // Faults reach the caller as errors; a bad file must not fill the server's log.
  library.av_log_set_level(AV_LOG_QUIET);
  return library;
}

}  // namespace

const Library& av() {
  static const std::optional<Library> library = load();
  if (!library) fail(code::kUnsupportedFile, "cannot be decoded: the server lacks FFmpeg's ", kName);
  return *library;
}

std::string reason(int status) {
  char words[AV_ERROR_MAX_STRING_SIZE] = {};
  av().av_strerror(status, words, sizeof words);
  return words;
}

}  // namespace headrace::video::ffmpeg
