// The ways in which one node can carry a batch from its inputs to its outputs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interface/resize/lanes.h"

namespace onnx_rewrite {

/// Where the samples lie in a value: `axis` counts as [outer, batch, the rest].
struct Placement {
  int64_t axis = 0;
  Dim outer = 1;

  bool operator==(const Placement& other) const { return axis == other.axis && is_same(outer, other.outer); }
};

/// An input that does not depend on the samples, and has to be as long as one that does.
struct SharedInput {
  size_t index = 0;
  int64_t axis = 0;
  bool takes_one_slice = false;  ///< It holds the old batch's worth of equal slices.
  bool is_repeated = false;      ///< The operator does not broadcast it.
};

/// If the inputs hold the samples like this, then each is computed as in a run of its own, and the outputs
/// hold them like that.
struct Passage {
  std::vector<std::optional<Placement>> inputs;
  std::vector<std::optional<Placement>> outputs;
  std::vector<SharedInput> shared;
};

struct Passages {
  std::vector<Passage> found;
  std::string cause;  ///< Why there may be none. It goes on from the node's name.
};

/// The placements that a value may have. None if it does not depend on the samples.
using PlacementsOf = std::function<std::span<const Placement>(const Value&)>;

/// A Gather or a GatherND that takes every element once and in order, as PyTorch writes `as_strided` and some
/// masks. It is a Reshape.
bool gathers_in_order(const Node& node, ShapeAnalysis& shapes);

/// `shapes` are those at the old batch size. The more usual passages come first.
Passages passages_of(const Node& node, const PlacementsOf& placements, int64_t old_size,
                     ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
