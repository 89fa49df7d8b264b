#include "passes/optimize/fold_constants/explore.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/kinds.h"
#include "passes/optimize/fold_constants/eligibility.h"
#include "passes/optimize/fold_constants/work.h"

namespace onnx_rewrite::fold {
namespace {

/// In floating point, where an absurd size does not overflow.
std::optional<double> static_count(const Facts& facts) {
  const std::optional<Dims> dims = known_numbers(facts.shape);
  if (!dims || facts.type == ElementType::kUndefined) return std::nullopt;
  double count = 1;
  for (const int64_t dim : *dims) count = dim == 0 ? 0 : count * static_cast<double>(dim);
  return count;
}

/// Goes in waves: all the nodes that wait for a result get theirs from one evaluation.
class Explorer {
 public:
  Explorer(Room room, Evaluator& evaluator) : room_(room), evaluator_(evaluator) {}

  ConstantGraph run(std::span<const Node* const> seeds) {
    ready_.assign(seeds.begin(), seeds.end());
    while (!ready_.empty()) {
      for (; !ready_.empty(); ready_.pop_front()) visit(*ready_.front());
      evaluator_.evaluate(graph_, wanted_);
      wanted_.clear();
      for (const auto& [node, value] : std::exchange(waiting_, {})) {
        if (known(value).result) ready_.push_back(node);
      }
      for (const Node* node : std::exchange(measured_, {})) {
        const auto has_result = [&](const Value* output) { return !output || known(output).result; };
        if (std::ranges::all_of(node->outputs(), has_result)) release_readers(*node);
      }
    }
    return std::move(graph_);
  }

 private:
  Known& known(const Value* value) {
    const auto [entry, is_new] = graph_.values.try_emplace(value);
    if (is_new) {
      entry->second.set_result({.tensor = constant_of(value)});
      entry->second.source_bytes = entry->second.bytes;
      all_source_bytes_ += entry->second.bytes;
    }
    return entry->second;
  }

  void refuse(const Node& node, Refusal refusal) { graph_.refusals.emplace(&node, std::move(refusal)); }

  /// Whether the node has to wait for the value's result.
  bool waits_for(const Node& node, const Value* value) {
    if (!value || known(value).result) return false;
    wanted_.push_back(value);
    waiting_.emplace_back(&node, value);
    return true;
  }

  void visit(const Node& node) {
    if (auto refusal = reason_to_keep(node)) {
      refuse(node, *std::move(refusal));
      return;
    }
    std::vector<const Facts*> inputs;
    for (const Value* input : node.inputs()) inputs.push_back(input ? &known(input).facts : nullptr);
    NodeFacts inferred = infer_alone(node, inputs);
    if (inferred.objection) {
      refuse(node, decline("invalid", "it cannot run on its inputs: {}", *inferred.objection));
      return;
    }
    const std::optional<double> bytes = bytes_of(node, inferred.outputs);
    if (!bytes) {
      const auto may_tell_size = [&](const Value* input) {
        return input && small_count(known(input).facts.shape) && waits_for(node, input);
      };
      if (std::ranges::any_of(node.inputs(), may_tell_size)) return;
    }
    if (!fits(node, bytes ? bytes : bound_of(node))) return;
    if (auto refusal = find_excessive_work(node, inputs, inferred.outputs)) {
      refuse(node, *std::move(refusal));
      return;
    }
    const TensorPtr result = result_without_runtime(node, inferred.outputs);
    if (result || is_safe(node)) add_step(node, std::move(inferred.outputs), result);
  }

  /// Of all outputs. For strings it is an upper bound.
  std::optional<double> bytes_of(const Node& node, std::span<const Facts> outputs) {
    if (node.is("SequenceEmpty")) return 0;
    double bytes = 0;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!node.output(i)) continue;
      const std::optional<double> count = static_count(outputs[i]);
      if (!count) return std::nullopt;
      const bool is_text = outputs[i].type == ElementType::kString;
      bytes += *count * (is_text ? longest_text(node) : bit_width(outputs[i].type) / 8.0);
    }
    return bytes;
  }

  double longest_text(const Node& node) {
    size_t total = 2 * sizeof(std::string);  // What holds it, and room for a number that is written out.
    for (const Value* input : node.inputs()) {
      const TensorPtr tensor = input ? known(input).facts.constant : nullptr;
      if (tensor && !tensor->strings.empty())
        total += std::ranges::max_element(tensor->strings, {}, &std::string::size)->size();
    }
    return static_cast<double>(total);
  }

  std::optional<double> bound_of(const Node& node) {
    if (!is_bounded_by_inputs(node)) return std::nullopt;
    double bytes = 0;
    for (const Value* input : node.inputs()) bytes += input ? static_cast<double>(known(input).bytes) : 0;
    if (!node.is_one_of({"NonZero", "Unique"}) || !node.input(0)) return bytes;
    const Facts& data = known(node.input(0)).facts;
    const size_t indices_each = node.is("Unique") ? 3 : data.shape.value_or(Shape()).size() + 1;
    return bytes + static_count(data).value_or(0) * static_cast<double>(indices_each * sizeof(int64_t));
  }

