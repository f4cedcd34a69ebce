#include "ops/decoders/image_decoder.h"

#include "codecs/jpeg/gpu_decoder.h"

namespace headrace {

template <>
struct EnumWords<ColourSpace> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "rgb", {"RGB"}},
                                              {1, "bgr", {"BGR"}},
                                              {2, "gray", {"GRAY"}},
                                              {3, "ycbcr", {"YCbCr"}},
                                              {4, "any_data", {"ANY_DATA"}}};
    return all;
  }
};

template <>
struct EnumWords<GpuDecoder> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "exact"}, {1, "engines"}};
    return all;
  }
};

namespace {

const Arg<GpuDecoder> kGpuDecoder("gpu_decoder",
                                  "On a GPU, `exact` decodes JPEGs on the CUDA cores, to the CPU's pixels. `engines` "
                                  "gives colour JPEGs to the card's JPEG "
                                  "engines, where it has them: that is slower and leaves the cores free, the pixels "
                                  "differ a little, and damage inside "
                                  "a scan goes unnoticed.",
                                  {.fallback = GpuDecoder::kExact});
const Arg<ColourSpace> kOutputType(
    "output_type", "The colour space. `any_data` keeps the file's channels, alpha included; the others drop alpha.",
    {.fallback = ColourSpace::kRgb});
const Arg<bool> kAdjustOrientation("adjust_orientation", "Turns the image upright as its EXIF data says.",
                                   {.fallback = true});

// Decodes what the GPU's decoders left, and uploads it.
void decode_rest_on_cpu(std::span<const Work<DecodePlan>> batch, std::span<jpeg::GpuJob> jobs, GpuContext& gpu) {
  std::vector<size_t> rest;
  std::vector<Copy> copies;
  for (size_t index = 0; index < jobs.size(); ++index) {
    if (jobs[index].done) continue;
    const DecodeTarget& target = jobs[index].target;
    const auto bytes = static_cast<size_t>(target.bytes());
    rest.push_back(index);
    copies.push_back({reinterpret_cast<std::byte*>(target.pixels), gpu.staging(bytes), bytes});
  }
  const CpuContext& cpu = gpu.cpu();
  cpu.threads.for_each(static_cast<int64_t>(rest.size()), cpu.width, [&](int64_t turn) {
    const jpeg::GpuJob& job = jobs[rest[turn]];
    auto* staged = reinterpret_cast<uint8_t*>(const_cast<std::byte*>(copies[turn].from));
    try {
      decode_image(job.file, job.info, {job.target.region, job.target.channels, staged}, cpu);
    } catch (const Error& error) {
      if (!error.fails_one_sample()) throw;
      *batch[rest[turn]].failure = error;
    }
  });
  gpu.copy(copies);
}

}  // namespace

ImageDecoder::ImageDecoder(const Args& args) : colour_(args.get(kOutputType)), gpu_decoder_(args.get(kGpuDecoder)) {}

Schema ImageDecoder::complete(Schema schema) {
  schema.args.insert(schema.args.begin(), {&kOutputType, &kAdjustOrientation, &kGpuDecoder});
  schema.ignored = {"affine",
                    "cache_batch_copy",
                    "cache_debug",
                    "cache_size",
                    "cache_threshold",
                    "cache_type",
                    "device_memory_padding",
                    "device_memory_padding_jpeg2k",
                    "host_memory_padding",
                    "host_memory_padding_jpeg2k",
                    "hw_decoder_load",
                    "hybrid_huffman_threshold",
                    "jpeg_fancy_upsampling",
                    "memory_stats",
                    "preallocate_height_hint",
                    "preallocate_width_hint",
                    "split_stages",
                    "use_chunk_allocator",
                    "use_fast_idct"};
  schema.computes_regions = schema.reads_input_to_plan = true;
  return schema;
}

