#include "ops/decoders/image_decoder.h"

#include "codecs/gpu_decoder.h"
#include "ops/compat.h"
#include "ops/input_checks.h"

namespace headrace {

template <>
struct EnumWords<ColourSpace> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "rgb", {"RGB"}},           {1, "bgr", {"BGR"}},
                                              {2, "gray", {"GRAY"}},         {3, "ycbcr", {"YCbCr"}},
                                              {4, "any_data", {"ANY_DATA"}}, {5, "index"}};
    return all;
  }
};

namespace {

const Arg<ColourSpace> kOutputType(
    "output_type",
    "The output's colour space. `any_data` keeps the file's channels, including alpha, which the others drop. `index` "
    "is for masks: it returns one channel of palette indexes or grey levels, without rescaling them to `dtype`.",
    {.fallback = ColourSpace::kRgb});
const Arg<DType> kDType(
    "dtype",
    "The output type: uint8, uint16 or float32, with full ranges of 255, 65535 and 1. uint8 takes the high byte of "
    "16-bit pixels. Signed, 32-bit and floating-point pixels are not rescaled, and must fit the type. For those and "
    "for `index`, the type may also be int16, int32 or uint32.",
    {.fallback = DType::kUInt8});
const Arg<Ints> kBackground("background",
                            "Composites a transparent image over this grey level or `[red, green, blue]`, given from 0 "
                            "to 255 for any `dtype`. Results round to nearest, and the output has no alpha channel.",
                            {.minimum = 0, .maximum = 255});
const Arg<bool> kAcceptTruncated(
    "accept_truncated",
    "Decodes a truncated file as far as it goes. The missing pixels are grey in a JPEG, and zeros in other formats.",
    {.fallback = false});

bool has_full_range(DType dtype) {
  return dtype == DType::kUInt8 || dtype == DType::kUInt16 || dtype == DType::kFloat32;
}

}  // namespace

ImageInfo image_info_of(const Planning& sample) {
  ImageInfo info = read_image_info(encoded_file(sample.input()));
  const bool by_default = sample.args.get(kCompat) != Compat::kTorchvision || info.format == ImageFormat::kTiff;
  if (!sample.args.given(kAdjustOrientation).value_or(by_default)) info.orientation = 1;
  return info;
}

ImageDecoder::ImageDecoder(const Args& args)
    : OperatorOf(args.get(kDType)),
      colour_(args.get(kOutputType)),
      background_(args.get(kBackground)),
      follows_pillow_(follows_pillow(args.get(kCompat))) {
  if (!has_full_range(*dtype_) && dtype_ != DType::kInt16 && dtype_ != DType::kInt32 && dtype_ != DType::kUInt32) {
    fail_argument(kDType,
                  "takes uint8, uint16 or float32, and for masks and measurements also int16, int32 or uint32; `cast` "
                  "gives the others");
  }
  if (colour_ == ColourSpace::kIndex && args.has(kBackground)) fail_argument(kBackground, "has no meaning for `index`");
  if (args.has(kBackground) && background_.size() != 1 && background_.size() != 3) {
    fail_argument(kBackground, "takes one level of grey, or [red, green, blue]");
  }
}

