// What lies on the way from a model's inputs and weights to each of its values.
#pragma once

#include <unordered_map>

#include "ir/model.h"

namespace onnx_rewrite {

struct Path {
  /// The narrowest floating type that is computed in. One that is only stored or passed, and cast at once,
  /// does not count.
  ElementType arithmetic = ElementType::kDouble;
  bool has_float16 = false;   ///< Stored and passed values count too.
  bool varies = false;        ///< With the inputs, if only with their sizes.
  bool carries_data = false;  ///< It varies with their elements.

  void join(const Path& other);
};

class Paths {
 public:
  explicit Paths(const Model& model);

  Path of(const Value& value) const;

  /// Of all the model's outputs.
  Path of_outputs(const Graph& graph) const;

 private:
  void trace(const Graph& graph);
  Path through(const Node& node);

  std::unordered_map<const Value*, Path> paths_;
  std::unordered_map<const Function*, Path> functions_;
};

/// Of two floating types. Any other type loses.
ElementType coarser(ElementType a, ElementType b);

/// It computes in steps, or rounds to integers.
bool is_step(const Node& node);

}  // namespace onnx_rewrite
