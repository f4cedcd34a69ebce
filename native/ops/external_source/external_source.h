#pragma once

#include "ops/schema.h"

namespace headrace {

// An input of the pipeline: a view of the caller's sample, checked against what the spec declares.
class ExternalSource : public ViewOperator {
 public:
  static constexpr std::string_view kName = "external_source";

  explicit ExternalSource(const Args& args);

  const std::optional<DType> dtype;
  const Layout layout;
  const std::optional<int64_t> ndim;

 private:
  TensorType describe(const Planning& sample) const override;
};

}  // namespace headrace
