#include "ops/decoders/video_frames.h"

#include <algorithm>
#include <cmath>

namespace headrace {

enum class PadMode { kNone, kConstant, kEdge, kReflect, kSymmetric };

template <>
struct EnumWords<PadMode> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "none"},
                                              {1, "constant"},
                                              {2, "edge", {"repeat"}},
                                              {3, "reflect_101", {"reflect"}},
                                              {4, "reflect_1001", {"symmetric"}}};
    return all;
  }
};

enum class Spacing { kLinspace, kStarts, kMiddles };

template <>
struct EnumWords<Spacing> {
  static std::span<const EnumWord> words() {
    static const std::vector<EnumWord> all = {{0, "linspace"}, {1, "starts"}, {2, "middles"}};
    return all;
  }
};

namespace {

constexpr int64_t kMostFrames = 1 << 20;
// Containers round times to a millisecond.
constexpr double kTimeSlack = 0.0006;
// For a lone frame without a duration.
constexpr double kAssumedRate = 25;
const ArgOptions<int64_t> kIndex = {.per_sample = true, .minimum = 0, .maximum = INT32_MAX};
const ArgOptions<int64_t> kCount = {.per_sample = true, .minimum = 1, .maximum = kMostFrames};

const Arg<Ints> kFrames("frames", "Selects frames by index, in any order. Indexes may repeat.",
                        {.per_sample = true, .minimum = 0, .maximum = INT32_MAX});
const Arg<int64_t> kStart("start_frame", "The first frame to choose from; 0 by default.", kIndex);
const Arg<int64_t> kEnd("end_frame", "The frame to stop before; by default the clip's end.", kIndex);
const Arg<int64_t> kLength("sequence_length", "Selects this many frames, starting at `start_frame`.", kCount);
const Arg<int64_t> kStride("stride", "The distance between selected frames, which is 1 by default.", kCount);
const Arg<int64_t> kNumFrames("num_frames",
                              "Selects this many frames, evenly spaced by index from the first to the last.", kCount);
const Arg<double> kFps("fps", "Samples at this frame rate, taking the frame that is displayed at each moment.",
                       {.per_sample = true, .minimum = 1e-6, .maximum = 1e4});
const Arg<int64_t> kMaxFrames("max_frames", "If more frames would be selected, keeps this many of them, evenly spaced.",
                              kCount);
const Arg<Spacing> kSpacing(
    "spacing",
    "Samples the whole video as `transformers` does. The number of frames is `num_frames`, or the duration times `fps` "
    "rounded down, or else all of them. `linspace` runs from the first frame to the last. `starts` and `middles` take "
    "one frame from each of that many equal segments, and fail a video with too few frames.");
const Arg<int64_t> kMinFrames("min_frames",
                              "With `spacing`, the minimum number of frames. Setting it also caps a number derived "
                              "from `fps` at the video's length.",
                              kCount);
const Arg<int64_t> kCountMultiple("count_multiple",
                                  "With `spacing`, rounds the number of frames down to a multiple of this.",
                                  {.fallback = 1, .minimum = 1, .maximum = kMostFrames});
const Arg<PadMode> kPadMode(
    "pad_mode",
    "How frames past the end of the video are padded. `none` omits them, and fails the sample if `frames` lists one.",
    {.fallback = PadMode::kConstant});

template <class At>
Ints evenly(int64_t count, int64_t among, At at) {
  Ints chosen;
  for (int64_t index = 0; index < count; ++index) {
    chosen.push_back(at(count == 1 ? (among - 1) / 2 : (2 * index * (among - 1) + count - 1) / (2 * (count - 1))));
  }
  return chosen;
}

// `count` may be far more than a call could hold, so only those that are kept are worked out.
template <class At>
Ints at_most_allowed(const Args& args, double count, At at) {
  const int64_t most = args.given(kMaxFrames).value_or(INT64_MAX), all = static_cast<int64_t>(std::min(count, 1e12));
  if (std::min(all, most) > kMostFrames)
    fail(code::kTooLarge, "over ", kMostFrames, " frames are chosen; set `max_frames`");
  return evenly(std::min(all, most), all, at);
}

int64_t count_to_sample(const Args& args, const video::FrameTable& table) {
  const auto total = static_cast<double>(table.count());
  double count = args.has(kFps) ? total / mean_frame_rate(table) * args.get(kFps)
                                : static_cast<double>(args.given(kNumFrames).value_or(table.count()));
  if (args.has(kMinFrames)) {
    count = std::max(count, static_cast<double>(args.get(kMinFrames)));
    if (args.has(kFps)) count = std::min(count, total);
  }
  if (args.has(kMaxFrames)) count = std::min(count, static_cast<double>(args.get(kMaxFrames)));
  if (count > kMostFrames) fail(code::kTooLarge, "over ", kMostFrames, " frames are chosen; set `max_frames`");
  return static_cast<int64_t>(count) / args.get(kCountMultiple) * args.get(kCountMultiple);
}

// The order and the types of the operations are NumPy's and PyTorch's, since they decide which way a tie falls.
Ints sampled_frames(const Args& args, const video::FrameTable& table) {
  const Spacing spacing = args.get(kSpacing);
  const int64_t count = count_to_sample(args, table), total = table.count();
  if (count == 0 || (count > total && spacing != Spacing::kLinspace)) {
    fail(code::kInvalidSample, "the clip has ", total, " frames in ", table.info.duration, " s, which is too short",
         count == 0 ? text(" to sample ", args.get(kCountMultiple)) : text(" to sample ", count), " of them");
  }
  const double part = static_cast<double>(total) / static_cast<double>(count);
  const double step = static_cast<double>(total - 1) / static_cast<double>(std::max<int64_t>(1, count - 1));
  Ints frames;
  for (double index = 0; index < static_cast<double>(count); ++index) {
    const double frame = spacing == Spacing::kLinspace
                             ? std::nearbyint(index * step)
                             : static_cast<float>((spacing == Spacing::kMiddles ? part / 2 : 0) + index * part);
    frames.push_back(std::min(static_cast<int64_t>(frame), total - 1));
  }
  return frames;
}

Ints wanted_frames(const Args& args, const video::FrameTable& table) {
  if (args.has(kSpacing)) return sampled_frames(args, table);
  if (args.has(kFrames)) return args.get(kFrames);
  const int64_t start = args.given(kStart).value_or(0), stride = args.given(kStride).value_or(1);
  const int64_t end = args.has(kLength) ? start + args.get(kLength) * stride : args.given(kEnd).value_or(table.count());
  if (start >= std::min<int64_t>(end, table.count())) {
    fail_argument(kStart, "is ", start, ", but must be below `end_frame` and the clip's ", table.count(), " frames");
  }
  const int64_t last = std::min<int64_t>(end, table.count());
  if (args.has(kNumFrames))
    return evenly(args.get(kNumFrames), last - start, [&](int64_t index) { return start + index; });
  if (!args.has(kFps)) {
    return at_most_allowed(args, static_cast<double>(ceil_div(end - start, stride)),
                           [&](int64_t index) { return start + index * stride; });
  }
  const std::vector<double>& seconds = table.seconds;
  const double rate = args.get(kFps),
               span = (last < table.count() ? seconds[last] : table.info.duration) - seconds[start];
  return at_most_allowed(args, std::max(1.0, std::ceil((span - 2 * kTimeSlack) * rate)), [&](int64_t index) {
    const double moment = seconds[start] + static_cast<double>(index) / rate + kTimeSlack;
    return std::upper_bound(seconds.begin() + start, seconds.begin() + last, moment) - seconds.begin() - 1;
  });
}

int64_t stand_in(PadMode mode, int64_t frame, int64_t count) {
  if (mode == PadMode::kConstant) return kFilledFrame;
  if (mode == PadMode::kEdge || count == 1) return count - 1;
  const int64_t period = mode == PadMode::kReflect ? 2 * count - 2 : 2 * count, within = frame % period;
  return within < count ? within : period - within - (mode == PadMode::kSymmetric);
}

}  // namespace

