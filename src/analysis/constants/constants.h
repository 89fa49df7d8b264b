// The one place that says whether a value is constant.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// A sparse tensor counts as a constant only if its dense form is at most this large.
inline constexpr uint64_t kMaxDensifiedBytes = uint64_t{1} << 20;

/// The value's content, if an initializer or a Constant node of any enclosing graph fixes it. Else null.
TensorPtr constant_of(const Value* value);

/// The value behind any Identity nodes and Casts that change nothing, which exporters put before constants.
const Value* origin_of(const Value* value);

std::optional<std::vector<int64_t>> constant_integers(const Value* value);

/// The element of a constant that has just one.
std::optional<double> constant_number(const Value* value);

/// An initializer that a caller or a training step may replace, and so no constant.
bool is_overridable(const Value& value);

/// One value, or two constants with the same bits.
bool is_same_value(const Value* a, const Value* b);

/// Whether the dense form would be over `kMaxDensifiedBytes`.
bool is_too_large_to_densify(const SparseTensor& sparse);

/// Those that a caller can feed, perhaps in place of a default.
std::vector<const Declaration*> open_inputs(const Graph& graph);

}  // namespace onnx_rewrite
