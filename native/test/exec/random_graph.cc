#include "test/exec/random_graph.h"

#include "test/dice.h"
#include "test/images.h"

namespace headrace::test {
namespace {

class GraphMaker : Dice {
 public:
  GraphMaker(const std::string& device, uint64_t seed) : Dice(seed), builder_(device) {}

  GraphAndSamples make() && {
    builder_.graph.seed = seed_;
    builder_.graph.skip_bad_samples = !one_in(4);
    std::vector<Flow> flows = {one_in(5) ? decoded_files() : raw_tensors()};
    for (int left = between(2, 10); left > 0; --left) {
      if (flows.size() < 3 && one_in(10)) flows.push_back(Flow(flows.back()));
      Flow& flow = flows[between(0, static_cast<int>(flows.size()) - 1)];
      extend(flow);
      if (one_in(25)) builder_.output(flow.value);
    }
    for (const Flow& flow : flows) builder_.output(flow.value);
    return {std::move(builder_.graph), std::move(samples_)};
  }

 private:
  // A branch's newest value, and the layout that its good samples have.
  struct Flow {
    ValueRef value;
    Layout layout;
  };

  DType any_dtype() {
    return one_in(2) ? any({DType::kUInt8, DType::kFloat16, DType::kBFloat16, DType::kFloat32}) : dtype();
  }
  static Argument named(DType type) { return std::string(name_of(type)).c_str(); }

  std::vector<double> numbers(int count, int low, int high) {
    std::vector<double> all;
    while (std::ssize(all) < count) all.push_back(between(8 * low, 8 * high) / 8.0);
    return all;
  }

  Argument per_channel(int low, int high) { return numbers(one_in(2) ? channels_ : 1, low, high); }
  Argument coin() { return one_in(2) ? Argument(builder_.add("random.coin_flip", {})) : between(0, 1); }
  Argument uniform(double low, double high) { return builder_.add("random.uniform", {}, {{"range", {low, high}}}); }

  Flow decoded_files() {
    for (int left = between(1, 3); left > 0; --left) {
      const int height = between(16, 40);
      const Array image = picture(height, between(16, 40), 3, draws_);
      std::vector<uint8_t> file = one_in(3) ? encode_png(image) : encode_jpeg(image);
      if (one_in(12)) file.resize(10);
      samples_.push_back(Array::file(file));
    }
    return {builder_.add(any({"decoders.image", "decoders.image_random_crop"}), {builder_.input()}), "HWC"};
  }

  Flow raw_tensors() {
    const Layout layout = any({"HWC", "HWC", "HWC", "CHW", "FHWC"});
    const DType given = one_in(3) ? any_dtype() : DType::kUInt8;
    channels_ = any({1, 3, 3, 3, 4});
    for (int left = between(1, 4); left > 0; --left) {
      Shape shape;
      for (char axis : layout)
        shape.push_back(axis == 'F' ? between(1, 3) : axis != 'C' ? between(3, 18) : one_in(10) ? 1 : channels_);
      samples_.push_back(Array::noise(given, shape, draws_));
    }
    Arguments args = {{"layout", layout.c_str()}};
    if (one_in(2)) args.emplace("dtype", named(given));
    return {builder_.add("external_source", {}, args), layout};
  }

  void extend(Flow& flow) {
    const auto add = [&](const char* op, const Arguments& args) { flow.value = builder_.add(op, {flow.value}, args); };
    const int choice = between(0, 21);
    if (choice < 3) return add("crop", crop_args());
    if (choice < 5) return add("flip", {{"horizontal", coin()}, {"vertical", coin()}});
    if (choice < 7) return add("cast", {{"dtype", named(any_dtype())}});
    if (choice < 9) return add("transpose", transpose_args(flow));
    if (choice < 11) return add("crop_mirror_normalize", normalize_args(flow));
    if (choice < 13) return add("pad", pad_args());
    if (choice < 14) {
      if (!one_in(4)) add("cast", {{"dtype", any({"uint8", "int16"})}});
      return add("lookup_table", {{"keys", {0, 1, 2, 7, 100, 255}},
                                  {"values", numbers(6, -9, 300)},
                                  {"default_value", between(0, 9)},
                                  {"dtype", named(any_dtype())}});
    }
    if (choice == 14 && flow.layout.ends_with("HWC")) {
      return one_in(2) ? add("resize", {{"resize_x", 4 * between(1, 5)}, {"resize_y", between(4, 20)}})
                       : add("rotate", {{"angle", uniform(-40, 40)}, {"fill_value", 0}});
    }
    add_math(flow);
  }

