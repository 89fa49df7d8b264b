#include "verify/inputs/interface.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <utility>

#include "fail.h"
#include "verify/inputs/hints.h"

namespace onnx_rewrite {
namespace {

/// Returns whether there were any.
bool adopt_pinned_sizes(const StatedType& pinned, StatedType& type) {
  if (!pinned.shape) return false;
  bool has_adopted = !type.shape;
  if (!type.shape) type.shape = pinned.shape;
  if (pinned.shape->size() != type.shape->size()) return false;
  for (size_t axis = 0; axis < type.shape->size(); ++axis) {
    StatedDim& dim = (*type.shape)[axis];
    if (dim.size || !(*pinned.shape)[axis].size) continue;
    dim.size = (*pinned.shape)[axis].size;
    has_adopted = true;
  }
  return has_adopted;
}

void adopt_changed_sizes(const StatedType& changed, const InterfaceMap& edits, InputSpec& spec) {
  const auto adopt = [&](size_t axis) { spec.type->tensor.shape->at(axis) = changed.shape->at(axis); };
  for (const auto& [name, axis] : edits.extents) {
    if (name == spec.name) adopt(axis);
  }
  for (const BatchChange& batch : edits.batches) {
    if (batch.inputs.contains(spec.name)) adopt(batch.inputs.at(spec.name).axis);
  }
}

/// Nothing is drawn for it, and its sizes bind its symbols in the other inputs.
void adopt_fixed_value(const TensorPtr& value, InputSpec& spec) {
  const TensorPtr fallback = std::exchange(spec.default_value, nullptr);
  spec.has_default = true;
  if (spec.type && (value || fallback))
    adopt_pinned_sizes(stated_type_of(value ? *value : *fallback), spec.type->tensor);
}

std::string dim_text(const StatedDim& dim) {
  if (dim.size) return std::to_string(*dim.size);
  return dim.symbol.empty() ? "?" : dim.symbol;
}

}  // namespace

bool mentions(std::string_view name, std::string_view word) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return !std::ranges::search(name, word, {}, lower).empty();
}

bool InputSpec::is_mask() const { return mentions(name, "mask"); }

bool InputSpec::is_length() const { return mentions(name, "length") || mentions(name, "_len"); }

const InputSpec& Interface::input(std::string_view name, std::string_view option) const {
  const auto found = std::ranges::find(inputs, name, &InputSpec::name);
  if (found == inputs.end()) {
    fail(ErrorKind::kUsage, "{}: the model has no input '{}'. Its inputs are: {}", option, name,
         fmt::join(inputs | std::views::transform(&InputSpec::name), ", "));
  }
  return *found;
}

const InputSpec& Interface::only_input(std::string_view option) const {
  const auto count = std::ranges::count(inputs, false, &InputSpec::has_default);
  if (count == 1) return *std::ranges::find(inputs, false, &InputSpec::has_default);
  fail(ErrorKind::kUsage,
       "{}: write NAME: before the shape, since the model has {} inputs to feed. Its inputs are: {}", option,
       count, fmt::join(inputs | std::views::transform(&InputSpec::name), ", "));
}

std::vector<const Declaration*> feedable_inputs(const Model& model) {
  std::vector<const Declaration*> inputs;
  for (const Declaration& input : model.graph().inputs()) {
    if (!model.lists_initializers_as_inputs() || !input.value->initializer()) inputs.push_back(&input);
  }
  return inputs;
}

Interface read_interface(const Model& original, const Model& candidate, const AssumedRanges& declared,
                         const InterfaceMap& edits) {
  std::map<std::string_view, std::optional<FeedType>> pinned;
  for (const Declaration* input : feedable_inputs(candidate))
    pinned[input->value->name()] = feed_type(*input);

  Interface interface{.suggested_sizes = suggest_sizes(original), .has_branches = has_branches(original)};
  for (const Declaration* input : feedable_inputs(original)) {
    const Value& value = *input->value;
    InputSpec spec{.name = edits.fed_name(std::string(value.name())),
                   .type = feed_type(*input),
                   .has_default = value.is_stored(),
                   .default_value = value.initializer()};
    if (const auto fixed = edits.fixed.find(std::string(value.name())); fixed != edits.fixed.end()) {
      adopt_fixed_value(fixed->second, spec);
    } else if (const auto other = pinned.find(spec.name);
               other != pinned.end() && other->second && spec.type) {
      adopt_changed_sizes(other->second->tensor, edits, spec);
      spec.is_pinned = adopt_pinned_sizes(other->second->tensor, spec.type->tensor);
    }
    if (const auto range = std::ranges::find(declared, spec.name, &AssumedRange::input);
        range != declared.end())
      spec.declared = {range->least, range->most};
    if (spec.type) add_hints(value, spec);
    interface.inputs.push_back(std::move(spec));
  }
  return interface;
}

void require_fitting_shape(const InputSpec& input, const Dims& dims, std::string_view option) {
  if (!input.type || !input.type->tensor.shape) return;
  const std::vector<StatedDim>& stated = *input.type->tensor.shape;
  const auto fits = [](const StatedDim& dim, int64_t size) {
    return size < 0 || dim.size.value_or(size) == size;
  };
  if (std::ranges::equal(stated, dims, fits)) return;
  fail(ErrorKind::kUsage, "{}: the input '{}' is [{}], which [{}] does not fit", option, input.name,
       fmt::join(stated | std::views::transform(dim_text), ","), fmt::join(dims, ","));
}

}  // namespace onnx_rewrite
