#include "gpu/exported_memory.h"

namespace headrace {
namespace {

// A stream-ordered pool's blocks have no IPC handle, so this is plain cudaMalloc.
class CudaExportedMemory : public ExportedMemory {
 public:
  CudaExportedMemory(DevicePool& pool, size_t bytes) : pool_(pool), bytes_(bytes) { pool_.set_aside(bytes_); }

  ~CudaExportedMemory() override {
    if (data_) cudaSetDevice(pool_.gpu());
    data_.reset();
    pool_.put_back(bytes_);
  }

  void allocate() {
    void* data = nullptr;
    if (cudaMalloc(&data, bytes_) != cudaSuccess) {
      cudaGetLastError();
      pool_.trim({});
      check(cudaMalloc(&data, bytes_), "allocating a slot");
    }
    data_.reset(static_cast<std::byte*>(data));

    const OwnedStream stream = make_stream();
    check(cudaMemsetAsync(data, 0, bytes_, stream.get()), "clearing a slot");
    check(cudaStreamSynchronize(stream.get()), "clearing a slot");

    cudaIpcMemHandle_t handle;
    check(cudaIpcGetMemHandle(&handle, data), "exporting a slot");
    handle_.assign(handle.reserved, sizeof handle.reserved);
  }

  std::byte* data() const override { return data_.get(); }
  const std::string& handle() const override { return handle_; }

 private:
  DevicePool& pool_;
  const size_t bytes_;
  std::unique_ptr<std::byte, CallOnHandle<cudaFree>> data_;
  std::string handle_;
};

}  // namespace

std::unique_ptr<ExportedMemory> make_exported_memory(DevicePool& pool, size_t bytes) {
  auto memory = std::make_unique<CudaExportedMemory>(pool, bytes);
  memory->allocate();
  return memory;
}

}  // namespace headrace
