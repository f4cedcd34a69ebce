#include "core/memory/pool.h"

#include "core/error.h"
#include "core/memory/injection.h"

namespace headrace {

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  reset();
  pool_ = std::exchange(other.pool_, nullptr);
  block_ = std::exchange(other.block_, {});
  account_ = std::move(other.account_);
  return *this;
}

void Buffer::reset() noexcept {
  if (pool_) {
    account_->charge(pool_->kind(), -static_cast<int64_t>(block_.size), -1);
    pool_->give_back(block_);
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
  if (bytes > limit()) {
    fail(code::kTooLarge, "this call needs ", bytes, " bytes in one block, but the whole budget is ", limit(),
         "; send less at once, or raise ", setting());
  }
  Buffer buffer;
  if (bytes > 0) {
    if (const auto fails = fails_pool_allocation.load(); fails && fails()) fail_full(bytes);
    buffer.block_ = take(bytes, *account, stream);
    buffer.pool_ = this;
  }
  buffer.recharge(std::move(account));
  return buffer;
}

void Pool::fail_full(size_t bytes) const {
  fail(code::kOutOfMemory, "no room for ", bytes, " more bytes of ", kPoolKindNames[static_cast<size_t>(kind_)],
       " memory within the budget of ", limit(), "; try again, or raise ", setting());
}

const char* Pool::setting() const {
  return kind_ == PoolKind::kDevice ? "HEADRACE_GPU_MEMORY_LIMIT" : "HEADRACE_HOST_MEMORY_LIMIT";
}

}  // namespace headrace
