// Plants leaks and faults for the service's tests. Release builds do not contain this file.

#include <cstdlib>
#include <cstring>
#include <thread>

#include "ops/schema.h"

namespace headrace {

enum class LeakSite { kHeap, kPool };

template <>
struct EnumWords<LeakSite> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "heap"}, {1, "pool"}};
    return all;
  }
};

namespace {

const Arg<int64_t> kBytes("bytes", "How much to leak for each sample.", {.required = true, .minimum = 0});
const Arg<LeakSite> kWhere("where", "The memory to leak.", {.fallback = LeakSite::kHeap});

class Leak : public OperatorOf<std::nullptr_t> {
 public:
  explicit Leak(const Args& args) : bytes_(args.get(kBytes)), site_(args.get(kWhere)) {}

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output(sample.input());
    return nullptr;
  }

  void leak(const CpuContext& cpu) const {
    void* lost = site_ == LeakSite::kHeap ? std::malloc(bytes_) : (new Buffer(cpu.scratch(bytes_)))->data();
    std::memset(lost, 1, bytes_);
    // Or the compiler would drop the unused allocation.
    asm volatile("" : : "r"(lost) : "memory");
  }

  void run_cpu(const Work<std::nullptr_t>& work, CpuContext& cpu) const override {
    std::memcpy(work.output().data, work.input().data, work.output().held_bytes());
    leak(cpu);
  }

  void run_gpu(std::span<const Work<std::nullptr_t>> batch, GpuContext& gpu) const override {
    for (const auto& work : batch) {
      const Copy copy{work.output().data, work.input().data, static_cast<size_t>(work.output().held_bytes())};
      gpu.copy({&copy, 1});
      leak(gpu.cpu());
    }
  }

  const size_t bytes_;
  const LeakSite site_;
};

const Registration kLeak({
    .name = "testing.leak",
    .doc = "Passes its input through, and leaks memory.",
    .args = {&kBytes, &kWhere},
    .create = create<Leak>,
});

const Arg<int64_t> kMilliseconds("milliseconds", "How long a sample holds its lane on the CPU.", {.required = true});

class Wreck : public OperatorOf<std::nullptr_t> {
 public:
  explicit Wreck(const Args& args) : pause_(args.get(kMilliseconds)) {}

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    sample.set_output({DType::kUInt8, {4}, ""});
    return nullptr;
  }

  void run_cpu(const Work<std::nullptr_t>&, CpuContext&) const override { std::this_thread::sleep_for(pause_); }

  void run_gpu(std::span<const Work<std::nullptr_t>> batch, GpuContext& gpu) const override {
    // Two small copies go to a kernel, which does not check addresses.
    const Copy from_nowhere[] = {{batch[0].output().data, nullptr, 1}, {batch[0].output().data + 2, nullptr, 1}};
    gpu.copy(from_nowhere);
  }

  const std::chrono::milliseconds pause_;
};

const Registration kWreckLeak({
    .name = "testing.wreck",
    .doc = "Hangs on the CPU, and reads an illegal address on the GPU.",
    .args = {&kMilliseconds},
    .create = create<Wreck>,
});

}  // namespace
}  // namespace headrace
