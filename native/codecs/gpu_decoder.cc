#include "codecs/gpu_decoder.h"

#include "codecs/jpeg/parallel/kernels.h"
#include "codecs/jpeg/progressive/script.h"
#include "codecs/jpeg/progressive/walker.h"
#include "gpu/staging.h"

namespace headrace {
namespace {

std::optional<Handover> hand_over_starts(const jpeg::Script& script, const DecodeTarget& target, const CpuContext& cpu,
                                         Pool& pinned) {
  // With very many scans, the starts would outweigh the pixels.
  constexpr size_t kNegligible = 64 << 10;
  const size_t bytes = script.bytes_with_starts();
  if (bytes > jpeg::Script::kLargestMemory || bytes - script.bytes_to_walk() > kNegligible + target.bytes()) {
    return std::nullopt;
  }
  Buffer memory = pinned.allocate(bytes, cpu.account);
  const jpeg::Progressive image = script.lay_out(memory);
  if (!jpeg::Walker(image, cpu).note_starts()) return std::nullopt;
  return Handover{std::move(memory), image};
}

// A launch's jobs, sorted by the kernels that finish them.
class Batch {
 public:
  void add(const GpuJob& job, uint8_t& verdict) {
    verdict = 0;
    if (!job.handover) {
      // A file in shared memory may have changed since it was found to be baseline.
      const std::optional<jpeg::Image> image = jpeg::describe_image(job.file, job.info, job.target);
      if (!image) return;
      baseline_.emplace_back(*image).verdict = &verdict;
      scan_offsets_.push_back(files_.add(std::as_bytes(job.file), job.pinned) + job.file.size() - image->scan_bytes);
    } else if (const auto* image = std::get_if<jpeg::Progressive>(&job.handover->form)) {
      progressive_.emplace_back(*image).verdict = &verdict;
      progressive_.back().target = job.target;
      progressive_jobs_.push_back(&job);
    } else if (const auto* planes = std::get_if<WebpPlanes>(&job.handover->form)) {
      webp_.emplace_back(*planes).target = job.target;
      webp_jobs_.push_back(&job);
      verdict = 1;
    } else {
      pixel_jobs_.push_back(&job);
      verdict = 1;
    }
  }

  void queue(GpuContext& gpu) {
    const Buffer memory = gpu.scratch(place(0));
    place(reinterpret_cast<uintptr_t>(memory.data()));
    gpu.copy(pinned_);
    files_.queue(memory.data(), gpu);
    if constexpr (kHasCuda) {
      if (!baseline_.empty()) jpeg::queue_decoding(baseline_, gpu);
      if (!progressive_.empty()) jpeg::queue_decoding(progressive_, gpu);
      queue_colouring(webp_, gpu);
    }
  }

 private:
  // Gives all that the kernels use an address from `next` on, lists the uploads, and returns where it ended.
  uintptr_t place(uintptr_t next) {
    pinned_.clear();
    const auto take = [&](size_t bytes) {
      return reinterpret_cast<uint8_t*>(std::exchange(next, next + round_up<size_t>(bytes, 16)));
    };
    const auto upload = [&](const GpuJob& job, uint8_t* to) {
      pinned_.push_back({reinterpret_cast<std::byte*>(to), job.handover->memory.data(), job.handover->memory.size()});
      return to;
    };
    const auto take_handover = [&](const GpuJob& job) { return upload(job, take(job.handover->memory.size())); };

    const uint8_t* files = take(files_.bytes());
    for (size_t index = 0; index < baseline_.size(); ++index) baseline_[index].scan = files + scan_offsets_[index];
    for (const GpuJob* job : pixel_jobs_) upload(*job, job->target.pixels);
    for (size_t index = 0; index < webp_.size(); ++index) webp_[index].samples = take_handover(*webp_jobs_[index]);
    for (size_t index = 0; index < progressive_.size(); ++index) {
      progressive_[index].memory = take_handover(*progressive_jobs_[index]);
      for (jpeg::Plane& plane : progressive_[index].planes) plane.samples = take(size_t{plane.block_count()} * 64);
    }
    for (jpeg::Image& image : baseline_) jpeg::place_arrays(image, take);
    return next;
  }

  std::vector<jpeg::Image> baseline_;
  std::vector<jpeg::Progressive> progressive_;
  std::vector<WebpPlanes> webp_;
  std::vector<const GpuJob*> progressive_jobs_, webp_jobs_, pixel_jobs_;
  std::vector<Copy> pinned_;
  // The baseline files, which come first in the memory.
  FileUploads files_;
  std::vector<size_t> scan_offsets_;
};

}  // namespace

bool needs_handover(Bytes file, const ImageInfo& info, const DecodeTarget& target) {
  return !jpeg::describe_image(file, info, target);
}

Handover hand_over(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu, Pool& pinned) {
  if (const std::optional<jpeg::Script> script = jpeg::Script::read(file, info, target)) {
    if (std::optional<Handover> starts = hand_over_starts(*script, target, cpu, pinned)) return std::move(*starts);
  }
  if (info.format == ImageFormat::kWebp) {
    Buffer memory;
    const auto take = [&](size_t bytes) { return (memory = pinned.allocate(bytes, cpu.account)).as<uint8_t>(); };
    if (const auto planes = decode_webp_planes(file, info, target, take)) return {std::move(memory), *planes};
  }
  return hand_over_pixels(file, info, target, cpu, pinned);
}

Handover hand_over_pixels(Bytes file, const ImageInfo& info, DecodeTarget target, const CpuContext& cpu, Pool& pinned) {
  Buffer memory = pinned.allocate(target.bytes(), cpu.account);
  target.pixels = memory.as<uint8_t>();
  decode_image(file, info, target, cpu);
  return {std::move(memory), Handover::Pixels{}};
}

void decode_on_gpu(std::span<const GpuJob> jobs, uint8_t* verdicts, GpuContext& gpu) {
  Batch batch;
  for (const GpuJob& job : jobs) batch.add(job, *verdicts++);
  batch.queue(gpu);
}

}  // namespace headrace
