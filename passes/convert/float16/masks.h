// Attention masks: huge numbers that only tell a Softmax what to ignore, so that any large one will do.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/model.h"
#include "passes/convert/float16/weights.h"

namespace onnx_rewrite::float16 {

class Masks {
 public:
  Masks(const Model& model, Weights& weights);

  /// Whether the node makes, passes on or takes in a mask, and nothing on that mask's ways minds its size.
  bool carries(const Node& node) const;

  /// Whether that operand of such a node holds the mask.
  bool is_mask(const Node& node, const Value& operand) const;

 private:
  struct Flow {
    double size = 0;          ///< Of its masked places, in float.
    double narrow_size = 0;   ///< And once it is converted.
    bool is_product = false;  ///< Until it is added to something, it may as well be scaled scores.
  };

  std::optional<Flow> flow_of(const Value* value);
  void visit(const Node& node);
  std::optional<Flow> pass_through(const Node& node, const std::vector<size_t>& masked);
  std::optional<Flow> add_up(const Node& node, const std::vector<size_t>& masked);
  bool takes_in(const Node& node, const std::vector<size_t>& masked);
  void reject_all_that_meet(std::vector<const Node*> pending);

  Weights& weights_;
  std::unordered_map<const Value*, std::optional<Flow>> flows_;
  std::unordered_map<const Node*, bool> is_accepted_;
};

}  // namespace onnx_rewrite::float16
