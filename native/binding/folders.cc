#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <cstring>

#include "binding/background.h"
#include "binding/exports.h"

// Node exports libuv's functions.
extern "C" char* uv_err_name_r(int error, char* name, size_t size);

namespace headrace::binding {
namespace {

// Only one task at a time uses it.
using Folder = std::shared_ptr<std::unique_ptr<DIR, int (*)(DIR*)>>;

// glibc knows more names than libuv, such as ESTALE, but only from 2.32 on, and the prebuilt engine runs on older ones.
std::string name_of_errno(int number) {
  static const auto from_glibc = reinterpret_cast<const char* (*)(int)>(dlsym(RTLD_DEFAULT, "strerrorname_np"));
  if (const char* name = from_glibc ? from_glibc(number) : nullptr) return name;
  char name[64];
  return uv_err_name_r(-number, name, sizeof name);
}

// Runs `work`, which gives nothing if `syscall` has failed. The promise then rejects as one of `node:fs` does.
template <class Job, class Convert>
Napi::Value on_mount(const Napi::CallbackInfo& info, const char* syscall, Job work, Convert convert) {
  const auto attempt = [work] {
    auto result = work();
    return std::pair(std::move(result), errno);
  };
  const auto settle = [=](Napi::Env env, const auto& outcome) -> Napi::Value {
    const auto& [result, number] = outcome;
    if (result) return convert(env, *result);
    const std::string errno_name = name_of_errno(number);
    Napi::Error error = Napi::Error::New(env, text(errno_name, ": ", std::generic_category().message(number)));
    error.Set("code", errno_name);
    error.Set("syscall", syscall);
    throw error;
  };
  return on_storage_thread(Napi::Object::New(info.Env()), attempt, settle, int_of(info[0]), process().folder_threads);
}

Napi::Value status_of(const Napi::CallbackInfo& info) {
  const auto work = [path = path_of(info[1])] {
    struct stat status;
    return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
  };
  return on_mount(info, "stat", work, [](Napi::Env env, const struct stat& status) {
    const std::string stamp =
        text(status.st_ino, '-', status.st_size, '-', status.st_mtim.tv_sec, '.', status.st_mtim.tv_nsec);
    return Record(env).set("isFolder", S_ISDIR(status.st_mode)).set("stamp", stamp).done();
  });
}

Napi::Value real_path_of(const Napi::CallbackInfo& info) {
  const auto work = [path = path_of(info[1])] {
    char real[PATH_MAX];
    return realpath(path.c_str(), real) ? std::optional<std::string>(real) : std::nullopt;
  };
  return on_mount(info, "realpath", work, buffer_to_js);
}

Napi::Value open_folder(const Napi::CallbackInfo& info) {
  const auto work = [path = path_of(info[1])] {
    DIR* opened = opendir(path.c_str());
    return opened ? std::optional(std::make_shared<Folder::element_type>(opened, closedir)) : std::nullopt;
  };
  return on_mount(info, "opendir", work, [](Napi::Env env, const Folder& folder) -> Napi::Value {
    return Napi::External<Folder>::New(env, new Folder(folder), [](Napi::Env, Folder* held) { delete held; });
  });
}

Folder folder_of(Napi::Value handle) { return *handle.As<Napi::External<Folder>>().Data(); }

Napi::Value read_folder(const Napi::CallbackInfo& info) {
  const auto work = [folder = folder_of(info[1])]() -> std::optional<std::string> {
    constexpr size_t kPageBytes = 32 << 10;
    std::string page;
    while (*folder && page.size() < kPageBytes) {
      errno = 0;
      const dirent* entry = readdir(folder->get());
      if (!entry && errno != 0) return std::nullopt;
      if (!entry) break;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      int type = entry->d_type;
      // Some file systems give no types.
      if (struct stat status; type == DT_UNKNOWN) {
        if (fstatat(dirfd(folder->get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
        type = IFTODT(status.st_mode);
      }
      page.append(1, type == DT_DIR ? 'd' : type == DT_LNK ? 'l' : 'f').append(name).append(1, '\0');
    }
    return page;
  };
  return on_mount(info, "readdir", work, buffer_to_js);
}

Napi::Value close_folder(const Napi::CallbackInfo& info) {
  const auto work = [folder = folder_of(info[1])] { return folder->reset(), std::optional(true); };
  return on_mount(info, "closedir", work, to_undefined);
}

}  // namespace

void export_folders(Napi::Object exports) {
  export_function<status_of>(exports, "statusOf");
  export_function<real_path_of>(exports, "realPathOf");
  export_function<open_folder>(exports, "openFolder");
  export_function<read_folder>(exports, "readFolder");
  export_function<close_folder>(exports, "closeFolder");
}

}  // namespace headrace::binding
