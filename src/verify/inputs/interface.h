// What is known about the inputs of the two models, before any value is drawn.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/ranges/assumed_range.h"
#include "interface/interface_map.h"
#include "io/value_messages.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct IntegerRange {
  int64_t least = 0;
  int64_t most = 0;
};

/// Values of an input near which the model does something else, by a constant that it applies.
struct Landmark {
  Dims dims;  ///< Of the next two, which broadcast to the input.
  std::vector<double> centres;
  std::vector<double> widths;

  bool operator==(const Landmark&) const = default;
};

struct InputSpec {
  std::string name;
  std::optional<FeedType> type;  ///< Nothing if we cannot make such a value. A pinned size keeps its symbol.
  bool has_default = false;
  bool is_pinned = false;  ///< The candidate fixes a size that the original leaves free.
  TensorPtr default_value;
  std::optional<IntegerRange> range;     ///< The values that it may hold, such as the rows of an embedding.
  std::optional<IntegerRange> declared;  ///< By the user. No value leaves it.
  bool is_divisor = false;
  std::vector<double> choices;  ///< For a single value that the model tests: one for each outcome.
  std::vector<Landmark> landmarks;

  bool is_mask() const;
  bool is_length() const;
};

struct Interface {
  std::vector<InputSpec> inputs;
  std::vector<int64_t> suggested_sizes;  ///< Sizes that some node asks for.
  bool has_branches = false;

  /// Throws a usage error that lists the real names. `option` is the flag that gave this one.
  const InputSpec& input(std::string_view name, std::string_view option) const;

  /// The one that has no default. Throws a usage error unless there is exactly one.
  const InputSpec& only_input(std::string_view option) const;
};

/// The original's inputs, with the sizes that the candidate has pinned or changed, and under its names.
Interface read_interface(const Model& original, const Model& candidate, const AssumedRanges& declared,
                         const InterfaceMap& edits = {});

/// The inputs that a caller can feed: up to IR 3, an initializer's entry is none.
std::vector<const Declaration*> feedable_inputs(const Model& model);

/// Throws a usage error if the input cannot have that shape.
void require_fitting_shape(const InputSpec& input, const Dims& dims, std::string_view option);

/// Whatever the case of `name`. `word` is in lower case.
bool mentions(std::string_view name, std::string_view word);

}  // namespace onnx_rewrite
