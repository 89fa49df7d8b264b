// Questions for ONNX's operator schemas.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/attribute.h"

namespace onnx_rewrite {

/// The opset that introduced the form which the operator has at `opset`. Nothing if ONNX knows none, or
/// not that opset.
std::optional<int> operator_version(std::string_view domain, std::string_view name, int64_t opset);

/// These three cover every opset.
bool is_onnx_operator(std::string_view domain, std::string_view name);
std::set<std::string> onnx_operator_names(std::string_view domain);
std::set<std::string> attribute_names(std::string_view domain, std::string_view name);

class Node;

/// What the node's attribute is if it is absent. A list that depends on the rank has a single element.
/// Nothing if ONNX gives no default.
std::optional<Attribute> default_attribute(const Node& node, const std::string& name);

/// An input or output of a node, as its operator's schema has it. Both names live as long as the program.
struct FormalOperand {
  std::string_view name;
  std::string_view type;  ///< Operands with the same one have to have the same element type.
  bool takes_int32 = false;
};

struct Signature {
  std::vector<FormalOperand> inputs;
  std::vector<FormalOperand> outputs;
};

/// One entry for each operand of the node, at its graph's opset. Nothing if no schema of ONNX fits it.
std::optional<Signature> signature_of(const Node& node);

}  // namespace onnx_rewrite
