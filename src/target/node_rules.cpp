#include "target/node_rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "analysis/operators/schemas.h"
#include "analysis/operators/windows.h"
#include "analysis/shapes/buffers.h"

namespace onnx_rewrite {
namespace {

/// Each element of a list, as a profile would write it. Nothing for kinds that a profile cannot name.
std::vector<std::string> words_of(const Attribute& attribute) {
  std::vector<std::string> words;
  if (const auto* number = attribute.as<int64_t>()) words.push_back(std::to_string(*number));
  if (const auto* real = attribute.as<float>()) words.push_back(fmt::format("{}", *real));
  if (const auto* text = attribute.as<std::string>()) words.push_back(*text);
  if (const auto* texts = attribute.as<std::vector<std::string>>()) words = *texts;
  if (const auto* numbers = attribute.as<std::vector<int64_t>>()) {
    for (const int64_t number : *numbers) words.push_back(std::to_string(number));
  }
  return words;
}

/// Without the optional ones that are left out.
int64_t given_count(ValueList values) { return std::ssize(values) - std::ranges::count(values, nullptr); }

/// It goes by the domain, since a later runtime has operators that we have not heard of.
bool is_custom(const Node& node) {
  const std::string_view domain = node.op().domain;
  return !node.op().is_standard() && domain != "ai.onnx.ml" && !domain.starts_with("com.microsoft") &&
         !domain.starts_with("com.ms.");
}

/// Whether they would all be numbers once the inputs are pinned, and are not yet.
bool follows_input_sizes(const std::optional<std::vector<Dim>>& dims) {
  return dims && std::ranges::all_of(*dims, &Dim::is_known) && !numbers_of(*dims);
}

class NodeRules {
 public:
  NodeRules(const Node& node, const CheckContext& context)
      : node_(node),
        context_(context),
        limits_(context.profile.limits),
        facts_(facts_or_none(context.profile, node)),
        data_(node.input(node.is("Where") ? 1 : 0)) {}

  std::vector<Objection> check(Workload::Kind kind) && {
    if (kind == Workload::Kind::kData) {
      check_on_back_end();
      keep_first_fallback();
      // These hold even so: where a profile covers several builds, one may take what another leaves.
      check_bindings();
      check_dynamic_inputs();
    }
    if (kind != Workload::Kind::kConstant) check_forms();  // A runtime may place small tensors anywhere.
    check_loadable();
    return std::move(objections_);
  }

 private:
  static const OperatorFacts& facts_or_none(const Profile& profile, const Node& node) {
    static const OperatorFacts none;
    const OperatorFacts* facts = facts_on(profile, node.op().qualified_name());
    return facts ? *facts : none;
  }

  const Facts& of(const Value& value) const { return context_.shapes.of(value); }
  ElementType type_of(const Value* value) const { return value ? of(*value).type : ElementType::kUndefined; }
  bool is_constant(const Value& value) const {
    return context_.workload.kind_of(value) == Workload::Kind::kConstant;
  }
  int64_t opset() const { return node_.graph().opset(node_.op().domain); }

  void object(std::string_view code, const Basis& basis, std::string cause, bool pins_cure = false,
              std::optional<int64_t> amount = std::nullopt) {
    // Several operands may give one node the same cause.
    const auto same = std::ranges::find(objections_, cause, &Objection::cause);
    if (same != objections_.end()) {
      same->amount = std::max(same->amount, amount);
      return;
    }
    objections_.push_back(
        {code, &basis, context_.profile.severity_of(basis), std::move(cause), pins_cure, amount});
  }

  /// `what` follows the limit in a sentence, as in "more than 8 outputs".
  void at_most(std::string_view code, const Limit<int64_t>& limit, int64_t amount, std::string_view what) {
    if (!limit || amount <= limit->value) return;
    object(code, limit->basis, fmt::format("more than {} {}", limit->value, what), /*pins_cure=*/false,
           amount);
  }

  void check_on_back_end() {
    if (!facts_.supported && is_set_to(limits_.custom_operators, false) && is_custom(node_)) {
      object("custom-operator", limits_.custom_operators->basis, "neither ONNX nor ONNX Runtime has it");
      return;
    }
    const Limit<bool>& support = facts_.supported ? facts_.supported : limits_.other_operators;
    if (is_set_to(support, false)) {
      object("operator", support->basis, "not supported");
      return;
    }
    check_opset();
    check_types();
    check_rank_of_data();
    check_attributes();
    check_needed_attributes();
    check_width();
    check_empty_parts();
    check_constant_inputs();
    for_each_operand([&](const Value& value) { check_tensor(value); });
  }

  void keep_first_fallback() {
    const auto first = std::ranges::find(objections_, Severity::kFallsBack, &Objection::severity);
    if (first == objections_.end()) return;
    // The runtime may know a shape that we do not, and then take the node after all.
    Objection kept = *first;
    std::erase_if(objections_, [&](const Objection& each) {
      return kept.code != "dynamic-shape" || each.severity != Severity::kFails;
    });
    objections_.push_back(std::move(kept));
  }

