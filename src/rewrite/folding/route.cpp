#include "rewrite/folding/route.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/quantization.h"
#include "rewrite/folding/absorb.h"
#include "rewrite/folding/parameters.h"

namespace onnx_rewrite {
namespace {

bool converts_quantization(const Node& node) { return is_quantize(&node) || is_dequantize(&node); }

/// The values from the layer's output to `value`.
OrRefusal<std::vector<const Value*>> values_on_the_way(const Value& value) {
  std::vector<const Value*> values{&value};
  while (!layer_input(values.back()->producer())) {
    const Node& node = *values.back()->producer();
    if (converts_quantization(node))
      return decline("quantized", "'{}' is quantized on its way from the layer. Fold before quantizing",
                     value.name());
    values.push_back(node.input(0));
  }
  std::ranges::reverse(values);
  return values;
}

/// Why a Slice of a value with the channels `whole` may see some of `changed`.
std::optional<Refusal> find_overlap(const Node& slice, const ChannelSpan& whole, const ChannelSpan& changed,
                                    ShapeAnalysis& shapes) {
  if (!slice.output(0)) return std::nullopt;
  const OrRefusal<ChannelSpan> seen = follow_channels(*slice.output(0), whole, shapes);
  if (!seen) return seen.refusal();
  const int64_t first = std::max(seen->first, changed.first);
  const int64_t end = std::min(seen->end(), changed.end());
  if (first >= end) return std::nullopt;
  return decline("overlapping-channels", "the Slice '{}' also takes the layer's channels {} to {}",
                 slice.label(), first, end - 1);
}

/// What the run does to its interval, as a change to all of the layer's channels.
Affine on_all_channels(const Route& route, const Affine& affine) {
  Affine whole = Affine::identity(route.layer.output.count);
  std::ranges::copy(affine.scale, whole.scale.begin() + route.channels.first);
  std::ranges::copy(affine.shift, whole.shift.begin() + route.channels.first);
  return whole;
}

/// Each value on the way changes its meaning, so it gets a new name and its readers get heirs.
void write_route(Builder& builder, const Route& route, const FoldedParameters& folded, Operand end,
                 ShapeAnalysis& shapes) {
  Operand previous = layer_input(route.layer.node);
  for (const Route::Hop& hop : route.hops) {
    const Node& producer = *hop.value->producer();
    const Operand current = &hop == &route.hops.back() ? end : builder.fresh(producer.op().name + "_output");
    if (&producer == route.layer.node) {
      write_layer(builder, route.layer, folded, previous, current, shapes);
    } else {
      NewNode heir = builder.succeed(producer);
      heir.inputs.front() = previous;
      *std::ranges::find(heir.outputs, hop.value, &Operand::existing) = current;
      builder.add(std::move(heir));
    }
    redirect(builder, hop.bystanders, current);
    previous = current;
  }
}

/// A patch lists producers first, and a Slice may take its bounds from the Shape of any value on the way.
void sort_as_in_graph(Patch& patch, const Node& layer) {
  if (std::ranges::count(patch.nodes, "Slice", &NewNode::op) == 0) return;
  const auto place_of = [&](const NewNode& node) {
    const Node* place = node.heir_of ? node.heir_of : node.place;
    return place ? place : patch.subject;
  };
  // Positions cannot tell, since the nodes that an earlier patch put in one place share theirs.
  std::map<const Node*, size_t> ranks;
  for (const NewNode& node : patch.nodes) ranks[place_of(node)] = 0;
  size_t ranked = 0;
  for (const Node* node = &layer; node && ranked < ranks.size(); node = node->next()) {
    if (ranks.contains(node)) ranks[node] = ranked++;
  }
  std::ranges::stable_sort(patch.nodes, {}, [&](const NewNode& node) { return ranks.at(place_of(node)); });
}

}  // namespace

const Node* layer_above(const Value& value) {
  const Node* node = value.producer();
  while (node && (is_route(*node) || converts_quantization(*node))) node = node->input(0)->producer();
  return layer_input(node) ? node : nullptr;
}

OrRefusal<Route> trace_route(const Value& value, const Node& reader, ShapeAnalysis& shapes) {
  const OrRefusal<std::vector<const Value*>> values = values_on_the_way(value);
  if (!values) return values.refusal();
  const OrRefusal<LinearLayer> layer = read_linear_layer(*values->front()->producer(), shapes);
  if (!layer) return layer.refusal();

  std::vector<ChannelSpan> spans{{.axis = layer->output}};
  for (const Value* next : std::span(*values).subspan(1)) {
    const OrRefusal<ChannelSpan> span = follow_channels(*next, spans.back(), shapes);
    if (!span) return span.refusal();
    if (span->axis.count == 0) return decline("malformed", "'{}' has no channels", next->name());
    spans.push_back(*span);
  }
  Route route{.layer = *layer, .channels = spans.back()};
  for (size_t i = 0; i < values->size(); ++i) {
    const Node& next = i + 1 < values->size() ? *(*values)[i + 1]->producer() : reader;
    const OrRefusal<Nodes> bystanders = find_bystanders(*(*values)[i], next, [&](const Node& slice) {
      return find_overlap(slice, spans[i], route.channels, shapes);
    });
    if (!bystanders) return bystanders.refusal();
    route.hops.push_back({(*values)[i], *bystanders});
  }
  return route;
}

Outcome fold_along(const Route& route, const Run& run, const Node& subject, ShapeAnalysis& shapes,
                   TensorPtr addend) {
  const LinearLayer& layer = route.layer;
  const bool keeps_shift = run.affine.shifts() && !takes_bias(*layer.node, shapes);
  if (keeps_shift) {
    const bool gains_nothing = run.nodes.size() == 1 && !subject.is("BatchNormalization");
    if (addend || gains_nothing) return no_bias(*layer.node);
    const OrRefusal<TensorPtr> shift =
        make_parameter(layer.weight->type, route.channels.axis.constant_dims(), run.affine.shift, "bias");
    if (!shift) return shift.refusal();
    addend = *shift;
  }
  const OrRefusal<FoldedParameters> folded =
      absorb_after(layer, on_all_channels(route, keeps_shift ? run.affine.without_shift() : run.affine));
  if (!folded) return folded.refusal();

  Builder builder(subject);
  const Operand result = run.nodes.back()->output(0);
  const Operand end = addend ? builder.fresh("scaled") : result;
  write_route(builder, route, *folded, end, shapes);
  run.replace(builder, addend, end, result);
  // An addend may broadcast the value, and then only the result has the shape that these nodes read.
  redirect(builder, run.bystanders, addend && !keeps_shift ? result : end);
  Patch patch = builder.finish(run.describe(*layer.node, subject, addend != nullptr));
  sort_as_in_graph(patch, *layer.node);
  return patch;
}

}  // namespace onnx_rewrite