std::vector<const ArgSpec*> frame_arguments() {
  return {&kNumFrames, &kFps,    &kMaxFrames, &kFrames,  &kStart,     &kEnd,
          &kLength,    &kStride, &kPadMode,   &kSpacing, &kMinFrames, &kCountMultiple};
}

double mean_frame_rate(const video::FrameTable& table) {
  const double count = table.count(), duration = table.info.duration;
  if (!(duration > 0)) return kAssumedRate;
  const double rate = count / duration, whole = std::round(rate), ntsc = std::round(rate * 1.001) * 1000 / 1001;
  const double usual = std::abs(whole - rate) <= std::abs(ntsc - rate) ? whole : ntsc;
  return std::abs(count / usual - duration) <= 3 * kTimeSlack ? usual : rate;
}

void check_frame_arguments(const Args& args) {
  args.exclusive(kFrames, {&kStart, &kEnd, &kLength, &kStride, &kNumFrames, &kFps, &kMaxFrames});
  args.exclusive(kNumFrames, {&kLength, &kStride, &kFps, &kMaxFrames});
  args.exclusive(kFps, {&kLength, &kStride});
  args.exclusive(kLength, {&kEnd});
  args.exclusive(kSpacing, {&kFrames, &kStart, &kEnd, &kLength, &kStride});
  for (const ArgSpec* arg : {&kMinFrames, &kCountMultiple}) {
    if (args.has(*arg) && !args.has(kSpacing)) fail_argument(*arg, "needs `spacing`");
  }
}

std::vector<int32_t> choose_frames(const Args& args, const video::FrameTable& table) {
  const PadMode mode = args.get(kPadMode);
  std::vector<int32_t> frames;
  for (int64_t frame : wanted_frames(args, table)) {
    if (frame < table.count() || mode != PadMode::kNone) {
      frames.push_back(static_cast<int32_t>(frame < table.count() ? frame : stand_in(mode, frame, table.count())));
    } else if (args.has(kFrames)) {
      fail_argument(kFrames, "has ", frame, ", but the clip has ", table.count(), " frames");
    }
  }
  if (frames.empty()) fail_argument(kFrames, "needs at least one frame");
  return frames;
}

}  // namespace headrace
