#pragma once

#include <optional>
#include <string>

namespace headrace {

// Shares of the driver's last sampling period, for all processes together.
struct GpuLoad {
  double compute;
  double decoders;
};

// From NVML; nothing where that is missing or does not know the card.
std::optional<GpuLoad> load_of_gpu(const std::string& uuid);

}  // namespace headrace
