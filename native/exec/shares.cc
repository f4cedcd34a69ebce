#include "exec/shares.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace headrace {
namespace {

using Amounts = std::unordered_map<const Lifetime*, int64_t>;

int64_t amount_of(const Amounts& amounts, const Lifetime* holder) {
  const auto found = amounts.find(holder);
  return found == amounts.end() ? 0 : found->second;
}

void change(Amounts& amounts, const Lifetime* holder, int64_t by) {
  if (by != 0 && (amounts[holder] += by) == 0) amounts.erase(holder);
}

}  // namespace

Shares::Claim& Shares::Claim::operator=(Claim&& other) noexcept {
  reset();
  shares_ = std::exchange(other.shares_, nullptr);
  share_ = other.share_;
  owner_ = std::move(other.owner_);
  caller_ = std::move(other.caller_);
  bytes_ = other.bytes_;
  waiters_ = other.waiters_;
  return *this;
}

void Shares::Claim::reset() noexcept {
  Shares* shares = std::exchange(shares_, nullptr);
  if (!shares) return;
  std::lock_guard lock(shares->mutex_);
  shares->count(*this, -1);
}

void Shares::set_limits(const ShareLimits& limits) {
  std::lock_guard lock(mutex_);
  for (size_t share = 0; share < limits.bytes.size(); ++share) {
    tallies_[share].limit = limits.bytes[share];
    tallies_[share].modest_bytes = static_cast<int64_t>(static_cast<double>(limits.bytes[share]) * limits.modest_part);
  }
}

bool Shares::has_room(const Want& want, bool has_waited) const {
  const Tally &own = tally(want.share), &requests = tally(Share::kRequests), &ahead = tally(Share::kAhead),
              &answers = tally(Share::kAnswers), &slots = tally(Share::kSlots);
  const auto bytes = static_cast<int64_t>(want.bytes);
  const int64_t held = amount_of(own.held, want.owner.get()), by_caller = amount_of(own.held, want.caller.get());
  const bool lasting_fits = ahead.bytes + slots.bytes + bytes <= requests.limit + ahead.limit + answers.limit;
  // A client keeps its slots however long it pauses, so only the sole holder may have more.
  if (want.share == Share::kSlots)
    return own.bytes == by_caller || (lasting_fits && own.bytes + bytes <= requests.limit + answers.limit);

  if (bytes == 0 || held + bytes <= own.modest_bytes) return true;
  // One block may be larger than its whole share, and would then never find the share empty enough.
  const int64_t after = own.bytes + std::min(bytes, own.limit / 2);
  const bool completes = want.completes && by_caller > 0;
  if (want.share == Share::kRequests) {
    // Bodies that grow would otherwise wait for each other, or for themselves.
    if (completes) return after - by_caller <= own.limit * 3 / 2;
    return after <= own.limit && std::ranges::none_of(own.waiting, [&](const auto& other) {
             return other.first == want.owner.get() ? !has_waited : amount_of(own.held, other.first) < held;
           });
  }
  if (after <= own.limit) return true;
  // A reader asks for more than its share only where it cannot do without, as for a large window.
  if (want.share == Share::kAhead) return lasting_fits;
  // A stream bounds its own answers and sends them in order, and the one that goes next may be the last to ask.
  return completes || ahead.bytes + slots.bytes + answers.bytes + bytes <= ahead.limit + answers.limit;
}

Shares::Claim Shares::take(const Want& want, bool has_waited) {
  std::lock_guard lock(mutex_);
  if (has_room(want, has_waited)) return add(want, static_cast<int64_t>(want.bytes), 0);
  tallies_[static_cast<size_t>(want.share)].refused_at = Clock::now();
  constexpr std::array kHolders = {"requests that wait", "readers and fed batches", "answers that are not yet sent",
                                   "the slots of streams"};
  fail(code::kOutOfMemory, "no room for ", want.bytes, " more bytes, since ", kHolders[static_cast<size_t>(want.share)],
       " hold ", tally(want.share).bytes,
       ", which is all that they may; try again, or raise HEADRACE_HOST_MEMORY_LIMIT");
}

Shares::Claim Shares::take_anyway(const Want& want) {
  std::lock_guard lock(mutex_);
  return add(want, static_cast<int64_t>(want.bytes), 0);
}

Shares::Claim Shares::wait_for(const Want& want) {
  std::lock_guard lock(mutex_);
  return add(want, 0, 1);
}

int64_t Shares::bytes_in(Share share) const {
  std::lock_guard lock(mutex_);
  return tally(share).bytes;
}

int64_t Shares::held_by(const Lifetime& caller, Share share) const {
  std::lock_guard lock(mutex_);
  return amount_of(tally(share).held, &caller);
}

bool Shares::was_refused(Share share, Clock::duration within) const {
  std::lock_guard lock(mutex_);
  return Clock::now() - tally(share).refused_at < within;
}

Shares::Claim Shares::add(const Want& want, int64_t bytes, int waiters) {
  Claim claim;
  claim.share_ = want.share;
  claim.owner_ = want.owner;
  claim.caller_ = want.caller;
  claim.bytes_ = bytes;
  claim.waiters_ = waiters;
  count(claim, 1);
  claim.shares_ = this;
  return claim;
}

void Shares::count(const Claim& claim, int sign) {
  Tally& own = tallies_[static_cast<size_t>(claim.share_)];
  change(own.held, claim.owner_.get(), sign * claim.bytes_);
  change(own.held, claim.caller_.get(), sign * claim.bytes_);
  change(own.waiting, claim.owner_.get(), sign * claim.waiters_);
  own.bytes += sign * claim.bytes_;
}

}  // namespace headrace
