#pragma once

#include "ops/schema.h"
#include "ops/staged_outputs.h"

// For operators whose work is serial or small, and so is done on the host for either device.
namespace headrace {

// An operator that writes its one output, whole, from its plan and from inputs that lie on the host.
template <class Plan>
class HostOperator : public OperatorOf<Plan> {
 public:
  using OperatorOf<Plan>::OperatorOf;

 protected:
  virtual void write(const Work<Plan>& work, std::byte* output, CpuContext& cpu) const = 0;

 private:
  void run_cpu(const Work<Plan>& work, CpuContext& cpu) const final { write(work, work.output().data, cpu); }

  void run_gpu(std::span<const Work<Plan>> batch, GpuContext& gpu) const final {
    StagedOutputs staged(gpu);
    for (const auto& work : batch) work.fail_alone_in([&] { write(work, staged.place_for(work.output()), gpu.cpu()); });
    staged.upload();
  }
};

// The bytes of each output.
struct PlannedOutputs {
  // Sets the next output, whose elements are converted as by `cast`.
  void add(const Planning& sample, TensorType type, const Floats& numbers) {
    const DType dtype = type.dtype;
    add_bytes(sample, std::move(type), stored_as(dtype, numbers));
  }

  void add_bytes(const Planning& sample, TensorType type, std::vector<std::byte> bytes) {
    sample.set_output(std::move(type), static_cast<int>(outputs.size()));
    outputs.push_back(std::move(bytes));
  }

  // Sets the next output to some of the outermost slices of `input`.
  void add_rows(const Planning& sample, const Tensor& input, const Ints& rows) {
    const int64_t row_bytes = input.shape.volume(1, input.rank()) * size_of(input.dtype);
    std::vector<std::byte> bytes;
    for (int64_t row : rows)
      bytes.insert(bytes.end(), input.data + row * row_bytes, input.data + (row + 1) * row_bytes);
    TensorType type = input;
    type.shape[0] = std::ssize(rows);
    add_bytes(sample, std::move(type), std::move(bytes));
  }

  // Optional outputs that the node does not have are empty.
  void pad_to(const Planning& sample, size_t count) {
    while (outputs.size() < count) add(sample, {DType::kUInt8, {0}, ""}, {});
  }

  // Writes the outputs that are held, through `staged` if they lie on a GPU.
  void write(const Operands& work, StagedOutputs* staged) const {
    for (int index = 0; index < std::ssize(outputs); ++index) {
      const Tensor& output = work.output(index);
      if (outputs[index].empty() || output.held.empty()) continue;
      std::ranges::copy(outputs[index], staged ? staged->place_for(output) : output.data);
    }
  }

  size_t heap_bytes() const {
    size_t bytes = 0;
    for (const auto& output : outputs) bytes += output.capacity();
    return bytes;
  }

  std::vector<std::vector<std::byte>> outputs;
};

// An operator whose small results are all worked out by `plan`, as where their shapes depend on its inputs' values.
class PlannedOperator : public OperatorOf<PlannedOutputs> {
 public:
  using OperatorOf::OperatorOf;

 private:
  void run_cpu(const Work<PlannedOutputs>& work, CpuContext&) const final { work.plan.write(work, nullptr); }

  void run_gpu(std::span<const Work<PlannedOutputs>> batch, GpuContext& gpu) const final {
    StagedOutputs staged(gpu);
    for (const auto& work : batch) work.plan.write(work, &staged);
    staged.upload();
  }
};

// Takes one sample's random numbers one after another.
class RandomSequence {
 public:
  explicit RandomSequence(const Random& random) : random_(random) {}

  uint64_t bits() { return random_.bits(next_++); }
  double unit() { return random_.unit(next_++); }
  double between(double low, double high) { return low + unit() * (high - low); }
  int64_t below(int64_t count) { return random_.below(next_++, count); }
  // Both ends may come.
  int64_t from_to(int64_t first, int64_t last) { return first + below(last - first + 1); }

 private:
  const Random random_;
  uint64_t next_ = 0;
};

}  // namespace headrace
