#include "codecs/jpeg/gpu_decoder.h"

#include "codecs/jpeg/parallel/kernels.h"
#include "gpu/staging.h"

namespace headrace::jpeg {

void decode_on_gpu(std::span<GpuJob> jobs, GpuContext& gpu) {
  std::vector<Image> images;
  std::vector<GpuJob*> taken;
  images.reserve(jobs.size());
  size_t file_bytes = 0, array_bytes = 0;
  for (GpuJob& job : jobs) {
    const std::optional<Image> image = job.done ? std::nullopt : describe_image(job.file, job.info, job.target);
    if (!image) continue;
    taken.push_back(&job);
    file_bytes += job.file.size();
    place_arrays(images.emplace_back(*image), [&](size_t bytes) {
      array_bytes += round_up<size_t>(bytes, 16);
      return nullptr;
    });
  }
  if (images.empty()) return;

  const Buffer memory = gpu.scratch(array_bytes + file_bytes);
  std::byte* next_array = memory.data();
  // Whole files, back to back as in the frame, so that their uploads merge into one.
  std::byte* next_file = memory.data() + array_bytes;
  std::vector<Copy> pinned, pageable;
  for (size_t index = 0; index < images.size(); ++index) {
    Image& image = images[index];
    const Bytes file = taken[index]->file;
    place_arrays(image,
                 [&](size_t bytes) { return std::exchange(next_array, next_array + round_up<size_t>(bytes, 16)); });
    (taken[index]->pinned ? pinned : pageable).push_back({next_file, std::as_bytes(file).data(), file.size()});
    next_file += file.size();
    image.scan = reinterpret_cast<uint8_t*>(next_file) - image.scan_bytes;
  }
  gpu.copy(pinned);
  stage_and_upload(pageable, gpu);

  auto* sound = reinterpret_cast<uint8_t*>(gpu.staging(images.size()));
  if constexpr (kHasCuda) queue_decoding(images, sound, gpu);
  gpu.synchronize();
  for (size_t index = 0; index < images.size(); ++index) taken[index]->done = sound[index];
}

}  // namespace headrace::jpeg
