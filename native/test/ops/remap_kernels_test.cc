#include "core/memory/host_pool.h"
#include "ops/remap/gpu_task.h"
#include "ops/remap/pixel_task.h"
#include "test/dice.h"
#include "test/harness.h"

namespace headrace::test {
namespace {

using Bytes = std::vector<std::byte>;

Tensor tensor_over(Bytes& bytes, const TensorType& type, const Box& held) { return {type, held, bytes.data()}; }

Shape position_in(const Box& box, int64_t index) {
  Shape position = box.origin;
  for (int axis = position.rank() - 1; axis >= 0; index /= box.extent[axis--])
    position[axis] += index % box.extent[axis];
  return position;
}

void reference_element(const RemapJob& job, int64_t index) {
  const auto& [remap, input, output] = job;
  const Shape position = position_in(output.held, index);
  const auto entry = [&](size_t count) { return count > 1 ? position[job.remap.channel_axis] : 0; };
  Shape source = position;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const AxisMap& map = remap.axes[axis];
    source[map.source] = map.start + map.step * position[axis];
    if (source[map.source] < 0 || source[map.source] >= input.shape[map.source]) {
      return store_as(output.data, output.dtype, index, remap.fill[entry(remap.fill.size())]);
    }
  }
  const int64_t from = input.offset_of(source);
  const int size = size_of(output.dtype);
  if (remap.table) {
    const int64_t found = entry(remap.table->channels) * 256 + input.as<uint8_t>()[from];
    memcpy(output.data + index * size, &remap.table->entries[found * size], size);
  } else if (!remap.normalization.empty()) {
    const auto [mean, factor] = remap.normalization[entry(remap.normalization.size())];
    store_as(output.data, output.dtype, index, (load_as<float>(input.data, input.dtype, from) - mean) * factor);
  } else {
    visit_dtype(job.input.dtype, [&](auto zero) {
      store_as(job.output.data, job.output.dtype, index, job.input.as<decltype(zero)>()[from]);
    });
  }
}

void run_reference(const RemapJob& job) {
  for (int64_t index = 0; index < job.output.held.extent.volume(); ++index) reference_element(job, index);
}

void run_cpu_kernel(const RemapJob& job) {
  static ThreadPool threads(2);
  Budget budget(0);
  HostPool pool(budget, Pinning{});
  remap_on_cpu(job, {pool, threads, nullptr, 3});
}

template <class Index>
void run_gpu_task(const RemapJob& job) {
  const Walk walk(job);
  const RemapTask<Index> task(walk, walk.channels.data(), job.remap.table ? job.remap.table->entries.data() : nullptr);
  for (int64_t index = 0; index < task.count(); ++index) task(index);
}

void run_pixel_task(const RemapJob& job) {
  const Walk walk(job);
  REQUIRE(PixelTask::takes(walk));
  const PixelTask task(walk, job.remap.table ? job.remap.table->entries.data() : nullptr);
  for (int64_t index = 0; index < task.count(); ++index) task(index);
}

// Buffers have the exact size, so that a sanitizer sees any step outside what is held.
Bytes result_of(void (*kernel)(const RemapJob&), const Remap& remap, const Tensor& input, const Box& held) {
  Bytes bytes(bytes_in(held.extent, remap.output.dtype), std::byte{0xa5});
  kernel({remap, input, tensor_over(bytes, remap.output, held)});
  return bytes;
}

class RemapDice : public Dice {
 public:
  using Dice::Dice;

  Bytes bytes(int64_t count) {
    Bytes all(count);
    for (std::byte& byte : all) byte = static_cast<std::byte>(bits());
    return all;
  }

  Shape shape() {
    const auto rank = between(0, one_in(4) ? kMaxRank : 4);
    Shape shape;
    while (shape.rank() < rank) shape.push_back(one_in(40) ? 0 : between(1, rank < 4 && one_in(2) ? 70 / rank : 3));
    return shape;
  }

