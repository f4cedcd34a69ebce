#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/clock.h"

namespace headrace {

enum class PoolKind { kHost, kPinned, kDevice };
inline constexpr std::array<const char*, 3> kPoolKindNames = {"host", "pinned", "device"};

// The life of a pipeline or a caller. Memory that stays after it ends is a leak.
class Lifetime {
 public:
  void end() { ended_at_ = Clock::now(); }
  bool ended() const { return ended_at_.load() != Clock::time_point{}; }
  double seconds_since_end() const { return ended() ? seconds_since(ended_at_) : 0; }

 private:
  std::atomic<Clock::time_point> ended_at_{};
};

// A pipeline, as the pools see it. No block passes from one owner to another with its contents.
struct Owner : Lifetime {
  explicit Owner(std::string pipeline) : name(std::move(pipeline)) {}

  const std::string name;
  const uint64_t id = ++last_id;

 private:
  static inline std::atomic<uint64_t> last_id{0};
};

struct Label {
  std::string node;
  std::string op;
  std::string purpose;
};

// What a block is charged to. It lives as long as its last block.
class Account {
 public:
  const std::shared_ptr<const Owner> owner;
  // Whoever should give the block back: the owner, or a caller that it was lent to.
  const std::shared_ptr<const Lifetime> holder;
  const Label label;

  void charge(PoolKind kind, int64_t bytes, int blocks) {
    bytes_[static_cast<size_t>(kind)] += bytes;
    blocks_[static_cast<size_t>(kind)] += blocks;
  }

 private:
  friend class Ledger;
  Account(std::shared_ptr<const Owner> of, std::shared_ptr<const Lifetime> held_by, Label named)
      : owner(std::move(of)), holder(held_by ? std::move(held_by) : owner), label(std::move(named)) {}

  std::array<std::atomic<int64_t>, 3> bytes_{};
  std::array<std::atomic<int64_t>, 3> blocks_{};
};

using AccountRef = std::shared_ptr<Account>;

struct BlockGroup {
  std::string pipeline;
  Label label;
  PoolKind kind;
  int64_t blocks = 0;
  int64_t bytes = 0;
  // Since the holder ended; 0 while it lives.
  double age_seconds = 0;
};

// Knows every open account, for all pools. It must outlive them.
class Ledger {
 public:
  AccountRef open(std::shared_ptr<const Owner> owner, Label label, std::shared_ptr<const Lifetime> holder = nullptr);

  // Live blocks, the largest group first; with `ended_for`, only those whose holder ended that many seconds ago.
  std::vector<BlockGroup> groups(std::optional<double> ended_for = std::nullopt) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_set<const Account*> accounts_;
};

}  // namespace headrace
