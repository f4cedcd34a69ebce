#include <future>
#include <thread>

#include "ops/host_operator.h"
#include "ops/input_checks.h"
#include "ops/slow_planning.h"
#include "storage/local_file.h"

namespace headrace {
namespace {

// The server sets these, and keeps them out of the schema that specs are checked against.
const Arg<std::string> kRoots("_roots", "The local data roots, as given and with links followed. Each ends in a zero.");
const Arg<std::string> kBase("_base", "What a relative name is relative to.");

// Runs a call into a mount on a thread of its own, so that one which hangs holds no lane once its caller has left.
void wait_aside(std::function<void()> call) {
  constexpr int kMostLeftBehind = 64;
  static std::atomic<int> left_behind = 0;
  if (left_behind >= kMostLeftBehind) fail("storage_failed", "waits behind reads that a mount has not answered");
  // Whoever sets it second knows that the other has gone.
  const auto is_over = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<void()> task(std::move(call));
  std::future<void> done = task.get_future();
  std::thread([is_over, own = std::move(task)]() mutable {
    own();
    if (is_over->exchange(true)) --left_behind;
  }).detach();
  try {
    while (done.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) yield_point();
  } catch (...) {
    if (!is_over->exchange(true)) ++left_behind;
    throw;
  }
  done.get();
}

// An absolute path with no "." or "..", and no slash at its end.
std::string tidied(const std::string& path) {
  std::string tidy;
  for (size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    const std::string name = path.substr(start, end - start);
    if (name == "..") {
      tidy.resize(tidy.empty() ? 0 : tidy.rfind('/'));
    } else if (!name.empty() && name != ".") {
      tidy += '/' + name;
    }
  }
  return tidy;
}

// The lane and the reading thread share it.
struct Reading {
  std::string path;
  std::vector<std::string> roots;
  std::optional<LocalFile> file;
  Buffer bytes;
};

// Planning reads the file, so that no descriptor waits for the sample's turn.
class FileRead : public HostOperator<Buffer>, public SlowPlanning {
 public:
  explicit FileRead(const Args& args) : base_(args.get(kBase)) {
    const std::string roots = args.get(kRoots);
    for (size_t start = 0, end = 0; (end = roots.find('\0', start)) != roots.npos; start = end + 1)
      roots_.push_back(roots.substr(start, end - start));
  }

 private:
  bool plans_slowly(const Tensor&) const override { return true; }

  // The name is checked before the file is looked for, so that no error tells what exists elsewhere.
  std::string resolve(const std::string& name) const {
    if (name.empty() || name.find('\0') != name.npos) fail(code::kFileNotFound, "is not a possible name");
    if (name.find("://") != name.npos)
      fail(code::kUnsupportedFile, "is a URL; give it to a reader, or to a JSON call as {\"url\": …}");
    const std::string path = tidied(name.starts_with('/') ? name : base_ + '/' + name);
    const auto holds = [&](const std::string& root) { return root == "/" || (path + '/').starts_with(root + '/'); };
    if ((!name.starts_with('/') && base_.empty()) || std::ranges::none_of(roots_, holds))
      fail(code::kOutsideDataRoots, "is outside HEADRACE_DATA_ROOTS");
    return path;
  }

  Buffer read(const std::string& name, const Planning& sample) const {
    const auto reading = std::make_shared<Reading>();
    reading->path = resolve(name), reading->roots = roots_;
    wait_aside([reading] { reading->file.emplace(reading->path, reading->roots, false); });
    const int64_t size = reading->file->size();
    if (size > sample.limits.max_output_bytes)
      fail(code::kInvalidSample, "has ", size, " bytes, over the limit of HEADRACE_MAX_OUTPUT_BYTES");
    sample.set_output({DType::kUInt8, {size}, ""});
    reading->bytes = sample.cpu->scratch(size);
    wait_aside([reading, size] {
      const int64_t got = reading->file->read(0, std::span(reading->bytes.data(), size));
      reading->file.reset();
      if (got != size) fail(code::kFileChanged, "changed while it was being read");
    });
    return std::move(reading->bytes);
  }

  Buffer plan(const Planning& sample) const override {
    constexpr size_t kLongestName = 4096;
    const std::span<const uint8_t> letters = encoded_file(sample.input());
    if (letters.size() > kLongestName)
      fail(code::kInvalidSample, "it takes a file's name, of at most ", kLongestName, " bytes, not ", letters.size());
    std::string name(letters.begin(), letters.end());
    // NumPy pads its strings with zeros.
    name.erase(name.find_last_not_of('\0') + 1);
    try {
      return read(name, sample);
    } catch (const Error& error) {
      if (!error.fails_one_sample() || error.code == code::kCancelled) throw;
      fail(error.code, '"', name.c_str(), "\" ", error.what());
    }
  }

  void write(const Work<Buffer>& work, std::byte* output, CpuContext& cpu) const override {
    const std::byte* from = work.plan.data();
    cpu.for_ranges(work.output().held_bytes(), 2,
                   [&](int64_t first, int64_t last) { std::copy(from + first, from + last, output + first); });
  }

  const std::string base_;
  std::vector<std::string> roots_;
};

const Registration kRegistration({
    .name = "io.file.read",
    .doc = "Reads a local file and returns its bytes. The input is the file's name, as UTF-8 in uint8. The file must "
           "be under `HEADRACE_DATA_ROOTS`, and a relative name starts at the first root.",
    .args = {&kRoots, &kBase},
    .ignored = {"dont_use_mmap", "use_o_direct"},
    .reads_input_to_plan = true,
    .create = create<FileRead>,
});

}  // namespace
}  // namespace headrace
