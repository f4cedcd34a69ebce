#include "core/memory/pool.h"

#include <sys/mman.h>

#include "core/activity.h"
#include "core/memory/high_water.h"
#include "core/memory/injection.h"
#include "core/memory/pages.h"

namespace headrace {
namespace {

void note_refusal(PoolKind kind, size_t bytes) {
  if (Activity* activity = Activity::current(); activity && kind != PoolKind::kDevice)
    activity->note_refusal(std::max<int64_t>(0, activity->held(false).by_sample) + static_cast<int64_t>(bytes));
}

}  // namespace

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  reset();
  pool_ = std::exchange(other.pool_, nullptr);
  block_ = std::exchange(other.block_, {});
  account_ = std::move(other.account_);
  return *this;
}

PoolKind Buffer::kind() const { return pool_ ? pool_->kind() : PoolKind::kHost; }

void Buffer::reset() noexcept {
  if (pool_) {
    account_->charge(pool_->kind(), -static_cast<int64_t>(block_.size), -1);
    note_live_bytes(account_->owner->name, pool_, -static_cast<int64_t>(block_.size));
    pool_->give_back(block_);
    if (Activity* activity = Activity::current())
      activity->count(pool_->kind() == PoolKind::kDevice, -static_cast<int64_t>(block_.size));
  }
  pool_ = nullptr;
  block_ = {};
  account_.reset();
}

void Buffer::recharge(AccountRef account) {
  if (pool_) {
    if (account_) account_->charge(pool_->kind(), -static_cast<int64_t>(block_.size), -1);
    account->charge(pool_->kind(), static_cast<int64_t>(block_.size), 1);
  }
  account_ = std::move(account);
}

Buffer Pool::allocate(size_t bytes, AccountRef account, CudaStream stream) {
  Buffer buffer;
  if (bytes > 0) {
    check_could_fit(bytes);
    if (const auto fails = fails_pool_allocation.load(); fails && fails()) fail_full(bytes);
    buffer.block_ = take(bytes, *account, stream);
    buffer.pool_ = this;
    if (Activity* activity = Activity::current())
      activity->count(kind_ == PoolKind::kDevice, static_cast<int64_t>(buffer.size()));
  }
  buffer.recharge(std::move(account));
  if (bytes > 0) note_live_bytes(buffer.account()->owner->name, this, static_cast<int64_t>(buffer.size()));
  return buffer;
}

Buffer Pool::stand_in(size_t bytes, AccountRef account) {
  constexpr size_t kLeastToUnmap = 4 << 20;
  Buffer buffer = allocate(bytes, std::move(account));
  // A cached block has pages already, which would lie beside malloc's.
  if (kind_ == PoolKind::kHost && bytes >= kLeastToUnmap) {
    const size_t lead = -reinterpret_cast<uintptr_t>(buffer.data()) % Pages::kSize;
    madvise(buffer.data() + lead, (bytes - lead) / Pages::kSize * Pages::kSize, MADV_DONTNEED);
  }
  return buffer;
}

void Pool::check_could_fit(size_t bytes) const {
  const Activity* activity = Activity::current();
  const Activity::Held held = activity ? activity->held(kind_ == PoolKind::kDevice) : Activity::Held{};
  const size_t budget = limit(), in_all = bytes + static_cast<size_t>(held.in_all);
  // Work also has its inputs and the ends of its chunks, so it would wait in vain for the last of the budget.
  constexpr size_t kPartsOfBudget = 32;
  if (in_all <= budget - (activity && kind_ != PoolKind::kDevice ? budget / kPartsOfBudget : 0)) return;
  note_refusal(kind_, bytes);
  // The sample is at fault if it needs more than all else in its call together.
  if (const size_t own = bytes + static_cast<size_t>(held.by_sample); held.by_sample >= 0 && own > in_all - own) {
    fail(code::kTooLarge, "needs at least ", in_all,
         " bytes of memory at once, and more around them, but the whole budget is ", budget,
         "; make it smaller, or raise ", setting());
  }
  throw TooLargeTogether(text("this call needs at least ", in_all, " bytes at once, but the whole budget is ", budget,
                              "; send less at once, or raise ", setting()));
}

void Pool::fail_full(size_t bytes) const {
  note_refusal(kind_, bytes);
  fail(code::kOutOfMemory, "no room for ", bytes, " more bytes of ", kPoolKindNames[static_cast<size_t>(kind_)],
       " memory within the budget of ", limit(), "; try again, or raise ", setting());
}

const char* Pool::setting() const {
  return kind_ == PoolKind::kDevice ? "HEADRACE_GPU_MEMORY_LIMIT" : "HEADRACE_HOST_MEMORY_LIMIT";
}

}  // namespace headrace
