#pragma once

// Marks code that both devices run, so that CPU tests reach the GPU's arithmetic.
#ifdef __CUDACC__
#define HR_HD __host__ __device__ __forceinline__
#define HR_HD_OUT_OF_LINE inline __host__ __device__ __noinline__
#else
#define HR_HD inline
#define HR_HD_OUT_OF_LINE inline __attribute__((noinline))
#endif

// Compiles a plain loop once for each vector width and chooses at load time.
// Sanitizers start after that choice is made, and crash on it.
#if defined(__x86_64__) && !defined(__CUDACC__) && !defined(__clang__) && !defined(HEADRACE_SANITIZED)
#define HR_VECTOR_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HR_VECTOR_CLONES
#endif

// Hints for the CPU's loop that follows: that it is short and fixed, or that its turns do not depend on each other.
#if defined(__CUDACC__) || defined(__clang__)
#define HR_UNROLL_ON_CPU
#define HR_INDEPENDENT
#else
#define HR_UNROLL_ON_CPU _Pragma("GCC unroll 8")
#define HR_INDEPENDENT _Pragma("GCC ivdep")
#endif

// Unrolled loops index their arrays by constants, which keeps those in registers.
#ifdef __CUDA_ARCH__
#define HR_UNROLL_ON_GPU _Pragma("unroll")
#else
#define HR_UNROLL_ON_GPU
#endif

struct CUstream_st;

namespace headrace {

// Guard calls into .cu files with `if constexpr (kHasCuda)`, so that a CPU-only build links.
inline constexpr bool kHasCuda = HEADRACE_CUDA;

using CudaStream = CUstream_st*;

template <class T>
HR_HD constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
HR_HD constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

template <class T>
HR_HD constexpr T clamp_to(T value, T low, T high) {
  return value < low ? low : (value > high ? high : value);
}

}  // namespace headrace
