#pragma once

#include "exec/fusion/member.h"

namespace headrace::fusion {

// Does what the members would do in turn. Its inputs are the chain's input, then the arguments that vary.
// A sample that one pass cannot get exactly right takes as many as it needs. An error's `node` names the member.
std::unique_ptr<Operator> make_fused_operator(std::vector<Member> members);

}  // namespace headrace::fusion
