#pragma once

#include "ops/operator.h"

// Operators that the engine must know of, since they change which work a sample needs.
namespace headrace {

struct Route {
  // The input that it stands for, and that input's tensor, which may be another sample's.
  int input;
  const Tensor* tensor;
};

// An operator whose output is, for each sample, the bytes of a tensor that its plan names. It never runs.
class Router : public OperatorOf<Route> {
 public:
  static const Route& route_of(const AnyWork& work) { return typed(work).plan; }

 protected:
  virtual Route route(const Planning& sample) const = 0;

 private:
  Route plan(const Planning& sample) const final {
    const Route found = route(sample);
    sample.set_output(*found.tensor);
    return found;
  }
  void run_cpu(const Work<Route>&, CpuContext&) const final {}
  void run_gpu(std::span<const Work<Route>>, GpuContext&) const final {}
};

// `select`. Input 0 says which other input a sample takes, and the engine leaves out the work for the rest.
class Select : public Router {
 public:
  // Nothing if the selector names none of the `inputs`.
  static std::optional<int> input_named(const Tensor& selector, int inputs);

  std::optional<DType> output_dtype(std::span<const std::optional<DType>> inputs, int) const override;

 private:
  Route route(const Planning& sample) const override;
};

// What `plan` gets for an operator that derives from AcrossSamples.
struct BatchPlanning : Planning {
  struct Batch {
    // The positions of the samples that have not failed.
    Ints good;
    // By position, input 0 with its data. It is null for a sample that has failed.
    std::vector<const Tensor*> inputs;
    // What `plan_batch` gave.
    Ints shared;
  };

  int64_t position;
  const Batch& batch;

  // Input 0 of the sample at `other`, which `arg` named. In place of a sample that has failed, it is its own.
  const Tensor& input_of(const ArgSpec& arg, int64_t other) const;
};

// An operator also derives from this if a sample's result may depend on the other samples of its call.
class AcrossSamples {
 public:
  // Input 0 is then computed for the whole call, on its own device, before the operator is planned.
  virtual bool reads_others_input() const = 0;

  // Runs once for a call, with random numbers that all its samples share.
  virtual Ints plan_batch(const BatchPlanning::Batch&, const Random&) const { return {}; }

 protected:
  ~AcrossSamples() = default;

  static const BatchPlanning& in_batch(const Planning& sample) { return static_cast<const BatchPlanning&>(sample); }
};

inline bool is_select(const Operator* op) { return dynamic_cast<const Select*>(op) != nullptr; }

inline bool reads_others_input(const Operator* op) {
  const auto* across = dynamic_cast<const AcrossSamples*>(op);
  return across && across->reads_others_input();
}

}  // namespace headrace
