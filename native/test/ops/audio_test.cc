#include <complex>
#include <numbers>

#include "test/harness.h"

namespace headrace::test {
namespace {

Array floats(const Floats& values) { return Array::of(DType::kFloat32, {std::ssize(values)}, values); }

std::vector<uint8_t> stereo_wav(const std::vector<int>& samples) {
  std::vector<uint8_t> file;
  const auto put = [&](int bytes, std::initializer_list<int> numbers) {
    for (int number : numbers) {
      for (int byte = 0; byte < bytes; ++byte) file.push_back(static_cast<uint8_t>(number >> 8 * byte));
    }
  };
  const auto tag = [&](std::string_view letters) { std::ranges::copy(letters, std::back_inserter(file)); };
  const int size = 2 * static_cast<int>(samples.size());
  tag("RIFF"), put(4, {36 + size}), tag("WAVEfmt "), put(4, {16}), put(2, {1, 2}), put(4, {8000, 32000});
  put(2, {4, 16}), tag("data"), put(4, {size});
  for (int sample : samples) put(2, {sample});
  return file;
}

DEVICE_TEST("decoders.audio gives samples and their rate, and fails a bad file alone") {
  const Array file = Array::file(stereo_wav({16384, -8192, 0, -32768}));
  CHECK(apply(device, {{"decoders.audio", {{"dtype", "int16"}}}}, file).values() == Floats{16384, -8192, 0, -32768});
  CHECK(apply(device, {{"decoders.audio", {{"downmix", 1}}}}, file).values() == Floats{0.125, -0.5});

  Builder graph(device);
  const ValueRef sound = graph.add("decoders.audio", {graph.input()}, {{"sample_rate", 16000}});
  graph.output(sound).output({sound.node, 1}).graph.skip_bad_samples = true;
  std::vector<uint8_t> cut = stereo_wav({});
  cut.resize(20);
  const Result result = run(graph.graph, {{Array::file(cut), file, Array::file({}), Array::file(stereo_wav({}))}});
  REQUIRE(result.failures.size() == 2);
  CHECK(result.outputs[0][0].shape == Shape{4, 2});
  CHECK(result.outputs[0][1].shape == Shape{0, 2});
  CHECK(result.outputs[1][0].values() == Floats{16000});
  CHECK(result.outputs[1][1].values() == Floats{16000});
  CHECK(contains(complaint(device, {{"decoders.audio"}}, Array::file(cut)), "header cannot be read"));
  CHECK(contains(complaint(device, {{"decoders.audio"}}, Array::file({1, 2, 3, 4})), "not WAV, FLAC, Ogg"));
}

DEVICE_TEST("decoders.audio gives the same from 16-bit WAV by its own kernels as through FFmpeg") {
  std::vector<int> samples;
  for (int at = 0; at < 2002; ++at) samples.push_back(static_cast<int16_t>(mix(0, at)));
  std::vector<uint8_t> plain = stereo_wav(samples), swapped = plain;
  // Only FFmpeg reads the same file with its numbers big-endian.
  swapped[3] = 'X';
  for (int at : {4, 16, 24, 28, 40}) std::reverse(&swapped[at], &swapped[at + 4]);
  for (int at : {20, 22, 32, 34}) std::swap(swapped[at], swapped[at + 1]);
  for (size_t at = 44; at < swapped.size(); at += 2) std::swap(swapped[at], swapped[at + 1]);
  const uint8_t padding[] = {'J', 'U', 'N', 'K', 2, 0, 0, 0, 7, 7};
  plain.insert(plain.begin() + 36, std::begin(padding), std::end(padding));
  for (const int cut : {0, 7}) {
    plain.resize(plain.size() - cut), swapped.resize(swapped.size() - cut);
    for (Arguments args : {Arguments{}, Arguments{{"downmix", 1}}, Arguments{{"sample_rate", 11025}},
                           Arguments{{"downmix", 1}, {"sample_rate", 3000}, {"dtype", "int16"}}}) {
      if (cut > 0) {
        for (const auto& file : {plain, swapped})
          CHECK(contains(complaint(device, {{"decoders.audio", args}}, Array::file(file)), "is truncated"));
        args.emplace("accept_truncated", 1);
      }
      const Batch sounds = apply(device, {{"decoders.audio", args}}, Batch{Array::file(plain), Array::file(swapped)});
      CHECK(sounds[0].shape[0] > 300);
      CHECK((sounds[0].bytes == sounds[1].bytes));
    }
  }
}

DEVICE_TEST("decoders.audio refuses a header that promises more than it may hold, or than it has") {
  // FLAC's one required block: 8 kHz, one channel, 16 bits, and then a length of 36 bits.
  std::vector<uint8_t> file = {'f', 'L', 'a', 'C', 0x80, 0,    0,    34, 16,   0, 16, 0, 0,
                               0,   0,   0,   0,   0,    0x01, 0xf4, 0,  0xf0, 0, 0,  0, 9};
  file.resize(42);
  const Link decode = {"decoders.audio", {{"sample_rate", 1}}};
  CHECK(contains(complaint(device, {decode}, Array::file(file)), "0 of its 9 samples"));
  file[21] = 0xff;
  CHECK(contains(complaint(device, {decode}, Array::file(file)), "split the file"));
}

DEVICE_TEST("audio_resample keeps a tone") {
  Floats tone;
  for (int time = 0; time < 400; ++time) tone.push_back(std::sin(0.3 * time));
  const Array denser = apply(device, {{"audio_resample", {{"in_rate", 2}, {"out_rate", 3}}}}, floats(tone));
  REQUIRE(denser.shape == Shape{600});
  double worst = 0;
  for (int time = 30; time < 570; ++time) worst = std::max(worst, std::abs(denser.at(time) - std::sin(0.2 * time)));
  CHECK(worst < 2e-3);
}

GPU_TEST("audio_resample gives the CPU's bytes at every phase") {
  const Array sound = Array::noise(DType::kFloat32, {3000, 2}, 1);
  for (double scale : {0.37, 0.913, 1.087}) {
    for (int antialias : {0, 1}) {
      const std::vector<Link> links = {{"audio_resample", {{"scale", scale}, {"antialias", antialias}}}};
      CHECK(max_difference(apply("gpu", links, sound), apply("cpu", links, sound)) == 0);
    }
  }
}

DEVICE_TEST("audio_resample removes what the new rate cannot hold, and keeps the rest") {
  for (const double step : {1.5, 3.0, 2.75625, 40.0, 700.0}) {
    // In radians for each new sample, of which pi is the most.
    const auto resampled = [&](double pace, int antialias) {
      Floats tone;
      for (int time = 0; time < 120 * step; ++time) tone.push_back(std::sin(pace * time / step));
      return apply(device, {{"audio_resample", {{"in_rate", step}, {"out_rate", 1}, {"antialias", antialias}}}},
                   floats(tone));
    };
    const Array low = resampled(2, 1), high = resampled(3.9, 1), aliased = resampled(3.9, 0);
    double changed = 0, left = 0, alias = 0;
    for (int time = 20; time < 100; ++time) {
      changed = std::max(changed, std::abs(low.at(time) - std::sin(2 * time)));
      left = std::max(left, std::abs(high.at(time)));
      alias = std::max(alias, std::abs(aliased.at(time)));
    }
    CAPTURE(step);
    CHECK(changed < 2e-3);
    CHECK(left < 2e-3);
    CHECK(alias > 0.9);
  }
  const Array level = Array::of(DType::kUInt8, {4000}, Floats(4000, 200));
  CHECK(apply(device, {{"audio_resample", {{"out_length", 50}}}}, level).at(25) == 200);
}

DEVICE_TEST("decoders.audio reads a WAV file that was never closed, and no tag as samples") {
  const Link decode = {"decoders.audio", {{"dtype", "int16"}}};
  std::vector<uint8_t> open = stereo_wav({1, 2, 3, 4, 5, 6}), empty = stereo_wav({});
  for (int at : {4, 40}) std::fill_n(&open[at], 4, 0);
  CHECK(apply(device, {decode}, Array::file(open)).values() == Floats{1, 2, 3, 4, 5, 6});
  const uint8_t tag[] = {'L', 'I', 'S', 'T', 4, 0, 0, 0, 'I', 'N', 'F', 'O'};
  std::ranges::copy(tag, std::back_inserter(empty));
  CHECK(apply(device, {decode}, Array::file(empty)).shape == Shape{0, 2});
}

DEVICE_TEST("the audio spectrogram is the Fourier transform, at any size") {
  const Array signal = Array::noise(DType::kFloat32, {170}, 1);
  for (int nfft : {1, 2, 3, 16, 22, 120}) {
    const Link link = {"spectrogram",
                       {{"window_length", nfft},
                        {"window_step", 1},
                        {"window_fn", Floats(nfft, 1)},
                        {"power", 1},
                        {"center_windows", 0}}};
    const Array found = apply(device, {link}, signal);
    REQUIRE(found.shape == Shape{nfft / 2 + 1, 171 - nfft});
    double worst = 0;
    for (int window : {0, 50}) {
      for (int bin = 0; bin <= nfft / 2; ++bin) {
        std::complex<double> sum;
        for (int at = 0; at < nfft; ++at)
          sum += signal.at(window + at) * std::polar(1., 2 * std::numbers::pi * at * bin / nfft);
        worst = std::max(worst, std::abs(found.at(Shape{bin, window}) - std::abs(sum)));
      }
    }
    CHECK(worst < 2e-4 * nfft);
  }
}

DEVICE_TEST("audio filters and scales give known values") {
  const auto off = [&](const Link& link, const Floats& input, const Floats& wanted) {
    return max_difference(apply(device, {link}, floats(input)), floats(wanted));
  };
  CHECK(off({"preemphasis_filter", {{"preemph_coeff", 0.5}, {"border", "reflect"}}}, {2, 8, 4}, {-2, 7, 0}) == 0);
  CHECK(off({"mel_filter_bank", {{"sample_rate", 1200}, {"nfilter", 2}, {"normalize", 0}}}, {9, 2, 4, 6, 8, 10, 9},
            {8, 16}) < 1e-5);
  CHECK(off({"to_decibels", {{"cutoff_db", -80}}}, {0.5, 50, 0}, {-20, 0, -80}) < 1e-5);
  CHECK(off({"to_decibels", {{"reference", 1}, {"cutoff_db", -900}}}, {0x1p-140, 1e30}, {-421.442, 300}) < 1e-3);
}

DEVICE_TEST("audio operators name what is wrong") {
  const Array stereo = Array::noise(DType::kFloat32, {9, 2}, 1, "tC");
  const auto says = [&](const Link& link, std::string_view words) {
    return contains(complaint(device, {link}, stereo), words);
  };
  CHECK(says({"spectrogram"}, "decode with `downmix`"));
  CHECK(says({"preemphasis_filter"}, "decode with `downmix`"));
  CHECK(says({"spectrogram", {{"center_windows", 0}}}, "at least 512"));
  CHECK(says({"spectrogram", {{"nfft", 400}}}, "at least `window_length`"));
  CHECK(says({"audio_resample", {{"in_rate", 1}}}, "give both rates"));
  CHECK(says({"audio_resample", {{"scale", 1e12}}}, "over the limit"));
  CHECK(says({"mel_filter_bank"}, "axis `f`"));
  CHECK(says({"mel_filter_bank", {{"freq_high", 30000}}}, "half of `sample_rate`"));
}

}  // namespace
}  // namespace headrace::test
