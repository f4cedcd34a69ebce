#include "exec/shared_memory/mapping.h"

#include "core/error.h"
#include "core/memory/high_water.h"
#include "exec/shared_memory/shared_pages.h"

namespace headrace {
namespace {

// Keeps copies to neighbouring mappings from being merged into one, which CUDA refuses.
constexpr size_t kGap = 256;
// An IPC handle opens the whole 2 MiB blocks that an allocation lies in, so nothing else may share them.
constexpr size_t kIpcBlock = 2 << 20;

// Some bytes of the budget.
class Reservation {
 public:
  Reservation(Budget& budget, size_t taken) : bytes(taken), budget_(budget) {
    if (budget_.try_take(bytes)) return;
    budget_.make_room();
    if (budget_.try_take(bytes)) return;
    fail(bytes > budget_.limit() ? code::kTooLarge : code::kOutOfMemory, "no room for a slot of ", bytes,
         " bytes within the budget of ", budget_.limit(),
         "; ask for fewer or smaller slots, or raise HEADRACE_HOST_MEMORY_LIMIT");
  }
  Reservation(const Reservation&) = delete;
  ~Reservation() { budget_.give_back(bytes); }

  const size_t bytes;

 private:
  Budget& budget_;
};

class DeviceMapping : public Mapping {
 public:
  DeviceMapping(Gpu& gpu, size_t bytes, size_t footprint, AccountRef account) : memory_(gpu.export_memory(footprint)) {
    adopt(memory_->data(), bytes, footprint, PoolKind::kDevice, std::move(account));
  }

  const std::string& key() const override { return memory_->handle(); }

 private:
  const std::unique_ptr<ExportedMemory> memory_;
};

}  // namespace

Mapping::~Mapping() {
  if (!account_) return;
  account_->charge(kind_, -static_cast<int64_t>(footprint_), -1);
  note_live_bytes(account_->owner->name, nullptr, -static_cast<int64_t>(footprint_));
}

void Mapping::borrow(std::byte* data, size_t size, PoolKind kind) {
  data_ = data;
  size_ = size;
  kind_ = kind;
}

void Mapping::adopt(std::byte* data, size_t size, size_t footprint, PoolKind kind, AccountRef account) {
  borrow(data, size, kind);
  footprint_ = footprint;
  account_ = std::move(account);
  account_->charge(kind_, static_cast<int64_t>(footprint_), 1);
  note_live_bytes(account_->owner->name, nullptr, static_cast<int64_t>(footprint_));
}

class HostMappings::HostMapping : public Mapping {
 public:
  HostMapping(HostMappings& mappings, size_t bytes, Pinning pinning, AccountRef account)
      : mappings_(mappings),
        reserved_(mappings.budget_, round_up(bytes + kGap, Pages::kSize)),
        pages_(reserved_.bytes),
        pinning_(pinning) {
    const bool pinned = pinning.pin && pinning.pin(pages_.data(), reserved_.bytes);
    adopt(pages_.data(), bytes, reserved_.bytes, pinned ? PoolKind::kPinned : PoolKind::kHost, std::move(account));
    mappings_.live_[static_cast<size_t>(kind())] += reserved_.bytes;
  }

  ~HostMapping() override {
    if (kind() == PoolKind::kPinned) pinning_.unpin(data());
    mappings_.live_[static_cast<size_t>(kind())] -= reserved_.bytes;
  }

  const std::string& key() const override { return pages_.name(); }
  void unlink() override { pages_.unlink(); }
  bool truncated() const override { return pages_.truncated(); }

 private:
  HostMappings& mappings_;
  const Reservation reserved_;
  SharedPages pages_;
  const Pinning pinning_;
};

std::shared_ptr<Mapping> HostMappings::make(size_t bytes, Pinning pinning, AccountRef account) {
  return std::make_shared<HostMapping>(*this, bytes, pinning, std::move(account));
}

std::shared_ptr<Mapping> make_device_mapping(Gpu& gpu, size_t bytes, AccountRef account) {
  return std::make_shared<DeviceMapping>(gpu, bytes, round_up(bytes + kGap, kIpcBlock), std::move(account));
}

}  // namespace headrace
