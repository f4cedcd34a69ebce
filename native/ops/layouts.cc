#include "ops/layouts.h"

namespace headrace {

Layout resolve_layout(const TensorType& tensor, std::initializer_list<std::string_view> accepted) {
  for (std::string_view layout : accepted) {
    if (tensor.layout.empty() ? static_cast<int>(layout.size()) == tensor.shape.rank() : layout == tensor.layout) {
      return Layout(layout);
    }
  }
  std::string choices;
  for (std::string_view layout : accepted) choices += text(choices.empty() ? "" : ", ", layout);
  fail(code::kInvalidSample, "it takes ", choices, ", but got shape ", tensor.shape,
       tensor.layout.empty() ? "" : " with layout " + tensor.layout,
       tensor.shape.rank() == 1 && tensor.dtype == DType::kUInt8 ? "; an encoded file needs a decoder first" : "");
}

}  // namespace headrace
