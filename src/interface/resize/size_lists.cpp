#include "interface/resize/size_lists.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <array>
#include <numeric>

#include "analysis/constants/constants.h"
#include "analysis/shapes/facts.h"
#include "fail.h"

namespace onnx_rewrite {

SizeLists::SizeLists(Model& model, const SizeChange& change)
    : model_(model), graph_(model.edit(model.graph())), change_(change), names_(model) {}

const Value& SizeLists::fresh_value(std::string_view hint) {
  return *new_values_.emplace_back(&graph_.add_value(names_.value_name(hint)));
}

void SizeLists::add_node_for(const Value& output, std::string_view op,
                             const std::vector<const Value*>& inputs, std::vector<Attribute> attributes) {
  const Node& node =
      graph_.add_node(model_.intern_operator("", op), names_.node_name(fmt::format("batch_{}", op)), "",
                      std::array{&output}, successor_);
  graph_.connect(node, inputs, std::move(attributes));
}

const Value& SizeLists::add_node(std::string_view op, const std::vector<const Value*>& inputs,
                                 std::vector<Attribute> attributes) {
  const Value& output = fresh_value("batch_" + absl::AsciiStrToLower(op));
  add_node_for(output, op, inputs, std::move(attributes));
  return output;
}

void SizeLists::make_constant(const Value& value, TensorPtr tensor) {
  graph_.set_initializer(value, std::move(tensor));
  if (model_.lists_initializers_as_inputs()) graph_.list_as_input(value);
}

const Value& SizeLists::constant(const std::vector<int64_t>& numbers) {
  const Value*& value = constants_[numbers];
  if (!value) {
    value = &fresh_value("batch_sizes");
    make_constant(*value, make_int64_tensor({std::ssize(numbers)}, numbers));
  }
  return *value;
}

const Value& SizeLists::batch_times(int64_t factor) {
  if (change_.size.size) {
    const std::optional<int64_t> product = element_count(std::array{*change_.size.size, factor});
    if (!product)
      fail(ErrorKind::kUsage, "--input-shape: a size of {} overflows. Give a smaller one",
           *change_.size.size);
    return constant({*product});
  }
  if (const auto known = multiples_.find(factor); known != multiples_.end()) return *known->second;
  if (multiples_.empty()) {
    const auto& [input, axis] = change_.axes.front();
    multiples_[1] =
        &add_node("Gather", {&add_node("Shape", {input}), &constant({static_cast<int64_t>(axis)})});
  }
  if (factor != 1) multiples_[factor] = &add_node("Mul", {multiples_.at(1), &constant({factor})});
  return *multiples_.at(factor);
}

const Value& SizeLists::scaled_entry(const Value& list, size_t index, const Value& divisor,
                                     const Value& factor) {
  const Value* entry = &add_node("Gather", {&list, &constant({static_cast<int64_t>(index)})});
  if (constant_number(&divisor) != 1) entry = &add_node("Div", {entry, &divisor});
  return constant_number(&factor) == 1 ? *entry : add_node("Mul", {entry, &factor});
}

const Value& SizeLists::part_of(const Value* list, std::span<const Dim> entries, size_t first, size_t end) {
  if (const auto numbers = numbers_of(entries.subspan(first, end - first))) return constant(*numbers);
  std::vector<int64_t> indices(end - first);
  std::iota(indices.begin(), indices.end(), first);
  return add_node("Gather", {list, &constant(indices)});
}

const Value& SizeLists::with_entry(const Value* list, std::span<const Dim> entries, size_t index,
                                   const Value& entry) {
  if (const auto number = constant_integers(&entry)) {
    std::vector<Dim> changed(entries.begin(), entries.end());
    changed[index] = number->front();
    if (const auto numbers = numbers_of(changed)) return constant(*numbers);
  }
  std::vector<const Value*> parts;
  if (index > 0) parts.push_back(&part_of(list, entries, 0, index));
  parts.push_back(&entry);
  if (index + 1 < entries.size()) parts.push_back(&part_of(list, entries, index + 1, entries.size()));
  return add_node("Concat", parts, {{"axis", int64_t{0}}});
}

}  // namespace onnx_rewrite
