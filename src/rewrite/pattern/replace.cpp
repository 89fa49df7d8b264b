#include "rewrite/pattern/replace.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "analysis/operators/effects.h"
#include "rewrite/apply/redirect.h"
#include "rewrite/builder.h"
#include "rewrite/pattern/literals.h"
#include "rewrite/pattern/number_types.h"
#include "rewrite/pattern/scratch_graph.h"

namespace onnx_rewrite::pattern {
namespace {

/// Why a value with the facts `after` cannot stand in for `value`.
std::optional<Refusal> find_change(const Value& value, const Facts& before, const Facts& after) {
  if (before.type != after.type && before.type != ElementType::kUndefined &&
      after.type != ElementType::kUndefined) {
    return decline("changes-result", "the replacement would turn '{}' from {} into {}", value.name(),
                   type_name(before.type), type_name(after.type));
  }
  const auto may_be_equal = [](const Dim& a, const Dim& b) {
    return !a.number() || !b.number() || a.number() == b.number();
  };
  if (!before.shape || !after.shape || std::ranges::equal(*before.shape, *after.shape, may_be_equal))
    return std::nullopt;
  return decline("changes-result", "the replacement would change the shape of '{}'", value.name());
}

/// The applier drops what is left unread, but never an operator that it does not know. A rule that names
/// such an operator vouches for it.
void remove_unread_nodes(const Match& match, Patch& patch) {
  if (std::ranges::all_of(match.nodes() | std::views::drop(1),
                          [](const Node* node) { return is_free_of_effects(*node); }))
    return;
  const auto is_removed = [&](const Node* node) { return std::ranges::count(patch.removed, node) > 0; };
  const auto is_unread = [&](const Value* value) {
    const auto reads_it = [&](const NewNode& node) {
      return std::ranges::count(node.inputs, value, &Operand::existing) > 0;
    };
    return std::ranges::all_of(value->uses(), is_removed, &Use::node) &&
           std::ranges::none_of(patch.nodes, reads_it) &&
           std::ranges::count(patch.redirects, value, &Redirect::to) == 0;
  };
  for (const Node* node : match.nodes()) {
    if (!is_removed(node) && &node->graph() == &match.root().graph() &&
        std::ranges::all_of(node->outputs(), is_unread))
      patch.removed.push_back(node);
  }
}

std::string describe(const Form& form, const Match& match) {
  const Block& replacement = form.replacement;
  if (replacement.calls.empty()) {
    if (match.nodes().size() == 1) return "was dropped, since it changes nothing";
    return fmt::format("was dropped, since '{}' is the same",
                       match.value(replacement.aliases.front().source).name());
  }
  const auto operators =
      fmt::to_string(fmt::join(replacement.calls | std::views::transform(&Call::op), ", "));
  const size_t others = match.nodes().size() - 1;
  if (others == 0) return "became " + operators;
  return fmt::format("became {}, together with {} node{} before it", operators, others,
                     others == 1 ? "" : "s");
}

class Replacer {
 public:
  Replacer(const TextRule& rule, const Form& form, const Match& match, ShapeAnalysis& shapes)
      : rule_(rule), form_(form), match_(match), shapes_(shapes), builder_(match.root()) {}

  Outcome run() && {
    for (const Call& call : form_.replacement.calls) {
      if (auto refusal = add(call)) return *refusal;
    }
    for (const Alias& alias : form_.replacement.aliases) {
      const Value& result = match_.value(alias.name);
      const Value& source = match_.value(alias.source);
      if (is_needed_identity(result, source)) return kNotACandidate;
      if (auto refusal =
              is_unproven() ? find_change(result, shapes_.of(result), shapes_.of(source)) : std::nullopt)
        return *refusal;
      builder_.redirect(result, source);
    }
    Patch patch = builder_.finish(describe(form_, match_));
    remove_unread_nodes(match_, patch);
    return patch;
  }

 private:
  /// A value in the patch, and its twin in the scratch graph.
  struct Twins {
    Operand operand;
    const Value* scratch = nullptr;
  };

  bool is_unproven() const { return rule_.fidelity >= Fidelity::kUnproven; }

  /// The applier would put the very same node back.
  bool is_needed_identity(const Value& result, const Value& source) const {
    return match_.root().is("Identity") && match_.root().input(0) == &source && has_fixed_reader(result) &&
           !can_hand_over(source, result);
  }

  ScratchGraph& scratch() { return scratch_ ? *scratch_ : scratch_.emplace(match_.root().graph()); }

  std::optional<Refusal> add(const Call& call) {
    if (auto refusal = find_other_import(call.domain)) return refusal;
    const OrRefusal<std::vector<Attribute>> attributes = attributes_for(call);
    if (!attributes) return attributes.refusal();
    NewNode node{.op = call.op, .attributes = *attributes, .domain = call.domain};
    std::vector<const Value*> scratch_inputs;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const OrRefusal<Twins> input = input_for(call, i);
      if (!input) return input.refusal();
      node.inputs.push_back(input->operand);
      scratch_inputs.push_back(input->scratch);
    }
    for (const std::string& name : call.outputs) node.outputs.push_back(output_for(call, name));
    const Node& twin = scratch().add_node(node, scratch_inputs);
    for (size_t i = 0; i < call.outputs.size(); ++i)
      values_[call.outputs[i]] = {node.outputs[i], twin.output(i)};
    if (auto refusal = find_flaw(node, twin)) return refusal;
    if (&call == &form_.replacement.calls.back()) node.replaces = &match_.root();
    builder_.add(std::move(node));
    return std::nullopt;
  }

