#pragma once

#include <cstddef>
#include <string_view>

namespace headrace {

// Device memory that another process has allocated. Use it only under kHasCuda. Every call waits for the GPU.
class ImportedMemory {
 public:
  // `handle` has the bytes of a cudaIpcMemHandle_t. Throws `invalid_input` if the driver refuses it.
  ImportedMemory(int gpu, std::string_view handle);
  ImportedMemory(const ImportedMemory&) = delete;
  ~ImportedMemory();

  std::byte* data() const { return data_; }
  // From `data()` to the end of the allocation, as the driver has it.
  size_t size() const;
  // Between it and host memory, either way.
  void copy(std::byte* to, const std::byte* from, size_t bytes) const;

 private:
  const int gpu_;
  std::byte* data_ = nullptr;
};

}  // namespace headrace
