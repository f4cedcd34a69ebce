#include "codecs/jpeg/cpu_decoder.h"

#include <cstdio>
#include <cstring>

// After <cstdio>, which it needs.
#include <jpeglib.h>

// The hook for another entropy decoder is in a header that not every distribution ships.
#if __has_include(<jpegint.h>)
extern "C" {
#include <jpegint.h>
}
#define HEADRACE_JPEG_HOOKS 1
#endif

#include "codecs/formats.h"
#include "codecs/jpeg/errors.h"
#include "codecs/jpeg/header.h"
#include "codecs/jpeg/progressive/script.h"
#include "codecs/jpeg/progressive/walker.h"
#include "codecs/jpeg/scan_reader.h"

namespace headrace::jpeg {
namespace {

// Thrown where an McuReader meets something that libjpeg should judge.
struct Doubt {};

class Decompressor {
 public:
  Decompressor(Bytes file, bool may_be_truncated) {
    errors_.may_be_truncated = may_be_truncated;
    state.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    jpeg_create_decompress(&state);
    progress_.progress_monitor = on_progress;
    state.progress = &progress_;
    jpeg_mem_src(&state, file.data(), file.size());
  }
  Decompressor(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&state); }

  // Call once decompression has started. Without a reader libjpeg's own goes on, with yield points among skipped rows.
  void take_coefficients_from(McuReader* reader) {
#ifdef HEADRACE_JPEG_HOOKS
    state.client_data = this;
    reader_ = reader;
    libjpegs_own_ = state.entropy->decode_mcu;
    state.entropy->decode_mcu = [](j_decompress_ptr decoder, JBLOCKROW* blocks) -> boolean {
      auto& self = *static_cast<Decompressor*>(decoder->client_data);
      self.pace_.step(sizeof(JBLOCK));
      if (!self.reader_) return self.libjpegs_own_(decoder, blocks);
      if (!self.reader_->read_mcu(blocks)) throw Doubt{};
      return TRUE;
    };
#else
    if (reader) throw Doubt{};
#endif
  }

  jpeg_decompress_struct state = {};

 private:
  [[noreturn]] static void on_error(j_common_ptr common) {
    fail(code::kCorruptImage, "the JPEG is damaged or truncated: ", error_message(common));
  }

  // libjpeg only warns where it makes pixels up. Warnings that lose none, such as stray bytes, are let pass.
  static void on_message(j_common_ptr common, int level) {
    if (level >= 0) return;
    const int warning = common->err->msg_code;
    const auto* decoder = reinterpret_cast<j_decompress_ptr>(common);
    const bool at_end = warning == JWRN_JPEG_EOF || decoder->unread_marker == JPEG_EOI;
    if (at_end && static_cast<const Errors*>(common->err)->may_be_truncated) return;
    const bool scans_may_be_lost = decoder->progressive_mode || decoder->comps_in_scan < decoder->num_components;
    if (warning == JWRN_HIT_MARKER || warning == JWRN_HUFF_BAD_CODE || warning == JWRN_MUST_RESYNC ||
        (warning == JWRN_JPEG_EOF && (scans_may_be_lost || decoder->arith_code))) {
      if (at_end) throw Truncated("JPEG");
      on_error(common);
    }
  }

  static void on_progress(j_common_ptr common) {
    const auto* decoder = reinterpret_cast<j_decompress_ptr>(common);
    // It comes for each row of pixels, and before those for each row of blocks in each scan.
    if (decoder->output_scanline % 16 == 0) yield_point();
    if (decoder->input_scan_number > kMostScans) {
      fail(code::kUnsupportedImage, "the JPEG has more than ", kMostScans, " scans");
    }
  }

  struct Errors : jpeg_error_mgr {
    bool may_be_truncated;
  };