  Arguments crop_args() {
    Arguments args = {{"crop_h", between(2, 12)},
                      {"crop_w", one_in(2) ? 4 * between(1, 3) : between(2, 12)},
                      {"crop_pos_x", uniform(0, 1)},
                      {"crop_pos_y", between(0, 4) / 4.0},
                      {"out_of_bounds_policy", any({"pad", "pad", "trim_to_shape", "trim_to_shape", "error"})},
                      {"fill_values", per_channel(-20, 300)}};
    if (one_in(5)) args.emplace("dtype", named(any_dtype()));
    return args;
  }

  // Moves the channels to the other side of H and W.
  static Layout with_channels_moved(Layout layout) {
    layout.replace(layout.size() - 3, 3, layout.ends_with("HWC") ? "CHW" : "HWC");
    return layout;
  }

  Arguments transpose_args(Flow& flow) {
    Layout order = with_channels_moved(flow.layout);
    if (one_in(3)) std::swap(order[order.find('H')], order[order.find('W')]);
    std::vector<double> perm;
    for (char axis : order) perm.push_back(static_cast<double>(flow.layout.find(axis)));
    // Left in place, the letters make later operators crop and flip what were the channels.
    if (!one_in(6)) flow.layout = with_channels_moved(flow.layout);
    return {{"perm", perm}, {"output_layout", flow.layout.c_str()}};
  }

  Arguments normalize_args(Flow& flow) {
    Arguments args = one_in(2) ? crop_args() : Arguments{};
    if (one_in(2)) flow.layout = with_channels_moved(flow.layout);
    args.insert({{"mirror", coin()},
                 {"mean", one_in(4) ? uniform(0, 200) : per_channel(0, 200)},
                 {"std", per_channel(1, 70)},
                 {"dtype", named(any_dtype())},
                 {"pad_output", one_in(8) ? 1 : 0},
                 {"output_layout", flow.layout.c_str()}});
    return args;
  }

  Arguments pad_args() {
    Arguments args = {{"axis_names", any({"HW", "HW", "H", "W"})},
                      {"fill_value", one_in(3) ? uniform(0, 255) : between(-3, 300)}};
    if (!one_in(3)) args.emplace("shape", between(4, 20));
    if (one_in(3)) args.emplace("align", 4);
    return args;
  }

  Constant constant_for(const Flow& flow) {
    Shape shape;
    if (one_in(2)) shape = flow.layout.ends_with('C') ? Shape{channels_} : Shape{channels_, 1, 1};
    if (one_in(25)) shape = any({Shape{4, 1}, Shape{4}, Shape{1, 1, 1, 1}, Shape{4, channels_}});
    return {one_in(4) ? any_dtype() : any({DType::kFloat32, DType::kInt32}), shape,
            numbers(static_cast<int>(shape.volume()), -2, 40)};
  }

  void add_math(Flow& flow) {
    std::vector<const Schema*> schemas = all_schemas();
    std::erase_if(schemas, [](const Schema* schema) { return !schema->name.starts_with("math."); });
    const Schema& schema = one_in(2) ? *find_schema(any({"math.add", "math.sub", "math.mul", "math.div"}))
                                     : *schemas[between(0, static_cast<int>(schemas.size()) - 1)];
    const int position = between(0, schema.min_inputs - 1);
    std::vector<NodeInput> inputs;
    for (int input = 0; input < schema.min_inputs; ++input) {
      inputs.push_back(input == position || one_in(12) ? NodeInput(flow.value) : constant_for(flow));
    }
    flow.value = builder_.add(schema.name, inputs);
  }

  Builder builder_;
  Batch samples_;
  int channels_ = 3;
};

}  // namespace

GraphAndSamples random_graph(const std::string& device, uint64_t seed) { return GraphMaker(device, seed).make(); }

}  // namespace headrace::test