DecodePlan ImageDecoder::plan(const Planning& sample) const {
  const Tensor& file = sample.input();
  if (file.dtype != DType::kUInt8 || file.rank() != 1) {
    fail(code::kInvalidSample, "it takes an encoded file, as one-dimensional uint8, but got ", name_of(file.dtype),
         file.shape);
  }
  ImageInfo info = read_image_info(file.bytes());
  if (int64_t{info.width} * info.height > sample.limits.max_pixels) {
    fail(code::kTooManyPixels, "the image is ", info.width, " by ", info.height, ", over the limit of ",
         sample.limits.max_pixels, " pixels; shrink it, or raise HEADRACE_MAX_PIXELS");
  }
  if (!sample.args.get(kAdjustOrientation)) info.orientation = 1;
  info = scaled(sample, info);
  const Orientation orientation(info);
  const Rect chosen = window(sample, orientation.width(), orientation.height());
  const int32_t channels = colour_ == ColourSpace::kGray ? 1 : colour_ == ColourSpace::kAnyData ? info.channels : 3;
  sample.set_output({DType::kUInt8, {chosen.height, chosen.width, channels}, "HWC"});
  return {info, chosen};
}

Arrange ImageDecoder::arrangement(const Work<DecodePlan>& work) const {
  const Tensor& output = work.output();
  const auto narrow = [](int64_t value) { return static_cast<int32_t>(value); };
  const Rect upright{work.plan.window.x + narrow(output.held.origin[1]),
                     work.plan.window.y + narrow(output.held.origin[0]), narrow(output.held.extent[1]),
                     narrow(output.held.extent[0])};
  const Orientation orientation(work.plan.info);
  const int32_t channels = narrow(output.shape[2]);
  return {{orientation.stored(upright), channels_to_decode(work.plan.info, channels), nullptr},
          {upright, channels, output.as<uint8_t>()},
          orientation,
          colour_};
}

void ImageDecoder::run_cpu(const Work<DecodePlan>& work, CpuContext& cpu) const {
  Arrange arrange = arrangement(work);
  if (arrange.changes_nothing()) return decode_image(work.input().bytes(), work.plan.info, arrange.to, cpu);
  const Buffer stored = cpu.scratch(arrange.from.bytes());
  arrange.from.pixels = stored.as<uint8_t>();
  decode_image(work.input().bytes(), work.plan.info, arrange.from, cpu);
  cpu.for_ranges(arrange.to.region.height, 4 * arrange.to.pitch(), [&](int64_t first, int64_t last) {
    for (auto y = static_cast<int32_t>(first); y < last; ++y) {
      for (int32_t x = 0; x < arrange.to.region.width; ++x) arrange.pixel(x, y);
    }
  });
}

void ImageDecoder::run_gpu(std::span<const Work<DecodePlan>> batch, GpuContext& gpu) const {
  std::vector<jpeg::GpuJob> jobs;
  std::vector<Arrange> arrangements;
  std::vector<Buffer> stored;
  for (const auto& work : batch) {
    const ImageInfo& info = work.plan.info;
    Arrange arrange = arrangement(work);
    if (gpu_decoder_ == GpuDecoder::kEngines && info.format == ImageFormat::kJpeg)
      arrange.from.region = {0, 0, info.width, info.height};
    if (arrange.changes_nothing()) {
      arrange.from = arrange.to;
    } else {
      arrange.from.pixels = stored.emplace_back(gpu.scratch(arrange.from.bytes())).as<uint8_t>();
      arrangements.push_back(arrange);
    }
    jobs.push_back({work.input().bytes(), work.input().pinned, info, arrange.from});
  }
  if constexpr (kHasCuda) {
    if (gpu_decoder_ == GpuDecoder::kEngines) engines_.decode(jobs, gpu);
  }
  jpeg::decode_on_gpu(jobs, gpu);
  decode_rest_on_cpu(batch, jobs, gpu);
  if constexpr (kHasCuda) arrange_on_gpu(arrangements, gpu);
}

}  // namespace headrace
