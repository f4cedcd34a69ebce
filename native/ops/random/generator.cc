#include "ops/random/generator.h"

namespace headrace {
namespace {

Shape shape_argument(const Args& args) {
  const Ints extents = args.get(kDrawnShape);
  if (extents.size() > kMaxRank) fail_argument(kDrawnShape, "may have at most ", kMaxRank, " extents");
  return Shape::of(extents);
}

DrawTask task_of(const Work<Draws>& work, const double* choices) {
  const Tensor& output = work.output();
  return {work.plan.random, work.plan.distribution, choices, std::ssize(work.plan.choices), output.data,
          output.dtype,     output.shape.volume()};
}

}  // namespace

RandomGenerator::RandomGenerator(const Args& args, DType dtype) : TaskOperator(dtype) {
  if (!args.varies(kDrawnShape)) shape_argument(args);
}

Shape drawn_shape(const Planning& sample, int like) {
  if (sample.input_count() <= like) return shape_argument(sample.args);
  if (sample.args.has(kDrawnShape))
    fail_argument(kDrawnShape, "cannot be given together with an input, whose shape is taken; drop one");
  return sample.input(like).shape;
}

Draws RandomGenerator::plan(const Planning& sample) const {
  sample.set_output({*dtype_, drawn_shape(sample, 0), ""});
  return draws_for(sample);
}

// Only the input's shape matters.
Box RandomGenerator::needs(const Work<Draws>& work, int input) const { return Box::none(work.input(input).rank()); }

void RandomGenerator::run(std::span<const Work<Draws>> batch, Device& device) const {
  constexpr int64_t kCostOfADraw = 64;
  std::vector<DrawTask> tasks;
  const std::vector<double>* shared = nullptr;
  const double* choices = nullptr;
  for (const Work<Draws>& work : batch) {
    // Samples mostly share their choices.
    if (!work.plan.choices.empty() && (!shared || *shared != work.plan.choices)) {
      shared = &work.plan.choices;
      choices = device.is_gpu() ? device.share(*shared) : shared->data();
    }
    tasks.push_back(task_of(work, choices));
  }
  device.run(tasks, DrawTask::kRun * kCostOfADraw);
}

}  // namespace headrace
