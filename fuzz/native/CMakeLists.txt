# The codecs alone, under libFuzzer, ASan and UBSan. It needs clang.
cmake_minimum_required(VERSION 3.22)
project(headrace-fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libdeflate libhwy libjpeg libpng zlib)
set(native ${CMAKE_CURRENT_SOURCE_DIR}/../../native)
include(${native}/codecs/optional.cmake)
include_directories(${native})
add_compile_definitions(HEADRACE_CUDA=0 DOCTEST_CONFIG_DISABLE)
link_libraries(PkgConfig::LIBRARIES gif tiff webp)

# Not instrumented, since its coverage would only distract the fuzzer.
add_library(support STATIC ${native}/test/images.cc ${native}/core/memory/ledger.cc ${native}/core/memory/pool.cc
                           ${native}/core/activity.cc ${native}/core/cpu_context.cc ${native}/core/error.cc
                           ${native}/core/health.cc ${native}/core/thread_pool.cc)
target_compile_options(support PRIVATE -O1)
add_executable(seeds seeds.cc)
target_link_libraries(seeds support)

set(codecs aside.cc avif.cc bmp.cc exif.cc gif.cc heic.cc image.cc jpeg2000.cc pnm.cc tga.cc
           png/plain.cc png/png.cc png/unfilter.cc tiff.cc webp.cc webp_groups.cc
           jpeg/cpu_decoder.cc jpeg/frame.cc jpeg/header.cc jpeg/scan_reader.cc jpeg/parallel/image.cc
           jpeg/progressive/script.cc jpeg/progressive/walker.cc)
list(TRANSFORM codecs PREPEND ${native}/codecs/)
add_library(codecs STATIC ${codecs} ${native}/test/codecs/parallel_jpeg_on_host.cc)
target_compile_options(codecs PUBLIC -O1 -gline-tables-only -gdwarf-4 -fsanitize=fuzzer-no-link,address,undefined
                                     -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
# Tracing every comparison of a decoder's inner loops would slow it several times.
set_source_files_properties(${native}/codecs/jpeg/scan_reader.cc ${native}/codecs/jpeg/progressive/walker.cc
                            ${native}/test/codecs/parallel_jpeg_on_host.cc jpeg.cc
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
target_link_options(codecs PUBLIC -fsanitize=fuzzer,address,undefined)
target_link_libraries(codecs support)

foreach(target exif formats jpeg)
  add_executable(${target} ${target}.cc)
  target_link_libraries(${target} codecs)
endforeach()