  /// The tensors that the back end itself reads and writes.
  template <typename Visit>
  void for_each_operand(const Visit& visit) const {
    for (size_t i = 0; i < node_.inputs().size(); ++i) {
      if (node_.input(i) && !is_control_input(node_, i)) visit(*node_.input(i));
    }
    for (const Value* output : node_.outputs()) {
      if (output) visit(*output);
    }
  }

  void check_opset() {
    if (facts_.min_opset && opset() < facts_.min_opset->value)
      object("opset", facts_.min_opset->basis,
             fmt::format("supported only from opset {}", facts_.min_opset->value));
    if (facts_.max_opset && opset() > facts_.max_opset->value)
      object("opset", facts_.max_opset->basis,
             fmt::format("supported only up to opset {}", facts_.max_opset->value));
  }

  void check_type(const Value* value, const Fact<TypeSet>& allowed) {
    const ElementType type = type_of(value);
    if (type == ElementType::kUndefined || allowed.value.contains(type)) return;
    object("element-type", allowed.basis, fmt::format("not supported for {}", type_name(type)));
  }

  void check_types() {
    if (const Limit<TypeSet>& types = facts_.types ? facts_.types : limits_.types) check_type(data_, *types);
    for (const auto& [index, types] : facts_.input_types) check_type(node_.input(index), types);
    if (facts_.output_types) check_type(node_.output(0), *facts_.output_types);
    if (is_set_to(limits_.int64_as_int32, true) && type_of(data_) == ElementType::kInt64 &&
        !node_.is("Cast")) {
      object("int64-as-int32", limits_.int64_as_int32->basis, "int64 is computed in int32");
    }
  }

  void check_rank_of_data() {
    const std::optional<int64_t> rank = data_ ? context_.shapes.rank(*data_) : std::nullopt;
    if (!rank) return;
    if (facts_.min_rank && *rank < facts_.min_rank->value)
      object("rank", facts_.min_rank->basis, fmt::format("fewer than {} dimensions", facts_.min_rank->value));
    at_most("rank", facts_.max_rank, *rank, "dimensions");
  }

  void check_attributes() {
    for (const auto& [name, allowed] : facts_.attributes) {
      if (const Attribute* given = node_.attribute(name)) {
        check_attribute(*given, allowed, "");
      } else if (!allowed.value.empty()) {  // An empty list asks for just this absence.
        if (const auto usual = default_attribute(node_, name))
          check_attribute(*usual, allowed, ", the default");
      }
    }
  }

  void check_attribute(const Attribute& attribute, const Fact<std::vector<std::string>>& allowed,
                       std::string_view remark) {
    for (const std::string& word : words_of(attribute)) {
      if (std::ranges::count(allowed.value, word) > 0) continue;
      object("attribute", allowed.basis,
             fmt::format("not supported with {} = {}{}", attribute.name, word, remark));
      return;
    }
  }

  void check_needed_attributes() {
    const auto is_given = [&](const std::string& name) { return node_.attribute(name) != nullptr; };
    if (!facts_.needs_one_of || std::ranges::any_of(facts_.needs_one_of->value, is_given)) return;
    object("attribute", facts_.needs_one_of->basis,
           fmt::format("not supported without {}", fmt::join(facts_.needs_one_of->value, " or ")),
           lacks_kernel_shape(node_) && node_.input(1) && follows_input_sizes(of(*node_.input(1)).shape));
  }

  void check_empty_parts() {
    if (!is_set_to(facts_.empty_parts, false)) return;
    const auto is_empty = [&](const Value* part) { return part && byte_size(of(*part)) == 0U; };
    if (std::ranges::none_of(node_.outputs(), is_empty) || std::ranges::all_of(node_.outputs(), is_empty))
      return;
    object("empty-tensor", facts_.empty_parts->basis, "some outputs are empty");
  }

  void check_width() {
    if (facts_.max_inputs) {
      at_most("input-count", facts_.max_inputs, given_count(node_.inputs()), "inputs");
    }
    if (facts_.max_outputs) {
      const int64_t most = facts_.max_outputs->value;
      at_most("output-count", facts_.max_outputs, given_count(node_.outputs()),
              most == 1 ? "output" : "outputs");
    }
  }

  /// Dynamic inputs are one finding, and what pinning them would cure is left to that.
  bool awaits_pins() const { return is_set_to(limits_.dynamic_inputs, false) && context_.has_dynamic_inputs; }

