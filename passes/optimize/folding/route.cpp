#include "passes/optimize/folding/route.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/quantization.h"

namespace onnx_rewrite {
namespace {

/// The values from the layer's output to `value`.
OrRefusal<std::vector<const Value*>> values_on_the_way(const Value& value) {
  std::vector<const Value*> values{&value};
  while (!layer_input(values.back()->producer())) {
    const Node& node = *values.back()->producer();
    if (is_qdq(&node))
      return decline("quantized", "'{}' is quantized on its way from the layer. Fold before quantizing",
                     value.name());
    values.push_back(node.input(0));
  }
  std::ranges::reverse(values);
  return values;
}

}  // namespace

const Node* layer_above(const Value& value) {
  const Node* node = value.producer();
  while (node && (is_route(*node) || is_qdq(node))) node = node->input(0)->producer();
  return layer_input(node) ? node : nullptr;
}

OrRefusal<Route> Routes::trace(const Value& value, const Node& reader) {
  const OrRefusal<std::vector<const Value*>> values = values_on_the_way(value);
  if (!values) return values.refusal();
  const OrRefusal<LinearLayer> layer = read_linear_layer(*values->front()->producer(), shapes_);
  if (!layer) return layer.refusal();

  std::vector<ChannelSpan> spans{{.axis = layer->output}};
  for (const Value* next : std::span(*values).subspan(1)) {
    const OrRefusal<ChannelSpan>& span = channels_of(*next, spans.back());
    if (!span) return span.refusal();
    if (span->axis.count == 0) return decline("malformed", "'{}' has no channels", next->name());
    spans.push_back(*span);
  }

  for (size_t i = 0; i < values->size(); ++i) {
    const Node& next = i + 1 < values->size() ? *(*values)[i + 1]->producer() : reader;
    if (auto refusal = find_other_reader(*(*values)[i], spans[i], next, spans.back())) return *refusal;
  }
  return Route{*layer, *values, spans.back()};
}

const OrRefusal<ChannelSpan>& Routes::channels_of(const Value& output, const ChannelSpan& input) {
  if (!channels_.contains(&output)) {
    const Node& node = *output.producer();
    const OrRefusal<std::vector<ChannelSpan>> spans = follow_channels(node, input, shapes_);
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      // Only a Split has several outputs, unless the node is malformed.
      channels_.emplace(node.output(i), spans
                                            ? OrRefusal<ChannelSpan>((*spans)[std::min(i, spans->size() - 1)])
                                            : spans.refusal());
    }
  }
  return channels_.at(&output);
}

/// Why something beside `next` may see the channels `changed` of a value that has the channels `whole`.
std::optional<Refusal> Routes::find_other_reader(const Value& value, const ChannelSpan& whole,
                                                 const Node& next, const ChannelSpan& changed) {
  if (next.is("Slice")) {  // There may be thousands, which must not each look at all the others.
    if (!slice_counts_.contains(&value)) slice_counts_.emplace(&value, count_slices(value, whole, next));
    const OrRefusal<std::vector<int>>& counts = slice_counts_.at(&value);
    if (!counts) return counts.refusal();
    const auto of_changed = std::span(*counts).subspan(changed.first - whole.first, changed.axis.count);
    if (std::ranges::max(of_changed) == 1) return std::nullopt;
  }
  const OrRefusal<Nodes> other_users =
      find_other_users(value, next, [&](const Node& slice) -> std::optional<Refusal> {
        if (!slice.output(0)) return std::nullopt;
        const OrRefusal<ChannelSpan>& seen = channels_of(*slice.output(0), whole);
        if (!seen) return seen.refusal();
        const int64_t first = std::max(seen->first, changed.first);
        const int64_t end = std::min(seen->end(), changed.end());
        if (first >= end) return std::nullopt;
        return decline("overlapping-channels", "the Slice '{}' also takes the layer's channels {} to {}",
                       slice.label(), first, end - 1);
      });
  return other_users ? std::nullopt : std::optional(other_users.refusal());
}

OrRefusal<std::vector<int>> Routes::count_slices(const Value& value, const ChannelSpan& whole,
                                                 const Node& slice) {
  std::vector<int> counts(whole.axis.count + 1);  // At first, the change from each channel to the next.
  const ReaderCheck count = [&](const Node& each) -> std::optional<Refusal> {
    if (!each.output(0)) return std::nullopt;
    const OrRefusal<ChannelSpan>& seen = channels_of(*each.output(0), whole);
    if (!seen) return seen.refusal();
    ++counts[seen->first - whole.first];
    --counts[seen->end() - whole.first];
    return std::nullopt;
  };
  if (const OrRefusal<Nodes> others = find_other_users(value, slice, count); !others) return others.refusal();
  count(slice);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

}  // namespace onnx_rewrite
