// What a text rule is made of, once it is parsed. docs/passes/user-rules.md has the syntax.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "ir/node.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite::pattern {

class Match;

/// A constant without a type: `2`, or `[0, -1]`.
struct Numbers {
  std::vector<double> elements;
  bool is_list = false;
};

struct Argument {
  enum class Kind { kOmitted, kValue, kNumbers, kAttribute };

  Kind kind = Kind::kOmitted;
  std::string name;  ///< Of the value, or of the attribute variable.
  Numbers numbers;
};

/// A node of a pattern or of a replacement. An `AttributeReference` in it is a variable.
struct Call {
  std::string domain;
  std::string op;
  std::vector<Argument> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  bool allows_more_inputs = false;
  bool allows_more_attributes = false;
  int line = 0;
};

/// `y = x`
struct Alias {
  std::string name;
  std::string source;
  int line = 0;
};

/// What stands between braces. A nested call comes before the one that reads it.
struct Block {
  std::vector<Call> calls;
  std::vector<Alias> aliases;
  int line = 0;
};

struct Condition {
  std::function<bool(const Match&, ShapeAnalysis&)> holds;
  std::optional<Refusal> refusal;  ///< What to report if it does not. Without one, there is no match.
};

struct Pattern {
  std::vector<Call> calls;  ///< The last is the root, and every other leads to it.
  std::vector<Condition> conditions;

  const Call& root() const { return calls.back(); }

  /// Null for an input of the pattern.
  const Call* producer_of(std::string_view value) const;
  bool has_value(std::string_view name) const;
  bool has_attribute_variable(std::string_view name) const;
};

}  // namespace onnx_rewrite::pattern
