// Whether a node has the form that its graph's opset asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/shapes/shapes.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// What the schema of one of ONNX's operators does not take, as in "has no attribute 'axes'".
std::optional<std::string> find_misfit(const Node& node, ShapeAnalysis& shapes);

/// A misfit as a sentence, or else ONNX's objection to the sizes. Nothing for an operator that is not ONNX's.
std::optional<std::string> find_schema_fault(const Node& node, ShapeAnalysis& shapes);

/// Whether that opset has the operator, and has not deprecated it.
bool has_operator(std::string_view op, int64_t opset);

bool has_attribute(std::string_view op, int64_t opset, const std::string& name);

/// Whether leaving the attribute out means the same at that opset.
bool is_default(const Attribute& attribute, std::string_view op, int64_t opset);

/// Why no version of a standard operator takes so many inputs, or attributes of those kinds.
std::optional<std::string> find_misfit_at_every_opset(std::string_view op,
                                                      std::span<const Attribute> attributes, int64_t inputs,
                                                      bool may_have_more);

}  // namespace onnx_rewrite
