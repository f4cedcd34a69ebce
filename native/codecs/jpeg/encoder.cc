#include "codecs/jpeg/encoder.h"

#include "codecs/jpeg/errors.h"
#include "core/activity.h"
#include "core/error.h"

namespace headrace::jpeg {
namespace {

class Compressor {
 public:
  explicit Compressor(std::span<std::byte> into) {
    state.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    jpeg_create_compress(&state);
    room.next_output_byte = reinterpret_cast<JOCTET*>(into.data());
    room.free_in_buffer = into.size();
    room.init_destination = room.term_destination = [](j_compress_ptr) {};
    room.empty_output_buffer = [](j_compress_ptr) -> boolean {
      fail(code::kInvalidSample, "the JPEG would be far larger than its pixels; lower `quality`");
    };
    state.dest = &room;
  }
  Compressor(const Compressor&) = delete;
  ~Compressor() { jpeg_destroy_compress(&state); }

  jpeg_compress_struct state = {};
  jpeg_destination_mgr room = {};

 private:
  [[noreturn]] static void on_error(j_common_ptr common) {
    fail(code::kInternal, "the JPEG could not be written: ", error_message(common));
  }

  jpeg_error_mgr errors_ = {};
};

}  // namespace

// As TurboJPEG bounds it: two bytes for each value of each block, and the headers.
int64_t most_file_bytes(const Raster& image, const Encoding& encoding) {
  constexpr int64_t kMcuSide = 16, kHeaderBytes = 2048;
  const auto padded = [](int64_t side) { return (side + kMcuSide - 1) / kMcuSide * kMcuSide; };
  const int64_t luma = padded(image.height) * padded(image.width);
  return 2 * (luma + (image.channels - 1) * luma / (encoding.across * encoding.down)) + kHeaderBytes;
}

int64_t encoding_bytes(const Raster& image) {
  constexpr int64_t kRowsHeld = 24, kTableBytes = 32 << 10;
  return kRowsHeld * image.row_bytes() + kTableBytes;
}

size_t encode(const Raster& image, const Encoding& encoding, std::span<std::byte> into) {
  Compressor compressor(into);
  jpeg_compress_struct& state = compressor.state;
  state.image_width = static_cast<JDIMENSION>(image.width);
  state.image_height = static_cast<JDIMENSION>(image.height);
  state.input_components = image.channels;
  state.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, encoding.quality, TRUE);
  if (image.channels > 1) {
    state.comp_info[0].h_samp_factor = encoding.across;
    state.comp_info[0].v_samp_factor = encoding.down;
  }
  jpeg_start_compress(&state, TRUE);
  for (int64_t y = 0; y < image.height; ++y) {
    if (y % 16 == 0) yield_point();
    auto row = reinterpret_cast<JSAMPROW>(const_cast<std::byte*>(image.data + y * image.row_bytes()));
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  return into.size() - compressor.room.free_in_buffer;
}

}  // namespace headrace::jpeg
