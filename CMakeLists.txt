cmake_minimum_required(VERSION 3.22)
project(headrace LANGUAGES CXX)

include(CheckLanguage)
if(NOT DEFINED HEADRACE_CUDA OR HEADRACE_CUDA)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(nvcc_found ON)
endif()

option(HEADRACE_CUDA "Build the CUDA kernels" ${nvcc_found})
option(HEADRACE_WERROR "Treat compiler warnings as errors" OFF)
option(HEADRACE_CUDA_LINE_INFO "Keep the kernels' line numbers, for profilers" ON)
set(HEADRACE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(HEADRACE_CUDA_ARCHITECTURES "" CACHE STRING "As CMAKE_CUDA_ARCHITECTURES; by default this machine's GPUs")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libjpeg libpng libdeflate libhwy libzstd liblz4 libbrotlidec zlib)
# Only its headers: the libraries are loaded when a file first needs them.
pkg_check_modules(FFMPEG REQUIRED libavformat>=59.27 libavcodec libavutil)
include(native/codecs/optional.cmake)

# An object library, because operators register themselves and nothing names their symbols.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS native/*.cc)
list(FILTER engine_sources EXCLUDE REGEX "/native/(binding|test)/")
add_library(engine OBJECT ${engine_sources})
target_include_directories(engine PUBLIC native)
target_include_directories(engine SYSTEM PRIVATE ${FFMPEG_INCLUDE_DIRS})
target_compile_definitions(engine PUBLIC HEADRACE_CUDA=$<BOOL:${HEADRACE_CUDA}>)
target_link_libraries(engine PUBLIC PkgConfig::LIBRARIES gif snappy tiff webp Threads::Threads ${CMAKE_DL_LIBS})

# No fused multiply-add on either device, so that both round alike.
set(cxx_options -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno -fno-trapping-math)
set(cuda_options --expt-relaxed-constexpr -fmad=false -lineinfo -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
if(NOT HEADRACE_CUDA_LINE_INFO)
  list(REMOVE_ITEM cuda_options -lineinfo)
endif()
if(HEADRACE_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options -Werror=all-warnings)
endif()
if(HEADRACE_SANITIZE)
  include(native/sanitize.cmake)
endif()
target_compile_options(engine PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>"
                                     "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")

# Parsing headers is most of a build, so files share that work; but a compiler cache does better with each by itself.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(share_headers ON)
  target_precompile_headers(engine PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/native/ops/schema.h>")
endif()

if(HEADRACE_CUDA)
  include(native/cuda.cmake)
else()
  message(STATUS "Headrace: this build is CPU-only")
endif()

# cmake-js sets CMAKE_JS_INC, which holds the headers of Node-API and node-addon-api.
function(add_addon name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE engine binding)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX ".node")
  # The engine's threads outlive any one JavaScript thread, so the library must never be unloaded.
  target_link_options(${name} PRIVATE -Wl,-z,nodelete)
endfunction()

if(CMAKE_JS_INC)
  file(GLOB binding_sources CONFIGURE_DEPENDS native/binding/*.cc)
  add_library(binding OBJECT ${binding_sources})
  target_include_directories(binding SYSTEM PRIVATE ${CMAKE_JS_INC})
  target_compile_definitions(binding PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL)
  target_compile_options(binding PRIVATE -O2)
  target_link_libraries(binding PRIVATE engine)
  # Its files need the same templates, which one unit compiles once.
  set_target_properties(binding PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_addon(headrace)
endif()

find_path(DOCTEST_INCLUDE doctest/doctest.h)
if(DOCTEST_INCLUDE AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/native/test)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS native/test/*.cc)
  add_executable(native-tests EXCLUDE_FROM_ALL ${test_sources})
  target_include_directories(native-tests SYSTEM PRIVATE ${DOCTEST_INCLUDE})
  target_compile_definitions(native-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  # Tests take longer to optimize than to run.
  target_compile_options(native-tests PRIVATE -O0)
  # In two units, as for the binding. So no two tests of operators, and no two others, may give helpers one name.
  set_target_properties(native-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${test_sources} PROPERTIES UNITY_GROUP rest)
  list(FILTER test_sources INCLUDE REGEX "/native/test/ops/")
  set_source_files_properties(${test_sources} PROPERTIES UNITY_GROUP ops)
  set_source_files_properties(native/test/harness.cc native/test/codecs/parallel_jpeg_on_host.cc
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
  target_link_libraries(native-tests PRIVATE engine)
  set_target_properties(native-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

  if(CMAKE_JS_INC)
    add_addon(headrace-testing EXCLUDE_FROM_ALL native/test/fault_operators.cc)
  endif()
endif()
