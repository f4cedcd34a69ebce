#include "ops/lookup_table/lookup_table.h"

#include "core/convert.h"
#include "ops/pointwise.h"
#include "ops/schema.h"

namespace headrace {
namespace {

const Arg<Ints> kKeys("keys", "The input values to map. If a key repeats, its last value is used.",
                      {.minimum = 0, .maximum = 65535});
const Arg<Floats> kValues("values", "The output for each of `keys`.");
const Arg<double> kDefaultValue("default_value", "The output for any other input.", {.fallback = 0});
const Arg<DType> kDType("dtype", "The output's element type.", {.fallback = DType::kFloat32});

template <class Key, class Entry>
void look_up_range(const Lookup lookup, int64_t first, int64_t last) {
  const math::Broadcast::Operand& input = lookup.input.operands[0];
  const int64_t stride = input.strides[input.strides.rank() - 1];
  lookup.input.for_runs(0, first, last, [&](int64_t start, int64_t offset, int64_t count) {
    const Key* keys = reinterpret_cast<const Key*>(input.first) + offset;
    std::byte* __restrict out = lookup.output + start * sizeof(Entry);
    for (int64_t index = 0; index < count; ++index) {
      const uint64_t entry = lookup.entry_of(keys[index * stride]);
      memcpy(out + index * sizeof(Entry), lookup.table + entry * sizeof(Entry), sizeof(Entry));
    }
  });
}

class LookupTable : public OperatorOf<std::nullptr_t>, public Pointwise {
 public:
  explicit LookupTable(const Args& args) : OperatorOf(args.get(kDType)) {
    const Ints keys = args.get(kKeys);
    const Floats values = args.get(kValues);
    if (keys.size() != values.size()) {
      fail_argument(kValues, "must have a number for each of the ", keys.size(), " keys, not ", values.size());
    }
    default_entry_ = keys.empty() ? 0 : std::ranges::max(keys) + 1;
    table_.resize(static_cast<size_t>((default_entry_ + 1) * size_of(*dtype_)));
    const auto fallback = static_cast<float>(args.get(kDefaultValue));
    for (int64_t entry = 0; entry <= default_entry_; ++entry) store_as(table_.data(), *dtype_, entry, fallback);
    for (size_t index = 0; index < keys.size(); ++index) {
      store_as(table_.data(), *dtype_, keys[index], static_cast<float>(values[index]));
    }
  }

  size_t table_bytes() const override { return table_.size(); }

 private:
  std::nullptr_t plan(const Planning& sample) const override {
    const Tensor& input = sample.input();
    if (is_floating(input.dtype) || input.dtype == DType::kBool) {
      fail(code::kInvalidSample, "it takes integers, but got ", name_of(input.dtype), "; cast the input first");
    }
    sample.set_output({*dtype_, input.shape, input.layout});
    return nullptr;
  }

  Box needs(const Work<std::nullptr_t>& work, int) const override { return work.output().held; }

  Lookup lookup_of(const Operands& work, const std::byte* table) const {
    return {math::Broadcast(work), table, static_cast<uint64_t>(default_entry_), work.output().data, size_of(*dtype_)};
  }

  void run_cpu(const Work<std::nullptr_t>& work, CpuContext& cpu) const override {
    const Lookup lookup = lookup_of(work, table_.data());
    cpu.for_ranges(lookup.input.count, 2 * lookup.entry_bytes, [&](int64_t first, int64_t last) {
      visit_dtype(work.input().dtype, [&]<class Key>(Key) {
        if constexpr (std::is_integral_v<Key>) {
          visit_size(lookup.entry_bytes, [&]<class Entry>(Entry) { look_up_range<Key, Entry>(lookup, first, last); });
        }
      });
    });
  }

  void run_gpu(std::span<const Work<std::nullptr_t>> batch, GpuContext& gpu) const override {
    const std::byte* table = gpu.upload(table_);
    std::vector<Lookup> lookups;
    for (const Operands& work : batch) lookups.push_back(lookup_of(work, table));
    if constexpr (kHasCuda) look_up_on_gpu(lookups, gpu);
  }

  int64_t default_entry_;
  std::vector<std::byte> table_;
};

const Registration kRegistration({
    .name = "lookup_table",
    .doc = "Maps each integer through a lookup table. Table values are rounded to float32, and then converted to "
           "`dtype` as in `cast`.",
    .args = {&kKeys, &kValues, &kDefaultValue, &kDType},
    .computes_regions = true,
    .create = create<LookupTable>,
});

}  // namespace
}  // namespace headrace