  Remap geometry(const TensorType& input, bool may_pad) {
    Remap remap = Remap::identity(input);
    Shape order;
    for (int axis = 0; axis < input.shape.rank(); ++axis) {
      const int64_t extent = input.shape[axis];
      if (may_pad && (extent == 0 || one_in(4))) {
        remap.window(axis, between(-2, 1), extent + between(1, 2));
      } else if (extent > 0 && one_in(3)) {
        const int64_t first = between(0, extent - 1);
        remap.window(axis, first, between(1, extent - first));
      }
      if (one_in(4)) remap.reverse(axis);
      order.push_back(axis);
      if (one_in(3)) std::swap(order[axis], order[between(0, axis)]);
    }
    remap.permute(order);
    return remap;
  }

  void add_values(Remap& remap) {
    const int rank = remap.output.shape.rank();
    if (rank > 0) remap.channel_axis = between(0, rank - 1);
    const auto entries = [&] { return rank > 0 && one_in(2) ? remap.output.shape[remap.channel_axis] : 1; };
    for (int64_t left = entries(); left > 0; --left) remap.fill.push_back(static_cast<double>(between(-5, 300)));
    if (one_in(3)) return;
    const bool from_bytes = remap.output.dtype == DType::kUInt8;
    remap.output.dtype = one_in(3) ? DType::kFloat16 : dtype();
    if (from_bytes && one_in(3)) {
      const int64_t channels = entries();
      remap.table =
          std::make_shared<ChannelTable>(ChannelTable{channels, bytes(channels * 256 * size_of(remap.output.dtype))});
    } else if (one_in(2)) {
      for (int64_t left = entries(); left > 0; --left) {
        remap.normalization.push_back(
            {static_cast<float>(between(0, 999)) / 7, static_cast<float>(between(1, 99)) / 31});
      }
    }
  }

  Box part_of(const Shape& shape) {
    Box box = Box::whole(shape);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const int64_t first = between(0, shape[axis] - 1);
      if (one_in(4)) box.set_range(axis, first, between(first + 1, shape[axis]));
    }
    return box;
  }
};

void check_kernels_agree(const Remap& remap, const Tensor& input, const Box& held) {
  const Bytes expected = result_of(run_reference, remap, input, held);
  CHECK((result_of(run_cpu_kernel, remap, input, held) == expected));
  CHECK((result_of(run_gpu_task<int32_t>, remap, input, held) == expected));
  CHECK((result_of(run_gpu_task<int64_t>, remap, input, held) == expected));
}

TEST_CASE("the CPU kernel and the GPU's task match a plain reference on random remaps") {
  for (uint64_t seed = 0; seed < 4000; ++seed) {
    CAPTURE(seed);
    RemapDice dice(seed);
    const TensorType type{dice.one_in(2) ? DType::kUInt8 : dice.dtype(), dice.shape(), ""};
    Remap remap = dice.geometry(type, true);
    dice.add_values(remap);
    const Box held = dice.part_of(remap.output.shape);
    const Box source = dice.one_in(2) ? source_region(remap, type.shape, held) : Box::whole(type.shape);
    Bytes bytes = dice.bytes(bytes_in(source.extent, type.dtype));
    check_kernels_agree(remap, tensor_over(bytes, type, source), held);
  }
}

TEST_CASE("a large remap is cut into tiles and shared among threads without a seam") {
  RemapDice dice(1);
  const TensorType type{DType::kUInt8, {301, 523, 3}, "HWC"};
  Bytes bytes = dice.bytes(type.shape.volume());
  for (const Shape& order : {Shape{0, 1, 2}, Shape{2, 0, 1}, Shape{1, 0, 2}, Shape{2, 1, 0}}) {
    for (int variant = 0; variant < 3; ++variant) {
      CAPTURE(order);
      CAPTURE(variant);
      Remap remap = Remap::identity(type);
      remap.channel_axis = 2;
      remap.fill = {9};
      if (variant > 0) remap.output.dtype = DType::kFloat16;
      if (variant > 0) remap.normalization = {{1, 0.5f}, {2, 0.3f}, {3, 0.1f}};
      if (variant > 1) remap.window(1, -70, 700);
      if (variant > 1) remap.reverse(1);
      remap.permute(order);
      check_kernels_agree(remap, tensor_over(bytes, type, Box::whole(type.shape)), Box::whole(remap.output.shape));
    }
  }
}

