// What several rules ask and build.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite::simplify_rules {

/// The standard node of that name that gives the value as its first output, if it has a first input.
const Node* producer_if(const Value* value, std::string_view op);

bool has_one_reader(const Value& value);

/// In every run.
bool is_same_shape(const Shape& a, const Shape& b);
bool keeps_shape(const Value& before, const Value& after, ShapeAnalysis& shapes);

/// Whether `from` can be redirected only by leaving an Identity.
bool needs_identity(const Value& from, const Value& to);

/// Removes the node, whose first output is `source`.
Patch bypass(const Node& node, const Value& source, std::string_view why = "it changes nothing");

/// For a node that reverses what `earlier` did.
Patch cancel(const Node& node, const Node& earlier);

/// Makes `replacement` the subject's successor, with its first output.
Patch replace_with(Builder& builder, NewNode replacement, std::string description);

std::string merged_with(const Node& earlier);

void set_attribute(NewNode& node, std::string name, AttributeValue value);

}  // namespace onnx_rewrite::simplify_rules
