#include "core/memory/ledger.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace headrace {

AccountRef Ledger::open(std::shared_ptr<const Owner> owner, Label label, std::shared_ptr<const Lifetime> holder) {
  AccountRef account(new Account(std::move(owner), std::move(holder), std::move(label)), [this](Account* closed) {
    const std::unique_ptr<Account> owned(closed);
    std::lock_guard lock(mutex_);
    accounts_.erase(closed);
  });
  std::lock_guard lock(mutex_);
  accounts_.insert(account.get());
  return account;
}

std::vector<BlockGroup> Ledger::groups(std::optional<double> ended_for) const {
  std::map<std::tuple<std::string, std::string, std::string, size_t>, BlockGroup> merged;
  {
    std::lock_guard lock(mutex_);
    for (const Account* account : accounts_) {
      const double age = account->holder->seconds_since_end();
      if (ended_for && (!account->holder->ended() || age < *ended_for)) continue;
      for (size_t kind = 0; kind < kPoolKindNames.size(); ++kind) {
        const int64_t blocks = account->blocks_[kind];
        if (blocks == 0) continue;
        const std::string& pipeline = account->owner->name;
        const BlockGroup none{pipeline, account->label, static_cast<PoolKind>(kind)};
        BlockGroup& group =
            merged.try_emplace({pipeline, none.label.node, none.label.purpose, kind}, none).first->second;
        group.blocks += blocks;
        group.bytes += account->bytes_[kind];
        group.age_seconds = std::max(group.age_seconds, age);
      }
    }
  }
  std::vector<BlockGroup> result;
  for (auto& entry : merged) result.push_back(std::move(entry.second));
  std::stable_sort(result.begin(), result.end(), [](const auto& a, const auto& b) { return a.bytes > b.bytes; });
  return result;
}

}  // namespace headrace
