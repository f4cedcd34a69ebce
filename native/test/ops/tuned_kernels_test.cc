#include "test/harness.h"

// The GPU's kernels work in tiles and words. These shapes end inside both, and leave samples at every alignment.
namespace headrace::test {
namespace {

void check_devices_agree(const std::vector<Link>& links, const Batch& batch) {
  const Batch found = apply("gpu", links, batch), wanted = apply("cpu", links, batch);
  for (size_t index = 0; index < batch.size(); ++index) {
    CHECK_MESSAGE((found[index].bytes == wanted[index].bytes),
                  text(links.back().op, " of ", name_of(batch[index].dtype), batch[index].shape, " is off by ",
                       max_difference(found[index], wanted[index])));
  }
}

Batch noise_of(DType dtype, const Layout& layout, const std::vector<Shape>& shapes) {
  Batch batch;
  for (const Shape& shape : shapes) batch.push_back(Array::noise(dtype, shape, batch.size(), layout));
  return batch;
}

Batch ragged_images(DType dtype, int64_t channels) {
  return noise_of(dtype, "HWC", {{1, 1, channels}, {2, 37, channels}, {67, 131, channels}, {40, 264, channels}});
}

GPU_TEST("blurs give the CPU's bytes") {
  for (DType dtype : {DType::kUInt8, DType::kFloat32, DType::kInt16}) {
    for (int64_t channels : {1, 3, 4, 9, 17}) {
      for (const Floats& sizes : {Floats{1, 3}, Floats{23, 17}, Floats{33, 101}, Floats{259, 5}})
        check_devices_agree({{"gaussian_blur", {{"window_size", sizes}}}}, ragged_images(dtype, channels));
    }
    const Link blur = {"gaussian_blur", {{"sigma", 1.2}, {"dtype", "float16"}}};
    check_devices_agree({blur}, noise_of(dtype, "DHWC", {{19, 21, 35, 1}, {3, 2, 5, 2}}));
    check_devices_agree({blur}, noise_of(dtype, "FCHW", {{2, 3, 21, 300}}));
    check_devices_agree({blur}, noise_of(dtype, "HCW", {{20, 3, 21}}));
    check_devices_agree({blur}, noise_of(dtype, "", {{500}}));
  }
}

GPU_TEST("resizes of bytes give the CPU's bytes") {
  for (int64_t channels : {1, 3, 8}) {
    Batch images = ragged_images(DType::kUInt8, channels);
    images.push_back(Array::noise(DType::kUInt8, {9, 4201, channels}, 9, "HWC"));
    for (const Floats& size : {Floats{7, 45}, Floats{-70, -300}, Floats{1, 2500}}) {
      for (const char* filter : {"nearest", "linear", "cubic"})
        check_devices_agree({{"resize", {{"size", size}, {"interp_type", filter}}}}, images);
    }
  }
  check_devices_agree({{"resize", {{"size", {3, 64}}}}}, noise_of(DType::kUInt8, "FHWC", {{3, 301, 50, 3}}));
}

GPU_TEST("crops give the CPU's bytes") {
  for (DType dtype : {DType::kUInt8, DType::kFloat64}) {
    // The noisy volume is an output too, and so is held whole. Then the crop has a window to find in it.
    Builder builder("gpu");
    const ValueRef whole = builder.add("noise.gaussian", {builder.input("DHWC")});
    const ValueRef window = builder.add("crop", {whole}, {{"crop", {2, 5, 71}}});
    builder.output(whole).output(builder.add("flip", {window}, {{"horizontal", 0}, {"vertical", 1}}));
    const Batch volumes = noise_of(dtype, "DHWC", {{4, 9, 80, 1}, {2, 7, 77, 3}, {3, 5, 71, 1}});
    const Result found = run(builder.graph, {volumes});
    builder.graph.device = "cpu";
    CHECK(max_difference(found.outputs.at(1), run(builder.graph, {volumes}).outputs.at(1)) == 0);
  }
}

GPU_TEST("warps of bytes give the CPU's bytes") {
  for (int64_t channels : {1, 2, 3, 4}) {
    const Batch images = ragged_images(DType::kUInt8, channels);
    for (const char* filter : {"linear", "nearest"}) {
      check_devices_agree({{"rotate", {{"angle", 17}, {"interp_type", filter}}}}, images);
      check_devices_agree({{"rotate", {{"angle", -135}, {"interp_type", filter}, {"fill_value", 114}}}}, images);
      for (double scale : {0.0, 0.1, -1.9, 7.3, 1e5}) {
        const Floats matrix = {scale, 0.1, 3, -0.2, scale, 2};
        check_devices_agree({{"warp_affine", {{"matrix", matrix}, {"interp_type", filter}, {"fill_value", 9}}}},
                            images);
      }
    }
  }
}

GPU_TEST("reductions and normalize give the CPU's bytes") {
  for (DType dtype : {DType::kUInt8, DType::kFloat32, DType::kFloat64, DType::kInt32}) {
    for (int64_t channels : {3, 8}) {
      const Batch images = ragged_images(dtype, channels);
      for (const Floats& axes : {Floats{0, 1}, Floats{0}, Floats{1, 2}, Floats{0, 2}, Floats{0, 1, 2}}) {
        for (const char* op : {"reductions.sum", "reductions.min", "reductions.max", "reductions.rms", "normalize"})
          check_devices_agree({{op, {{"axes", axes}}}}, images);
        check_devices_agree({{"normalize", {{"axes", axes}, {"scale", 99}, {"shift", 99}, {"dtype", "uint8"}}}},
                            images);
      }
    }
  }
}

GPU_TEST("operators on single pixels give the CPU's bytes") {
  const Link inner = {"slice", {{"rel_start", {0.0, 0.1}}, {"rel_shape", {1.0, 0.85}}, {"axes", {0, 1}}}};
  for (DType dtype : {DType::kUInt8, DType::kFloat32, DType::kInt16}) {
    const Batch images = ragged_images(dtype, 3);
    const Link links[] = {{"color_twist", {{"hue", 20}, {"contrast", 1.7}}},
                          {"hsv", {{"saturation", 2}}},
                          {"brightness", {{"brightness", 0.5}, {"dtype", "float32"}}},
                          {"noise.gaussian", {{"stddev", 30}}},
                          {"erase", {{"anchor", {1, 3}}, {"shape", {30, 29}}, {"fill_value", {1, 2, 3}}}},
                          {"transpose", {{"perm", {2, 0, 1}}}},
                          {"cast", {{"dtype", "float16"}}},
                          {"cast", {{"dtype", "uint8"}}},
                          {"crop_mirror_normalize", {{"mean", 100}, {"std", 3}}},
                          {"math.div", {}, {float_constant({}, {3})}},
                          {"math.lt", {}, {float_constant({}, {99})}},
                          {"math.mul", {}, {ValueRef{0}}}};
    for (const Link& link : links) {
      check_devices_agree({link}, images);
      check_devices_agree({link, inner}, Batch(images.begin() + 1, images.end()));
    }
  }
}

GPU_TEST("displacements, noise and derivatives give the CPU's bytes") {
  const auto map = [](uint64_t seed) {
    return float_constant({9, 31}, Array::noise(DType::kFloat32, {9, 31}, seed).values());
  };
  const Link links[] = {{"water", {{"fill_value", 9}}},
                        {"water", {{"interp_type", "linear"}}},
                        {"sphere", {{"interp_type", "linear"}}},
                        {"jitter", {{"nDegree", 5}}},
                        {"grid_mask", {{"tile", 9}, {"angle", 0.4}}},
                        {"experimental.remap", {}, {map(1), map(2)}},
                        {"noise.shot", {{"factor", 9}}},
                        {"noise.salt_and_pepper", {{"prob", 0.3}}},
                        {"laplacian"},
                        {"laplacian", {{"window_size", {5, 23}}, {"normalized_kernel", 1}, {"dtype", "float32"}}},
                        {"normalize", {{"batch", 1}, {"axis_names", "HW"}}},
                        {"experimental.tensor_resize", {{"scales", 1.7}, {"axes", 1}}},
                        {"experimental.tensor_resize", {{"sizes", {5, 9, 2}}}}};
  for (DType dtype : {DType::kUInt8, DType::kFloat32, DType::kInt16}) {
    for (int64_t channels : {1, 3}) {
      for (const Link& link : links) check_devices_agree({link}, ragged_images(dtype, channels));
    }
    const Link resize = {"experimental.tensor_resize", {{"sizes", 7}, {"axes", 0}}};
    check_devices_agree({resize}, noise_of(dtype, "", {{300}, {4, 3, 70, 90}}));
  }
}

GPU_TEST("a camera's effects give the CPU's bytes") {
  for (int quality : {3, 90}) {
    const Link jpeg = {"jpeg_compression_distortion", {{"quality", quality}}};
    check_devices_agree({jpeg}, ragged_images(DType::kUInt8, 3));
    check_devices_agree({jpeg}, noise_of(DType::kUInt8, "FHWC", {{3, 9, 5, 3}, {2, 18, 601, 3}}));
  }
  for (DType dtype : {DType::kUInt8, DType::kUInt16}) {
    for (const char* algorithm : {"bilinear_ocv", "edgeaware_ocv", "gray_ocv", "default_npp"}) {
      check_devices_agree({{"experimental.debayer", {{"blue_position", {0, 1}}, {"algorithm", algorithm}}}},
                          noise_of(dtype, "FHW", {{1, 2, 2}, {1, 4, 4}, {2, 6, 38}, {1, 40, 600}}));
    }
  }
}

GPU_TEST("spectra and cepstra give the CPU's bytes") {
  const Batch bands = noise_of(DType::kFloat32, "", {{1, 1, 1}, {2, 77, 5}, {3, 77, 64}, {1, 2, 7001}});
  for (int axis : {1, 2}) {
    check_devices_agree({{"mfcc", {{"axis", axis}, {"lifter", 22}}}}, bands);
    check_devices_agree({{"power_spectrum", {{"axis", axis}}}}, bands);
  }
  check_devices_agree({{"power_spectrum"}}, noise_of(DType::kFloat32, "", {{2}, {360}, {512}, {16384}}));
}

GPU_TEST("filters give the CPU's bytes") {
  const auto weights = [](const Shape& shape) {
    return float_constant(shape, Array::noise(DType::kFloat32, shape, 7).values());
  };
  for (DType dtype : {DType::kUInt8, DType::kInt16}) {
    for (const char* border : {"reflect_101", "reflect_1001", "wrap", "clamp", "constant"}) {
      // The last two are the largest that a tile takes, and one too large for that.
      for (const Shape& shape : {Shape{3, 3}, Shape{1, 2}, Shape{17, 22}, Shape{18, 3}}) {
        const Link filter = {"experimental.filter",
                             {{"border", border}, {"dtype", "float32"}},
                             {weights(shape), float_constant({}, {9})}};
        check_devices_agree({filter}, ragged_images(dtype, 3));
      }
    }
    const Link valid = {"experimental.filter", {{"mode", "valid"}}, {weights({4, 5})}};
    check_devices_agree({valid}, noise_of(dtype, "FCHW", {{2, 3, 37, 300}, {1, 1, 4, 5}}));
    check_devices_agree({{"experimental.filter", {{"anchor", {2, 0}}}, {weights({3, 5})}}}, ragged_images(dtype, 1));
  }
}

GPU_TEST("rows at every alignment are pasted as on the CPU") {
  for (int64_t width : {63, 64, 65, 70, 76, 131}) {
    const Batch images = noise_of(DType::kUInt8, "HWC", {{9, width, 1}, {5, width, 3}});
    for (double left : {0, 1, 4, 7}) {
      const Link paste = {
          "multi_paste",
          {{"output_size", {10, 141}}, {"in_anchors", {1, std::fmod(left, 3)}}, {"out_anchors", {1, left}}}};
      check_devices_agree({paste}, images);
    }
  }
}

GPU_TEST("resampled sound and its noise have the CPU's bytes") {
  for (DType dtype : {DType::kFloat32, DType::kInt16, DType::kUInt8}) {
    const Batch sounds = noise_of(dtype, "", {{1}, {300}, {2049}, {9001}, {5000, 3}});
    for (double scale : {0.02, 0.25, 0.26, 0.85, 1.0, 1.15, 7.3}) {
      for (int antialias : {0, 1})
        check_devices_agree({{"audio_resample", {{"scale", scale}, {"antialias", antialias}}}}, sounds);
    }
    check_devices_agree({{"audio_resample", {{"scale", 0.9}, {"quality", 100}, {"dtype", "float16"}}}}, sounds);
    check_devices_agree({{"random.normal", {{"mean", 3}, {"stddev", 0.1}}}}, sounds);
  }
}

GPU_TEST("the audio chain gives the CPU's bytes") {
  const Batch signals = noise_of(DType::kFloat32, "", {{1}, {402}, {9001}});
  for (int nfft : {1, 2, 4, 77, 400, 486, 512, 2048, 3072, 4374, 6144, 8192}) {
    for (const char* layout : {"ft", "tf"}) {
      const Link spectrogram = {
          "spectrogram",
          {{"nfft", nfft}, {"window_length", std::min(nfft, 400)}, {"window_step", 160}, {"layout", layout}}};
      check_devices_agree({spectrogram}, signals);
      if (nfft > 1)
        check_devices_agree({{"preemphasis_filter"}, spectrogram, {"mel_filter_bank"}, {"to_decibels"}}, signals);
    }
  }
}

}  // namespace
}  // namespace headrace::test
