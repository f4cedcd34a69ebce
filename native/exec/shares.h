#pragma once

#include <array>
#include <limits>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "core/memory/ledger.h"

namespace headrace {

// What host memory is held for while no lane works on it. The rest of the budget is left for that work.
enum class Share { kRequests, kAhead, kAnswers, kSlots };
// Slots have no limit of their own, since they take the place of requests and answers.
inline constexpr std::array<const char*, 3> kShareNames = {"requests", "ahead", "answers"};

inline constexpr int64_t kNoShareLimit = std::numeric_limits<int64_t>::max() / 4;

struct ShareLimits {
  std::array<int64_t, kShareNames.size()> bytes = {kNoShareLimit, kNoShareLimit, kNoShareLimit};
  // A pipeline that holds less than this part of a share always gets in, so that no other's flood keeps it waiting.
  double modest_part = 0;
};

// The one tally of the shares, over all threads, and the rule for who may take more. It must outlast its claims.
class Shares {
 public:
  // Bytes that a pipeline holds of a share, or its place among those that wait for some.
  class Claim {
   public:
    Claim() = default;
    Claim(Claim&& other) noexcept { *this = std::move(other); }
    Claim& operator=(Claim&& other) noexcept;
    ~Claim() { reset(); }

    void reset() noexcept;

    explicit operator bool() const { return shares_ != nullptr; }

   private:
    friend class Shares;

    Shares* shares_ = nullptr;
    Share share_ = {};
    std::shared_ptr<const Owner> owner_;
    std::shared_ptr<const Lifetime> caller_;
    int64_t bytes_ = 0;
    int waiters_ = 0;
  };

  struct Want {
    Share share;
    std::shared_ptr<const Owner> owner;
    std::shared_ptr<const Lifetime> caller;
    size_t bytes;
    // The caller cannot give back what it holds of the share before it has this too.
    bool completes = false;
  };

  void set_limits(const ShareLimits& limits);

  // Throws `out_of_memory` unless there is room. Whoever has not waited goes after those who have.
  Claim take(const Want& want, bool has_waited = false);
  // For memory that is in use already, so that others see less room.
  Claim take_anyway(const Want& want);
  Claim wait_for(const Want& want);

  int64_t bytes_in(Share share) const;
  int64_t held_by(const Lifetime& caller, Share share) const;

  // Whether anyone has found no room in the share within that time.
  bool was_refused(Share share, Clock::duration within) const;

  // Whether any work has had to wait for memory just now.
  void note_shortage() { short_at_ = Clock::now(); }
  bool is_short() const { return Clock::now() - short_at_.load() < std::chrono::seconds(1); }

 private:
  struct Tally {
    int64_t limit = kNoShareLimit;
    int64_t modest_bytes = 0;
    int64_t bytes = 0;
    Clock::time_point refused_at = {};
    // By pipeline and by caller.
    std::unordered_map<const Lifetime*, int64_t> held;
    std::unordered_map<const Lifetime*, int64_t> waiting;
  };

  bool has_room(const Want& want, bool has_waited) const;
  Claim add(const Want& want, int64_t bytes, int waiters);
  void count(const Claim& claim, int sign);
  const Tally& tally(Share share) const { return tallies_[static_cast<size_t>(share)]; }

  mutable std::mutex mutex_;
  std::array<Tally, kShareNames.size() + 1> tallies_;
  std::atomic<Clock::time_point> short_at_{};
};

}  // namespace headrace