  void check_constant_inputs() {
    if (!facts_.constant_inputs) return;
    for (const int64_t index : facts_.constant_inputs->value) {
      const Value* input = node_.input(index);
      if (!input || is_constant(*input)) continue;
      const bool follows_shapes = context_.workload.kind_of(*input) == Workload::Kind::kShape;
      if (follows_shapes && awaits_pins()) continue;
      object("non-constant-operand", facts_.constant_inputs->basis,
             follows_shapes ? "an operand that has to be constant is computed from shapes"
                            : "an operand that has to be constant is not",
             follows_input_sizes(of(*input).contents));
    }
  }

  void check_tensor(const Value& value) {
    const Facts& facts = of(value);
    if (const std::optional<uint64_t> bytes = byte_size(facts))
      at_most("tensor-size", limits_.max_tensor_bytes, static_cast<int64_t>(*bytes), "bytes in one tensor");
    if (!facts.shape || is_constant(value)) return;
    at_most("rank", limits_.max_rank, std::ssize(*facts.shape), "dimensions");
    check_dimensions(*facts.shape);
    if (is_set_to(limits_.dynamic_shapes, false) && !awaits_pins() && !numbers_of(*facts.shape))
      object("dynamic-shape", limits_.dynamic_shapes->basis, "a shape is known only at run time",
             follows_input_sizes(facts.shape));
  }

  void check_dimensions(const Shape& shape) {
    constexpr size_t kAxesOfOneItem = 3;
    const size_t batch_axes = limits_.max_batch ? shape.size() - std::min(shape.size(), kAxesOfOneItem) : 0;
    Dim batch = 1;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t size = shape[axis].number().value_or(1);
      if (size == 0 && is_set_to(limits_.empty_tensors, false))
        object("empty-tensor", limits_.empty_tensors->basis, "a tensor is empty");
      if (axis < batch_axes) {
        batch = batch * size;
      } else {
        at_most("dimension", limits_.max_dimension, size, "elements along one axis");
      }
    }
    at_most("dimension", limits_.max_batch, batch.number().value_or(1), "items in a batch");
  }

  void check_dynamic_inputs() {
    if (!awaits_pins()) return;
    for_each_operand([&](const Value& value) {
      const std::optional<Shape>& shape = of(value).shape;
      if (shape && numbers_of(*shape)) return;
      object("dynamic-input", limits_.dynamic_inputs->basis, "shapes are dynamic, as the model's inputs are",
             /*pins_cure=*/true);
    });
  }

  void check_bindings() {
    const std::optional<BindingLimit> limit = binding_limit(context_.profile);
    if (!limit || !facts_.binds) return;
    if (type_of(data_) != ElementType::kUndefined && !facts_.binds->value.contains(type_of(data_))) return;
    int64_t count = 0;
    int64_t surplus = 0;  // For large tensors.
    for_each_operand([&](const Value& value) {
      const auto bindings = static_cast<int64_t>(bindings_for(byte_size(of(value)), limit->bytes));
      count += bindings;
      surplus = std::max(surplus, bindings - 1);
    });
    const std::string what =
        surplus == 0 ? "buffer bindings" : fmt::format("buffer bindings of {} MiB each", limit->bytes >> 20U);
    at_most("bindings", limits_.max_bindings, count, what);
  }

  /// One that no build of the back end computes in, as far as its Cast tells.
  bool has_foreign_type() const {
    const ElementType type = type_of(data_);
    return type != ElementType::kUndefined && facts_.types && !facts_.types->value.contains(type) &&
           !supports(context_.profile, "Cast", type);
  }

  void check_forms() {
    if (facts_.rejected_forms.empty() || !node_.input(0) || !node_.output(0) || has_foreign_type()) return;
    for (const OperatorForm& form : all_forms()) {
      const auto rejected = facts_.rejected_forms.find(form.name);
      if (rejected == facts_.rejected_forms.end() || !form.is_form_of(node_, context_.forms)) continue;
      objections_.push_back({.code = "form",
                             .basis = &rejected->second,
                             .severity = context_.profile.severity_of(rejected->second),
                             .cause = fmt::format("not supported {}", form.cause),
                             .pins_cure = form.pins_cure && context_.has_dynamic_inputs,
                             .form = form.name});
    }
  }

  void check_loadable() {
    for (const Unloadable& gap : facts_.unloadable) {
      if (opset() < gap.min_opset || !gap.types.contains(type_of(data_))) continue;
      const std::string since = gap.min_opset > 0 ? fmt::format(" from opset {}", gap.min_opset) : "";
      objections_.clear();
      object("no-kernel", gap.basis,
             fmt::format("no kernel for {}{}, not even on {}", type_name(type_of(data_)), since,
                         context_.profile.fallback));
    }
  }

  const Node& node_;
  const CheckContext& context_;
  const Limits& limits_;
  const OperatorFacts& facts_;
  const Value* data_;
  std::vector<Objection> objections_;
};

}  // namespace

std::vector<Objection> apply_node_rules(const Node& node, Workload::Kind kind, const CheckContext& context) {
  return NodeRules(node, context).check(kind);
}

}  // namespace onnx_rewrite
