#include "gpu/load.h"

#include "core/shared_library.h"

namespace headrace {
namespace {

// Four calls of a stable interface, which is less than its header would cost every build. Each gives 0 for success.
struct Nvml : SharedLibrary {
  struct Rates {
    unsigned compute;
    unsigned memory;
  };

  Nvml() : SharedLibrary("libnvidia-ml.so.1") {}

  int (*start)() = find<int()>("nvmlInit_v2");
  int (*device)(const char*, void**) = find<int(const char*, void**)>("nvmlDeviceGetHandleByUUID");
  int (*rates)(void*, Rates*) = find<int(void*, Rates*)>("nvmlDeviceGetUtilizationRates");
  int (*decoders)(void*, unsigned*,
                  unsigned*) = find<int(void*, unsigned*, unsigned*)>("nvmlDeviceGetDecoderUtilization");
  bool ready = complete() && start() == 0;
};

}  // namespace

std::optional<GpuLoad> load_of_gpu(const std::string& uuid) {
  static const Nvml nvml;
  void* device = nullptr;
  Nvml::Rates rates{};
  unsigned decoders = 0, period = 0;
  if (!nvml.ready || nvml.device(uuid.c_str(), &device) || nvml.rates(device, &rates) ||
      nvml.decoders(device, &decoders, &period))
    return std::nullopt;
  return GpuLoad{rates.compute / 100.0, decoders / 100.0};
}

}  // namespace headrace
