// Finds a pattern at a node. A C++ rule uses it so:
//
//   static const Pattern two_casts = parse_pattern("{ m = Cast <...> (x)  y = Cast <...> (m) }");
//   if (const std::optional<Match> found = match(two_casts, node, context.shapes)) use(found->value("x"));
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "rewrite/pattern/pattern.h"

namespace onnx_rewrite::pattern {

/// An attribute as a node has it, or else as its schema fills it in.
struct BoundAttribute {
  std::optional<AttributeValue> value;  ///< Nothing if it is absent and has no default.
  bool is_default = false;
};

/// What the names of a pattern stand for. It must not outlive the pattern.
class Match {
 public:
  const Node& root() const { return *nodes_.front(); }

  /// The root first, and then the pattern's other nodes from its end to its start.
  const std::vector<const Node*>& nodes() const { return nodes_; }

  /// The pattern has to have that name.
  const Value& value(std::string_view name) const { return *find_value(name); }
  const Node& producer(std::string_view name) const { return *value(name).producer(); }

  /// These two give null for a name that the pattern does not have.
  const Value* find_value(std::string_view name) const;
  const BoundAttribute* find_attribute(std::string_view name) const;

 private:
  friend class Matcher;

  std::vector<const Node*> nodes_;
  std::vector<std::pair<std::string_view, const Value*>> values_;
  std::vector<std::pair<std::string_view, BoundAttribute>> attributes_;
};

/// The first match with `root` as the pattern's last node that meets the conditions. If there is none,
/// `refusal` gets that of a condition that failed, if it has one.
std::optional<Match> match(const Pattern& pattern, const Node& root, ShapeAnalysis& shapes,
                           std::optional<Refusal>* refusal = nullptr);

}  // namespace onnx_rewrite::pattern
