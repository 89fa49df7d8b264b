#include "job/replay/graph_windows.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <future>
#include <ranges>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/operators/attributes.h"
#include "analysis/shapes/shapes.h"
#include "analysis/walk.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

/// With the names of its subgraphs' own values, which the main graph does not have.
void collect_reads(const onnx::NodeProto& node, std::set<std::string_view>& names) {
  names.insert(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const onnx::NodeProto& inner : attribute.g().node()) collect_reads(inner, names);
  }
}

size_t hash_of_value(const Value& value, ShapeAnalysis& shapes) {
  constexpr uint64_t kLargestRead = 1024;
  const TensorPtr constant = constant_of(&value);
  const bool is_output = std::ranges::count(value.uses(), nullptr, &Use::node) > 0;
  size_t hash = absl::HashOf(shapes.element_type(value), value.uses().size(), is_output, constant != nullptr,
                             constant && constant->byte_size() <= kLargestRead ? hash_of(*constant) : 0,
                             value.producer() ? output_index(value) : 0);
  for (const Dim& dim : shapes.of(value).shape.value_or(Shape())) hash = absl::HashOf(hash, dim.number());
  return hash;
}

/// For each node, a hash of it and of what it is computed from, further back than an optimizer's patterns go.
std::vector<size_t> hash_neighbourhoods(const Graph& graph, ShapeAnalysis& shapes) {
  constexpr int kDepth = 16;
  absl::flat_hash_map<const Value*, size_t> of_value;
  for_each_value(graph, [&](const Value& value) { of_value[&value] = hash_of_value(value, shapes); });
  absl::flat_hash_map<const Node*, size_t> places;
  std::vector<size_t> hashes;
  std::vector<std::pair<size_t, size_t>> edges;  // Reader and producer, by the order of the readers.
  for (const Node& node : graph.nodes()) {
    size_t hash = absl::HashOf(&node.op(), hash_of_attributes(node), node.subgraphs());
    for (const Value* input : node.inputs()) {
      hash = absl::HashOf(hash, of_value[input]);
      const auto producer = places.find(input ? input->producer() : nullptr);
      if (producer != places.end()) edges.emplace_back(hashes.size(), producer->second);
    }
    for (const Value* output : node.outputs()) hash = absl::HashOf(hash, of_value[output]);
    places[&node] = hashes.size();
    hashes.push_back(hash);
  }
  for (int step = 0; step < kDepth; ++step) {
    // Backwards, so that each step reaches one node further.
    for (const auto& [reader, producer] : std::views::reverse(edges))
      hashes[reader] = absl::HashOf(hashes[reader], hashes[producer]);
  }
  return hashes;
}

class WindowCutter {
 public:
  WindowCutter(const Model& model, const onnx::GraphProto& whole, ShapeAnalysis& shapes)
      : whole_(whole), shapes_(shapes) {
    for_each_value(model.graph(), [&](const Value& value) { sources_[value.name()].value = &value; });
    for (const onnx::ValueInfoProto& input : whole.input()) sources_[input.name()].input = &input;
    for (const onnx::TensorProto& tensor : whole.initializer()) sources_[tensor.name()].initializer = &tensor;
    for (int index = 0; index < whole.node_size(); ++index) {
      for (const std::string_view name : reads_of(index, index + 1)) sources_[name].last_read = index;
      for (const std::string& name : whole.node(index).output()) sources_[name].producer = index;
    }
    for (const onnx::ValueInfoProto& output : whole.output())
      sources_[output.name()].last_read = whole.node_size();
  }

  /// False if a type is missing.
  bool cut(int begin, int end, onnx::GraphProto& window) {
    window.set_name(whole_.name());
    for (const std::string_view name : reads_of(begin, end)) {
      const Source& source = sources_.at(name);
      if (!name.empty() && source.producer < begin && !bring_in(source, window)) return false;
    }
    for (int index = begin; index < end; ++index) {
      for (const std::string& name : (*window.add_node() = whole_.node(index)).output()) {
        if (!name.empty() && sources_.at(name).last_read >= end) window.add_output()->set_name(name);
      }
    }
    return true;
  }

 private:
  struct Source {
    const Value* value = nullptr;
    const onnx::ValueInfoProto* input = nullptr;
    const onnx::TensorProto* initializer = nullptr;
    int producer = -1;
    int last_read = -1;
  };

  std::set<std::string_view> reads_of(int begin, int end) const {
    std::set<std::string_view> names;
    for (int index = begin; index < end; ++index) collect_reads(whole_.node(index), names);
    return names;
  }

  bool bring_in(const Source& source, onnx::GraphProto& window) {
    if (source.input) *window.add_input() = *source.input;
    if (source.initializer) *window.add_initializer() = *source.initializer;
    if (source.input || source.initializer || !source.value) return true;
    if (source.producer >= 0 && whole_.node(source.producer).op_type() == "Constant") {
      *window.add_node() = whole_.node(source.producer);
      return true;
    }
    return declare(*source.value, *window.add_input());
  }

  bool declare(const Value& value, onnx::ValueInfoProto& input) {
    input.set_name(std::string(value.name()));
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(static_cast<int>(shapes_.element_type(value)));
    for (const Dim& dim : shapes_.of(value).shape.value_or(Shape())) {
      onnx::TensorShapeProto::Dimension& stated = *type.mutable_shape()->add_dim();
      if (dim.number()) stated.set_dim_value(*dim.number());
    }
    return shapes_.element_type(value) != ElementType::kUndefined;
  }

  const onnx::GraphProto& whole_;
  ShapeAnalysis& shapes_;
  absl::flat_hash_map<std::string_view, Source> sources_;
};

}  // namespace

void for_each_window(const Model& model, const EncodedModel& encoded,
                     const std::function<bool(const EncodedModel&)>& visit) {
  constexpr int kLength = kWindowNodes;
  constexpr int kOverlap = 200;  // So that neighbours meet in some window.
  ShapeAnalysis shapes(model);
  auto hashing = std::async(std::launch::async, [&] { return hash_neighbourhoods(model.graph(), shapes); });
  onnx::ModelProto proto;
  if (!proto.ParseFromString(encoded.skeleton->read_all())) return;
  const onnx::GraphProto whole = std::move(*proto.mutable_graph());
  WindowCutter cutter(model, whole, shapes);
  const std::vector<size_t> neighbourhoods = hashing.get();
  absl::flat_hash_set<size_t> visited;
  EncodedModel window = encoded;
  for (int begin = 0; begin + kOverlap < whole.node_size(); begin += kLength - kOverlap) {
    const int end = std::min(begin + kLength, whole.node_size());
    const std::span own(neighbourhoods.begin() + (begin == 0 ? 0 : begin + kOverlap),
                        neighbourhoods.begin() + end);
    if (std::ranges::all_of(own, [&](size_t hash) { return visited.contains(hash); })) continue;
    proto.clear_graph();
    if (!cutter.cut(begin, end, *proto.mutable_graph())) continue;
    visited.insert(own.begin(), own.end());
    window.skeleton = bytes_in_memory(proto.SerializeAsString());
    if (!visit(window)) return;
  }
}

}  // namespace onnx_rewrite
