#pragma once

#include <doctest/doctest.h>

#include <future>

#include "core/convert.h"
#include "exec/engine.h"

namespace headrace::test {

// A sample on the host, for a test to make or read.
struct Array : TensorType {
  std::vector<std::byte> bytes;

  static Array of(DType dtype, Shape shape, const std::vector<double>& values, Layout layout = "");
  // Seeded values in 0..255 (0..127 for int8), with fractions for a floating type.
  static Array noise(DType dtype, Shape shape, uint64_t seed, Layout layout = "");
  // 0, 1, 2 and so on.
  static Array counting(Shape shape, Layout layout = "", DType dtype = DType::kUInt8);
  // One row of uint8 pixels.
  static Array pixels(const Floats& values, int64_t channels = 3);
  static Array file(const std::vector<uint8_t>& bytes);

  double at(int64_t index) const { return load_as<double>(bytes.data(), dtype, index); }
  double at(const Shape& position) const;
  std::vector<double> values() const;
};

using Batch = std::vector<Array>;

inline Constant float_constant(Shape shape, Floats values) { return {DType::kFloat32, shape, std::move(values)}; }

// Arguments are written as in a spec: {{"size", {224, 224}}, {"mode", "stretch"}, {"angle", ValueRef{1}}}.
struct Argument : NodeArgument {
  Argument(int number) : Argument(static_cast<double>(number)) {}
  Argument(double number) : NodeArgument(std::vector<double>{number}) {}
  Argument(std::initializer_list<double> numbers) : NodeArgument(std::vector<double>(numbers)) {}
  Argument(std::vector<double> numbers) : NodeArgument(std::move(numbers)) {}
  Argument(const char* word) : NodeArgument(std::string(word)) {}
  Argument(ValueRef from) : NodeArgument(from) {}
};

using Arguments = std::map<std::string, Argument>;

// Builds a graph a node at a time.
struct Builder {
  explicit Builder(std::string device);

  ValueRef input(const Layout& layout = "") { return add("external_source", {}, {{"layout", layout.c_str()}}); }
  ValueRef add(std::string op, std::vector<NodeInput> inputs, const Arguments& args = {}, std::string device = "auto");
  Builder& output(ValueRef from, bool ragged = true);

  Graph graph;
};

struct Link {
  std::string op;
  Arguments args = {};
  std::vector<NodeInput> more_inputs = {};
};

// One input, through `links` in turn, to one ragged output.
Graph chain(const std::string& device, const std::vector<Link>& links, const Layout& layout = "");

struct Result {
  std::optional<Error> error;
  std::vector<Batch> outputs;
  std::vector<SampleFailure> failures;
};

Engine& engine();
bool has_gpu();

// Over all its pools, after a sweep.
size_t live_bytes(Engine& of);
size_t cached_bytes(Engine& of);

// `inputs` must last until the result is there.
std::future<Result> start(Engine& on, const std::shared_ptr<Pipeline>& pipeline, const std::vector<Batch>& inputs,
                          std::optional<uint64_t> seed = 0, std::shared_ptr<Caller> caller = nullptr);
Result run(Engine& on, const std::shared_ptr<Pipeline>& pipeline, const std::vector<Batch>& inputs,
           std::optional<uint64_t> seed = 0);
Result run(const Graph& graph, const std::vector<Batch>& inputs, std::optional<uint64_t> seed = 0);

// Runs a chain that must succeed, with the first sample's layout declared.
Batch apply(const std::string& device, const std::vector<Link>& links, const Batch& samples);
Array apply(const std::string& device, const std::vector<Link>& links, const Array& sample);

// The message of the spec's or the sample's failure, or "" if the chain runs.
std::string complaint(const std::string& device, const std::vector<Link>& links, const Array& sample);

// Infinite where types or shapes differ.
double max_difference(const Array& a, const Array& b);
double max_difference(const Batch& a, const Batch& b);

inline bool contains(const std::string& whole, std::string_view part) { return whole.find(part) != std::string::npos; }

}  // namespace headrace::test

// Runs only where there is a GPU, and is counted as skipped elsewhere.
#define GPU_TEST(name) TEST_CASE(name " [gpu]" * doctest::skip(!headrace::test::has_gpu()))

// One test for each device; the body sees `device`, which is "cpu" or "gpu".
#define DEVICE_TEST(name) DEVICE_TEST_NAMED(name, DOCTEST_ANONYMOUS(device_test_))
#define DEVICE_TEST_NAMED(name, body)          \
  static void body(const std::string& device); \
  TEST_CASE(name " [cpu]") { body("cpu"); }    \
  GPU_TEST(name) { body("gpu"); }              \
  static void body(const std::string& device)
