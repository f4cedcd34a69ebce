#include "ops/random/generator.h"

namespace headrace {
namespace {

Shape shape_argument(const Args& args) {
  const Ints extents = args.get(kDrawnShape);
  if (extents.size() > kMaxRank) fail_argument(kDrawnShape, "may have at most ", kMaxRank, " extents");
  Shape shape;
  for (int64_t extent : extents) shape.push_back(extent);
  return shape;
}

DrawTask task_of(const Work<Draws>& work, const double* choices) {
  const Tensor& output = work.output();
  return {work.plan.random, work.plan.distribution, choices, std::ssize(work.plan.choices), output.data,
          output.dtype,     output.shape.volume()};
}

}  // namespace

RandomGenerator::RandomGenerator(const Args& args, DType dtype) : dtype_(dtype) {
  if (!args.varies(kDrawnShape)) shape_argument(args);
}

Draws RandomGenerator::plan(const Planning& sample) const {
  if (sample.input_count() == 0) {
    sample.set_output({dtype_, shape_argument(sample.args), ""});
  } else if (sample.args.has(kDrawnShape)) {
    fail_argument(kDrawnShape, "cannot be given together with an input, whose shape is taken; drop one");
  } else {
    sample.set_output({dtype_, sample.input().shape, ""});
  }
  return draws_for(sample);
}

// Only the input's shape matters.
Box RandomGenerator::needs(const Work<Draws>& work, int input) const {
  return Box::whole(Shape::filled(work.input(input).rank(), 0));
}

void RandomGenerator::run_cpu(const Work<Draws>& work, CpuContext& cpu) const {
  constexpr int64_t kCostOfADraw = 64;
  const DrawTask task = task_of(work, work.plan.choices.data());
  cpu.for_ranges(task.count(), kCostOfADraw, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) task(index);
  });
}

void RandomGenerator::run_gpu(std::span<const Work<Draws>> batch, GpuContext& gpu) const {
  std::vector<DrawTask> tasks;
  const std::vector<double>* uploaded = nullptr;
  const double* choices = nullptr;
  for (const Work<Draws>& work : batch) {
    // Samples mostly share their choices.
    if (!work.plan.choices.empty() && (!uploaded || *uploaded != work.plan.choices)) {
      uploaded = &work.plan.choices;
      choices = gpu.upload(*uploaded);
    }
    tasks.push_back(task_of(work, choices));
  }
  if constexpr (kHasCuda) draw_on_gpu(tasks, gpu);
}

}  // namespace headrace
