// The places where a node has 64-bit integers, and whether each could do with int32.
#pragma once

#include <optional>
#include <vector>

#include "analysis/ranges/ranges.h"
#include "passes/lower/narrow_int64/operators.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

inline constexpr std::string_view kSchemaCode = "schema";

/// Operands of one node that share a 64-bit type, and so are narrowed together or not at all.
struct Site {
  const Node* node = nullptr;
  Role role = Role::kComputes;
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;
  std::optional<Refusal> refusal;

  /// The inputs, and then the outputs.
  std::vector<const Value*> values() const;
};

std::vector<Site> sites_of(const Node& node, ShapeAnalysis& shapes, RangeAnalysis& ranges);

bool is_cast(const Node& node);

/// A Cast that has nothing left to do once its site is int32.
bool is_spare_cast(const Site& site, ShapeAnalysis& shapes);

/// What a Cast made this 64-bit value from, if that has another type. Else null.
const Value* widened_from(const Value& value, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
