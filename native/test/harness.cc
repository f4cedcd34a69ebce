#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "test/harness.h"

#include <cmath>
#include <future>
#include <numeric>

namespace headrace::test {

Array Array::of(DType dtype, Shape shape, const std::vector<double>& values, Layout layout) {
  REQUIRE(static_cast<int64_t>(values.size()) == shape.volume());
  return {{dtype, shape, std::move(layout)}, stored_as(dtype, values)};
}

Array Array::noise(DType dtype, Shape shape, uint64_t seed, Layout layout) {
  std::vector<double> values(shape.volume());
  for (size_t index = 0; index < values.size(); ++index) {
    const double unit = static_cast<double>(mix(seed, index) >> 11) * 0x1p-53;
    const double span = dtype == DType::kBool ? 2 : dtype == DType::kInt8 ? 128 : 256;
    values[index] = is_floating(dtype) ? 255 * unit : std::floor(span * unit);
  }
  return of(dtype, shape, values, std::move(layout));
}

Array Array::counting(Shape shape, Layout layout, DType dtype) {
  Floats values(shape.volume());
  std::iota(values.begin(), values.end(), 0);
  return of(dtype, shape, values, std::move(layout));
}

Array Array::pixels(const Floats& values, int64_t channels) {
  return of(DType::kUInt8, {1, std::ssize(values) / channels, channels}, values, "HWC");
}

Array Array::file(const std::vector<uint8_t>& bytes) {
  const auto raw = std::as_bytes(std::span(bytes));
  return {{DType::kUInt8, {static_cast<int64_t>(bytes.size())}, ""}, {raw.begin(), raw.end()}};
}

double Array::at(const Shape& position) const {
  int64_t index = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) index = index * shape[axis] + position[axis];
  return at(index);
}

std::vector<double> Array::values() const {
  std::vector<double> all;
  for (int64_t index = 0; index < shape.volume(); ++index) all.push_back(at(index));
  return all;
}

Builder::Builder(std::string device) {
  graph.name = "test";
  graph.batch_size = 1024;
  graph.device = std::move(device);
}

ValueRef Builder::add(std::string op, std::vector<NodeInput> inputs, const Arguments& args, std::string device) {
  const int index = static_cast<int>(graph.nodes.size());
  graph.nodes.push_back(
      {text('n', index), std::move(op), std::move(inputs), {args.begin(), args.end()}, std::move(device)});
  return {index, 0};
}

Builder& Builder::output(ValueRef from, bool ragged) {
  graph.outputs.push_back({text("out", graph.outputs.size()), from, ragged});
  return *this;
}

Graph chain(const std::string& device, const std::vector<Link>& links, const Layout& layout) {
  Builder builder(device);
  ValueRef last = builder.input(layout);
  for (const Link& link : links) {
    std::vector<NodeInput> inputs = {last};
    inputs.insert(inputs.end(), link.more_inputs.begin(), link.more_inputs.end());
    last = builder.add(link.op, inputs, link.args);
  }
  return builder.output(last).graph;
}

Engine& engine() {
  // Never destroyed: CUDA may already have shut down when static destructors run.
  static Engine& shared = *new Engine({.threads = 3});
  return shared;
}

bool has_gpu() { return engine().machine().gpus > 0; }

static size_t sum_over_pools(Engine& of, size_t PoolStats::*bytes) {
  size_t sum = 0;
  for (const PoolStats& pool : of.memory().pools) sum += pool.*bytes;
  return sum;
}

size_t live_bytes(Engine& of) { return sum_over_pools(of, &PoolStats::live_bytes); }
size_t cached_bytes(Engine& of) { return sum_over_pools(of, &PoolStats::cached_bytes); }

std::future<Result> start(Engine& on, const std::shared_ptr<Pipeline>& pipeline, const std::vector<Batch>& inputs,
                          std::optional<uint64_t> seed, std::shared_ptr<Caller> caller) {
  const auto promise = std::make_shared<std::promise<Result>>();
  Request request{caller ? std::move(caller) : std::make_shared<Caller>(), {}, seed, [promise](Answer answer) {
                    // Moved, since copies share their text by a count that ThreadSanitizer cannot see.
                    Result result{std::exchange(answer.error, {}), {}, std::exchange(answer.failures, {})};
                    for (const OutputBatch& output : answer.outputs) {
                      Batch& batch = result.outputs.emplace_back();
                      const std::byte* next = answer.data.data() + output.offset;
                      for (const Shape& shape : output.shapes) {
                        const std::byte* first = std::exchange(next, next + bytes_in(shape, output.dtype));
                        batch.push_back({{output.dtype, shape, output.layout}, {first, next}});
                      }
                    }
                    answer.data.reset();
                    promise->set_value(std::move(result));
                  }};
  for (const Batch& batch : inputs) {
    auto& samples = request.inputs.emplace_back();
    for (const Array& array : batch) samples.push_back({array.dtype, array.shape, array.bytes.data()});
  }
  auto future = promise->get_future();
  on.submit(pipeline, std::move(request));
  return future;
}

Result run(Engine& on, const std::shared_ptr<Pipeline>& pipeline, const std::vector<Batch>& inputs,
           std::optional<uint64_t> seed) {
  return start(on, pipeline, inputs, seed).get();
}

Result run(const Graph& graph, const std::vector<Batch>& inputs, std::optional<uint64_t> seed) {
  try {
    return run(engine(), engine().create_pipeline(graph), inputs, seed);
  } catch (const Error& error) {
    return {error, {}, {}};
  }
}

Batch apply(const std::string& device, const std::vector<Link>& links, const Batch& samples) {
  Result result = run(chain(device, links, samples.at(0).layout), {samples});
  if (result.error) FAIL(std::string(result.error->what()));
  return std::move(result.outputs[0]);
}

Array apply(const std::string& device, const std::vector<Link>& links, const Array& sample) {
  return apply(device, links, Batch{sample})[0];
}

std::string complaint(const std::string& device, const std::vector<Link>& links, const Array& sample) {
  const Result result = run(chain(device, links, sample.layout), {{sample}});
  if (!result.error) return "";
  CHECK_MESSAGE(result.error->code != code::kInternal, std::string(result.error->what()));
  return result.error->what();
}

double max_difference(const Array& a, const Array& b) {
  if (a.dtype != b.dtype || a.shape != b.shape) return INFINITY;
  if (a.bytes == b.bytes) return 0;
  double worst = 0;
  for (int64_t index = 0, count = a.shape.volume(); index < count; ++index) {
    const double left = a.at(index), right = b.at(index);
    if (std::isnan(left) != std::isnan(right)) return INFINITY;
    if (left != right && !std::isnan(left)) worst = std::max(worst, std::abs(left - right));
  }
  return worst;
}

double max_difference(const Batch& a, const Batch& b) {
  double worst = a.size() == b.size() ? 0 : INFINITY;
  for (size_t index = 0; index < std::min(a.size(), b.size()); ++index)
    worst = std::max(worst, max_difference(a[index], b[index]));
  return worst;
}

}  // namespace headrace::test