TEST_CASE("bytes go between pixels and planes, whole or cropped") {
  RemapDice dice(2);
  for (int64_t channels : {3, 4}) {
    for (const auto& [shape, order] :
         {std::pair{Shape{2, 131, 157, channels}, Shape{0, 3, 1, 2}}, {{2, channels, 131, 157}, {0, 2, 3, 1}}}) {
      const TensorType type{DType::kUInt8, shape, ""};
      Bytes bytes = dice.bytes(shape.volume());
      Remap remap = Remap::identity(type);
      for (int round = 0; round < 2; ++round) {
        Remap moved = remap;
        moved.permute(order);
        check_kernels_agree(moved, tensor_over(bytes, type, Box::whole(shape)), Box::whole(moved.output.shape));
        remap.window(2, 5, 99);
      }
    }
  }
}

TEST_CASE("the GPU's task for pixels matches the reference") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    RemapDice dice(seed);
    const TensorType type{DType::kUInt8, {dice.between(2, 9), 12, 3}, "HWC"};
    Remap remap = Remap::identity({dice.one_in(2) ? DType::kFloat16 : DType::kFloat32, type.shape, "HWC"});
    remap.channel_axis = 2;
    const bool planar = dice.one_in(2);
    const int64_t channels = planar && dice.one_in(2) ? 1 : 3;
    if (dice.one_in(2)) {
      remap.table = std::make_shared<ChannelTable>(
          ChannelTable{channels, dice.bytes(channels * 256 * size_of(remap.output.dtype))});
    } else {
      remap.normalization = {{1, 0.5f}, {2, 0.3f}, {3, 0.1f}};
      remap.normalization.resize(channels);
    }
    if (dice.one_in(2)) remap.window(1, dice.between(0, 4), 8);
    for (int axis : {0, 1}) {
      if (dice.one_in(2)) remap.reverse(axis);
    }
    if (planar) remap.permute({2, 0, 1});
    Bytes bytes = dice.bytes(type.shape.volume());
    const Tensor input = tensor_over(bytes, type, Box::whole(type.shape));
    const Box held = Box::whole(remap.output.shape);
    CHECK((result_of(run_pixel_task, remap, input, held) == result_of(run_reference, remap, input, held)));
  }
}

TEST_CASE("a composed remap equals its two parts in turn") {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    RemapDice dice(seed);
    const TensorType type{DType::kInt16, dice.shape(), ""};
    if (type.shape.volume() == 0) continue;
    const Remap first = dice.geometry(type, false);
    Remap second = dice.geometry(first.output, first.output.shape.volume() == type.shape.volume());
    dice.add_values(second);
    CHECK_FALSE(pads(first, type.shape));

    Bytes bytes = dice.bytes(bytes_in(type.shape, type.dtype));
    const Tensor input = tensor_over(bytes, type, Box::whole(type.shape));
    const Box middle = Box::whole(first.output.shape), last = Box::whole(second.output.shape);
    Bytes between = result_of(run_cpu_kernel, first, input, middle);
    CHECK((result_of(run_cpu_kernel, compose(first, second), input, last) ==
           result_of(run_cpu_kernel, second, tensor_over(between, first.output, middle), last)));
  }
}

TEST_CASE("a remap needs only the part of its input that it reads") {
  const Shape input = {10, 20};
  Remap remap = Remap::identity({DType::kUInt8, input, ""});
  remap.window(1, 15, 10);
  remap.reverse(1);
  remap.permute({1, 0});
  CHECK(pads(remap, input));
  CHECK(source_region(remap, input, {{4, 2}, {3, 5}}) == Box{{2, 18}, {5, 2}});
  CHECK(source_region(remap, input, {{0, 0}, {5, 10}}).empty());
}

}  // namespace
}  // namespace headrace::test
