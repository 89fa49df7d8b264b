// How the interface of an edited model relates to that of the original. Verification follows it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Where the samples lie in a tensor: `axis` counts as [outer, batch, inner]. At least one factor is known.
struct SampleLayout {
  int64_t axis = 0;
  std::optional<int64_t> outer;
  std::optional<int64_t> inner;
};

/// An axis whose samples are computed apart from each other, and whose size has changed.
struct BatchChange {
  int64_t old_size = 1;
  std::map<std::string, SampleLayout> inputs;
  std::map<std::string, SampleLayout> outputs;  ///< Those that depend on the samples.
};

/// An input's name and one of its axes.
using InputAxis = std::pair<std::string, size_t>;

/// Keys are the names in the edited model, unless a comment says otherwise.
struct InterfaceMap {
  std::map<std::string, std::string> new_names;  ///< Of the renamed inputs and outputs, by their old names.
  std::map<std::string, std::string> new_dimension_names;
  /// The inputs that became constants, by their old names. Null where the constant is the input's default.
  std::map<std::string, TensorPtr> fixed;
  std::set<std::string> cut_inputs;  ///< Inputs that were inner values or weights, by their old names.
  bool is_cut = false;               ///< Whether the lists of inputs and outputs were chosen anew.
  std::vector<BatchChange> batches;  ///< In the order in which they were made.
  std::set<InputAxis> extents;       ///< The other axes whose fixed size has changed.

  std::string new_name(const std::string& name) const {
    const auto found = new_names.find(name);
    return found == new_names.end() ? name : found->second;
  }

  /// The name under which an input of the original is fed. One that is gone may have lost its own to another.
  std::string fed_name(const std::string& name) const {
    return new_names.contains(name) || old_name(name) == name ? new_name(name) : name + " (original)";
  }

  std::string old_name(const std::string& name) const {
    for (const auto& [before, after] : new_names) {
      if (after == name) return before;
    }
    return name;
  }
};

}  // namespace onnx_rewrite
