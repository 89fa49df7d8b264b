// The runtime seeds a random operator by the clock and by its place in the graph, unless it has a seed.
// Giving both models the same seeds makes them comparable.
#pragma once

#include <cstdint>

#include "ir/model.h"

namespace onnx_rewrite {

struct Seeding {
  uint64_t seed = 0;
  bool is_by_name = false;  ///< Each operator gets its own seed, from its output's name. Else all share one.
};

/// By name if the names say which operator of `candidate` is which of `original`.
Seeding choose_seeding(const Model& original, const Model& candidate, uint64_t seed);

/// Returns whether any operator lacked a seed.
bool seed_random_operators(Model& model, const Seeding& seeding);

}  // namespace onnx_rewrite