  std::optional<Refusal> find_other_import(const std::string& domain) const {
    if (domain.empty()) return std::nullopt;
    const Graph& graph = match_.root().graph();
    for (const int64_t version : {graph.opset(domain), graph.model().graph().opset(domain)}) {
      if (version == 0 || version == rule_.imports.at(domain)) continue;
      return decline("other-import",
                     "the replacement needs version {} of {}, and the model imports version {}",
                     rule_.imports.at(domain), domain, version);
    }
    return std::nullopt;
  }

  std::optional<Refusal> find_flaw(const NewNode& node, const Node& twin) {
    if (const std::optional<std::string> fault = scratch().find_fault(twin)) {
      return decline(kOpsetCode, "the {} of its replacement does not fit opset {}: {}", node.op,
                     builder_.opset(), *fault);
    }
    for (size_t i = 0; i < node.outputs.size() && is_unproven(); ++i) {
      const Value* result = node.outputs[i].existing;
      if (!result) continue;
      if (auto refusal = find_change(*result, shapes_.of(*result), scratch().facts_of(*twin.output(i))))
        return refusal;
    }
    return std::nullopt;
  }

  Operand output_for(const Call& call, const std::string& name) {
    if (name.starts_with('#')) return builder_.fresh(call.op + "_output");
    const Value* result = match_.find_value(name);
    return result ? result : builder_.fresh(name);
  }

  Twins value_named(const std::string& name) {
    const auto [entry, is_new] = values_.try_emplace(name);
    if (is_new) entry->second = {&match_.value(name), &scratch().add_input(shapes_.of(match_.value(name)))};
    return entry->second;
  }

  OrRefusal<Twins> input_for(const Call& call, size_t index) {
    const Argument& argument = call.inputs[index];
    if (argument.kind == Argument::Kind::kOmitted) return Twins();
    if (argument.kind == Argument::Kind::kValue) return value_named(argument.name);
    if (argument.kind == Argument::Kind::kNumbers) return constant_for(call, index, argument.numbers);
    const std::optional<AttributeValue>& attribute = match_.find_attribute(argument.name)->value;
    const std::optional<Numbers> numbers = attribute ? to_numbers(*attribute) : std::nullopt;
    if (!numbers)
      return decline("unfit-number", "the replacement needs '@{}' to hold numbers", argument.name);
    return constant_for(call, index, *numbers);
  }

  OrRefusal<Twins> constant_for(const Call& call, size_t index, const Numbers& numbers) {
    constexpr int64_t kFirstWithFullBroadcasting = 8;
    if (!numbers.is_list && builder_.opset() < kFirstWithFullBroadcasting)
      return decline(kOpsetCode, "a number in its replacement needs the broadcasting of opset 8");
    const ElementType type = type_of_number(call, index, builder_.opset(), types_around(call));
    if (type == ElementType::kUndefined)
      return decline("unknown-type",
                     "a number in its replacement takes the type of the data, which is not known");
    TensorPtr tensor = to_tensor(numbers, type);
    if (!tensor) {
      return decline("unfit-number", "its replacement needs {}, which {} cannot hold",
                     fmt::join(numbers.elements, ", "), type_name(type));
    }
    const Value& twin = scratch().add_input(facts_of(tensor));
    return Twins{builder_.constant(std::move(tensor), "constant"), &twin};
  }

  NeighbourTypes types_around(const Call& call) {
    NeighbourTypes types{.result = shapes_.element_type(*match_.root().output(0))};
    for (const Argument& input : call.inputs) {
      std::optional<ElementType>& type = types.inputs.emplace_back();
      if (input.kind == Argument::Kind::kValue)
        type = scratch().facts_of(*value_named(input.name).scratch).type;
    }
    return types;
  }

  OrRefusal<std::vector<Attribute>> attributes_for(const Call& call) const {
    std::vector<Attribute> attributes;
    for (const Attribute& attribute : call.attributes) {
      const auto* variable = attribute.as<AttributeReference>();
      if (!variable) {
        attributes.push_back(attribute);
      } else if (const BoundAttribute* bound = match_.find_attribute(variable->name)) {
        // A default list has one element in place of one for each axis, so it stays a default.
        const bool is_default_list =
            bound->is_default && bound->value && std::holds_alternative<std::vector<int64_t>>(*bound->value);
        if (bound->value && !is_default_list) attributes.push_back({attribute.name, *bound->value});
      } else if (std::optional<AttributeValue> value = to_attribute(match_.value(variable->name))) {
        attributes.push_back({attribute.name, *std::move(value)});
      } else {
        return decline("not-constant", "the attribute '{}' needs '{}' to be a constant of rank 0 or 1",
                       attribute.name, match_.value(variable->name).name());
      }
    }
    return attributes;
  }

  const TextRule& rule_;
  const Form& form_;
  const Match& match_;
  ShapeAnalysis& shapes_;
  Builder builder_;
  std::optional<ScratchGraph> scratch_;
  std::map<std::string, Twins> values_;
};

}  // namespace

Outcome replace(const TextRule& rule, const Form& form, const Match& match, ShapeAnalysis& shapes) {
  return Replacer(rule, form, match, shapes).run();
}

}  // namespace onnx_rewrite::pattern
