#pragma once

#include <cstdio>
#include <new>
#include <string>

// After <cstdio>, which it needs.
#include <jpeglib.h>

// After <jpeglib.h>, because the library's version decides the numbers of its messages.
#include <jerror.h>

namespace headrace::jpeg {

// libjpeg's words for its last error. Throws `std::bad_alloc` instead if it ran out of memory.
inline std::string error_message(j_common_ptr common) {
  if (common->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  char message[JMSG_LENGTH_MAX];
  common->err->format_message(common, message);
  return message;
}

}  // namespace headrace::jpeg