Schema ImageDecoder::complete(Schema schema) {
  schema.args.insert(schema.args.begin(),
                     {&kOutputType, &kDType, &kAdjustOrientation, &kBackground, &kAcceptTruncated, &kCompat});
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

void ImageDecoder::check_request(const ImageInfo& info) const {
  const bool is_index = colour_ == ColourSpace::kIndex;
  if (is_index && !info.has_palette && info.channels > 2) {
    fail(code::kInvalidSample, "`index` takes a palette or grey image, but this one is in colour");
  }
  if (info.has_numbers) {
    const bool mixes = colour_ == ColourSpace::kYCbCr || composites(info) ||
                       (info.channels > 2 && (colour_ == ColourSpace::kBgr || colour_ == ColourSpace::kGray));
    if (mixes)
      fail(code::kInvalidSample,
           "the image's samples are signed, floating or of 32 bits, so its channels cannot be mixed; set `output_type` "
           "to any_data");
  } else if (is_index && info.sample_bytes == 2 && (dtype_ == DType::kUInt8 || dtype_ == DType::kInt16)) {
    fail(code::kInvalidSample, "the image has levels of 16 bits, which ", name_of(*dtype_),
         " cannot hold; set `dtype` to uint16 or int32");
  } else if (!is_index && !has_full_range(*dtype_)) {
    fail(code::kInvalidSample, "an ordinary image takes `dtype` uint8, uint16 or float32, not ", name_of(*dtype_));
  }
}

DecodePlan ImageDecoder::plan(const Planning& sample) const {
  ImageInfo info = image_info_of(sample);
  if (int64_t{info.width} * info.height > sample.limits.max_pixels) {
    fail(code::kTooManyPixels, "the image is ", info.width, " by ", info.height, ", over the limit of ",
         sample.limits.max_pixels, " pixels; shrink it, or raise HEADRACE_MAX_PIXELS");
  }
  info.may_be_truncated = sample.args.get(kAcceptTruncated);
  info.number_type = *dtype_;
  info.clips_numbers = follows_pillow_;
  check_request(info);
  info = scaled(sample, info);
  const Orientation orientation(info);
  const int32_t channels = colour_ == ColourSpace::kGray || colour_ == ColourSpace::kIndex ? 1
                           : colour_ == ColourSpace::kAnyData ? info.channels - composites(info)
                                                              : 3;
  const Rect chosen = window(sample, orientation.width(), orientation.height());
  sample.set_output({*dtype_, {chosen.height, chosen.width, channels}, "HWC"});
  return {info, chosen};
}

Arrange ImageDecoder::arrangement(const Work<DecodePlan>& work) const {
  const Tensor& output = work.output();
  const auto narrow = [](int64_t value) { return static_cast<int32_t>(value); };
  const Rect upright{work.plan.window.x + narrow(output.held.origin[1]),
                     work.plan.window.y + narrow(output.held.origin[0]), narrow(output.held.extent[1]),
                     narrow(output.held.extent[0])};
  const ImageInfo& info = work.plan.info;
  const Orientation orientation(info);
  const int32_t channels = narrow(output.shape[2]), sample_bytes = size_of(*dtype_);
  if (info.has_numbers || colour_ == ColourSpace::kIndex) {
    return {.from = {orientation.stored(upright), channels, nullptr,
                     info.has_numbers ? sample_bytes : info.sample_bytes, colour_ == ColourSpace::kIndex},
            .to = {upright, channels, output.as<uint8_t>(), sample_bytes, colour_ == ColourSpace::kIndex},
            .orientation = orientation,
            .colour = colour_,
            .keeps_values = true,
            .to_floats = dtype_ == DType::kFloat32};
  }
  // Pillow mixes its grey from the colours, also where a JPEG has its own.
  const int32_t decoded = composites(info)                                         ? 4
                          : follows_pillow_ && channels == 1 && info.channels == 3 ? 3
                                                                                   : channels_to_decode(info, channels);
  Arrange arrange{{orientation.stored(upright), decoded, nullptr, std::min(sample_bytes, info.sample_bytes)},
                  {upright, channels, output.as<uint8_t>(), sample_bytes},
                  orientation,
                  colour_};
  for (size_t channel = 0; composites(info) && channel < 3; ++channel) {
    arrange.background[channel] = static_cast<uint8_t>(background_[channel % background_.size()]);
  }
  return arrange;
}

void ImageDecoder::run_cpu(const Work<DecodePlan>& work, CpuContext& cpu) const {
  Arrange arrange = arrangement(work);
  if (arrange.changes_nothing()) return decode_image(work.input().bytes(), work.plan.info, arrange.to, cpu);
  const Buffer stored = cpu.scratch(arrange.from.bytes());
  arrange.from.pixels = stored.as<uint8_t>();
  decode_image(work.input().bytes(), work.plan.info, arrange.from, cpu);
  cpu.for_ranges(arrange.to.region.height, 4 * arrange.to.pitch(), [&](int64_t first, int64_t last) {
    // A private copy cannot alias what it writes, so its fields stay in registers.
    const Arrange own = arrange;
    for (auto y = static_cast<int32_t>(first); y < last; ++y) own.row(y, 0, own.to.region.width);
  });
}

bool ImageDecoder::awaits_cpu(const AnyWork& any) const {
  const Work<DecodePlan> work = typed(any);
  const GpuProgress& progress = work.plan.progress;
  return !progress.handover &&
         (progress.declined || needs_handover(work.input().bytes(), work.plan.info, arrangement(work).from));
}

void ImageDecoder::run_cpu_stage(const AnyWork& any, const CpuContext& cpu, Pool& pinned) const {
  const Work<DecodePlan> work = typed(any);
  GpuProgress& progress = work.plan.progress;
  const Bytes file = work.input().bytes();
  const DecodeTarget target = arrangement(work).from;
  progress.handover =
      std::make_shared<Handover>(progress.declined ? hand_over_pixels(file, work.plan.info, target, cpu, pinned)
                                                   : hand_over(file, work.plan.info, target, cpu, pinned));
}

void ImageDecoder::run_gpu(std::span<const Work<DecodePlan>> batch, GpuContext& gpu) const {
  const auto verdicts = std::make_shared<Buffer>(gpu.pinned_pool().allocate(batch.size(), gpu.cpu().account));
  std::vector<GpuJob> jobs;
  std::vector<Arrange> arrangements;
  std::vector<Buffer> stored;
  for (const auto& work : batch) {
    Arrange arrange = arrangement(work);
    if (arrange.changes_nothing()) {
      arrange.from.pixels = arrange.to.pixels;
    } else {
      arrange.from.pixels = stored.emplace_back(gpu.scratch(arrange.from.bytes())).as<uint8_t>();
      arrangements.push_back(arrange);
    }
    GpuProgress& progress = work.plan.progress;
    progress.verdict = {verdicts, verdicts->as<uint8_t>() + jobs.size()};
    jobs.push_back({work.input().bytes(), work.input().pinned, work.plan.info, arrange.from, progress.handover.get()});
  }
  decode_on_gpu(jobs, verdicts->as<uint8_t>(), gpu);
  if constexpr (kHasCuda) arrange_on_gpu(arrangements, gpu);
}

bool ImageDecoder::confirm_launch(const AnyWork& any) const {
  GpuProgress& progress = typed(any).plan.progress;
  const bool sound = !progress.verdict || *progress.verdict;
  progress = {nullptr, nullptr, progress.declined || !sound};
  return sound;
}

}  // namespace headrace
