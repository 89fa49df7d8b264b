//   Unsqueeze(Gather(Shape(x), 1))   =>   Shape<start = 1, end = 2>(x)
//
// A shortcut leaves fewer nodes, or as many with a more direct operator, so that rewriting comes to an end.
#include "passes/optimize/fold_constants/shortcuts.h"

#include <utility>

#include "rewrite/apply/applier.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::fold {
namespace {

int directness(std::string_view op) {
  if (op == "Shape") return 2;
  return op == "Gather" || op == "Slice" || op == "Concat" ? 1 : 0;
}

/// How many nodes of shape arithmetic go with the subject. It stops counting at a number that is plenty.
size_t count_orphans(const Patch& patch) {
  constexpr size_t kPlenty = 32;
  const auto reads_data = [](const Node& node) { return node.is_one_of({"Shape", "Size"}); };
  return std::ranges::count_if(nodes_gone_with(patch, kPlenty, reads_data),
                               [](const Node* node) { return !node->is("Constant"); });
}

/// Builds a list or a scalar of int64 sizes from what is at hand.
class SizeBuilder {
 public:
  SizeBuilder(const Node& node, const SizeIndex& index, Context& context)
      : node_(node), index_(index), context_(context), builder_(node) {}

  std::optional<Patch> build(std::span<const Dim> sizes, bool is_scalar) {
    std::optional<NewNode> last = is_scalar ? gather(sizes, true) : in_one_node(sizes);
    if (!last && !is_scalar) last = concat(sizes);
    if (!last) return std::nullopt;
    const std::string op = last->op;
    last->outputs = {node_.output(0)};
    last->replaces = &node_;
    builder_.add(*std::move(last));
    builder_.replace_weights();
    Patch patch = builder_.finish(fmt::format("became a {} of sizes that are at hand", op));
    const size_t orphans = count_orphans(patch);
    const bool is_more_direct = directness(op) > directness(node_.op().name);
    if (patch.nodes.size() > orphans || (patch.nodes.size() == orphans && !is_more_direct))
      return std::nullopt;
    return patch;
  }

 private:
  std::optional<NewNode> shape(std::span<const Dim> sizes) const {
    constexpr int64_t kFirstWithStart = 15;
    const SizeIndex::Run run = index_.find_run(node_, sizes);
    if (run.length != sizes.size()) return std::nullopt;
    NewNode node{.op = "Shape", .inputs = {run.tensor}};
    const int64_t end = run.axis + std::ssize(sizes);
    if (run.axis != 0) node.attributes.push_back({"start", run.axis});
    if (end != context_.shapes.rank(*run.tensor)) node.attributes.push_back({"end", end});
    if (!node.attributes.empty() && builder_.opset() < kFirstWithStart) return std::nullopt;
    return node;
  }

  std::optional<NewNode> gather(std::span<const Dim> sizes, bool is_scalar) {
    const std::optional<SizeIndex::Selection> found = index_.find_selection(node_, sizes);
    if (!found) return std::nullopt;
    const Operand indices = is_scalar ? builder_.integer(found->indices.front(), "index")
                                      : builder_.integers(found->indices, "indices");
    return NewNode{.op = "Gather", .inputs = {found->list, indices}};
  }

  std::optional<NewNode> in_one_node(std::span<const Dim> sizes) {
    std::optional<NewNode> node = shape(sizes);
    return node ? node : gather(sizes, false);
  }

  std::optional<Operand> existing(std::span<const Dim> sizes) {
    if (const auto numbers = numbers_of(sizes)) return builder_.integers(*numbers, "sizes");
    const Value* value = index_.find_equal(node_, ElementType::kInt64, {std::ssize(sizes)}, sizes);
    return value ? std::optional<Operand>(value) : std::nullopt;
  }

  /// Takes the longest part that one operand can give off the front.
  std::optional<Operand> take_part(std::span<const Dim>& sizes) {
    for (size_t length = sizes.size(); length > 0; --length) {
      const std::span<const Dim> part = sizes.first(length);
      std::optional<Operand> operand = existing(part);
      if (!operand && !part.front().number() && !part.back().number() && !is_covered(part)) {
        if (std::optional<NewNode> node = in_one_node(part))
          operand = builder_.call(node->op, node->inputs, node->attributes);
      }
      if (!operand) continue;
      sizes = sizes.subspan(length);
      return operand;
    }
    return std::nullopt;
  }

  /// Whether each size is a value already, and too few of those would go for a new node to pay.
  bool is_covered(std::span<const Dim> sizes) const {
    size_t own = 0;
    for (const Dim& size : sizes) {
      if (size.number()) continue;
      const Value* value = index_.find_equal(node_, ElementType::kInt64, {1}, {&size, 1});
      if (!value) return false;
      own += value->uses().size() == 1 ? 1 : 0;
    }
    return own < 2;
  }

  std::optional<NewNode> concat(std::span<const Dim> sizes) {
    NewNode node{.op = "Concat", .attributes = {{"axis", int64_t{0}}}};
    while (!sizes.empty()) {
      const std::optional<Operand> part = take_part(sizes);
      // A wider one would undo what input-tree does.
      if (!part || node.inputs.size() == context_.options.max_inputs) return std::nullopt;
      node.inputs.push_back(*part);
    }
    return node;
  }

  const Node& node_;
  const SizeIndex& index_;
  Context& context_;
  Builder builder_;
};

}  // namespace

std::optional<Patch> find_shortcut(const Node& node, const SizeIndex& index, Context& context) {
  constexpr size_t kLongestList = 16;
  if (node.is("Unsqueeze") && !context.idioms.containing(node).empty()) return std::nullopt;
  const Facts facts = context.shapes.of(*node.output(0));
  const Dims dims = *numbers_of(*facts.shape);
  if (const Value* equal = index.find_equal(node, facts.type, dims, *facts.contents)) {
    Builder builder(node);
    builder.redirect(*node.output(0), *equal);
    builder.replace_weights();
    return builder.finish(fmt::format("gave way to '{}', which holds the same sizes", equal->name()));
  }
  // Building a Cast's result in int64 would undo what narrow-int64 does.
  if (node.is_one_of({"Shape", "Cast"}) || facts.type != ElementType::kInt64 || dims.size() > 1 ||
      facts.contents->size() > kLongestList) {
    return std::nullopt;
  }
  return SizeBuilder(node, index, context).build(*facts.contents, dims.empty());
}

}  // namespace onnx_rewrite::fold
