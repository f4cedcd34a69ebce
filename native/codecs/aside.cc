#include "codecs/aside.h"

#include <future>
#include <thread>

#include "core/thread_role.h"

namespace headrace {
namespace {

// What the lane and the decoder's thread share. Whoever ends last frees it.
struct Aside {
  Buffer file;
  Buffer pixels;
  std::atomic<bool> is_abandoned{false};
  // The lane holds it while its turn is paused, which pauses the decoder too.
  std::mutex turn;
  int64_t refused_bytes = 0;
  std::exception_ptr error;
};

void copy_in_slices(const uint8_t* from, size_t bytes, uint8_t* to, const CpuContext& cpu) {
  cpu.for_ranges(static_cast<int64_t>(bytes), 2,
                 [&](int64_t first, int64_t last) { std::copy(from + first, from + last, to + first); });
}

}  // namespace

void decode_aside(Bytes file, Decode decode, const DecodeTarget& target, const CpuContext& cpu) {
  const auto aside = std::make_shared<Aside>();
  aside->file = cpu.scratch(file.size());
  aside->pixels = cpu.scratch(target.bytes());
  copy_in_slices(file.data(), file.size(), aside->file.as<uint8_t>(), cpu);
  // A decoder leaves the rows that a cut file lacks as they are.
  copy_in_slices(target.pixels, target.bytes(), aside->pixels.as<uint8_t>(), cpu);

  Activity* const outer = Activity::current();
  const Activity::Held held = outer ? outer->held(false) : Activity::Held{};
  std::packaged_task<void()> task([=, shared = aside, run = std::move(decode), own_target = target]() mutable {
    become_compute_thread("headrace-aside");
    const std::shared_ptr<Aside> own = std::move(shared);
    const CpuContext alone{cpu.pool, cpu.threads, cpu.account};
    const Activity activity({.is_unwanted = [&] { return own->is_abandoned.load(); },
                             .give_way = [&] { const std::lock_guard resumed(own->turn); },
                             .is_one_sample = held.by_sample >= 0,
                             .held_before = held.in_all,
                             .held_before_by_sample = held.by_sample});
    own_target.pixels = own->pixels.as<uint8_t>();
    try {
      run({own->file.as<uint8_t>(), file.size()}, own_target, alone);
    } catch (...) {
      own->error = std::current_exception();
      own->refused_bytes = activity.refused_bytes();
    }
  });
  const std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  try {
    while (done.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) {
      const std::lock_guard may_pause(aside->turn);
      yield_point();
    }
  } catch (...) {
    aside->is_abandoned = true;
    throw;
  }
  if (outer && aside->refused_bytes > 0) outer->note_refusal(aside->refused_bytes);
  // Also after an error, since a cut file keeps the rows that it has.
  copy_in_slices(aside->pixels.as<uint8_t>(), target.bytes(), target.pixels, cpu);
  if (aside->error) std::rethrow_exception(aside->error);
}

void decode_whole(Bytes file, int64_t pixels, size_t working_bytes, std::function<WholeImage(Bytes)> decode,
                  const DecodeTarget& target, const CpuContext& cpu) {
  const Decode whole = [working_bytes, run = std::move(decode)](Bytes own, const DecodeTarget& to,
                                                                const CpuContext& context) {
    const Buffer charge = context.stand_in(working_bytes);
    const WholeImage image = run(own);
    for (int32_t y = to.region.y; y < to.region.bottom(); ++y)
      put_pixels(to, {0, y, to.region.right()}, image.pixels + y * image.pitch, image.channels);
  };
  is_slow_to_decode(file, pixels) ? decode_aside(file, whole, target, cpu) : whole(file, target, cpu);
}

}  // namespace headrace
