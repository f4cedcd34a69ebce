#pragma once

extern "C" {
#include <libavcodec/ac3_parser.h>
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>
#include <libavutil/crc.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <string>

#include "core/shared_library.h"

// FFmpeg is loaded at its first use, so that a server without video or compressed sound never maps it or needs it.
namespace headrace::video::ffmpeg {

#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
#define HR_FFMPEG_SIDE_DATA(each) each(av_packet_side_data_get)
#else
#define HR_FFMPEG_SIDE_DATA(each) each(av_stream_get_side_data)
#endif

// clang-format off
#define HR_FFMPEG_FUNCTIONS(each)                                                                                      \
  each(av_bsf_alloc) each(av_bsf_free) each(av_bsf_get_by_name) each(av_bsf_init) each(av_bsf_receive_packet)          \
  each(av_bsf_send_packet) each(av_buffer_create) each(av_frame_alloc) each(av_frame_free) each(av_free)               \
  each(av_image_fill_linesizes) each(av_image_fill_pointers) each(av_log_set_level) each(av_malloc)                    \
  each(av_packet_alloc) each(av_packet_free) each(av_packet_unref) each(av_pix_fmt_desc_get)                           \
  each(av_find_input_format) each(av_read_frame) each(av_seek_frame) each(av_strerror)                                 \
  each(avcodec_align_dimensions2) each(avcodec_alloc_context3) each(avcodec_find_decoder) each(avcodec_free_context)   \
  each(avcodec_get_name) each(avcodec_open2) each(avcodec_parameters_copy) each(avcodec_parameters_to_context)         \
  each(avcodec_receive_frame) each(avcodec_send_packet) each(avformat_alloc_context) each(avformat_close_input)        \
  each(avformat_index_get_entries_count) each(avformat_index_get_entry) each(avformat_open_input)                      \
  each(av_crc) each(av_crc_get_table) each(av_get_packed_sample_fmt) each(av_probe_input_format3)                      \
  each(avcodec_find_decoder_by_name) each(av_read_image_line2) each(avcodec_descriptor_get) each(av_max_alloc)         \
  each(av_dict_free) each(av_dict_set) each(av_grow_packet) each(av_packet_free_side_data) each(av_packet_move_ref)    \
  each(av_packet_get_side_data) each(avcodec_flush_buffers) each(avcodec_parameters_alloc)                             \
  each(avcodec_parameters_free) each(av_packet_ref) each(av_ac3_parse_header)                                          \
  each(avio_alloc_context) each(avio_context_free) HR_FFMPEG_SIDE_DATA(each)
// clang-format on

struct Library : SharedLibrary {
  Library();

#define HR_DECLARE(name) decltype(&::name) name = find<decltype(::name)>(#name);
  HR_FFMPEG_FUNCTIONS(HR_DECLARE)
#undef HR_DECLARE
};

// Throws `unsupported_file` if it is not installed.
const Library& av();

std::string reason(int status);

struct Free {
  void operator()(AVPacket* packet) const { av().av_packet_free(&packet); }
  void operator()(AVFrame* frame) const { av().av_frame_free(&frame); }
  void operator()(AVCodecContext* codec) const { av().avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* parameters) const { av().avcodec_parameters_free(&parameters); }
  void operator()(AVBSFContext* filter) const { av().av_bsf_free(&filter); }
  void operator()(AVFormatContext* format) const { av().avformat_close_input(&format); }
  void operator()(AVIOContext* io) const {
    av().av_free(io->buffer);
    av().avio_context_free(&io);
  }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

template <class T>
Owned<T> own(T* allocated) {
  if (!allocated) throw std::bad_alloc();
  return Owned<T>(allocated);
}

}  // namespace headrace::video::ffmpeg
