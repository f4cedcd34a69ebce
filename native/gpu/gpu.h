#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/memory/pages.h"
#include "gpu/context.h"

namespace headrace {

struct GpuInfo {
  int index = 0;
  std::string name;
  std::string uuid;
  size_t total_bytes = 0;
  int multiprocessors = 0;
};

// A stream that one thread drives, a launch at a time. It holds no memory between launches.
class GpuLane : public GpuContext {
 public:
  // With `spin`, waits poll rather than sleep: quicker, at the price of a core.
  virtual void begin(CpuContext& cpu, bool spin) = 0;
  virtual void end_step() = 0;
  // Waits for the launch, and gives the seconds that each step took on the stream.
  virtual std::vector<double> finish() = 0;
  // After a fault: waits until nothing queued can touch memory any more.
  virtual void abandon() noexcept = 0;
};

// Zeroed device memory that another process can open. It counts against the GPU's budget.
class ExportedMemory {
 public:
  virtual ~ExportedMemory() = default;

  virtual std::byte* data() const = 0;
  // The bytes of a cudaIpcMemHandle_t.
  virtual const std::string& handle() const = 0;
};

class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual const GpuInfo& info() const = 0;
  virtual Pool& pool() = 0;
  // 0 for nine tenths of the card.
  virtual void set_memory_limit(size_t bytes) = 0;

  // Makes this the calling thread's device. The first call starts CUDA on it, which takes a while.
  virtual void use() = 0;
  // As the driver counts it, for all processes; nothing before the first `use`.
  virtual std::optional<size_t> used_bytes() = 0;

  // For the calling thread.
  virtual std::unique_ptr<GpuLane> open_lane(Pool& pinned) = 0;
  // Waits for the GPU, as does destroying the result.
  virtual std::unique_ptr<ExportedMemory> export_memory(size_t bytes) = 0;
};

struct FoundGpus {
  std::vector<std::unique_ptr<Gpu>> gpus;
  std::string why_none;
};

// Call these only under kHasCuda.
FoundGpus find_gpus();
Pinning gpu_pinning();

}  // namespace headrace
