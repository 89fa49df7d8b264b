// Builds the lists of sizes that follow a new batch size: constants for a number, and nodes for a name.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/shapes/dim.h"
#include "interface/resize/size_change.h"
#include "ir/model.h"
#include "ir/names.h"

namespace onnx_rewrite {

class SizeLists {
 public:
  SizeLists(Model& model, const SizeChange& change);

  /// New nodes go before this one. It may only move on through the graph.
  void move_to(const Node* successor) { successor_ = successor; }

  const Value& add_node(std::string_view op, const std::vector<const Value*>& inputs,
                        std::vector<Attribute> attributes = {});
  /// The same, for an `output` that exists and has no producer.
  void add_node_for(const Value& output, std::string_view op, const std::vector<const Value*>& inputs,
                    std::vector<Attribute> attributes = {});
  const Value& fresh_value(std::string_view hint);
  const Value& constant(const std::vector<int64_t>& numbers);
  void make_constant(const Value& value, TensorPtr tensor);

  /// A list of one entry: the new batch size times `factor`.
  const Value& batch_times(int64_t factor);
  /// A list of one entry: that of `list`, divided by one list of one entry and multiplied by another.
  const Value& scaled_entry(const Value& list, size_t index, const Value& divisor, const Value& factor);
  /// The list with `entry` in place of one of its own. `list` may be null if its other `entries` are numbers.
  const Value& with_entry(const Value* list, std::span<const Dim> entries, size_t index, const Value& entry);

  /// Some of them may have stayed unread.
  const std::vector<const Value*>& new_values() const { return new_values_; }

 private:
  const Value& part_of(const Value* list, std::span<const Dim> entries, size_t first, size_t end);

  Model& model_;
  Graph& graph_;
  const SizeChange& change_;
  NameAllocator names_;
  const Node* successor_ = nullptr;
  std::map<std::vector<int64_t>, const Value*> constants_;
  std::map<int64_t, const Value*> multiples_;
  std::vector<const Value*> new_values_;
};

}  // namespace onnx_rewrite
