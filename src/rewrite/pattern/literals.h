// Between the untyped numbers of a rule and the tensors and attributes of a model.
#pragma once

#include <optional>

#include "rewrite/pattern/pattern.h"

namespace onnx_rewrite::pattern {

/// The number as a floating type holds it. Other types leave it as it is.
double rounded_to(ElementType type, double number);

/// Nothing unless the value is a constant of at most 65,536 numbers.
std::optional<std::vector<double>> elements_of(const Value& value);

/// Null if the type cannot hold the numbers. A floating type rounds them.
TensorPtr to_tensor(const Numbers& numbers, ElementType type);

std::optional<Numbers> to_numbers(const AttributeValue& attribute);

/// A constant of rank 0 as an int or a float, and one of rank 1 as a list of them.
std::optional<AttributeValue> to_attribute(const Value& value);

/// An int equals a float of the same value. Subgraphs equal nothing.
bool are_equal(const AttributeValue& a, const AttributeValue& b);

}  // namespace onnx_rewrite::pattern
