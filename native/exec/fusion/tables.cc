#include "exec/fusion/tables.h"

#include <bit>

#include "ops/remap/kernels.h"

namespace headrace::fusion {
namespace {

bool same_stage(const ValueStage& a, const ValueStage& b) {
  const auto bits = [](Normalization by) { return std::bit_cast<uint64_t>(by); };
  return a.member == b.member && std::ranges::equal(a.normalization, b.normalization, {}, bits, bits);
}

// The tensors have a row for each channel.
void run_stage(const ValueStage& stage, const Tensor& input, const Tensor& output, CpuContext& cpu) {
  const Member& member = *stage.member;
  if (member.remap) {
    Remap remap = Remap::identity(output);
    remap.channel_axis = 0;
    remap.normalization = stage.normalization;
    return remap_on_cpu({remap, input, output}, cpu);
  }
  MemberOperands tensors(member, input, output);
  for (size_t index = 0; index < member.constants.size(); ++index) {
    if (!member.constants[index]) continue;
    Tensor& constant = tensors.input(index);
    constant.shape = {constant.shape.volume(), 1};
    constant.held = Box::whole(constant.shape);
  }
  const Limits limits;
  const auto plan = member.op->plan_any({tensors.operands(), Args(member.args), {}, limits});
  std::optional<Error> failure;
  member.op->run_cpu_any({tensors.operands(), plan.get(), &failure}, cpu);
}

ChannelTable tabulate(const RemapPass& pass, CpuContext& cpu) {
  const Shape shape = {pass.channels(), ChannelTable::kEntries};
  std::vector<std::byte> values(static_cast<size_t>(shape.volume()));
  for (size_t index = 0; index < values.size(); ++index) values[index] = static_cast<std::byte>(index & 0xff);
  DType dtype = DType::kUInt8;
  for (const ValueStage& stage : pass.stages()) {
    std::vector<std::byte> results(static_cast<size_t>(bytes_in(shape, stage.result)));
    run_stage(stage, {{dtype, shape, ""}, Box::whole(shape), values.data()},
              {{stage.result, shape, ""}, Box::whole(shape), results.data()}, cpu);
    values = std::move(results);
    dtype = stage.result;
  }
  return {pass.channels(), std::move(values)};
}

}  // namespace

std::shared_ptr<const ChannelTable> TableCache::find(const RemapPass& pass) {
  std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.table->channels == pass.channels() && std::ranges::equal(entry.stages, pass.stages(), same_stage);
  });
  if (found == entries_.end()) return nullptr;
  std::rotate(entries_.begin(), found, found + 1);
  return entries_.front().table;
}

std::shared_ptr<const ChannelTable> TableCache::table_for(const RemapPass& pass, CpuContext& cpu) {
  if (auto known = find(pass)) return known;
  auto table = std::make_shared<const ChannelTable>(tabulate(pass, cpu));
  std::lock_guard lock(mutex_);
  if (entries_.size() == kMostEntries) entries_.pop_back();
  entries_.insert(entries_.begin(), Entry{{pass.stages().begin(), pass.stages().end()}, table});
  return table;
}

}  // namespace headrace::fusion
