#pragma once

#include <initializer_list>

#include "core/tensor.h"

namespace headrace {

// The tensor's layout if it is among `accepted`. A tensor with none gets the first one of its rank, as in DALI.
Layout resolve_layout(const TensorType& tensor, std::initializer_list<std::string_view> accepted);

// The axis that `letter` names, or -1.
inline int axis_of(const Layout& layout, char letter) {
  const size_t found = layout.find(letter);
  return found == Layout::npos ? -1 : static_cast<int>(found);
}

}  // namespace headrace
