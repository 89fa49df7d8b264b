// Inputs and outputs that lack the type or the rank that ONNX demands.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "io/flaws.h"
#include "io/loader.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// Their places among the main graph's outputs.
std::vector<size_t> incomplete_outputs(const Model& model);

/// States what can be inferred of them, and keeps what is stated already.
void complete_outputs(Model& model);

/// Adds a flaw for each input of unknown rank, and for each output that was incomplete in the file.
void add_interface_flaws(const Model& model, std::span<const size_t> once_incomplete,
                         std::vector<Flaw>& flaws);

/// The model with every repair, and no other change.
LoadedModel load_repaired(const InputFilePtr& file);

}  // namespace onnx_rewrite
