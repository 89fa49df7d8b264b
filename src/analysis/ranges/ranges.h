#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/ranges/assumed_range.h"
#include "analysis/ranges/bounds.h"
#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

/// What holds of every element of a value, in every run that keeps to the declared ranges.
struct ValueRange {
  Bounds bounds;
  Bounds intermediate{0, 0};              ///< What its producer holds on the way, such as a mean's sum.
  std::set<std::string_view> assumed;     ///< The inputs whose declared ranges it rests on.
  std::set<std::string_view> undeclared;  ///< A few inputs whose ranges would tighten it.

  bool operator==(const ValueRange&) const = default;
};

/// Bounds for every integer value. An operation that may wrap around gives the whole type.
///
/// It infers on demand and remembers. Patches leave that valid, since a value keeps its meaning.
/// docs/passes/narrow-int64.md has the rules and the one assumption.
class RangeAnalysis {
 public:
  RangeAnalysis(ShapeAnalysis& shapes, const AssumedRanges& declared);

  const ValueRange& of(const Value& value);

  /// Such as "'n' lies in [0, 17]", and for a range beyond int32, which input to declare.
  std::string describe(const Value& value);

 private:
  using Values = std::vector<const Value*>;

  void resolve(const Value& value);

  /// Remembers the value's range, or else returns the values that have to be known first.
  Values infer(const Value& value);
  Values infer_output(const Value& value, const Node& node);
  Values infer_loop(const Node& loop);
  ValueRange range_of_source(const Value& value);
  ValueRange whole_type(const Value& value);

  struct Recurrence;
  std::optional<Recurrence> bind_loop_inputs(const Node& loop);
  void run_to_fixed_point(Recurrence& loop);
  bool run_body(Recurrence& loop, int round);

  ShapeAnalysis& shapes_;
  std::map<std::string, Bounds, std::less<>> declared_;
  std::unordered_map<const Value*, ValueRange> ranges_;
  int loop_depth_ = 0;
};

}  // namespace onnx_rewrite
