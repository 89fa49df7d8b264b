// Exporters differ in the order of the steps and in how they spell each, so these match by structure, and
// look at few constants. A false match costs no more than a fold.
#include "analysis/idioms.h"

#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "analysis/walk.h"

namespace onnx_rewrite {
namespace {

using OperatorNames = std::initializer_list<std::string_view>;

std::optional<double> scalar_of(const Value* value) { return constant_number(stored_source(value)); }

/// The nodes of an idiom so far, and the values at which it goes on. Those are several where a merge of
/// common subexpressions has left two idioms with one beginning.
class Trail {
 public:
  using Test = std::function<bool(const Node& reader, const Value* other_operand)>;

  explicit Trail(const Node& first) : nodes_{&first}, ends_{first.output(0)} {}

  /// Goes on to the readers of these operators that pass the test. False if there is none.
  bool take(OperatorNames ops, const Test& test = nullptr) {
    std::vector<const Value*> ends;
    for (const Value* end : ends_) {
      for (const auto& [reader, index] : end->uses()) {
        if (!reader || !reader->is_one_of(ops) || !reader->output(0)) continue;
        if (test && !test(*reader, other_operand(*reader, end))) continue;
        nodes_.push_back(reader);
        ends.push_back(reader->output(0));
      }
    }
    if (!ends.empty()) ends_ = ends;
    return !ends.empty();
  }

  bool take_with_parameter(OperatorNames ops) {
    return take(ops, [](const Node& /*reader*/, const Value* other) { return is_parameter(other); });
  }

  /// Whether the value is arithmetic on `x` and scalars alone. If so, those nodes join the idiom.
  bool take_polynomial(const Value* value, const Value* x) {
    std::vector<const Node*> found;
    if (!collect_polynomial(value, x, found)) return false;
    nodes_.insert(nodes_.end(), found.begin(), found.end());
    return true;
  }

  void add_to(Idioms::Members& members, std::string_view name) const {
    for (const Node* node : nodes_) members.emplace(node, name);
  }

 private:
  static bool collect_polynomial(const Value* value, const Value* x, std::vector<const Node*>& found) {
    constexpr size_t kMostNodes = 8;
    if (value == x || scalar_of(value)) return true;
    const Node* node = value ? value->producer() : nullptr;
    if (!node || !node->is_one_of({"Add", "Div", "Mul", "Pow"}) || found.size() == kMostNodes) return false;
    found.push_back(node);
    return collect_polynomial(node->input(0), x, found) && collect_polynomial(node->input(1), x, found);
  }

