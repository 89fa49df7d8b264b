#include "passes/optimize/folding/parameters.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "passes/optimize/folding/precision.h"

namespace onnx_rewrite {
namespace {

class PreciseNumbers final : public Bytes {
 public:
  PreciseNumbers(ElementType type, std::vector<double> numbers)
      : numbers_(std::move(numbers)), raw_data_(numbers_.size() * bit_width(type) / 8, '\0') {
    narrow(type, numbers_, raw_data_.data());
  }

  uint64_t size() const override { return raw_data_.size(); }
  void read(uint64_t offset, std::span<char> out) const override {
    raw_data_.copy(out.data(), out.size(), offset);
  }

  const std::vector<double>& numbers() const { return numbers_; }

 private:
  std::vector<double> numbers_;
  std::string raw_data_;
};

bool comes_from_dequantizer(const Value* value) {
  for (; value && value->producer(); value = value->producer()->input(0)) {
    const Node& producer = *value->producer();
    if (is_dequantize(&producer)) return true;
    if (!only_reshapes(producer) && !converts_elements(producer)) break;
  }
  return false;
}

Refusal explain_missing_content(const Value& value) {
  if (is_overridable(value)) {
    return decline("overridable",
                   "'{}' is only a default, which a caller or a training step may replace. Export the model "
                   "without its initializers among its inputs",
                   value.name());
  }
  if (comes_from_dequantizer(&value))
    return decline("quantized", "'{}' is quantized. Fold before quantizing", value.name());
  return decline("not-constant", "'{}' is not stored in the model as a dense constant", value.name());
}

}  // namespace

OrRefusal<TensorPtr> read_parameter(const Value& value, ShapeAnalysis& shapes) {
  const Value* stored = &value;
  while (stored->producer() && only_reshapes(*stored->producer())) stored = stored->producer()->input(0);
  const TensorPtr tensor = constant_of(stored);
  if (!tensor) return explain_missing_content(*stored);
  if (!float_range(tensor->type) || !tensor->bytes) {
    return decline("element-type", "'{}' is {}, and only float, double, float16 and bfloat16 fold",
                   value.name(), type_name(tensor->type));
  }
  if (tensor->element_count() == 0) return decline("malformed", "'{}' has no elements", value.name());
  if (stored == &value) return tensor;
  std::optional<Dims> dims = known_numbers(shapes.of(value).shape);
  if (!dims || element_count(*dims) != tensor->element_count())
    return decline("not-constant", "the shape of '{}' is known only at run time", value.name());
  return TensorPtr(std::make_shared<Tensor>(
      Tensor{.type = tensor->type, .dims = *std::move(dims), .bytes = tensor->bytes}));
}

uint64_t bytes_added_by_replacing(const Value& parameter, const Tensor& content, uint64_t replacement_bytes) {
  const Value* value = &parameter;
  while (value->uses().size() == 1 && value->producer() && only_reshapes(*value->producer()))
    value = value->producer()->input(0);
  const uint64_t freed = value->uses().size() == 1 ? content.byte_size() : 0;
  return replacement_bytes - std::min(freed, replacement_bytes);
}

std::vector<double> precise_numbers(const Tensor& parameter) {
  if (const auto* precise = dynamic_cast<const PreciseNumbers*>(parameter.bytes.get()))
    return precise->numbers();
  return unpack_numbers(parameter);
}

OrRefusal<TensorPtr> make_parameter(ElementType type, Dims dims, std::vector<double> numbers,
                                    std::string_view role) {
  if (auto refusal = find_overflow(type, numbers, role)) return *refusal;
  const auto bytes = std::make_shared<PreciseNumbers>(type, std::move(numbers));
  return TensorPtr(std::make_shared<Tensor>(Tensor{.type = type, .dims = std::move(dims), .bytes = bytes}));
}

}  // namespace onnx_rewrite