  Errors errors_ = {};
  jpeg_progress_mgr progress_ = {};
  McuReader* reader_ = nullptr;
  boolean (*libjpegs_own_)(j_decompress_ptr, JBLOCKROW*) = nullptr;
  Pace pace_;
};

// Adobe's programs store CMYK inverted, and everyone has followed.
void cmyk_to_target(const uint8_t* cmyk, int32_t pixels, int32_t channels, uint8_t* target) {
  for (int32_t pixel = 0; pixel < pixels; ++pixel, cmyk += 4) {
    int rgb[3];
    for (int ink = 0; ink < 3; ++ink) rgb[ink] = (cmyk[ink] * cmyk[3] + 127) / 255;
    if (channels == 1) rgb[0] = grey_of(rgb[0], rgb[1], rgb[2]);
    for (int channel = 0; channel < channels; ++channel) *target++ = static_cast<uint8_t>(rgb[channel]);
  }
}

size_t coefficient_bytes(const jpeg_decompress_struct& state) {
  size_t blocks = 0;
  for (const auto& component : std::span(state.comp_info, state.num_components)) {
    blocks += size_t{component.width_in_blocks} * component.height_in_blocks;
  }
  return blocks * sizeof(JBLOCK);
}

bool looks_whole(Bytes file) {
  return has_text_at(file, file.size() - 2, "\xff\xd9") || find_end_of_scan(file, read_header(file));
}

// libjpeg makes up the rest of a scan, but not of the tables between two scans.
Bytes without_cut_segment(Bytes file) {
  constexpr uint8_t kFirstSegment = 0xc0;
  for (size_t at = read_header(file).scan_start; at + 1 < file.size(); ++at) {
    const uint8_t marker = file[at + 1];
    if (file[at] != 0xff || marker < kFirstSegment || marker == 0xff || (marker & 0xf8) == JPEG_RST0) continue;
    if (marker == JPEG_EOI) break;
    const size_t length = at + 4 <= file.size() ? big_endian(file, at + 2, 2) : file.size();
    if (at + 2 + length > file.size()) return file.first(at);
    at += 1 + length;
  }
  return file;
}

void decode(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu, McuReader* reader) {
  Decompressor decompressor(info.may_be_truncated ? without_cut_segment(file) : file, info.may_be_truncated);
  jpeg_decompress_struct& state = decompressor.state;
  jpeg_read_header(&state, TRUE);
  state.scale_denom = info.reduction;
  jpeg_calc_output_dimensions(&state);
  if (state.output_width != static_cast<JDIMENSION>(info.width) ||
      state.output_height != static_cast<JDIMENSION>(info.height)) {
    fail(code::kCorruptImage, "the JPEG's header contradicts itself");
  }
  const bool cmyk = state.num_components == 4;
  state.out_color_space = cmyk ? JCS_CMYK : target.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  const Buffer coefficients = cpu.stand_in(jpeg_has_multiple_scans(&state) ? coefficient_bytes(state) : 0);
  jpeg_start_decompress(&state);
  // The header was read twice, and a file in shared memory may have changed between.
  if (reader &&
      (state.blocks_in_MCU != static_cast<int>(reader->frame.blocks_per_mcu) || jpeg_has_multiple_scans(&state)))
    throw Doubt{};
  decompressor.take_coefficients_from(reader);

  // Upsampling treats the crop's edge as the image's, so the crop keeps that edge away from the region.
  // Smoothing over a progressive file's missing scans reaches further.
  const int32_t margin = state.progressive_mode ? info.width : 8;
  const Rect& region = target.region;
  JDIMENSION left = std::max(0, region.x - margin), width = std::min(info.width, region.right() + margin) - left;
  if (width < state.output_width) jpeg_crop_scanline(&state, &left, &width);
  if (region.y > 0) jpeg_skip_scanlines(&state, region.y);

  // libjpeg-turbo writes an aligned row past the cache, and reading it back then costs a seventh of the whole decode.
  constexpr size_t kMisalignment = 1;
  const Buffer scratch = cpu.scratch(kMisalignment + size_t{width} * state.output_components);
  JSAMPROW row = scratch.as<uint8_t>() + kMisalignment;
  const uint8_t* wanted = row + (region.x - left) * state.output_components;
  for (int32_t y = 0; y < region.height; ++y) {
    uint8_t* out = target.pixels + y * target.pitch();
    jpeg_read_scanlines(&state, &row, 1);
    if (cmyk) {
      cmyk_to_target(wanted, region.width, target.channels, out);
    } else {
      std::memcpy(out, wanted, target.pitch());
    }
  }

  if (region.bottom() == info.height || jpeg_has_multiple_scans(&state) || looks_whole(file)) return;
  while (state.output_scanline < state.output_height) jpeg_read_scanlines(&state, &row, 1);
}

// A sequential file with the frame's shape and no data. Given that, libjpeg takes the coefficients an MCU at a time,
// and keeps no array of them all.
std::vector<uint8_t> empty_sequential_file(const Frame& frame) {
  const int components = frame.blocks_per_mcu == 1 ? 1 : 3;
  std::vector<uint8_t> file;
  const auto put = [&](std::initializer_list<int> words) {
    for (int word : words) file.insert(file.end(), {static_cast<uint8_t>(word >> 8), static_cast<uint8_t>(word)});
  };
  const auto put_byte = [&](int byte) { file.push_back(static_cast<uint8_t>(byte)); };
  put({0xff00 | kStartOfImage, 0xff00 | kQuantizationTables, 2 + 129 * components});
  for (int index = 0; index < components; ++index) {
    put_byte(0x10 | index);
    for (int step : frame.quantization[index]) put({step});
  }
  put({0xff00 | kExtended, 8 + 3 * components});
  put_byte(8);
  put({frame.height, frame.width});
  put_byte(components);
  for (int index = 0; index < components; ++index) {
    put_byte(index + 1);
    put({(index ? 0x11 : frame.across << 4 | frame.down) << 8 | index});
  }
  put({0xff00 | kStartOfScan, 6 + 2 * components});
  put_byte(components);
  for (int index = 0; index < components; ++index) put({(index + 1) << 8});
  put_byte(0);
  put({63 << 8, 0xff00 | kEndOfImage});
  return file;
}

}  // namespace

std::atomic<int64_t> files_left_to_libjpeg{0};

void decode_on_cpu(Bytes file, const ImageInfo& info, const DecodeTarget& target, const CpuContext& cpu) {
  try {
    if (const std::optional<Image> image = describe_image(file, info, target)) {
      ScanReader reader(*image, cpu);
      return decode(file, info, target, cpu, &reader);
    }
    if (const std::optional<Script> script = Script::read(file, info, target)) {
      const Buffer memory = cpu.scratch(script->bytes_to_walk());
      const Progressive image = script->lay_out(memory);
      ProgressiveReader reader(image, cpu);
      return decode(empty_sequential_file(image), info, target, cpu, &reader);
    }
  } catch (const Doubt&) {
    // libjpeg starts over, with its own entropy decoder.
  }
  ++files_left_to_libjpeg;
  decode(file, info, target, cpu, nullptr);
}

}  // namespace headrace::jpeg
