// A tensor that is too large for one buffer is never made: its producers and its readers work in parts.
//
//   t = Resize(x)             y = Conv(Resize(x[:, :32]), w[:, :32])
//   y = Conv(t, w)      =>      + Conv(Resize(x[:, 32:]), w[:, 32:])
#include <algorithm>
#include <set>

#include "analysis/regions.h"
#include "analysis/shapes/buffers.h"
#include "options/values.h"
#include "passes/lower/split_large_tensors/cutter.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace large {
namespace {

struct SizeOptions {
  std::optional<uint64_t> limit;
};

uint64_t limit_of(const PassOptions& options) {
  constexpr uint64_t kWebGpuBinding = uint64_t{128} << 20;
  if (const std::optional<uint64_t> given = options.get<SizeOptions>().limit) return *given;
  std::set<uint64_t> limits;
  for (const auto field : {&Limits::max_binding_bytes, &Limits::max_tensor_bytes}) {
    if (options.target && options.target->limits.*field)
      limits.insert((options.target->limits.*field)->value);
  }
  return limits.empty() ? kWebGpuBinding : *limits.begin();
}

/// The nodes of the regions that this sweep has tried.
struct Tried : std::set<const Node*> {};

/// The nodes that read the large values connected to `start` and make none, in order.
std::vector<const Node*> find_last_readers(const Node& start, uint64_t limit, Context& context) {
  const auto is_large_value = [&](const Value* value) { return is_large(value, limit, context.shapes); };
  std::vector<const Node*> nodes =
      region_around(start, [&](const Value& value) { return is_large_value(&value); });
  context.memory<Tried>().insert(nodes.begin(), nodes.end());
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      if (is_large_value(output) && leaves_its_graph(*output))
        lower::refuse("needed-whole", "'{}' is an output, or a subgraph reads it", output->name());
    }
  }
  std::erase_if(nodes,
                [&](const Node* node) { return std::ranges::any_of(node->outputs(), is_large_value); });
  return nodes;
}

Outcome split_region(const Node& start, uint64_t limit, Context& context) {
  const std::vector<const Node*> readers = find_last_readers(start, limit, context);
  if (readers.empty()) return kNotACandidate;
  lower::Replacement to(*readers.back(), context);
  Cutter cutter(to, limit);
  for (const Node* reader : readers) {
    const bool reads_shape = reader->is("Shape") && reader->attributes().empty();
    const std::optional<Operand> result =
        reads_shape ? to.integers(static_dims(*reader->input(0), context.shapes), "shape")
                    : cutter.compute(*reader);
    if (!result) {
      lower::refuse("no-axis",
                    "the {} '{}' and the nodes before it have no axis along which all can work in parts",
                    reader->op().name, reader->label());
    }
    to.remove(*reader);
    to.give(*result, reader->output(0));
    to.place_at(*reader);
  }
  return std::move(to).outcome();
}

Outcome split_large_tensors(const Node& node, Context& context) {
  constexpr int64_t kFirstWithBroadcasting = 7;
  const uint64_t limit = limit_of(context.options);
  if (!is_large(node.output(0), limit, context.shapes) || node.graph().opset() < kFirstWithBroadcasting ||
      context.memory<Tried>().contains(&node))
    return kNotACandidate;
  return lower::refusing_on_decline([&] { return split_region(node, limit, context); });
}

}  // namespace
}  // namespace large

Pass split_large_tensors_pass() {
  const PassOption limit{{"max-tensor-bytes", "BYTES",
                          "The largest tensor to compute in one piece (default: the target's, or 128MiB)"},
                         [](PassOptions& options, const std::string& text) {
                           options.edit<large::SizeOptions>().limit = parse_size(text);
                         }};
  return with_one_rule({.name = "split-large-tensors",
                        .summary = "Compute a tensor that is too large for one buffer in parts",
                        .fidelity = Fidelity::kRounding,
                        .options = {limit}},
                       large::split_large_tensors, {});
}

}  // namespace onnx_rewrite