  /// A constant that is reached along two ways counts twice, hence the cap.
  uint64_t source_bytes_of(const Node& node) {
    uint64_t bytes = 0;
    for (const Value* input : node.inputs()) bytes += input ? known(input).source_bytes : 0;
    return std::min(bytes, all_source_bytes_);
  }

  bool fits(const Node& node, std::optional<double> bytes) {
    const double room =
        static_cast<double>(room_.spare) + static_cast<double>(room_.factor * source_bytes_of(node));
    if (!bytes) {
      refuse(node, decline("unknown-size", "the size of its result cannot be told without computing it"));
    } else if (*bytes > room) {
      refuse(node, decline("too-large", "its result would take {:.0f} bytes; see --fold-limit", *bytes));
    }
    return bytes && *bytes <= room;
  }

  TensorPtr result_without_runtime(const Node& node, std::span<const Facts> outputs) {
    if (outputs.size() != 1) return nullptr;
    if (TensorPtr tensor = tensor_of_contents(outputs.front())) return tensor;
    const std::optional<Dims> dims = known_numbers(outputs.front().shape);
    const TensorPtr data = node.input(0) ? known(node.input(0)).facts.constant : nullptr;
    const ElementType type = outputs.front().type;
    if (dims && raw_size(type, *dims) == 0) return make_tensor(type, *dims, "");
    if (!dims || !data || !data->bytes || data->type != type || !(only_reshapes(node) || is_cast(node)))
      return nullptr;
    if (element_count(*dims) != data->element_count()) return nullptr;
    return std::make_shared<Tensor>(Tensor{.type = type, .dims = *dims, .bytes = data->bytes});
  }

  /// False if the runtime could crash on it, or that is still to be seen.
  bool is_safe(const Node& node) {
    if (!node.input(0)) return true;
    const Facts& data = known(node.input(0)).facts;
    if (static_count(data) == 0 && !takes_empty_input(node)) {
      refuse(node, decline("empty-input", "its input is empty, where runtimes differ or fail"));
      return false;
    }
    if (!node.is_one_of({"Div", "Mod"}) || !is_integer(data.type) || !node.input(1)) return true;
    if (waits_for(node, node.input(1))) return false;
    const TensorPtr divisor = known(node.input(1)).facts.constant;
    if (divisor && !may_hold(*divisor, 0)) {
      if (!may_hold(*divisor, -1)) return true;
      if (waits_for(node, node.input(0))) return false;
      if (!may_hold(*data.constant, -std::ldexp(1, bit_width(data.type) - 1))) return true;
    }
    refuse(node, decline("undefined-division", "it divides an integer by zero, or the lowest one by -1"));
    return false;
  }

  void add_step(const Node& node, std::vector<Facts> outputs, const TensorPtr& result) {
    const uint64_t source_bytes = source_bytes_of(node);
    bool is_sized = true;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!node.output(i)) continue;
      const std::optional<Dims> dims = known_numbers(outputs[i].shape);
      const std::optional<uint64_t> bytes = dims ? raw_size(outputs[i].type, *dims) : std::nullopt;
      is_sized = is_sized && (bytes || node.is("SequenceEmpty"));
      outputs[i].constant = nullptr;
      Known& output = graph_.values[node.output(i)] = {std::move(outputs[i]), graph_.steps.size(),
                                                       bytes.value_or(0), source_bytes};
      if (result) output.set_result({.tensor = result});
    }
    graph_.step_of[&node] = graph_.steps.size();
    graph_.steps.push_back(&node);
    if (is_sized) {
      release_readers(node);
      return;
    }
    measured_.push_back(&node);
    wanted_.insert(wanted_.end(), node.outputs().begin(), node.outputs().end());
  }

  void release_readers(const Node& node) {
    const auto is_open = [](const Value* input) { return input && !constant_of(input); };
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      for (const Use& use : output->uses()) {
        if (!use.node || !use.node->subgraphs().empty()) continue;
        const auto [entry, is_new] = open_inputs_.try_emplace(use.node);
        if (is_new) entry->second = std::ranges::count_if(use.node->inputs(), is_open);
        if (--entry->second == 0 && std::ranges::any_of(use.node->outputs(), is_read))
          ready_.push_back(use.node);
      }
    }
  }

  Room room_;
  Evaluator& evaluator_;
  ConstantGraph graph_;
  uint64_t all_source_bytes_ = 0;
  std::deque<const Node*> ready_;
  std::unordered_map<const Node*, int64_t> open_inputs_;
  std::vector<const Value*> wanted_;
  std::vector<std::pair<const Node*, const Value*>> waiting_;
  std::vector<const Node*> measured_;  // Steps whose size only their result tells.
};

}  // namespace

ConstantGraph explore(std::span<const Node* const> seeds, Room room, Evaluator& evaluator) {
  return Explorer(room, evaluator).run(seeds);
}

}  // namespace onnx_rewrite::fold
