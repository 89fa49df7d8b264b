#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/declaration.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct ValueAxis {
  const Value* value = nullptr;
  size_t axis = 0;
};

/// Axes of inputs that all have one fixed size, and are to get another size or a name.
struct SizeChange {
  int64_t old_size = 1;
  StatedDim size;
  std::vector<ValueAxis> axes;
  bool is_last = true;  ///< Else the sizes that are fixed now may not stay so.

  bool has_first_axis() const;
};

/// Its size or its symbol, or else `-1`.
std::string stated_text(const StatedDim& dim);

/// Throws the input error that says why the change cannot be proved. `cause` goes on from the node's name.
[[noreturn]] void fail_change(const SizeChange& change, const Node& node, std::string_view cause);

/// The cause for a node whose operator no rule follows an axis through, or else `otherwise`.
std::string cause_by_operator(const Node& node, std::string_view otherwise);

/// Changes one dimension in every entry that states the shapes of these values of the main graph.
void state_dims(Model& model, const std::map<const Value*, std::pair<size_t, StatedDim>>& dims);

}  // namespace onnx_rewrite
