#include "ops/remap/lines.h"

#include "core/convert.h"

namespace headrace {
namespace {

// The elements that pass through a conversion's stages together, while they are in the first-level cache.
constexpr int64_t kChunk = 512;

// Only unsigned types of the element's size come here, so bytes are copied rather than read as that type.
template <class Bits>
Bits load(const std::byte* data, int64_t index) {
  Bits bits;
  memcpy(&bits, data + index * int64_t{sizeof bits}, sizeof bits);
  return bits;
}

template <class Bits>
void store(std::byte* data, int64_t index, Bits bits) {
  memcpy(data + index * int64_t{sizeof bits}, &bits, sizeof bits);
}

// Unrolled by hand: with strides unknown, the loop's own counting would be half of the work.
template <class Element>
void store_each(const Line line, Element&& element) {
  int64_t index = 0;
  for (; index + 4 <= line.count; index += 4) {
    const auto a = element(index), b = element(index + 1), c = element(index + 2), d = element(index + 3);
    store(line.out, index * line.out_stride, a);
    store(line.out, (index + 1) * line.out_stride, b);
    store(line.out, (index + 2) * line.out_stride, c);
    store(line.out, (index + 3) * line.out_stride, d);
  }
  for (; index < line.count; ++index) store(line.out, index * line.out_stride, element(index));
}

// One channel of RGB becomes a plane's line. That is seldom in the caches, and lookups hide the wait for what follows.
template <class Bits>
void look_up_channel(const Line line, const std::byte* table) {
  constexpr int64_t kRun = 16, kBytesAhead = 2048;
  const auto look_up = [&](int64_t index) {
    store(line.out, index, load<Bits>(table, load<uint8_t>(line.in, 3 * index)));
  };
  int64_t index = 0;
  for (; index + kRun <= line.count; index += kRun) {
    __builtin_prefetch(line.out + index * int64_t{sizeof(Bits)} + kBytesAhead, 1);
#pragma GCC unroll 16
    for (int64_t at = 0; at < kRun; ++at) look_up(index + at);
  }
  for (; index < line.count; ++index) look_up(index);
}

template <class From, class To>
void convert_each(const From* __restrict in, To* __restrict out, int64_t count) {
  for (int64_t index = 0; index < count; ++index) out[index] = convert<To>(in[index]);
}

template <class From, class To>
HR_VECTOR_CLONES void convert_vectors(const From* __restrict in, To* __restrict out, int64_t count) {
  for (int64_t index = 0; index < count; ++index) out[index] = convert<To>(in[index]);
}

// Pixels come in types that a float carries; the others are not worth a copy for each vector width.
template <class From, class To>
void convert_all(const From* in, To* out, int64_t count) {
  if constexpr (sizeof(From) <= 4 && sizeof(To) <= 4 && (std::is_same_v<From, float> || std::is_same_v<To, float>)) {
    convert_vectors(in, out, count);
  } else {
    convert_each(in, out, count);
  }
}

HR_VECTOR_CLONES void normalize_all(float* values, int64_t count, Normalization by) {
  for (int64_t index = 0; index < count; ++index) values[index] = normalized(values[index], by);
}

void convert_chunk(const std::byte* in, DType from, std::byte* out, DType to, int64_t count, const Normalization* by) {
  visit_carrier(by ? DType::kFloat32 : from, [&](auto carrier) {
    alignas(64) decltype(carrier) values[kChunk];
    visit_dtype(from, [&](auto zero) { convert_all(reinterpret_cast<const decltype(zero)*>(in), values, count); });
    if constexpr (std::is_same_v<decltype(carrier), float>) {
      if (by) normalize_all(values, count, *by);
    }
    visit_dtype(to, [&](auto zero) { convert_all(values, reinterpret_cast<decltype(zero)*>(out), count); });
  });
}

}  // namespace

void fill_line(const Line& line, int size, uint64_t bits) {
  if (line.out_stride == 1 && (size == 1 || bits == 0)) {
    memset(line.out, static_cast<int>(bits), static_cast<size_t>(line.count * size));
    return;
  }
  visit_size(size, [&](auto zero) { store_each(line, [bits](int64_t) { return static_cast<decltype(zero)>(bits); }); });
}

void move_line(const Line& line, int size) {
  if (line.in_stride == 1 && line.out_stride == 1) {
    memcpy(line.out, line.in, static_cast<size_t>(line.count * size));
    return;
  }
  visit_size(size, [&](auto zero) {
    store_each(line, [line](int64_t index) { return load<decltype(zero)>(line.in, index * line.in_stride); });
  });
}

void look_up_line(const Line& line, int size, const std::byte* table) {
  visit_size(size, [&](auto zero) {
    if (line.in_stride == 3 && line.out_stride == 1) return look_up_channel<decltype(zero)>(line, table);
    store_each(line, [line, table](int64_t index) {
      return load<decltype(zero)>(table, load<uint8_t>(line.in, index * line.in_stride));
    });
  });
}

void convert_line(const Line& line, DType from, DType to, const Normalization* normalization) {
  const int in_size = size_of(from), out_size = size_of(to);
  alignas(64) std::byte gathered[kChunk * sizeof(uint64_t)];
  alignas(64) std::byte converted[kChunk * sizeof(uint64_t)];
  for (int64_t done = 0; done < line.count; done += kChunk) {
    const int64_t count = std::min(kChunk, line.count - done);
    const std::byte* in = line.in + done * line.in_stride * in_size;
    std::byte* out = line.out + done * line.out_stride * out_size;
    if (line.in_stride != 1) move_line({in, line.in_stride, gathered, 1, count}, in_size);
    convert_chunk(line.in_stride == 1 ? in : gathered, from, line.out_stride == 1 ? out : converted, to, count,
                  normalization);
    if (line.out_stride != 1) move_line({converted, 1, out, line.out_stride, count}, out_size);
  }
}

}  // namespace headrace
