// Reasons that several passes give.
#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// For a fold that the budget does not allow.
Refusal too_large(double added_bytes, const GrowthBudget& budget);

/// Why the node has to stay, if it is a part of an idiom.
std::optional<Refusal> find_broken_idiom(const Node& node, Idioms& idioms);

Refusal depends_on_caller(std::string_view attribute);
/// Why the node has to stay, if the caller of its function sets one of its attributes other than `harmless`.
std::optional<Refusal> find_attribute_reference(const Node& node, std::string_view harmless = {});

/// For a node that `is_too_new`.
Refusal too_new(const Node& node);

/// Why the patch would change what is next to a QuantizeLinear or a DequantizeLinear. A back end runs a node
/// quantized only if it stands right between the two.
std::optional<Refusal> find_quantized_neighbour(const Patch& patch);

}  // namespace onnx_rewrite