  std::vector<const Node*> nodes_;
  std::vector<const Value*> ends_;
};

/// `x * gain * (gate(polynomial(x)) + shift)`.
struct GatedActivation {
  std::string_view gate;
  std::string_view name;
  double gain;
};

/// The `x` of `x * gain` or `x / (1 / gain)`. Null for any other node.
const Value* scaled_operand(const Node* node, double gain) {
  constexpr double kTolerance = 0.01;  // Enough for bfloat16.
  if (!node || !node->is_one_of({"Div", "Mul"})) return nullptr;
  const Value* constant = node->input(scalar_of(node->input(1)) || node->is("Div") ? 1 : 0);
  const double number = scalar_of(constant).value_or(0);
  const double factor = node->is("Div") ? 1 / number : number;
  return std::abs(factor / gain - 1) < kTolerance ? other_operand(*node, constant) : nullptr;
}

/// The gain may stand on the gate, on `x` or on the product.
void match_gated(const Node& gate, const GatedActivation& form, Idioms::Members& members) {
  Trail trail(gate);
  const auto is_gain = [&](const Node& reader, const Value* /*other*/) {
    return scaled_operand(&reader, form.gain) != nullptr;
  };
  trail.take_with_parameter({"Add"});
  bool has_gain = trail.take({"Div", "Mul"}, is_gain);
  const auto is_gated_input = [&](const Node& /*reader*/, const Value* other) {
    if (!other || is_parameter(other)) return false;
    if (trail.take_polynomial(gate.input(0), other)) return true;
    const Value* x = scaled_operand(other->producer(), form.gain);
    if (!x || !trail.take_polynomial(gate.input(0), x)) return false;
    has_gain = true;
    return trail.take_polynomial(other, x);
  };
  if (!trail.take({"Mul"}, is_gated_input)) return;
  if (!has_gain && form.gain != 1) trail.take({"Div", "Mul"}, is_gain);
  trail.add_to(members, form.name);
}

/// The `x` of `x * x` or `x ** 2`, where the 2 may be an overridable default. Null for any other node.
const Value* squared_operand(const Node* node) {
  const bool is_square =
      node &&
      ((node->is("Pow") && is_parameter(node->input(1)) && scalar_of(node->input(1)).value_or(2) == 2) ||
       (node->is("Mul") && node->input(0) == node->input(1)));
  return is_square ? node->input(0) : nullptr;
}

bool is_centered(const Value* value) {
  const Node* node = value->producer();
  if (node && node->is("Cast") && node->input(0)) node = node->input(0)->producer();
  return node && node->is("Sub") && !is_parameter(node->input(1));
}

/// `x / sqrt(mean(x * x) + epsilon) * scale`, and `+ bias` where `x` is centered.
void match_norm(const Node& mean, Idioms::Members& members) {
  const Value* x = squared_operand(mean.input(0)->producer());
  if (!x) return;
  Trail trail(*mean.input(0)->producer());
  trail.take({"ReduceMean"});
  trail.take_with_parameter({"Add"});
  if (!trail.take({"Pow", "Sqrt"})) return;
  if (!trail.take({"Reciprocal"})) trail.take_with_parameter({"Div"});
  trail.take_with_parameter({"Mul"});  // TensorFlow applies the scale here.
  if (!trail.take({"Div", "Mul"})) return;
  trail.take({"Cast"});
  if (trail.take_with_parameter({"Mul"}) && is_centered(x)) trail.take_with_parameter({"Add"});
  trail.add_to(members, is_centered(x) ? "LayerNorm" : "RMSNorm");
}

void match_group_norm(const Node& instance_norm, Idioms::Members& members) {
  Trail trail(instance_norm);
  if (!trail.take({"Reshape"}) || !trail.take_with_parameter({"Mul"})) return;
  trail.take_with_parameter({"Add"});
  trail.add_to(members, "GroupNorm");
}

/// `(1 - mask[:, None, None, :]) * lowest`, by which ONNX Runtime knows the attention of a BERT layer.
void match_attention_mask(const Node& unsqueeze, Idioms::Members& members) {
  Trail trail(unsqueeze);
  if (!trail.take({"Unsqueeze"})) return;
  trail.take({"Cast"});
  if (trail.take_with_parameter({"Sub"}) && trail.take_with_parameter({"Mul"}))
    trail.add_to(members, "attention mask");
}

/// `table[positions[:, :length]]`, by which it knows the embeddings of a BERT model.
void match_position_embedding(const Node& unsqueeze, Idioms::Members& members) {
  Trail trail(unsqueeze);
  const auto reads_parameter = [](const Node& reader, const Value* /*other*/) {
    return is_parameter(reader.input(0));
  };
  if (trail.take({"Slice"}, reads_parameter) && trail.take({"Gather"}, reads_parameter))
    members.emplace(&unsqueeze, "position embedding");
}

void match_idioms_at(const Node& node, Idioms::Members& members) {
  static constexpr std::array<GatedActivation, 4> kGatedActivations{
      {{"Erf", "GELU", 0.5}, {"Tanh", "GELU", 0.5}, {"Clip", "HardSwish", 1.0 / 6}, {"Sigmoid", "SiLU", 1}}};
  if (!node.input(0) || !node.output(0)) return;
  for (const GatedActivation& form : kGatedActivations) {
    if (node.is(form.gate)) match_gated(node, form, members);
  }
  if (node.is("Unsqueeze")) match_attention_mask(node, members);
  if (node.is("Unsqueeze")) match_position_embedding(node, members);
  if (node.is("ReduceMean")) match_norm(node, members);
  if (node.is("InstanceNormalization")) match_group_norm(node, members);
}

}  // namespace

std::string_view Idioms::containing(const Node& node) {
  if (!members_) {
    Members& members = members_.emplace();
    for_each_graph(node.graph().model(), [&](const Graph& graph) {
      for (const Node& each : graph.nodes()) match_idioms_at(each, members);
    });
  }
  const auto found = members_->find(&node);
  return found == members_->end() ? "" : found->second;
}

}  // namespace onnx_rewrite
