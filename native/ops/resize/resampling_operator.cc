#include "ops/resize/resampling_operator.h"

#include "ops/compat.h"
#include "ops/remap/kernels.h"
#include "ops/resize/pillow.h"

namespace headrace {
namespace {

const Arg<DType> kDType("dtype", "The output's element type, by default the input's.");

Shape without_first(const Shape& shape) {
  Shape rest;
  for (int axis = 1; axis < shape.rank(); ++axis) rest.push_back(shape[axis]);
  return rest;
}

// What the resampler writes: the output, its first held slice, or an image yet to be placed, which has no memory.
Tensor target_of(const Work<ResizePlan>& work) {
  Tensor target = work.output();
  if (work.plan.stacked) {
    target.shape = without_first(target.shape);
    target.held = {without_first(target.held.origin), without_first(target.held.extent)};
  } else if (work.plan.placing) {
    target = {work.plan.resized, source_region(*work.plan.placing, work.plan.resized.shape, target.held)};
  }
  return target;
}

// Those that reach the held part of the output.
std::span<const Resampling> parts_of(const Work<ResizePlan>& work, const Tensor& target) {
  const Box& held = work.output().held;
  if (held.empty() || target.held.empty()) return {};
  const std::span all(work.plan.parts);
  return work.plan.stacked ? all.subspan(held.origin[0], held.extent[0]) : all;
}

template <class Use>
void for_each_task(const Work<ResizePlan>& work, Tensor target, Use&& use) {
  for (const Resampling& part : parts_of(work, target)) {
    use(ResampleTask(part, work.input(part.input), target));
    target.data += target.held_bytes();
  }
}

}  // namespace

Schema ResamplingOperator::complete(Schema schema) {
  schema.args.insert(schema.args.end(), {&kDType, &kCompat});
  schema.computes_regions = true;
  return schema;
}

ResamplingOperator::ResamplingOperator(const Args& args) : OperatorOf(args.given(kDType)) {
  check_filter_arguments(args);
}

// The kernels take whole pixels.
void ResamplingOperator::widen(const TensorType& output, Box& held) const {
  const int last = output.shape.rank() - 1;
  if (output.layout.ends_with('C')) held.set_range(last, 0, output.shape[last]);
}

Box ResamplingOperator::needs(const Work<ResizePlan>& work, int input) const {
  if (!resamples(input)) return Box::whole(work.input(input).shape);
  const Tensor target = target_of(work);
  Box all = Box::none(work.input(input).rank());
  for (const Resampling& part : parts_of(work, target)) {
    if (part.input == input) all = all.joined(source_box(part, target.held));
  }
  return all;
}

std::optional<Slices> ResamplingOperator::slices(const Work<ResizePlan>& work) const {
  const Tensor target = target_of(work);
  const auto parts = parts_of(work, target);
  return parts.size() == 1 && work.input_count() == 1 ? source_rows(parts[0], target.held) : std::nullopt;
}

void ResamplingOperator::run_cpu(const Work<ResizePlan>& work, CpuContext& cpu) const {
  if (work.output().held.empty()) return;
  Tensor target = target_of(work);
  Buffer unplaced;
  if (work.plan.placing && !target.held.empty()) target.data = (unplaced = cpu.scratch(target.held_bytes())).data();
  for_each_task(work, target, [&](const ResampleTask& task) {
    task.like_pillow() ? resample_like_pillow(task, cpu) : resample_on_cpu(task, cpu);
  });
  if (work.plan.placing) remap_on_cpu({*work.plan.placing, target, work.output()}, cpu);
}

void ResamplingOperator::run_gpu(std::span<const Work<ResizePlan>> batch, GpuContext& gpu) const {
  // It bounds a launch's grid and scratch memory, however many parts a sample has.
  constexpr size_t kMostTasks = 256;
  std::vector<ResampleTask> own, of_pillow;
  const auto launch = [&] {
    if constexpr (kHasCuda) resample_on_gpu(own, gpu);
    if (!of_pillow.empty()) resample_like_pillow(of_pillow, gpu);
    own.clear();
    of_pillow.clear();
  };
  std::vector<Tensor> targets;
  targets.reserve(batch.size());
  std::vector<Buffer> unplaced;
  std::vector<RemapJob> placings;
  for (const auto& work : batch) {
    if (work.output().held.empty()) continue;
    Tensor& target = targets.emplace_back(target_of(work));
    if (work.plan.placing) {
      if (!target.held.empty()) target.data = unplaced.emplace_back(gpu.scratch(target.held_bytes())).data();
      placings.push_back({*work.plan.placing, target, work.output()});
    }
    for_each_task(work, target, [&](const ResampleTask& task) {
      (task.like_pillow() ? of_pillow : own).push_back(task);
      if (own.size() + of_pillow.size() == kMostTasks) launch();
    });
  }
  launch();
  if constexpr (kHasCuda) {
    if (!placings.empty()) remap_on_gpu(placings, gpu);
  }
}

std::array<int64_t, 2> height_and_width(const Args& args, const Arg<Ints>& arg) {
  const Ints size = args.get(arg);
  if (size.empty() || size.size() > 2) fail_argument(arg, "takes [height, width], or one number for both");
  return {size.front(), size.back()};
}

}  // namespace headrace
