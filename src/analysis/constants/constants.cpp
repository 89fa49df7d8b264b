#include "analysis/constants/constants.h"

#include <algorithm>
#include <string>
#include <utility>

#include "ir/elements.h"
#include "ir/model.h"

namespace onnx_rewrite {
namespace {

/// Each value's index in the flattened tensor. Nothing unless they ascend and lie inside it, as ONNX demands.
std::optional<std::vector<int64_t>> flat_indices(const SparseTensor& sparse) {
  const auto count = static_cast<size_t>(sparse.values->element_count());
  if (!sparse.indices) return count == 0 ? std::optional(std::vector<int64_t>()) : std::nullopt;
  const Dims extents = sparse.indices->dims.size() == 2 ? sparse.dims : Dims{*element_count(sparse.dims)};
  const auto indices = read_integers(*sparse.indices);
  if (!indices || indices->size() != count * extents.size()) return std::nullopt;
  std::vector<int64_t> flat(count);
  for (size_t i = 0; i < indices->size(); ++i) {
    const int64_t extent = extents[i % extents.size()];
    const int64_t index = (*indices)[i];
    if (index < 0 || index >= extent) return std::nullopt;
    int64_t& place = flat[i / extents.size()];
    place = place * extent + index;
  }
  if (std::ranges::adjacent_find(flat, std::greater_equal()) != flat.end()) return std::nullopt;
  return flat;
}

TensorPtr densify(const SparseTensor& sparse) {
  if (is_too_large_to_densify(sparse)) return nullptr;
  const std::optional<std::vector<int64_t>> places = flat_indices(sparse);
  if (!places) return nullptr;
  const Tensor& values = *sparse.values;
  const int64_t count = *element_count(sparse.dims);
  if (values.type == ElementType::kString && values.strings.size() == places->size()) {
    std::vector<std::string> strings(count);
    for (size_t i = 0; i < places->size(); ++i) strings[(*places)[i]] = values.strings[i];
    return make_string_tensor(sparse.dims, std::move(strings));
  }
  const size_t width = bit_width(values.type) / 8;
  if (width == 0 || !values.bytes) return nullptr;
  const std::string packed = values.bytes->read_all();
  std::string dense(count * width, '\0');
  for (size_t i = 0; i < places->size(); ++i) packed.copy(&dense[(*places)[i] * width], width, i * width);
  return make_tensor(values.type, sparse.dims, std::move(dense));
}

template <typename T>
Dims list_dims(const std::vector<T>& list) {
  return {static_cast<int64_t>(list.size())};
}

TensorPtr tensor_of_constant_node(const Node& node) {
  if (node.attributes().size() != 1 || !node.inputs().empty() || node.outputs().size() != 1) return nullptr;
  const Attribute& attribute = node.attributes().front();
  const auto as = [&]<typename T>(std::string_view name, const T*& value) {
    value = attribute.name == name ? attribute.as<T>() : nullptr;
    return value != nullptr;
  };
  if (const TensorPtr* v = nullptr; as("value", v)) return *v;
  if (const SparseTensorPtr* v = nullptr; as("sparse_value", v)) return densify(**v);
  if (const int64_t* v = nullptr; as("value_int", v)) return make_int64_tensor({}, {v, 1});
  if (const float* v = nullptr; as("value_float", v)) return make_float_tensor({}, {v, 1});
  if (const std::string* v = nullptr; as("value_string", v)) return make_string_tensor({}, {*v});
  if (const std::vector<int64_t>* v = nullptr; as("value_ints", v))
    return make_int64_tensor(list_dims(*v), *v);
  if (const std::vector<float>* v = nullptr; as("value_floats", v))
    return make_float_tensor(list_dims(*v), *v);
  if (const std::vector<std::string>* v = nullptr; as("value_strings", v))
    return make_string_tensor(list_dims(*v), *v);
  return nullptr;
}

}  // namespace

bool is_too_large_to_densify(const SparseTensor& sparse) {
  const std::optional<int64_t> count = element_count(sparse.dims);
  const bool holds_strings = sparse.values->type == ElementType::kString;
  const uint64_t width = holds_strings ? sizeof(int64_t) : std::max(1, bit_width(sparse.values->type) / 8);
  return !count || static_cast<uint64_t>(*count) > kMaxDensifiedBytes / width;
}

bool is_overridable(const Value& value) {
  if (!value.is_stored()) return false;
  if (value.is_trainable()) return true;
  if (!value.is_graph_input()) return false;
  // A Loop or a Scan feeds its body's inputs, whatever the IR version.
  const Node* owner = value.graph().owner();
  return !value.graph().model().lists_initializers_as_inputs() || (owner && !owner->is("If"));
}

TensorPtr constant_of(const Value* value) {
  if (!value || is_overridable(*value)) return nullptr;
  if (const Node* producer = value->producer()) {
    return producer->is("Constant") ? tensor_of_constant_node(*producer) : nullptr;
  }
  return value->sparse_initializer() ? densify(*value->sparse_initializer()) : value->initializer();
}

const Value* origin_of(const Value* value) {
  constexpr int kMostSteps = 16;
  const Value* origin = value;
  std::optional<int64_t> cast_type;
  for (int step = 0; value && step < kMostSteps; ++step) {
    const Node* node = value->producer();
    if (!node || !node->input(0)) break;
    if (node->is("Cast")) {
      const std::optional<int64_t> type = node->attribute_or<int64_t>("to", 0);
      if (!type || (cast_type && cast_type != type)) return origin;
      cast_type = type;
    } else if (!node->is("Identity")) {
      break;
    }
    value = node->input(0);
    if (!cast_type) origin = value;
  }
  const TensorPtr tensor = cast_type ? constant_of(value) : nullptr;
  // A Cast to float8 saturates, so even one from the same type may change a number.
  const bool keeps_numbers = tensor && (is_integer(tensor->type) || bit_width(tensor->type) > 8);
  return keeps_numbers && cast_type == static_cast<int64_t>(tensor->type) ? value : origin;
}

std::optional<std::vector<int64_t>> constant_integers(const Value* value) {
  const TensorPtr tensor = constant_of(value);
  return tensor ? read_integers(*tensor) : std::nullopt;
}

std::optional<double> constant_number(const Value* value) {
  const TensorPtr tensor = constant_of(value);
  if (!tensor || tensor->element_count() != 1) return std::nullopt;
  const auto numbers = read_numbers(*tensor);
  return numbers ? std::optional(numbers->front()) : std::nullopt;
}

bool is_same_value(const Value* a, const Value* b) {
  if (a == b) return true;
  const TensorPtr first = constant_of(a);
  const TensorPtr second = constant_of(b);
  return first && second && same_content(*first, *second);
}

std::vector<const Declaration*> open_inputs(const Graph& graph) {
  std::vector<const Declaration*> inputs;
  for (const Declaration& input : graph.inputs()) {
    if (!input.value->is_removed() && !constant_of(input.value)) inputs.push_back(&input);
  }
  return inputs;
}

}  // namespace onnx_rewrite
