// What the passes that give regions of a graph a narrower element type have in common.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/operators/kinds.h"
#include "analysis/shapes/shapes.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite {

inline constexpr std::string_view kSchemaCode = "schema";

/// What a node does with some of its operands.
enum class Role {
  kComputes,
  kMoves,       ///< It copies elements, so narrowing it pays only if the copies are used in the narrow type.
  kIndexes,     ///< They select or steer, and give their type to no output.
  kConverts,    ///< A Cast to a type that is not a wide one.
  kReadsShape,  ///< Either type will do.
};

/// Wide operands of one node that are narrowed together or not at all.
struct Site {
  const Node* node = nullptr;
  Role role = Role::kComputes;
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;
  std::optional<Refusal> refusal;

  /// The inputs, and then the outputs.
  std::vector<const Value*> values() const;
};

struct Narrowing {
  ElementType type;
  bool (*is_wide_type)(ElementType);
  std::function<TensorPtr(const TensorPtr& constant)> narrowed;
  std::string_view numbers;         ///< What a message calls the elements, such as "integers".
  std::string_view interface_flag;  ///< The one that narrows inputs and outputs too.

  bool is_wide(const Value* value, ShapeAnalysis& shapes) const;

  /// Nothing for a Cast from another type: the value that it makes finds its own way to the narrow one.
  std::optional<Site> site_of_cast(const Node& cast, ShapeAnalysis& shapes) const;

  /// A Cast that has nothing left to do once its site is narrow.
  bool is_spare_cast(const Site& site, ShapeAnalysis& shapes) const;

  /// What a Cast made this wide value from, if that has another type. Else null.
  const Value* widened_from(const Value& value, ShapeAnalysis& shapes) const;
};

}  // namespace onnx_rewrite
