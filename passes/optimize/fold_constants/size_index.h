#pragma once

#include <compare>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ir/value_map.h"
#include "rewrite/pass.h"

namespace onnx_rewrite::fold {

/// Where the sizes that a sweep has come across can be had. It answers only with what a node can read.
class SizeIndex {
 public:
  /// A tensor that has some sizes as its dimensions from `axis` on.
  struct Run {
    const Value* tensor = nullptr;
    int64_t axis = 0;
    size_t length = 0;
  };

  /// The output of a Shape node, and where some sizes are in it.
  struct Selection {
    const Value* list = nullptr;
    std::vector<int64_t> indices;
  };

  SizeIndex(const Model& model, ShapeAnalysis& shapes);

  /// Notes the node's output, whose contents are known.
  void add(const Node& node);

  const Value* find_equal(const Node& reader, ElementType type, const Dims& dims,
                          std::span<const Dim> contents) const;

  /// The longest for the front of `sizes`.
  Run find_run(const Node& reader, std::span<const Dim> sizes) const;

  std::optional<Selection> find_selection(const Node& reader, std::span<const Dim> sizes) const;

 private:
  struct Key {
    const Graph* graph = nullptr;
    ElementType type = ElementType::kUndefined;
    Dims dims;
    std::vector<Dim> contents;

    bool operator<(const Key& other) const;
  };
  using Table = std::map<Key, std::vector<const Value*>>;

  /// By one count of the nodes of all graphs, which stays true when a branch is unwrapped. `Node::position`
  /// has ties.
  struct Place {
    size_t before_producer = 0;
    size_t after_producer = 0;  ///< And its subgraphs.
  };

  void number(const Graph& graph);
  static void add_by_size(Table& table, const Graph& graph, const Value& value, std::span<const Dim> sizes);
  static void insert(Table& table, Key key, const Value& value);
  std::vector<const Value*> readable(const Table& table, const Node& reader, Key key) const;

  ShapeAnalysis& shapes_;
  size_t nodes_counted_ = 0;
  ValueMap<Place> places_;
  Table by_contents_;
  Table tensors_by_size_;
  Table lists_by_size_;
};

}  // namespace onnx_rewrite::fold
