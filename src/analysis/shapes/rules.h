// What we know about operators beyond ONNX's own inference, which runs first.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/shapes/node_view.h"

namespace onnx_rewrite {

using ShapeRule = std::function<void(NodeView&)>;

class ShapeRules {
 public:
  /// The rules of one operator run in the order in which they were added.
  void add(std::initializer_list<std::string_view> names, const ShapeRule& rule,
           std::string_view domain = {});

  bool knows(const Operator& op) const;
  void apply(NodeView& view) const;

 private:
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, std::vector<ShapeRule>> rules_;
};

const ShapeRules& shape_rules();

void add_layout_rules(ShapeRules& rules);
void add_slicing_rules(ShapeRules& rules);
void add_window_rules(ShapeRules& rules);
void add_math_rules(ShapeRules& rules);
void add_contents_rules(ShapeRules& rules);
void add_runtime_rules(ShapeRules& rules);

/// The output has the type and shape of the first input.
void like_first_input(NodeView& view);

/// The shape of a convolution of the first input with the weight at `weight`.
void infer_conv(NodeView& view, size_t weight);

Shape matmul_shape(NodeView& view, Shape left, Shape right);

}  // namespace onnx_rewrite
