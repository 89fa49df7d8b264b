// Which inner values of two models to compare.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "interface/interface_map.h"
#include "ir/model.h"
#include "verify/paths.h"

namespace onnx_rewrite {

/// A tensor that both main graphs compute from their inputs, under one name. In the candidate it may have
/// become `NAME_float16` or `NAME_int32`.
struct SharedValue {
  const Value* original = nullptr;
  const Value* candidate = nullptr;
  ElementType type = ElementType::kUndefined;  ///< In the candidate.
  bool is_edge = false;                        ///< A node that was rewritten reads it or computes it.
  bool is_rewritten = false;                   ///< Such a node computes it.
};

/// In the original's order.
std::vector<SharedValue> find_shared_values(const Model& original, const Paths& paths, const Model& candidate,
                                            const InterfaceMap& edits);

/// As many of the original's values as fit into `budget`, the edges first, spread evenly over the graph.
std::vector<const Value*> choose_within(uint64_t budget, std::span<const SharedValue> shared,
                                        const std::unordered_map<const Value*, uint64_t>& bytes);

}  // namespace onnx_rewrite
